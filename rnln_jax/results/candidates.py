"""The ranked list of unlabeled rows, and how many false leads to expect in it."""

import numpy as np
import pandas as pd
from jaxtyping import Array, Bool, Float

from rnln_jax.core.channel import log_likelihood_ratio, restricted_channel
from rnln_jax.results.answer import Answer, Interval
from rnln_jax.scheduling.chunks import pad
from rnln_jax.scheduling.programs import program

_BLOCK = 1 << 15


@program
def _ratio(z: Array, theta11: Array) -> Array:
    return log_likelihood_ratio(z, restricted_channel(theta11))


def label_log_odds(
    z: Bool[np.ndarray, " rows"], theta11: Float[np.ndarray, " rows"]
) -> Float[np.ndarray, " rows"]:
    """The E-step's addition to each row's log-odds. Added in float64, top rows do not tie."""
    blocks = [slice(start, start + _BLOCK) for start in range(0, len(z), _BLOCK)]
    ratios = [_ratio(pad(z[rows], _BLOCK), pad(theta11[rows], _BLOCK)) for rows in blocks]
    return np.concatenate(ratios)[: len(z)]


def candidates(
    answer: Answer,
    posterior: Float[np.ndarray, " rows"],
    z: Bool[np.ndarray, " rows"],
    theta11: Float[np.ndarray, " rows"],
    unknown: Bool[np.ndarray, " rows"],
    checked: Float[np.ndarray, " rows"] | None,
) -> pd.DataFrame:
    """The columns of ``predictions.tsv`` after the id, in the rows' own order.

    ``q_value`` is the mean of 1 − posterior from rank 1 down to the row. Without signal
    there is no list, and without an estimate no posterior for the unlabeled rows. Only
    the ``unknown`` rows, which are neither known nor ``checked``, are candidates.
    """
    rank, q_value, recall = np.full((3, len(z)), np.nan)
    if answer.verdict != "no_signal":
        unlabeled = np.flatnonzero(unknown)
        order = unlabeled[np.argsort(-posterior[unlabeled], kind="stable")]
        rank[order] = np.arange(1, len(order) + 1)
        q_value[order] = np.cumsum(1 - posterior[order]) / rank[order]
        if posterior[order].any():
            recall[order] = np.cumsum(posterior[order]) / posterior[order].sum()
    return pd.DataFrame(
        {
            "known": z.astype(int),
            **({} if checked is None else {"checked": pd.array(checked, "Int64")}),
            "posterior": np.where(~unknown | np.isfinite(answer.prior), posterior, np.nan),
            "rank": pd.array(rank, "Int64"),
            "q_value": q_value,
            "theta11": theta11 if np.isfinite(answer.theta11) else np.nan,
            "enrichment": recall * unknown.sum() / rank,
            "recall": recall,
        },
        copy=False,
    )


def false_leads(
    answer: Answer, posterior: Float[np.ndarray, " candidates"], top: int
) -> tuple[float, Interval]:
    """The expected negatives among the ``top`` candidates, and their range over the interval.

    The data fix each row's label rate, and given that, its posterior is proportional to
    the hidden share.
    """
    best = np.sort(posterior)[::-1][:top]
    scales = np.array([answer.hidden_share, *answer.hidden_share_interval])
    scales = scales / answer.hidden_share if answer.hidden_share else np.ones(3)
    expected, most, fewest = (1 - np.minimum(np.outer(scales, best), 1)).sum(axis=1).tolist()
    return expected, (fewest, most)
