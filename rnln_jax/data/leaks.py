"""Columns that were made from the label, or filled in for the known rows alone."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from jaxtyping import Bool, Float

from rnln_jax.encoding.columns import as_numbers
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
    if cells.dtype.kind in "biufmM":
        return as_numbers(cells), True
    return np.where(cells.isna(), np.nan, pd.factorize(cells.astype("str"))[0]), False


def _splits_labels(values: Values, z: Known, ordered: bool) -> bool:
    """Whether some threshold, or set of a few categories, all but reproduces the label."""
    known, unlabeled = np.sort(values[z]), np.sort(values[~z])
    if (rarer := min(len(known), len(unlabeled))) < _FEWEST:
        return False
    edges = np.flatnonzero(np.concatenate([[True], known[1:] != known[:-1], [True]]))
    # For each value of a known row: the rows of each label that lie below it, and up to it.
    own = known[edges[:-1]]
    below, up_to = unlabeled.searchsorted(own, "left"), unlabeled.searchsorted(own, "right")
    if len(own) <= min(_MOST_CATEGORIES, len(known) / _FEWEST):
        mistakes = np.minimum(edges[1:] - edges[:-1], up_to - below).sum()
    elif ordered:
        if_high_is_known = (edges[:-1] - below).min() + len(unlabeled)
        mistakes = min(if_high_is_known, (up_to - edges[1:]).min() + len(known))
    else:
        return False
    return bool(mistakes <= _MISTAKES * max(rarer - 2 * _FEWEST, 0))


def _marked_share(values: Values, z: Known) -> float:
    """The share of the known rows that have a mark which other rows all but never have.

    A mark is a blank, a filled cell, or any value but the one that most unlabeled rows have.
    """
    blank, unlabeled = np.isnan(values), np.sort(values[~z])
    marks = blank, ~blank, ~blank & (values != unlabeled[len(unlabeled) // 2])
    counts = [(np.count_nonzero(mark & z), np.count_nonzero(mark)) for mark in marks]
    pure = [known for known, rows in counts if rows >= 2 * _FEWEST and known / rows > _PURE]
    return max(pure, default=0) / (len(z) - len(unlabeled)) if 2 * len(unlabeled) > len(z) else 0.0


def _is_copy(values: Values, z: Known, ordered: bool) -> bool:
    blank = np.isnan(values)
    if not blank.any():
        return _splits_labels(values, z, ordered)
    return _splits_labels(values[~blank], z[~blank], ordered) or _splits_labels(
        1.0 * blank, z, True
    )


def _dense(cells: pd.Series) -> pd.Series:
    """Choosing rows of a sparse column takes far longer."""
    return cells.sparse.to_dense() if isinstance(cells.dtype, pd.SparseDtype) else cells


def find_leaks(table: pd.DataFrame, z: Known, skip: Sequence[int] = ()) -> Leaks:
    """Look at each column by itself. A long table is sampled."""
    rarer = min(z.sum(), (~z).sum())
    if rarer < _FEWEST:
        return Leaks()
    columns = (cells for _, cells in table.items())
    if (share := max(_MOST_ROWS / len(z), 500 / rarer)) < 1:
        rows = np.flatnonzero(np.random.default_rng(0).random(len(z)) < share)
        columns = (_dense(cells).iloc[rows] for cells in columns)
        z = z[rows]
    copies, marked = [], []
    for index, cells in enumerate(columns):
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
