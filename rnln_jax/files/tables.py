"""Read a table file into named columns of text. What the text means is decided later."""

import difflib
import zipfile
from collections.abc import Mapping
from pathlib import Path

import pandas as pd
import pyarrow as pa

from rnln_jax.errors import InputError
from rnln_jax.files import parquet, workbooks
from rnln_jax.files.delimited import split_table
from rnln_jax.files.fasta import is_fasta, parse_fasta
from rnln_jax.files.formats import refuse_other_formats
from rnln_jax.files.layout import Layout, Row, Table, count_named, is_number, loose_key, name_key
from rnln_jax.files.limits import check_size, check_text_size
from rnln_jax.files.rows import keep_items
from rnln_jax.files.text import read_text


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
    cells = cells.iloc[:, used]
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


def _check_widths(path: Path, cells: pd.DataFrame, widths: Mapping[int, int]) -> None:
    if len(ragged := cells.index.intersection(list(widths))):
        line, more = ragged[0], f", as do {len(ragged) - 1:,} more" * (len(ragged) > 1)
        raise InputError(
            f"Line {line:,} of {path}, which starts with {cells.loc[line].iloc[0][:40]!r}, has "
            f"{widths[line]:,} cells where the header has {cells.shape[1]:,}{more}. Give each row "
            "a cell for each column, and put quotes around a cell that holds the delimiter. If "
            "the header lies lower down, count the lines above it in --skip=LINES."
        )


def _load(path: Path, layout: Layout) -> Table:
    kind = kind_of(path)
    if layout.sheet is not None and kind != "workbook":
        raise InputError(f"--sheet is for workbooks, and {path} is not one.")
    if kind == "parquet":
        cells = parquet.read_parquet(path)
        return Table(_name_columns(path, list(cells.columns), cells))
    widths: dict[int, int] = {}
    if kind == "workbook":
        header, cells, notes, faults = workbooks.read_sheet(path, layout)
    else:
        if path.is_file():  # a pipe can be read only once
            check_text_size(path)
        if is_fasta(path, text := read_text(path)):
            return parse_fasta(path, text)
        (header, cells, widths), notes, faults = split_table(path, text, layout), [], {}
        if not count_named(header, layout):
            refuse_other_formats(path, text)
        del text
    _check_header(path, header, cells, layout)
    keys = list(map(loose_key, header))
    key = keys.index(loose_key(layout.id)) if layout.id and loose_key(layout.id) in keys else 0
    header, cells, more = keep_items(header, cells, widths, key, layout)
    _check_widths(path, cells, widths)
    names = {n: " ".join(header[n].split()) for n in faults if n < len(header)}
    named = {name: f"Column {name!r} {faults[n]}" for n, name in names.items()}
    return Table(_name_columns(path, header, cells), [*notes, *more], named)


def load_table(path: Path, layout: Layout) -> Table:
    """The items of delimited text, FASTA, Parquet or a workbook, each cell as it was saved."""
    try:
        table = _load(path, layout)
    except MemoryError:
        raise
    except (OSError, pa.ArrowException, zipfile.BadZipFile) as error:
        cause = getattr(error, "strerror", None) or (
            "it is damaged, cut short or not in the format that its name suggests"
        )
        raise InputError(f"Cannot read {path}: {cause}.") from error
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
