"""Read a table file into named columns of text. What the text means is decided later."""

import contextlib
import csv
import difflib
import re
import zipfile
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

import charset_normalizer
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from rnln_jax.errors import InputError
from rnln_jax.files.fasta import is_fasta, parse_fasta

MAX_ROWS = 100_000_000
MAX_COLUMNS = 100_000
_BLOCK_BYTES = 1 << 24
_DELIMITERS = "\t;,| "
_PROBED_LINES = 60


def read_text(path: Path) -> str:
    """The text of a file, which may be compressed, with every line ending as a newline."""
    with pa.input_stream(path) as stream:
        content = stream.read()
    decoded = charset_normalizer.from_bytes(
        content, threshold=1, cp_isolation=["utf_8", "utf_16", "cp1252"]
    ).best()
    text = str(decoded)
    if decoded is None or "\0" in text:
        raise InputError(f"{path} is not text in UTF-8, UTF-16 or Windows-1252.")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _filled(cells: Iterable[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _header_index(rows: Sequence[Sequence[str]]) -> int:
    """The first row that is filled about as widely as the fullest. Titles are not."""
    widest = max(map(_filled, rows))
    enough = max(widest // 2 + 1, widest * 3 // 4)
    return next((index for index, row in enumerate(rows) if _filled(row) >= enough), 0)


def _cells(line: str, delimiter: str) -> list[str]:
    try:
        return next(csv.reader([line], delimiter=delimiter), [])
    except csv.Error:  # the wrong delimiter leaves a wide line as one cell, too long for csv
        return [line]


def _split(lines: list[str]) -> tuple[str, int, list[list[str]]]:
    """The delimiter that cuts the most lines to one width, that width, and the cells."""
    best = 0.0, "\t", 1, [[line] for line in lines]
    for delimiter in _DELIMITERS:
        rows = [_cells(line, delimiter) for line in lines]
        width, count = Counter(len(row) for row in rows if _filled(row)).most_common(1)[0]
        # Spaces stand inside names and titles, so they separate only if nothing else does.
        if width > 1 and count > best[0] and (delimiter != " " or not best[0]):
            best = count, delimiter, width, rows
    return best[1:]


def _survey(path: Path) -> None:
    """Refuse text that is past the limits, without holding it in memory."""
    with pa.input_stream(path) as stream:
        block, lines = stream.read(_BLOCK_BYTES), 0
        first_line = re.split(rb"[\r\n]", block, maxsplit=1)[0]
        width = 1 + max(map(first_line.count, _DELIMITERS.rstrip(" ").encode()))
        while block:
            lines += block.count(b"\n")
            _check_size(path, lines - _PROBED_LINES, width)
            block = stream.read(_BLOCK_BYTES)


def _read_delimited(path: Path) -> pd.DataFrame:
    _survey(path)
    text = read_text(path).lstrip("\n")
    if is_fasta(path, text):
        return parse_fasta(path, text)
    lines = text[:_BLOCK_BYTES].split("\n", _PROBED_LINES)[:_PROBED_LINES]
    if not any(line.strip(_DELIMITERS + '"') for line in lines):
        raise InputError(f"{path} is empty.")
    delimiter, width, rows = _split(lines)
    # Rows that have lost a blank last cell can outnumber the whole ones. Then the header
    # must not pass for a title, or the message would not be about the short rows.
    if _filled(rows[0]) == width + 1 and any(len(row) == width + 1 for row in rows[1:]):
        width += 1
    # R's write.table gives the row names no header cell.
    fitting = [row if len(row) == width else [] for row in rows]
    first = _header_index(fitting)
    if first and len(rows[first - 1]) == width - 1 == _filled(rows[first - 1]) > 1:
        first -= 1
    header = [""] * (width - len(rows[first])) + rows[first]
    _check_size(path, 0, width)

    body = text[sum(len(line) + 1 for line in lines[: first + 1]) :]
    names = list(map(str, range(width)))
    # A quote that is never closed would swallow the rest of the file, with this last row.
    end_row = delimiter.join(["end"] * width)
    table = pyarrow.csv.read_csv(
        pa.BufferReader(f"{body}\n{end_row}\n".encode()),
        pyarrow.csv.ReadOptions(column_names=names, block_size=_BLOCK_BYTES),
        pyarrow.csv.ParseOptions(
            delimiter=delimiter,
            newlines_in_values=True,
            invalid_row_handler=lambda row: "error" if row.text.strip(_DELIMITERS) else "skip",
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
    )
    if table.columns[-1][-1].as_py() != "end":
        raise InputError(f'{path} has a quote (") in data row {len(table)} that is never closed.')
    return table[:-1].to_pandas().set_axis(header, axis=1)


def _read_workbook(path: Path) -> pd.DataFrame:
    sheets = pd.read_excel(
        path, engine="openpyxl", sheet_name=None, header=None, dtype=str, na_filter=False
    )
    # A sheet of one column holds notes, and cannot be a table with labels.
    widest = max(sheet.shape[1] for sheet in sheets.values())
    filled = [name for name, sheet in sheets.items() if sheet.shape[1] > (widest > 1)]
    if len(filled) != 1:
        raise InputError(
            f"{path} must have a table in exactly one sheet, but has one in: "
            f"{', '.join(filled) or 'none'}. Save the table in a file of its own."
        )
    sheet = sheets[filled[0]].fillna("#N/A")  # pandas reads Excel's error values as NaN
    first = _header_index(sheet.head(_PROBED_LINES).to_numpy().tolist())
    return sheet.iloc[first + 1 :].set_axis(sheet.iloc[first].tolist(), axis=1)


def _as_text(cells: pd.Series) -> pd.Series:
    if cells.dtype.kind not in "fiu":
        return cells.astype("str")
    numbers = pa.array(cells)  # Arrow writes numbers far faster than pandas
    with contextlib.suppress(pa.ArrowInvalid):
        numbers = numbers.cast(pa.int64())  # or a long id would get an exponent
    return numbers.cast(pa.large_string()).to_pandas()


def _read_parquet(path: Path) -> pd.DataFrame:
    if path.is_file():
        sizes = pyarrow.parquet.read_metadata(path)
        _check_size(path, sizes.num_rows, sizes.num_columns)
    table = pd.read_parquet(path, dtype_backend="pyarrow")
    table = table.reset_index(drop=table.index.names == [None])
    return table.apply(_as_text).fillna("")


def _check_size(path: Path, rows: int, columns: int) -> None:
    if rows > MAX_ROWS:
        raise InputError(
            f"{path} has more than {MAX_ROWS:,} rows, which is the limit. "
            "Fit a random sample of them, and score the rest in parts with rnln predict."
        )
    if columns > MAX_COLUMNS:
        raise InputError(
            f"{path} has more than {MAX_COLUMNS:,} columns, which is the limit. "
            "Is it transposed? Each row should be one item."
        )


def name_key(name: str) -> str:
    """Column names that differ only in case or padding are the same name."""
    return " ".join(name.split()).casefold()


def read_table(path: Path) -> pd.DataFrame:
    """Every cell as the text that it was saved as, without empty rows.

    Takes delimited text or FASTA, which may be gzipped, Parquet and xlsx.
    """
    readers = {".xlsx": _read_workbook, ".parquet": _read_parquet}
    try:
        table = readers.get(path.suffix.lower(), _read_delimited)(path)
    except InputError:
        raise
    except (OSError, ValueError, KeyError, zipfile.BadZipFile) as error:
        raise InputError(f"Cannot read {path}: {error}") from error
    _check_size(path, *table.shape)

    names = [" ".join(str(name).split()) for name in table.columns]
    table.columns = pd.Index([name or f"column {i + 1}" for i, name in enumerate(names)])
    table = table.iloc[:, [i for i, n in enumerate(names) if n or _filled(table.iloc[:, i])]]
    repeated = table.columns[table.columns.duplicated()]
    if len(repeated):
        raise InputError(
            f"{path} has two columns named {repeated[0]!r}. "
            "Its header row must give each column a name of its own."
        )
    if not "".join(table.head(1).to_numpy().ravel()).strip(" -"):  # a rule under the header
        table = table.iloc[1:]
    blank = table
    for name in table.columns:
        if not len(blank):
            break
        blank = blank[blank[name].str.strip() == ""]
    table = table.drop(index=blank.index).reset_index(drop=True)
    if not len(table):
        raise InputError(f"{path} has no rows below its header.")
    return table


def find_column(table: pd.DataFrame, wanted: str) -> str:
    """The table's own spelling of a column name, or an error with the nearest one."""
    if wanted in table.columns:
        return wanted
    matches = [name for name in table.columns if name_key(name) == name_key(wanted)]
    if len(matches) == 1:
        return matches[0]
    spelt = {name_key(name): name for name in table.columns}
    close = difflib.get_close_matches(name_key(wanted), spelt, n=1, cutoff=0.5)
    nearest = matches or [spelt[key] for key in close]
    hint = (
        f"Did you mean {' or '.join(map(repr, nearest))}?"
        if nearest
        else f"Its first columns are {', '.join(map(repr, table.columns[:8]))}."
    )
    raise InputError(f"The table has no column {wanted!r}. {hint}")
