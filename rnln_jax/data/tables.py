"""Read a table file into named columns of text. What the text means is decided later."""

import csv
import difflib
import io
import itertools
import zipfile
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

import charset_normalizer
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from rnln_jax.errors import InputError

MAX_COLUMNS = 100_000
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


def _split(lines: list[str]) -> tuple[str, int, list[list[str]]]:
    """The delimiter that cuts the most lines to one width, that width, and the cells."""
    best = 0.0, "\t", 1, [[line] for line in lines]
    for delimiter in _DELIMITERS:
        rows = [next(csv.reader([line], delimiter=delimiter), []) for line in lines]
        width, count = Counter(len(row) for row in rows if _filled(row)).most_common(1)[0]
        # Spaces stand inside names and titles, so they separate only if nothing else does.
        if width > 1 and count > best[0] and (delimiter != " " or not best[0]):
            best = count, delimiter, width, rows
    return best[1:]


def _read_delimited(path: Path) -> pd.DataFrame:
    text = read_text(path).lstrip("\n")
    lines = list(itertools.islice(io.StringIO(text[: 1 << 24]), _PROBED_LINES))
    if not any(line.strip(_DELIMITERS + '"\n') for line in lines):
        raise InputError(f"{path} is empty.")
    delimiter, width, rows = _split(lines)
    # R's write.table gives the row names no header cell.
    fitting = [row if len(row) == width else [] for row in rows]
    first = _header_index(fitting)
    if first and len(rows[first - 1]) == width - 1 == _filled(rows[first - 1]) > 1:
        first -= 1
    header = [""] * (width - len(rows[first])) + rows[first]
    _check_width(path, width)

    body = text[sum(map(len, lines[: first + 1])) :]
    names = list(map(str, range(width)))
    # A quote that is never closed would swallow the rest of the file, with this last row.
    end_row = delimiter.join(["end"] * width)
    table = pyarrow.csv.read_csv(
        pa.BufferReader(f"{body}\n{end_row}\n".encode()),
        pyarrow.csv.ReadOptions(column_names=names, block_size=1 << 24),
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


def _read_parquet(path: Path) -> pd.DataFrame:
    table = pd.read_parquet(path, dtype_backend="pyarrow")
    table = table.reset_index(drop=table.index.names == [None])
    return table.astype("str").fillna("")


def _check_width(path: Path, width: int) -> None:
    if width > MAX_COLUMNS:
        raise InputError(
            f"{path} has {width:,} columns, and the limit is {MAX_COLUMNS:,}. "
            "Is it transposed? Each row should be one item."
        )


def name_key(name: str) -> str:
    """Column names that differ only in case or padding are the same name."""
    return " ".join(name.split()).casefold()


def read_table(path: Path) -> pd.DataFrame:
    """Every cell as the text that it was saved as, without empty rows.

    Takes delimited text, which may be gzipped, Parquet and xlsx.
    """
    readers = {".xlsx": _read_workbook, ".parquet": _read_parquet}
    try:
        table = readers.get(path.suffix.lower(), _read_delimited)(path)
    except InputError:
        raise
    except (OSError, ValueError, csv.Error, zipfile.BadZipFile) as error:
        raise InputError(f"Cannot read {path}: {error}") from error
    _check_width(path, table.shape[1])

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
    nearest = matches or difflib.get_close_matches(wanted, table.columns, n=1, cutoff=0.5)
    hint = (
        f"Did you mean {' or '.join(map(repr, nearest))}?"
        if nearest
        else f"Its first columns are {', '.join(map(repr, table.columns[:8]))}."
    )
    raise InputError(f"The table has no column {wanted!r}. {hint}")
