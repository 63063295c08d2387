"""Read the verdict and the prior off the weighted curves."""

import numpy as np
from jaxtyping import Float
from scipy import special

from rnln_jax.estimation.curve.posterior import Curves
from rnln_jax.results.answer import Estimate, Verdict
from rnln_jax.results.bins import Bins, Checks

_PLATEAU = 0.8
"""g levels off if the middle fifth of the positives has this share of the top tenth's g.

A rate that rises in a straight line from the last rank to the first has 0.73.
"""

_TOP = 0.02
"""The share of the positives whose label rate sets a ceiling. Fewer would leave it to chance."""

_NEARLY_ALL, _FADED, _MANY_FADED = 0.8, 0.8, 0.2
"""For `looks_cut_off`: a label rate, a share of that rate, and a share of the known rows."""

_SPREAD_CHECKS, _SOME_POSITIVE = 5, 3
"""Checks settle the count if each half of the ranking has this many, and this many were yes."""


def _mean_chance(curves: Curves, start: float, stop: float) -> Float[np.ndarray, " curves"]:
    """Over the rows that hold these quantiles of each curve's positives, counted from the top.

    With two samples only the unlabeled rows count, since they alone are the population.
    """
    chance, rows = curves.g, curves.bins.known + curves.bins.unlabeled
    if curves.limits.two_samples:
        chance, rows = curves.hidden, curves.bins.unlabeled
    order = np.argsort(-chance, axis=0)
    chance = np.take_along_axis(chance, order, axis=0)
    positives = (rows[order] * chance).cumsum(axis=0)
    share = np.diff(np.clip(positives / positives[-1], start, stop), axis=0, prepend=start)
    return (stop - start) / (share / chance).sum(axis=0)


def _counts(curves: Curves, rng: np.random.Generator) -> tuple[float, Float[np.ndarray, " curves"]]:
    """The mean number of hidden positives, and one draw of that number for each curve."""
    posterior, unknown, found = curves.hidden, curves.bins.unlabeled, 0.0
    if curves.checks:
        unknown, found = unknown - curves.checks.yes - curves.checks.no, curves.checks.yes.sum()
    hidden, variance = found + unknown @ posterior, unknown @ (posterior * (1 - posterior))
    if curves.limits.two_samples:  # and the unlabeled rows are only a sample of the population
        variance = variance + hidden * (1 - hidden / curves.bins.unlabeled.sum())
    # Even under the true curve, how many rows are positive is a matter of chance.
    drawn = rng.normal(hidden, np.sqrt(variance))
    return float(hidden.mean()), np.clip(drawn, found, found + unknown.sum())


def _estimate(bins: Bins, verdict: Verdict, low: float, mean: float, high: float) -> Estimate:
    known, unlabeled = bins.known.sum(), bins.unlabeled.sum()
    counts = np.clip([min(low, mean), mean, max(high, mean)], 0, unlabeled)
    low, prior, high = ((known + counts) / (known + unlabeled)).tolist()
    return Estimate(verdict, prior, (low, high))


def read_estimate(curves: Curves, rng: np.random.Generator) -> Estimate:
    """The verdict, the mean of the curves' priors, and their central 95%.

    Without a plateau the best rows may be far from certain, so there is no lower limit. They
    may also be all positive, and curves with no hidden bias are read so for the upper limit.
    """
    mean, drawn = _counts(curves, rng)
    if np.median(_mean_chance(curves, 0.4, 0.6) / _mean_chance(curves, 0, 0.1)) >= _PLATEAU:
        low, high = np.quantile(drawn, [0.025, 0.975])
        return _estimate(curves.bins, "estimated", low, mean, high)
    known = 0 if curves.limits.two_samples else curves.bins.known.sum()
    drawn = (known + drawn) / np.where(curves.drop > 0, 1, _mean_chance(curves, 0, _TOP)) - known
    return _estimate(curves.bins, "upper_bound", 0, mean, np.quantile(drawn, 0.975))


def spanning(estimate: Estimate, other: Estimate) -> Estimate:
    """With an interval that also holds another reading's, as far as that has limits."""
    (low, high), (other_low, other_high) = estimate.prior_interval, other.prior_interval
    low = min(low, other_low) if other.verdict == "estimated" else low
    return estimate._replace(prior_interval=(low, max(high, other_high)))


def checks_are_spread(unchecked: Curves, checks: Checks) -> bool:
    """Whether the checks reach the lower half of the expected hidden positives, and the upper."""
    chance = unchecked.hidden.mean(axis=1)
    order = np.argsort(-chance)
    expected = (chance * unchecked.bins.unlabeled)[order].cumsum()
    upper, counts = np.searchsorted(expected, expected[-1] / 2) + 1, (checks.yes + checks.no)[order]
    lower = counts[upper:].sum() if upper < len(counts) else counts[-1]
    return bool(min(counts[:upper].sum(), lower) >= _SPREAD_CHECKS)


def read_checked(
    curves: Curves, unchecked: Estimate, spread: bool, rng: np.random.Generator
) -> Estimate:
    """The estimate from curves that were fitted to checks too.

    Checks that are not ``spread`` say little of the other rows. They move the estimate, and
    leave the verdict and each limit as it was without them, unless they contradict it.
    """
    assert curves.checks
    mean, drawn = _counts(curves, rng)
    low, high = np.quantile(drawn, [0.025, 0.975])
    found, bins = curves.checks.yes.sum(), curves.bins
    if spread:
        settled = found >= _SOME_POSITIVE
        return _estimate(
            bins, "estimated" if settled else "upper_bound", low if settled else found, mean, high
        )
    rows = bins.known.sum() + bins.unlabeled.sum()
    fewest, most = np.array(unchecked.prior_interval) * rows - bins.known.sum()
    lower_quartile, upper_quartile = np.quantile(drawn, [0.25, 0.75])
    low = low if lower_quartile < fewest else max(fewest, found)
    return _estimate(bins, unchecked.verdict, low, mean, high if upper_quartile > most else most)


def looks_cut_off(curves: Curves) -> bool:
    """Whether nearly all top rows are known, yet many known rows lie where the rate has faded.

    A sample of the positives can look so, but so do all the positives past some threshold.
    """
    rate = (curves.g * curves.theta11).mean(axis=1)
    faded = np.average(rate < _FADED * rate.max(), weights=curves.bins.known)
    return bool(rate.max() > _NEARLY_ALL and faded > _MANY_FADED)


def estimate_given_theta11(rows: int, known: int, theta11: float, design_effect: float) -> Estimate:
    """Known share / θ₁₁, with the negative binomial interval for the positives missed."""
    from scipy import stats  # slow to import, and most fits do without

    missed = design_effect * stats.nbinom.ppf([0.025, 0.975], known / design_effect, theta11)
    prior = min(known / rows / theta11, 1)
    low, high = np.minimum((known + missed) / rows, 1).tolist()
    return Estimate("estimated", prior, (min(low, prior), max(high, prior)))


def estimate_from_checks_alone(rows: int, known: int, yes: float, no: float) -> Estimate:
    """With no ranking, the checks are a random sample. The interval is Jeffreys's."""
    low, high = special.betaincinv(yes + 0.5, no + 0.5, [0.025, 0.975])
    shares = np.array([low * (yes > 0), (yes + 0.5) / (yes + no + 1), high if no else 1])
    low, prior, high = ((known + yes + shares * (rows - known - yes - no)) / rows).tolist()
    return Estimate("no_signal", prior, (low, high))
