"""Read a file that lists some of a table's rows by their ids."""

import re
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from rnln_jax.errors import InputError
from rnln_jax.files import fasta
from rnln_jax.files.delimited import find_delimiter, split
from rnln_jax.files.formats import refuse_other_formats
from rnln_jax.files.ids import Match, match_ids
from rnln_jax.files.layout import Layout, Row, is_number, loose_key
from rnln_jax.files.tables import kind_of, load_table
from rnln_jax.files.text import read_text, reading
from rnln_jax.files.workbooks import read_sheet
from rnln_jax.messages import some

_HEADING = r"(?i)x|v1|(.*[ _.])?(gene|protein|transcript|symbol|name|id|accession|positive)s?"


class Listed(NamedTuple):
    """A list, without its header, and the rows that it names.

    Attributes:
        ids, others: Its column of ids, and its other columns as text.
        headings: The header's cell for each column, if it has a header.
        sequences: Those of its records, if it is FASTA.
    """

    ids: pd.Series
    others: pd.DataFrame
    headings: pd.Series
    match: Match
    sequences: pd.Series | None = None


def _grid(rows: list[Row]) -> pd.DataFrame:
    columns = zip_longest(*rows, fillvalue="")
    return pd.DataFrame({n: pd.Series(c).str.strip("\"'“”‘’ \t") for n, c in enumerate(columns)})


def _readings(path: Path) -> tuple[list[pd.DataFrame], pd.Series | None]:
    """Each way to cut the file into columns, and its sequences."""
    if kind_of(path) == "workbook":
        return [_grid(read_sheet(path, Layout())[0].to_numpy().tolist())], None
    if kind_of(path) == "parquet":
        cells = load_table(path, Layout()).cells
        return [_grid([list(cells.columns), *cells.to_numpy().tolist()])], None
    text, sequences = read_text(path), None
    refuse_other_formats(path, text, as_list=True)
    lines = [line.strip(" ") for line in text.split("\n") if line.strip()]
    if any(line.startswith(">") for line in lines[:100]) and not re.match(r"[^>;#]", lines[0]):
        records = fasta.fasta_records(path, "\n".join(lines))
        if records[fasta.SEQUENCE].str.fullmatch("[A-Za-z]{4,}").mean() > 0.5:
            lines, sequences = records[fasta.ID].tolist(), records[fasta.SEQUENCE]
    if sequences is None:
        remarks = [line for line in lines if line.startswith("#")]
        lines = [line for line in lines if not line.startswith("#")] or remarks
    if not lines:
        raise InputError(f"{path} is empty.")
    lines = [line.removeprefix(">") for line in lines]
    if len(lines) == 1:  # as Python and R print a list
        lines = [re.sub(r"^(?:c\(|[\[{(])(.*)[\])}]$", r"\1", lines[0])]
    delimiter = find_delimiter([*lines[:2], *lines[2:][-8:]])
    rows = [line.split() if delimiter == " " else split(line, delimiter) for line in lines]
    if len(rows) == 1:  # all the ids on one line
        rows = [[cell] for cell in rows[0]] if sequences is None else rows
    elif delimiter in ";|" and len({*map(len, rows)}) > 1:  # groups of ids, not columns
        rows = [[line] for line in lines]
    whole = _grid([[line] for line in lines])
    words = _grid([line.split(maxsplit=1) for line in lines])
    return [whole, _grid([*rows]), words][: 1 if whole[0].str.isalnum().all() else 3], sequences


def _counts_lines(cells: pd.Series) -> bool:
    numbers = pd.to_numeric(cells.iloc[1:], errors="coerce")
    return len(numbers) > 2 and bool((numbers.diff().iloc[1:] == 1).all() and numbers.iloc[0] <= 2)


def _id_column(path: Path, readings: list[pd.DataFrame], ids: pd.Series) -> tuple[int, int]:
    """The reading and the column that name the most rows, and name them most exactly."""
    columns = {
        (way, n): cells.drop_duplicates()
        for way, reading in enumerate(readings)
        for n, cells in reading.items()
        if reading.shape[1] == 1 or cells.iloc[0] == ids.name or not _counts_lines(cells)
    }
    if len(columns) <= 1:
        return next(iter(columns), (0, 0))
    every = pd.concat(columns.values(), keys=range(len(columns)))
    match, keys = match_ids(every, ids), list(columns)
    pairs = pd.DataFrame({"entry": match.entries, "row": match.rows})
    pairs["exact"] = every.array.take(match.entries) == ids.array.take(match.rows)
    pairs["column"] = every.index.get_level_values(0)[match.entries]
    by_column = pairs.groupby("column")
    merits = by_column.agg({"entry": "nunique", "exact": "sum"})
    if merits.empty:
        return keys[0]
    best = (merits["entry"] + merits["exact"]).idxmax()
    way, rows = keys[best][0], {*by_column.get_group(best)["row"]}
    rivals = [
        keys[n]
        for n, others in by_column["row"]
        if keys[n][0] == way and (n == best or len({*others} - rows) > len(rows) / 4)
    ]
    named = [key for key in rivals if loose_key(columns[key].iloc[0]) == loose_key(str(ids.name))]
    if len(rivals := named or rivals) > 1:
        raise InputError(
            f"Columns {rivals[0][1] + 1} and {rivals[1][1] + 1} of {path} both hold ids of the "
            f"table. Keep one id a line, or head the right column {ids.name!r}."
        )
    return rivals[0]


def read_list(path: Path, ids: pd.Series, annotated: bool = False) -> Listed:
    """Match a list to ``ids``. It can have a header, quotes and other columns, or be FASTA.

    An ``annotated`` list should have something beside each id.
    """
    with reading(path):
        readings, sequences = _readings(path)
    readings = [cells for cells in readings if cells.shape[1] > annotated] or readings
    way, column = _id_column(path, readings, ids)
    cells = readings[way]
    first, headings = cells[column].iloc[0], pd.Series(dtype="str")
    if sequences is None and len(cells) > 1 and not (ids == first).any():
        titled = loose_key(first) == loose_key(str(ids.name)) or re.fullmatch(_HEADING, first)
        pairs = zip(cells.iloc[0], cells.iloc[1], strict=True)
        if titled or any(is_number(below) and not is_number(top) for top, below in pairs):
            headings, cells = cells.iloc[0], cells.iloc[1:].reset_index(drop=True)
    match = match_ids(cells[column], ids)
    return Listed(cells[column], cells.drop(columns=column), headings, match, sequences)


def require_match(path: Path, listed: Listed, ids: pd.Series) -> None:
    """Stop if the list names no row, or if many of its ids could mean several."""
    unmatched = listed.match.unmatched
    unclear = unmatched["id"][unmatched["reason"] != "not in the table"]
    if len(unclear) > max(len(np.unique(listed.match.entries)) / 10, 1):
        raise InputError(
            f"{len(unclear):,} ids in {path} could each mean several rows, which differ in letter "
            f"case or a suffix: {some(unclear)}. Write them as column {ids.name!r} does."
        )
    if not listed.match.found.any():
        raise InputError(
            f"No line of {path} is an id in column {ids.name!r}. The list has "
            f"{some(listed.ids, 3)}, and the column has {some(ids, 3)}."
        )
