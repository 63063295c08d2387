"""Columns that were made from the label, or filled in for the known rows alone."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from jaxtyping import Bool, Float

from rnln_jax.messages import some

Known = Bool[np.ndarray, " rows"]
Values = Float[np.ndarray, " rows"]

_FEWEST = 5
"""Fewer rows of either label can stand apart by chance."""

_MISTAKES = 0.15
"""A copy of the label may be wrong in this many rows, as a share of the rarer label's."""

_PURE, _MOST_CATEGORIES, _MOST_ROWS = 0.95, 20, 20_000


class Leaks(NamedTuple):
    """The positions of some columns.

    Attributes:
        copies: Those that by themselves tell most known rows from the rest.
        marked: Those in which some known rows have a mark that other rows all but never have.
    """

    copies: tuple[int, ...] = ()
    marked: tuple[int, ...] = ()


def as_values(cells: pd.Series) -> tuple[Values, bool]:
    """A column as numbers or as codes of its categories, NaN if blank, and whether as numbers."""
    if cells.dtype == object:
        cells = cells.infer_objects()
    if cells.dtype.kind in "biuf":
        return cells.to_numpy(float, na_value=np.nan), True
    return np.where(cells.isna(), np.nan, pd.factorize(cells.astype("str"))[0]), False


def _splits_labels(values: Values, z: Known, ordered: bool) -> bool:
    """Whether some threshold, or set of a few categories, all but reproduces the label."""
    rarer = min(z.sum(), (~z).sum())
    codes = np.unique(values, return_inverse=True)[1]
    known, rows = np.bincount(codes, z), np.bincount(codes)
    if np.count_nonzero(known) <= min(_MOST_CATEGORIES, z.sum() / _FEWEST):
        mistakes = np.minimum(known, rows - known).sum()
    elif ordered:
        if_high_is_known = (~z).sum() + np.r_[0, np.cumsum(2 * known - rows)]
        mistakes = min(if_high_is_known.min(), len(z) - if_high_is_known.max())
    else:
        return False
    return bool(rarer >= _FEWEST and mistakes <= _MISTAKES * max(rarer - 2 * _FEWEST, 0))


def _marked_share(values: Values, z: Known) -> float:
    """The share of the known rows that have a mark which other rows all but never have.

    A mark is a blank, a filled cell, or any value but the one that most unlabeled rows have.
    """
    blank, unlabeled = np.isnan(values), np.sort(values[~z])
    marks = blank, ~blank, ~blank & (values != unlabeled[len(unlabeled) // 2])
    pure = [z[mark].sum() for mark in marks if mark.sum() >= 2 * _FEWEST and z[mark].mean() > _PURE]
    return max(pure, default=0) / z.sum() if z.mean() < 0.5 else 0.0


def _is_copy(values: Values, z: Known, ordered: bool) -> bool:
    blank = np.isnan(values)
    return (not blank.all() and _splits_labels(values[~blank], z[~blank], ordered)) or (
        bool(blank.any()) and _splits_labels(1.0 * blank, z, True)
    )


def find_leaks(table: pd.DataFrame, z: Known, skip: Sequence[int] = ()) -> Leaks:
    """Look at each column by itself. A long table is sampled."""
    rarer = min(z.sum(), (~z).sum())
    if rarer < _FEWEST:
        return Leaks()
    if (share := max(_MOST_ROWS / len(z), 500 / rarer)) < 1:
        rows = np.random.default_rng(0).random(len(z)) < share
        table, z = table[rows], z[rows]
    copies, marked = [], []
    for index, (_, cells) in enumerate(table.items()):
        if index not in skip:
            values, ordered = as_values(cells)
            share = _marked_share(values, z)
            marked += [index] * bool(share)
            copies += [index] * bool(share > 0.5 or _is_copy(values, z, ordered))
    return Leaks(tuple(copies), tuple(marked))


def leak_message(names: list) -> str:
    which = f"{'Each of the columns' if len(names) > 1 else 'Column'} {some(names, 20)}"
    return (
        f"{which} by itself tells known rows from the rest, so it may have been "
        "made from the label, or filled in for known rows alone."
    )
