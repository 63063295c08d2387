"""Where some rows rank among others."""

import numpy as np
import pandas as pd
from jaxtyping import Bool, Float


def ranks(
    score: Float[np.ndarray, " rows"],
    sought: Bool[np.ndarray, " rows"],
    others: Bool[np.ndarray, " rows"],
    groups: np.ndarray,
) -> dict[str, float]:
    """The AUC, its standard error over groups, and the share that beats 99% or 90% of others."""
    ordered = np.sort(score[others])
    below = sum(ordered.searchsorted(score[sought], side) for side in ("left", "right"))
    share = pd.Series(below / (2 * len(ordered)))
    by_group = (share - share.mean()).groupby(groups[sought]).sum()
    return {
        "sought": len(share),
        "auc": share.mean(),
        "auc_error": np.sqrt((by_group**2).sum()) / len(share),
        "in_top_hundredth": (share > 0.99).mean(),
        "in_top_tenth": (share > 0.9).mean(),
    }
