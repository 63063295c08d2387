"""Weigh the curves that the label rate could follow, by the out-of-fold labels.

The data never pin one curve down, so every answer averages over many. Each has a shape g, as
in `formula`, and for each row

    logit θ₁₁ = top + gain · offset − drop · σ(sharpness · (knee − place))

``offset`` is the bias that columns show, and may leave a little class information too: g is
read at u + leak · offset. The last term is bias that the table does not show. It makes the
least obvious positives up to ``max_bias`` times less likely to be known than the most obvious.
Where classes overlap, even the best rows are not all positive, so g is multiplied by a ``purity``.
"""

from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax.scipy.special import logit, ndtr
from jaxtyping import Array, Float
from scipy import special

from rnln_jax.estimation.curve import departure
from rnln_jax.estimation.curve.bins import MOST_BINS
from rnln_jax.estimation.curve.formula import (
    SHAPE_PARAMETERS,
    Shape,
    Usual,
    positive_chance,
    shape_of,
)
from rnln_jax.estimation.curve.sampler import sample_posterior
from rnln_jax.results.bins import Bins, Checks
from rnln_jax.scheduling.programs import program

BIAS_POWER = Usual(-0.25, 0.9, 0.05)
"""The ratio is ``max_bias`` to this power, cut off at 0 and 1. So no bias has a fair chance."""

KNEE = Usual(-0.4, 0.8, -0.5)
LOG_SHARPNESS = Usual(-1.6, 1.1, 0.85)
LOGIT_IMPURITY = Usual(-2.4, 1.2, -1.8)
GAIN = Usual(1.0, 0.4)
LEAK = Usual(0.0, 0.3)


class Limits(NamedTuple):
    """The range of θ₁₁ at the top, over which its logarithm is uniform, and the largest ratio.

    With ``two_samples``, how many rows are known is a free choice, so the ratio is one of odds.
    """

    lowest: float
    highest: float = 1.0
    max_bias: float = 1.0
    two_samples: float = False


class Labelling(NamedTuple):
    """The parameters of θ₁₁."""

    top: Array
    drop: Array
    knee: Array
    sharpness: Array
    gain: Array
    leak: Array
    purity: Array


class Curves(NamedTuple):
    """Curves drawn from their posterior, as g and θ₁₁ in each bin."""

    bins: Bins
    g: Float[np.ndarray, "bins curves"]
    theta11: Float[np.ndarray, "bins curves"]
    points: Float[np.ndarray, "parameters curves"]
    limits: Limits
    gain: Float[np.ndarray, " curves"]
    drop: Float[np.ndarray, " curves"]
    checks: Checks | None = None

    @property
    def hidden(self) -> Float[np.ndarray, "bins curves"]:
        """The chance that an unlabeled row is positive."""
        return special.expit(departure.hidden_log_odds(self.g, self.theta11))


_PARAMETERS = SHAPE_PARAMETERS + len(Labelling._fields)

Points = Float[Array, "parameters curves"]


def _unpack(scores: Points, limits: Limits) -> tuple[Shape, Labelling]:
    slope, (height, power, knee, sharpness, gain, leak, impurity) = (
        scores[0],
        scores[SHAPE_PARAMETERS:],
    )
    top = jnp.minimum(
        limits.highest * (limits.lowest / limits.highest) ** ndtr(height),
        1 - 1e-6,
    )
    ratio = limits.max_bias ** jnp.clip(BIAS_POWER.at(power, slope), 0, 1)
    steps = KNEE.at(knee, slope), 0.5 + jnp.exp(LOG_SHARPNESS.at(sharpness, slope))
    drop = jnp.where(limits.two_samples, jnp.log(ratio), logit(top) - logit(top / ratio))
    drop = jnp.where(ratio > 1, drop, 0)
    purity = 1 - jax.nn.sigmoid(LOGIT_IMPURITY.at(impurity, slope)) / 2
    # The population's best rows are as pure however many known rows are stacked on them.
    purity = jnp.where(limits.two_samples, purity / (1 - top + top * purity), purity)
    return shape_of(scores), Labelling(
        logit(top), drop, *steps, GAIN.at(gain), LEAK.at(leak), purity
    )


def _chances(shape: Shape, labelling: Labelling, where: Bins) -> tuple[Array, Array]:
    top, drop, knee, sharpness, gain, leak, purity = labelling
    log_odds = top + gain * where.offset - drop * jax.nn.sigmoid(sharpness * (knee - where.place))
    g = purity * positive_chance(shape, where.position + leak * where.offset)
    return g, jax.nn.sigmoid(log_odds)


@partial(program, small=True)
def _log_likelihood(points: Points, limits: Limits, bins: Array, count: int) -> Array:
    """A loop over the bins: with only curves in each array, XLA fills a CPU's vector lanes."""
    shape, labelling = _unpack(points, limits)

    def add(index: int, total: Array) -> Array:
        one = Bins(*bins[index])
        g, theta11 = _chances(shape, labelling, one)
        rate = g * theta11
        return total + one.weight * (one.known * jnp.log(rate) + one.unlabeled * jnp.log(1 - rate))

    return jax.lax.fori_loop(0, count, add, jnp.zeros_like(shape.slope))


@partial(program, small=True)
def _in_each_bin(points: Points, limits: Limits, bins: Array) -> tuple[Array, ...]:
    """g and θ₁₁, and each curve's gain and drop."""
    shape, labelling = _unpack(points, limits)
    chances = jax.lax.map(lambda one: _chances(shape, labelling, Bins(*one)), bins)
    return *chances, labelling.gain, labelling.drop


def _padded(bins: Bins) -> Array:
    """Of one size, so that every table runs the same compiled code."""
    return jnp.asarray(np.resize(np.stack(bins, axis=1, dtype="f4"), (MOST_BINS, len(bins))))


def curves_at(points: Float[np.ndarray, "parameters curves"], limits: Limits, bins: Bins) -> Curves:
    """The curves that these standard scores stand for. Any extra ones are a `departure`."""
    *chances, gain, drop = jax.device_get(_in_each_bin(points[:_PARAMETERS], limits, _padded(bins)))
    g, theta11 = (values[: len(bins.known)].astype(float) for values in chances)
    theta11 = np.minimum(theta11, 1 - 1e-8)  # in float32, a large offset rounds it to 1
    if len(points) > _PARAMETERS:
        g, theta11 = departure.departed(g, theta11, points[_PARAMETERS:], bins)
    return Curves(bins, g, theta11, points, limits, gain, drop)


def fit_curves(
    bins: Bins, limits: Limits, rng: np.random.Generator, checks: Checks | None = None
) -> Curves:
    """Draw curves from their posterior, given the labels and any ``checks``."""
    data, limits = (_padded(bins), len(bins.known)), Limits(*map(float, limits))
    if checks:
        some = checks.yes + checks.no > 0
        checked = Bins(*(values[some] for values in bins))
        outcomes = checks._replace(yes=checks.yes[some], no=checks.no[some])

    def log_likelihood(points: np.ndarray) -> Float[np.ndarray, " curves"]:
        values = np.asarray(_log_likelihood(points[:_PARAMETERS], limits, *data), float)
        if checks:
            curves = curves_at(points[:_PARAMETERS], limits, checked)
            log_odds = departure.hidden_log_odds(curves.g, curves.theta11)
            log_odds = departure.moved(log_odds, points[_PARAMETERS:], checked)
            values += departure.log_likelihood_of_checks(log_odds, outcomes)
        return np.nan_to_num(values, nan=-1e30, neginf=-1e30)

    parameters = _PARAMETERS + departure.PARAMETERS * bool(checks)
    points = sample_posterior(log_likelihood, parameters, rng, several_peaks=limits.max_bias > 1)
    return curves_at(points, limits, bins)._replace(checks=checks)
