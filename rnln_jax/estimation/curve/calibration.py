"""From the mean curve to each row's chance of being positive, and of being known if it is."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Bool
from scipy import optimize, special

from rnln_jax.estimation.curve.bins import MOST_BINS, PerRow, single_rows
from rnln_jax.estimation.curve.posterior import Curves, curves_at
from rnln_jax.results.candidates import label_log_odds
from rnln_jax.results.model import Calibration

_TIE_BREAK = 0.01
"""Log-odds that are added in proportion to u, to keep the ranking where every curve is flat."""

_FURTHEST_SHIFT = 40.0


class Calibrated(NamedTuple):
    """The map for new rows, and P(y=1 | x), P(y=1 | x, z) and θ₁₁ for the rows of the fit."""

    calibration: Calibration
    probability: PerRow
    posterior: PerRow
    theta11: PerRow


def _agreeing_shift(log_odds: PerRow, prior: float) -> float:
    """What to add to the posteriors' log-odds so that their mean is the prior."""

    def excess(shift: float) -> float:
        return special.expit(log_odds + shift).mean() - prior

    if not excess(-_FURTHEST_SHIFT) < -1e-12:  # no row is hidden, or there is no estimate
        return 0.0
    if excess(_FURTHEST_SHIFT) <= 0:
        return _FURTHEST_SHIFT
    return optimize.brentq(excess, -_FURTHEST_SHIFT, _FURTHEST_SHIFT, xtol=1e-9)


def calibrate(
    curves: Curves,
    score: PerRow,
    position: PerRow,
    z: Bool[np.ndarray, " rows"],
    prior: float,
    offset: PerRow | None = None,
    checked: PerRow | None = None,
) -> Calibrated:
    """Average the curves at knots along the ranking, and read every row off them.

    ``prior`` is the share of the table's rows. With two samples, P(y=1 | x) is that of the
    population, which the unlabeled rows stand for.
    """
    ranked = np.sort(position)
    at = np.unique(np.searchsorted(ranked, np.linspace(ranked[0], ranked[-1], MOST_BINS)))
    knots = curves_at(curves.points, curves.limits, single_rows(ranked[at], position[z]))
    log_odds = special.logit(knots.g.mean(axis=1))
    theta11 = np.average(knots.theta11, axis=1, weights=knots.g)
    # Where g is flat and θ₁₁ still rises, the best rows would otherwise sink in the list.
    hidden = log_odds + label_log_odds(np.zeros(len(at), bool), theta11)
    log_odds += np.maximum.accumulate(hidden) - hidden + _TIE_BREAK * ranked[at]
    scores = np.sort(score)[at].astype(float)

    if curves.limits.lowest == 1:
        of_rows = np.ones(len(z))
    else:
        shift = 0 if offset is None else curves.gain.mean() * offset
        of_rows = special.expit(np.interp(score, scores, special.logit(theta11)) + shift)
    before, ratio = np.interp(score, scores, log_odds), label_log_odds(z, of_rows)
    if checked is not None:
        ratio = np.where(np.isnan(checked), ratio, special.logit(checked))
    shift = _agreeing_shift(before + ratio, prior)
    posterior = special.expit(before + shift + ratio)
    if curves.limits.two_samples:
        log_odds = np.maximum.accumulate(hidden) + _TIE_BREAK * ranked[at]
        before = np.interp(score, scores, log_odds)
    chances = special.expit(before + shift), posterior
    return Calibrated(Calibration(scores, log_odds + shift), *chances, of_rows)
