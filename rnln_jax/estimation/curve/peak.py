"""The likeliest curve, by Fisher scoring: for the profile, and for the test of a column."""

from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float
from numpy.typing import ArrayLike
from scipy import special

from rnln_jax.estimation.curve.formula import MIDDLE, SHAPE_PARAMETERS, label_rate, shape_of
from rnln_jax.scheduling.programs import program

Points = Float[np.ndarray, "problems parameters"]

_STEPS = 30
_BLOCK = 1 << 12
_SETTLED = 0.005


class Design(NamedTuple):
    """A batch of problems. In each, u and logit θ₁₁ are linear in some free coefficients.

    Attributes:
        position, log_odds: u and logit θ₁₁ where every coefficient is 0.
        on_position, on_log_odds: What each N(0, 1) coefficient adds, at 1, to them.
        known, unlabeled: How many such rows each entry stands for.
        oversampling: The log of how much likelier a known row was to be included.
    """

    position: Float[np.ndarray, "problems rows"]
    log_odds: Float[np.ndarray, "problems rows"]
    on_position: Float[np.ndarray, "problems first rows"]
    on_log_odds: Float[np.ndarray, "problems second rows"]
    known: Float[np.ndarray, " rows"]
    unlabeled: Float[np.ndarray, " rows"]
    oversampling: float = 0.0

    def only(self, problems: np.ndarray) -> "Design":
        return Design._make([*(part[problems] for part in self[:4]), *self[4:]])


@partial(program, small=True)
def _with_slopes(inputs: Float[Array, "8 rows"]) -> Float[Array, "9 rows"]:
    """The log-odds of the label rate, and its slope in each of a row's own inputs."""

    def log_odds(*inputs: Array) -> Array:
        rate = label_rate(shape_of(inputs), inputs[-2], jax.nn.sigmoid(inputs[-1]))
        return jnp.log(rate + 1e-12) - jnp.log(1 - rate)

    # The gradient of a slice of one array would be padded, and computed a number at a time.
    values, pull_back = jax.vjp(log_odds, *inputs)
    return jnp.stack([values, *pull_back(jnp.ones_like(values))])


def _evaluate(design: Design, points: Points) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The penalised log-likelihood, its gradient and its Fisher information."""
    ends = np.cumsum([SHAPE_PARAMETERS, design.on_position.shape[1]])
    shape, first, second = np.split(points.astype("f4"), ends, axis=1)
    inputs = np.empty((SHAPE_PARAMETERS + 2, *design.position.shape), "f4")
    inputs[:-2] = shape.T[..., None]
    inputs[-2] = design.position + (first[:, None] @ design.on_position)[:, 0]
    inputs[-1] = design.log_odds + (second[:, None] @ design.on_log_odds)[:, 0]
    flat = inputs.reshape(len(inputs), -1)
    padded = np.pad(flat, ((0, 0), (0, -flat.shape[1] % _BLOCK)))
    blocks = [_with_slopes(part) for part in np.hsplit(padded, padded.shape[1] // _BLOCK)]
    outputs = np.hstack(blocks)[:, : flat.shape[1]].reshape(-1, *inputs.shape[1:]).swapaxes(0, 1)
    parts = (
        outputs[:, 1:-2],
        outputs[:, -2:-1] * design.on_position,
        outputs[:, -1:] * design.on_log_odds,
    )
    slopes, log_odds = np.concatenate(parts, axis=1), outputs[:, 0] + float(design.oversampling)
    rate, rows = special.expit(log_odds), (design.known + design.unlabeled).astype("f4")
    fit = log_odds @ design.known - np.log1p(np.exp(log_odds)) @ rows.astype(float)
    gradient = (slopes @ (design.known - rows * rate).astype("f4")[..., None])[..., 0] - points
    information = (slopes * (rows * rate * (1 - rate))[:, None]) @ slopes.mT
    return fit - np.square(points).sum(axis=1) / 2, gradient, information + np.eye(points.shape[1])


def start_at(design: Design, middle: ArrayLike, slope: ArrayLike = 0.5) -> Points:
    """The usual shape with this midpoint and standard score of the slope, and no coefficient."""
    count = SHAPE_PARAMETERS + design.on_position.shape[1] + design.on_log_odds.shape[1]
    points = np.zeros((len(design.position), count))
    points[:, 0], points[:, 1] = slope, (np.asarray(middle) - MIDDLE.mean) / MIDDLE.spread
    return points


def maximise(design: Design, *starts: Points) -> tuple[Float[np.ndarray, " problems"], Points]:
    """Each problem's greatest log-likelihood less ½Σ score², and the scores that reach it.

    There can be several peaks, so it climbs from each of the ``starts``.
    """
    points, problem = np.concatenate(starts), np.tile(np.arange(len(starts[0])), len(starts))
    value, gradient, information = _evaluate(design.only(problem), points)
    length, active = np.ones(len(points)), np.arange(len(points))
    for _ in range(_STEPS):
        step = np.linalg.solve(information[active], gradient[active, :, None])[..., 0]
        unsettled = length[active] * (step * gradient[active]).sum(axis=1) > _SETTLED
        active, step = active[unsettled], step[unsettled]
        if not len(active):
            break
        tried = points[active] + length[active, None] * step / np.maximum(
            abs(step).max(axis=1, keepdims=True), 1
        )
        found = _evaluate(design.only(problem[active]), tried)
        better = found[0] > value[active]
        for kept, new in zip((points, value, gradient, information), (tried, *found), strict=True):
            kept[active[better]] = new[better]
        length[active] = np.where(better, np.minimum(2 * length[active], 1), length[active] / 4)
    best = value.reshape(len(starts), -1).argmax(axis=0) * len(starts[0]) + np.unique(problem)
    return value[best], points[best]
