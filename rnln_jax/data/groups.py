"""Independent groups of rows, and folds that keep each group whole.

If a held-out row has a relative in training that shares its label, a network can look
the label up, and that passes for signal. A group is a set of such relatives.
"""

import numpy as np
import pandas as pd
from jaxtyping import Bool, Int, UInt64
from numpy.typing import ArrayLike

Groups = Int[np.ndarray, " rows"]
"""Each row's group, numbered from 0 with no gaps."""

_COPIED_SHARE = 0.2
"""Equal rows are copies if more than this share of the known ones have only known twins."""


def number_groups(names: ArrayLike) -> Groups:
    """The user's groups. A row with no group stands alone."""
    groups = pd.factorize(np.asarray(names))[0]
    loose = groups < 0
    groups[loose] = groups.max() + 1 + np.arange(loose.sum())
    return groups


def effective_groups(groups: Groups, z: Bool[np.ndarray, " rows"]) -> float:
    """How many groups of equal size a label's rows are worth, for the label that has fewer.

    One huge group makes it about 1.
    """
    of_labels = np.bincount(groups, z), np.bincount(groups, ~z)
    return min(float(sizes.sum() ** 2 / max(np.square(sizes).sum(), 1)) for sizes in of_labels)


def groups_of_copies(
    fingerprints: UInt64[np.ndarray, " rows"], z: Bool[np.ndarray, " rows"], apart: bool = False
) -> Groups:
    """Where the user gave no groups, copies of one record go together.

    Equal rows are not always copies. With a few discrete columns, separate records
    coincide, and holding out all of a kind would hide the signal. Copies differ from
    such coincidences in two ways, and each is used:

    - They share their label. If known rows often have only known twins, each small
      set of equal rows is a group.
    - A table stacked k times has every count divisible by k. Equal rows are then
      taken k at a time, however common they are.

    If the known rows were drawn ``apart`` from the rest, one item can be a row of each label.
    """
    rows = np.arange(len(z))
    if np.diff(np.sort(fingerprints)).all():
        return rows
    kind = pd.factorize(fingerprints)[0]
    sizes, known = np.bincount(kind), np.bincount(kind, z)

    record = 2 * kind + z
    groups = np.empty_like(rows)
    groups[np.argsort(record, kind="stable")] = rows // np.gcd.reduce(np.bincount(record))

    twins = sizes > 1
    if apart or known[twins & (known == sizes)].sum() > _COPIED_SHARE * known[twins].sum():
        small = sizes[kind] <= max(10, len(z) // 50)
        groups = np.where(small, len(z) + kind, groups)
    return pd.factorize(groups)[0]


def draw_folds(
    groups: Groups, z: Bool[np.ndarray, " rows"], splits: int, folds: int, rng: np.random.Generator
) -> Int[np.ndarray, "splits rows"]:
    """Independent random splits, each with the groups that hold known rows spread evenly."""
    has_known = np.bincount(groups, z) > 0
    strata = np.flatnonzero(has_known), np.flatnonzero(~has_known)
    in_turn = (np.arange(len(has_known)) % folds).astype(np.int8)
    of_group = np.empty_like(in_turn)
    result = np.empty((splits, len(z)), np.int8)
    for split in result:
        of_group[np.concatenate([rng.permutation(stratum) for stratum in strata])] = in_turn
        split[:] = of_group[groups]
    return result


def sample_of_each_label(
    z: Bool[np.ndarray, " rows"], most: int, rng: np.random.Generator
) -> Int[np.ndarray, " sample"]:
    """Up to ``most`` random known rows and as many unlabeled ones, in the table's order."""
    labels = np.flatnonzero(z), np.flatnonzero(~z)
    parts = [rng.choice(rows, min(len(rows), most), replace=False) for rows in labels]
    return np.sort(np.concatenate(parts))
