"""How much further checks should narrow the count."""

import numpy as np
from scipy import special

from rnln_jax.estimation.curve import departure
from rnln_jax.estimation.curve.posterior import Curves
from rnln_jax.results.design import doubt

CHECKS = 25, 50, 100, 200


def expected_widths(curves: Curves, rng: np.random.Generator) -> dict[int, float]:
    """The width of the interval for the number of hidden positives, after so many more checks.

    It is what is left of that number's variance after its best linear prediction from the outcomes.
    """
    bins, log_odds = curves.bins, departure.hidden_log_odds(curves.g, curves.theta11)
    unknown = bins.unlabeled - (curves.checks.yes + curves.checks.no if curves.checks else 0)
    if not curves.checks:
        points = rng.standard_normal((departure.PARAMETERS, log_odds.shape[1]))
        log_odds = departure.moved(log_odds, points, bins)
    chance = special.expit(log_odds)
    mean, noise = chance.mean(axis=1), (chance * (1 - chance)).mean(axis=1) + 1e-6
    weights = unknown * doubt(mean, bins.unlabeled)
    covariance, widths = np.atleast_2d(np.cov(chance)), {}
    share = np.average(mean, weights=bins.unlabeled)
    of_population = curves.limits.two_samples * bins.unlabeled.sum() * share * (1 - share)
    for count in (count for count in CHECKS if count <= unknown.sum()):
        checked = np.minimum(count * weights / weights.sum(), unknown) + 1e-9
        rest = unknown - checked
        with_total = covariance @ rest
        explained = with_total @ np.linalg.solve(covariance + np.diag(noise / checked), with_total)
        variance = rest @ with_total - explained + rest @ noise + of_population
        widths[count] = 3.92 * float(np.sqrt(max(variance, 0)))
    return widths
