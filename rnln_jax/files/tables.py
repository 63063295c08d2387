"""Read a table file into named columns of text. What the text means is decided later."""

import difflib
import re
from pathlib import Path
from typing import NoReturn

import numpy as np
import pandas as pd

from rnln_jax.errors import InputError
from rnln_jax.files import parquet, workbooks
from rnln_jax.files.delimited import split_text
from rnln_jax.files.fasta import is_fasta, parse_fasta
from rnln_jax.files.formats import refuse_other_formats
from rnln_jax.files.layout import (
    Layout,
    Row,
    Table,
    count_named,
    filled,
    find_header,
    is_number,
    loose_key,
    name_key,
)
from rnln_jax.files.limits import check_size, check_text_size
from rnln_jax.files.rows import keep_items
from rnln_jax.files.text import read_text, reading


def kind_of(path: Path) -> str:
    """``parquet``, ``workbook`` or ``text``, by content: many an .xls file is text."""
    if not path.is_file():
        return "parquet" if path.suffix.lower() == ".parquet" else "text"
    with path.open("rb") as file:
        start = file.read(5)
    if start == parquet.SIGNATURE:
        return "parquet"
    return "workbook" if start.startswith(workbooks.SIGNATURES) else "text"


def _name_columns(path: Path, header: Row, cells: pd.DataFrame) -> pd.DataFrame:
    """Without the columns that have neither a name nor a value."""
    names = [" ".join(name.split()) for name in header]
    cells = cells.set_axis([name or f"column {n + 1}" for n, name in enumerate(names)], axis=1)
    used = [n for n, name in enumerate(names) if name or (cells.iloc[:, n].str.strip() != "").any()]
    cells = cells.iloc[:, used] if len(used) < len(names) else cells
    if len(repeated := cells.columns[cells.columns.duplicated()]):
        raise InputError(
            f"{path} has two columns named {repeated[0]!r}. Its header row must give each "
            "column a name of its own. If that is not the header, count the lines above it "
            "in --skip=LINES."
        )
    if not len(cells):
        raise InputError(f"{path} has no rows below its header.")
    return cells


def _check_header(path: Path, header: Row, cells: pd.DataFrame, layout: Layout) -> None:
    """A header that lacks every named column, and has numbers where the rows do, is a row."""
    if layout.named and not count_named(header, layout) and len(cells):
        pairs = zip(header, cells.iloc[0], strict=True)
        numbers = [bool(is_number(name)) for name, cell in pairs if is_number(cell)]
        if sum(numbers) > len(numbers) / 2:
            raise InputError(
                f"{path} has no header row: {', '.join(header[:4])} are values, where "
                f"{layout.named[0]!r} was looked for. Add a first line that names each column, "
                "or if there is one, count the lines above it in --skip=LINES."
            )


def _refuse_width(path: Path, cells: pd.DataFrame, lines: pd.Index, width: int) -> NoReturn:
    more = f", as do {len(lines) - 1:,} more lines" * (len(lines) > 1)
    raise InputError(
        f"Line {lines[0]:,} of {path}, which starts with {cells.loc[lines[0]].iloc[0][:40]!r}, has "
        f"{width:,} cells where most have {cells.shape[1]:,}{more}. Give the header and each row "
        "a cell for each column, and put quotes around a cell that holds the delimiter. If the "
        "header lies lower down, count the lines above it in --skip=LINES."
    )


def _take_header(grid: pd.DataFrame, widths: dict[int, int], layout: Layout) -> tuple[Row, int]:
    """The header and its line. It leaves ``widths`` if its own width can be explained."""
    settings = grid.iloc[:10_000, 0].str.startswith("!")  # they can be as wide as the table
    top = grid.iloc[np.flatnonzero(~settings)[: np.clip(50_000 // grid.shape[1], 10, 200)]]
    rows = top.to_numpy().tolist()
    line, header = top.index[at := find_header(rows, layout)], rows[at]
    header[0] = re.sub(r"^#+ ?(?=\w)", "", header[0])
    if widths.get(line) == len(header) - 1 and len(rows) > at + 1:
        del widths[line]
        if filled(row[-1] for row in rows[at + 1 :]):  # R gives the row names no header cell
            header = ["", *header[:-1]]
    return header, line


def _load(path: Path, layout: Layout) -> Table:
    kind, text = kind_of(path), ""
    if layout.sheet is not None and kind != "workbook":
        raise InputError(f"--sheet is for workbooks, and {path} is not one.")
    if kind == "parquet":
        cells = parquet.read_parquet(path)
        return Table(_name_columns(path, list(cells.columns), cells))
    widths: dict[int, int] = {}
    if kind == "workbook":
        grid, notes, unstored = workbooks.read_sheet(path, layout)
    else:
        if path.is_file():  # a pipe can be read only once
            check_text_size(path)
        if is_fasta(path, text := read_text(path)):
            return parse_fasta(path, text)
        (grid, widths), notes, unstored = split_text(path, text, layout), [], {}
    header, line = _take_header(grid, widths, layout)
    if not count_named(header, layout):
        refuse_other_formats(path, text)
    del text
    cells = grid.loc[line + 1 :]
    _check_header(path, header, cells, layout)
    header, cells, more = keep_items(header, cells, widths, layout)
    if len(ragged := cells.index.insert(0, line).intersection([*widths])):
        _refuse_width(path, grid, ragged, widths[ragged[0]])
    faults = {
        name: f"Column {name!r} has a formula with no stored value in row {rows[0]:,}. "
        "Open the workbook in a spreadsheet program, and save it again."
        for n, name in enumerate(" ".join(name.split()) for name in header)
        if n in unstored and len(rows := cells.index.intersection(unstored[n]))
    }
    return Table(_name_columns(path, header, cells), [*notes, *more], faults)


def load_table(path: Path, layout: Layout) -> Table:
    """The items of delimited text, FASTA, Parquet or a workbook, each cell as it was saved."""
    with reading(path):
        table = _load(path, layout)
    check_size(path, *table.cells.shape)
    return table


def read_table(path: Path) -> pd.DataFrame:
    """The cells of a table of which every column is used."""
    table = load_table(path, Layout())
    table.check(table.cells.columns)
    return table.cells.reset_index(drop=True)


def find_column(table: pd.DataFrame, wanted: str) -> str:
    """The table's own spelling of a column name, or an error with the nearest one."""
    if wanted in table.columns:
        return wanted
    for key in name_key, loose_key:
        if matches := [name for name in table.columns if key(name) == key(wanted)]:
            break
    if len(matches) == 1:
        return matches[0]
    spelt = {name_key(name): name for name in table.columns}
    close = difflib.get_close_matches(name_key(wanted), spelt, n=1, cutoff=0.5)
    nearest = matches or [spelt[key] for key in close]
    hint = (
        f"Did you mean {' or '.join(map(repr, nearest))}?"
        if nearest
        else f"Its first columns are {', '.join(map(repr, table.columns[:8]))}. If those are not "
        "its columns, count the lines above its header in --skip=LINES."
    )
    raise InputError(f"The table has no column {wanted!r}. {hint}")
