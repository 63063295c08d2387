"""Where some rows rank among others."""

import numpy as np
import pandas as pd
from jaxtyping import Bool, Float, Int
from scipy.stats import rankdata


def _beaten(
    score: Float[np.ndarray, " rows"],
    sought: Bool[np.ndarray, " rows"],
    others: Bool[np.ndarray, " rows"],
) -> Float[np.ndarray, " sought"]:
    """The share of the others that each sought row beats. A tie counts half."""
    among_all = rankdata(np.concatenate([score[sought], score[others]]))[: sought.sum()]
    return (among_all - rankdata(score[sought])) / (others.sum() or np.nan)


def _mean(name: str, shares: pd.Series, groups: np.ndarray) -> dict[str, float]:
    by_group = (shares - shares.mean()).groupby(groups).sum()
    return {name: shares.mean(), f"{name}_error": np.sqrt((by_group**2).sum()) / shares.count()}


def ranks(
    score: Float[np.ndarray, " rows"],
    sought: Bool[np.ndarray, " rows"],
    others: Bool[np.ndarray, " rows"],
    groups: np.ndarray,
    strata: Int[np.ndarray, " rows"],
) -> dict[str, float]:
    """The AUC, and the share of the sought rows that beat 99% or 90% of the others.

    ``matched_auc`` compares a row only with the others of its stratum. The standard errors
    are over groups.
    """
    shares = pd.Series(_beaten(score, sought, others))
    matched = pd.Series(np.nan, shares.index)
    for stratum in np.unique(strata[sought]):
        own = strata == stratum
        matched[own[sought]] = _beaten(score, sought & own, others & own)
    return {
        "sought": len(shares),
        **_mean("auc", shares, groups[sought]),
        **_mean("matched_auc", matched, groups[sought]),
        "in_top_hundredth": (shares > 0.99).mean(),
        "in_top_tenth": (shares > 0.9).mean(),
    }
