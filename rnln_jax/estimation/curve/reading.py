"""Read the verdict and the prior off the weighted curves."""

import numpy as np
from jaxtyping import Float
from scipy import special

from rnln_jax.estimation.curve.posterior import Curves
from rnln_jax.results.answer import Estimate
from rnln_jax.results.candidates import label_log_odds

_PLATEAU = 0.8
"""g levels off if the middle fifth of the positives has this share of the top tenth's g.

A rate that rises in a straight line from the last rank to the first has 0.73.
"""

_TOP = 0.02
"""The share of the positives whose label rate sets a ceiling. Fewer would leave it to chance."""

_NEARLY_ALL, _FADED, _MANY_FADED = 0.8, 0.8, 0.2
"""For `looks_cut_off`: a label rate, a share of that rate, and a share of the known rows."""


def _mean_g(curves: Curves, start: float, stop: float) -> Float[np.ndarray, " curves"]:
    """Over the rows that hold these quantiles of each curve's positives, counted from the top."""
    order = np.argsort(-curves.g, axis=0)
    g = np.take_along_axis(curves.g, order, axis=0)
    positives = ((curves.bins.known + curves.bins.unlabeled)[order] * g).cumsum(axis=0)
    share = np.diff(np.clip(positives / positives[-1], start, stop), axis=0, prepend=start)
    return (stop - start) / (share / g).sum(axis=0)


def read_estimate(curves: Curves, rng: np.random.Generator) -> Estimate:
    """The verdict, the mean of the curves' priors, and their central 95%.

    Without a plateau the best rows may be far from certain, so there is no lower limit. They
    may also be all positive, and curves with no hidden bias are read so for the upper limit.
    """
    known, unlabeled = curves.bins.known.sum(), curves.bins.unlabeled
    ratio = label_log_odds(np.zeros(curves.g.size, bool), curves.theta11.ravel())
    posterior = special.expit(special.logit(curves.g) + ratio.reshape(curves.g.shape))
    hidden, variance = unlabeled @ posterior, unlabeled @ (posterior * (1 - posterior))
    # Even under the true curve, how many rows are positive is a matter of chance.
    drawn = rng.normal(hidden, np.sqrt(variance))
    levels_off = np.median(_mean_g(curves, 0.4, 0.6) / _mean_g(curves, 0, 0.1)) >= _PLATEAU
    if not levels_off:
        drawn = (known + drawn) / np.where(curves.drop > 0, 1, _mean_g(curves, 0, _TOP)) - known
    low, high = np.quantile(drawn, [0.025, 0.975])
    counts = min(low, hidden.mean()) if levels_off else 0, hidden.mean(), max(high, hidden.mean())
    low, prior, high = (
        (known + np.clip(counts, 0, unlabeled.sum())) / (known + unlabeled.sum())
    ).tolist()
    return Estimate("estimated" if levels_off else "upper_bound", prior, (low, high))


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
