"""Where some rows rank among others."""

import numpy as np
import pandas as pd
from jaxtyping import Bool, Float


def _mean(name: str, values: Float[np.ndarray, " sought"], groups: np.ndarray) -> dict[str, float]:
    by_group = pd.Series(values - values.mean()).groupby(groups).sum()
    return {name: values.mean(), f"{name}_error": np.sqrt((by_group**2).sum()) / len(values)}


def ranks(
    score: Float[np.ndarray, " rows"],
    baseline: Float[np.ndarray, " rows"],
    sought: Bool[np.ndarray, " rows"],
    others: Bool[np.ndarray, " rows"],
    groups: np.ndarray,
) -> dict[str, float]:
    """The AUC, its gain over a baseline's, and the share that beats 99% or 90% of the others.

    The standard errors are over groups, and that of the gain is paired.
    """

    def beaten(score: Float[np.ndarray, " rows"]) -> Float[np.ndarray, " sought"]:
        ordered = np.sort(score[others])
        below = [ordered.searchsorted(score[sought], side) for side in ("left", "right")]
        return np.mean(below, axis=0) / len(ordered)

    share = beaten(score)
    return {
        "sought": len(share),
        **_mean("auc", share, groups[sought]),
        **_mean("gain", share - beaten(baseline), groups[sought]),
        "in_top_hundredth": (share > 0.99).mean(),
        "in_top_tenth": (share > 0.9).mean(),
    }
