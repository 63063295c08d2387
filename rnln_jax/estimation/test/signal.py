"""Test whether the out-of-fold scores tell known rows from the rest at all."""

from collections.abc import Sequence

import numpy as np
from jaxtyping import Bool, Float, Int
from scipy import special

from rnln_jax.data.groups import Groups, effective_groups

SIGNIFICANCE = 0.01
_BANDS, _FEW_GROUPS = 20, 50


def mid_ranks(score: Float[np.ndarray, " rows"]) -> Float[np.ndarray, " rows"]:
    """Ranks scaled into (0, 1). Tied rows share one, so the rows' order cannot matter."""
    order = np.argsort(score)
    edges = np.flatnonzero(np.r_[True, np.diff(score[order]) != 0, True])
    ranks = np.empty(len(score))
    ranks[order] = np.repeat((edges[:-1] + edges[1:]) / (2 * len(score)), np.diff(edges))
    return ranks


def _p_value(score: Float[np.ndarray, " rows"], z: np.ndarray, groups: Groups) -> float:
    """A one-sided rank-sum test that allows for groups and for cross-fitting."""
    rank, label = mid_ranks(score) - 0.5, z - z.mean()
    terms = rank * label
    independent, sums = len(z) * rank.var() * label.var(), np.bincount(groups, terms)
    if independent == 0:
        return 1.0
    # Row i's label moves row j's score and j's label moves i's. So each pair of rows
    # enters the sum twice, and its variance is up to double that for fixed scores.
    p_value = special.ndtr(-terms.sum() / np.sqrt(2 * max(independent, np.square(sums).sum())))
    freedom = effective_groups(groups, z > 0) - 1
    if not 3 <= freedom < _FEW_GROUPS:
        return float(p_value)
    # A dozen groups could never pass that test. Student's lets them, if they all agree.
    spread = np.square(sums - np.bincount(groups) * terms.mean()).sum() * (1 + 1 / freedom)
    agreed = special.stdtr(freedom, -terms.sum() / np.sqrt(2 * max(independent, spread)))
    return float(min(p_value, agreed))


def signal_p_value(
    logits: Sequence[Float[np.ndarray, " rows"]], z: Bool[np.ndarray, " rows"], groups: Groups
) -> float:
    """The p-value of "no signal", given each trial's scores, the best trial first.

    Half of the significance level goes to the mean of all trials, which involves no choice. The
    other half goes to the best one, with Bonferroni's correction for picking it.
    """
    of_all, of_best = (
        _p_value(score, z, groups) for score in (sum(logits[1:], logits[0]), logits[0])
    )
    return min(1.0, 2 * of_all, 2 * len(logits) * of_best)


def p_value_within(
    score: Float[np.ndarray, " rows"],
    stratum: Int[np.ndarray, " rows"],
    z: Bool[np.ndarray, " rows"],
    groups: Groups,
) -> float:
    """The same test, but only rows of one stratum are compared."""
    return _p_value(_residual(mid_ranks(score), stratum), _residual(z, stratum), groups)


def p_value_beyond(
    score: Float[np.ndarray, " rows"],
    offset: Float[np.ndarray, " rows"],
    z: Bool[np.ndarray, " rows"],
    groups: Groups,
) -> float:
    """The p-value of "no signal but the bias": the test within bands of the offset."""
    return p_value_within(score, (mid_ranks(offset) * _BANDS).astype(int), z, groups)


def _residual(values: np.ndarray, band: np.ndarray) -> Float[np.ndarray, " rows"]:
    return values - (np.bincount(band, values) / np.maximum(np.bincount(band), 1))[band]


def design_effect(
    score: Float[np.ndarray, " rows"], z: Bool[np.ndarray, " rows"], groups: Groups
) -> float:
    """How many rows carry the information of one, because labels agree within groups."""
    if groups.max() + 1 == len(groups):
        return 1.0
    residual = _residual(z, (mid_ranks(score) * _BANDS).astype(int))
    alone = np.square(residual).sum()
    return max(1.0, np.square(np.bincount(groups, residual)).sum() / alone) if alone else 1.0


def too_few_groups(z: Bool[np.ndarray, " rows"], groups: Groups) -> float | None:
    """What the groups are worth in equal ones, if it is so few that they can hide any signal."""
    worth = effective_groups(groups, z)
    return worth if worth < min(_FEW_GROUPS / 2, z.sum() / 2, (~z).sum() / 2) else None
