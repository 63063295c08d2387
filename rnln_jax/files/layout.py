"""Where a table lies in its file, and what its columns are called."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from rnln_jax.errors import InputError

Row = Sequence[str]

COMMENT_MARKS = "#", "!"

is_number = re.compile(r"\s*[-+−–(<>]?(\.?\d[\d.,]*(e[-+]?\d+)?[-%)]?|inf)\s*", re.I).fullmatch


class Layout(NamedTuple):
    """What the user said about a file.

    Attributes:
        skip, sheet, missing: The flags of those names.
        named: Columns that the table should have. They tell its sheet and its header.
        id: The one of them that names the rows.
    """

    skip: int | None = None
    sheet: str | None = None
    missing: Sequence[str] = ()
    named: Sequence[str] = ()
    id: str | None = None


class Table(NamedTuple):
    """A file's cells as text. The index is the place in the file, and is named for its unit.

    Attributes:
        notes: Tell the user what was left out.
        faults: For each column that cannot be used, why not.
    """

    cells: pd.DataFrame
    notes: Sequence[str] = ()
    faults: Mapping[str, str] = {}
    is_fasta: bool = False

    def check(self, used: Iterable[str]) -> None:
        if faults := [self.faults[name] for name in used if name in self.faults]:
            raise InputError("\n".join(faults))


def name_key(name: str) -> str:
    """Column names that differ only in case, padding or a comment mark are the same name."""
    return " ".join(unicodedata.normalize("NFKC", name).lstrip("#").split()).casefold()


def loose_key(name: str) -> str:
    """Also without punctuation and a closing remark, as in ``Peak_ID (from run 2)``."""
    return re.sub(r" [(\[].*[)\]]$|[ _.]", "", name_key(name))


def filled(row: Iterable[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def count_named(row: Row, layout: Layout) -> int:
    return len({*map(loose_key, layout.named)} & {*map(loose_key, row)})


def find_header(rows: Sequence[Row], layout: Layout) -> int:
    """The first row with the most named columns, of those that are too full to be a title."""
    if layout.skip is not None:
        return next((n for n, row in enumerate(rows) if filled(row)), 0)
    usual = np.quantile([*map(filled, rows)], 0.75)
    full = [filled(row) >= min(usual, 0.7 * usual + 0.7) for row in rows]
    at = max(range(len(rows)), key=lambda n: (count_named(rows[n], layout), full[n]))
    # Names that repeat are told apart by a row of group names above them.
    grouped = at and len({*rows[at]} - {""}) < filled(rows[at]) and filled(rows[at - 1]) > 1
    return at - bool(grouped)
