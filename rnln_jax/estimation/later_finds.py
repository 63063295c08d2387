"""Judge a finished ranking by positives that were found after it was made."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special

from rnln_jax.errors import InputError

TOPS = 100, 500, 1000
_CURVE_POINTS = 500


class Validation(NamedTuple):
    """How the later finds fared among the candidates.

    Attributes:
        candidates, found: How many rows were ranked, and how many of those were found.
        not_candidates: Finds that the fit already had as known or checked.
        top: For each length of list: the ``found``, how many are ``expected`` by chance, and
            the ratio of the two, ``enrichment``, with its 95% interval from ``low`` to ``high``.
        auc: The chance that a find outranks another candidate, with DeLong's 95% interval.
        ceiling: The most hidden positives that the fit allowed, less those that it had checked.
        recovery: The ``share_found`` down to each ``rank``.
    """

    candidates: int
    found: int
    not_candidates: int
    top: pd.DataFrame
    auc: float
    auc_interval: tuple[float, float]
    ceiling: int
    breaks_ceiling: bool
    recovery: pd.DataFrame


def _enrichment(ranks: np.ndarray, candidates: int) -> pd.DataFrame:
    """The interval is Clopper and Pearson's, for the share of the finds that lie in the list."""
    top = np.unique(np.minimum(TOPS, candidates))
    hits, finds, share = np.searchsorted(ranks, top, "right"), len(ranks), top / candidates
    low = np.where(hits > 0, special.betaincinv(hits, finds - hits + 1, 0.025), 0)
    high = np.where(hits < finds, special.betaincinv(hits + 1, finds - hits, 0.975), 1)
    ratios = {"enrichment": hits / finds, "low": np.where(share < 1, low, 1), "high": high}
    columns = {"top": top, "found": hits, "expected": finds * share}
    return pd.DataFrame(columns | {name: values / share for name, values in ratios.items()})


def _auc(ranks: np.ndarray, candidates: int) -> tuple[float, tuple[float, float]]:
    others = np.setdiff1d(np.arange(1, candidates + 1), ranks, assume_unique=True)
    beaten = 1 - np.searchsorted(others, ranks) / len(others)
    beaten_by = np.searchsorted(ranks, others) / len(ranks)
    area = float(beaten.mean())
    if min(len(ranks), len(others)) < 2:
        return area, (0.0, 1.0)
    margin = 1.96 * math.sqrt(sum(part.var(ddof=1) / len(part) for part in (beaten, beaten_by)))
    return area, (max(area - margin, 0.0), min(area + margin, 1.0))


def validate(rows: pd.DataFrame, found: ArrayLike, most_hidden_share: float) -> Validation:
    """``rows`` has the columns of ``predictions.tsv``, and ``found`` a boolean for each row."""
    is_found = np.asarray(found)
    if is_found.shape != (len(rows),) or not np.isin(is_found, (0, 1)).all():
        raise InputError(f"found must be true or false for each of the {len(rows):,} rows.")
    is_found, rank = is_found.astype(bool), rows["rank"].to_numpy(float, na_value=np.nan)
    candidates, ranks = int(np.isfinite(rank).sum()), np.sort(rank[is_found & np.isfinite(rank)])
    if not candidates:
        raise InputError("The fit has no ranked list to judge.")
    if not 0 < len(ranks) < candidates:
        which = "Every" if len(ranks) else "No"
        raise InputError(
            f"{which} candidate is among the finds, so they cannot judge the ranking. "
            "Rows that the fit already had as known do not count."
        )
    most = math.ceil(most_hidden_share * (rows["known"] == 0).sum() - 1e-6)
    ceiling = most - int(rows["checked"].sum()) if "checked" in rows else most
    steps = np.unique(np.geomspace(1, candidates, _CURVE_POINTS).round().astype(int))
    recovery = {"rank": steps, "share_found": np.searchsorted(ranks, steps, "right") / len(ranks)}
    return Validation(
        candidates,
        len(ranks),
        int(is_found.sum()) - len(ranks),
        _enrichment(ranks, candidates),
        *_auc(ranks, candidates),
        ceiling,
        len(ranks) > ceiling,
        pd.DataFrame(recovery),
    )
