"""How the true classes may depart from what the labels and the two assumptions imply.

The labels fix only g · θ₁₁. So an unlabeled row's log-odds of being positive can be moved by any
amount, and the label rate left as it is. Only checked rows can tell by how much. The amount is a
level, plus smooth bumps along the ranking, plus a trend with the bias that was found, all times a
scale that is usually small and sometimes large. Before that the chance may be shrunk by one factor
for all rows, as it would be if no kind of row were always positive.
"""

import numpy as np
from jaxtyping import Float
from scipy import special

from rnln_jax.estimation.curve.formula import Usual
from rnln_jax.results.bins import Bins, Checks

PerBin = Float[np.ndarray, "bins curves"]

LOG_SCALE = Usual(-0.5, 0.7)
LOG_SHRINKAGE = Usual(-0.6, 1.2)
"""Cut off at 0, so that there is usually none."""

_CENTRES, _WIDTH = np.linspace(-2, 4, 7), 0.8
_LEVEL, _TREND = 1.0, 0.5
PARAMETERS = len(_CENTRES) + 4


def hidden_log_odds(g: PerBin, theta11: PerBin) -> PerBin:
    """Those of P(y=1 | x, z=0), by the E-step's formula for a restricted channel."""
    return special.logit(g) + np.log1p(-theta11)


def moved(log_odds: PerBin, points: Float[np.ndarray, "parameters curves"], bins: Bins) -> PerBin:
    """`hidden_log_odds` after the departure that these standard scores stand for."""
    place = np.clip(bins.position, _CENTRES[0], _CENTRES[-1])
    bumps = np.exp(-np.square((place[:, None] - _CENTRES) / _WIDTH) / 2)
    basis = np.column_stack([bumps, np.full(len(place), _LEVEL), _TREND * bins.offset])
    kept = np.exp(-np.maximum(LOG_SHRINKAGE.mean + LOG_SHRINKAGE.spread * points[1], 0))
    shrunk = np.log(kept) - np.log(1 - kept + np.exp(-log_odds))
    return shrunk + basis @ points[2:] * np.exp(LOG_SCALE.mean + LOG_SCALE.spread * points[0])


def departed(
    g: PerBin, theta11: PerBin, points: Float[np.ndarray, "parameters curves"], bins: Bins
) -> tuple[PerBin, PerBin]:
    """The g and θ₁₁ that have the same label rate, and whose hidden log-odds are `moved`."""
    rate = g * theta11
    hidden = special.expit(moved(hidden_log_odds(g, theta11), points, bins)).clip(1e-9, 1 - 1e-6)
    g = rate + (1 - rate) * hidden
    return g, rate / g


def log_likelihood_of_checks(log_odds: PerBin, checks: Checks) -> Float[np.ndarray, " curves"]:
    """Which rows were checked depends only on the ranking, so their choice drops out."""
    total = checks.yes @ log_odds + (checks.yes + checks.no) @ special.log_expit(-log_odds)
    return checks.weight * total
