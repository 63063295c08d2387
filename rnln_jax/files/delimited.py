"""Cut delimited text into cells."""

import csv
import re
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from statistics import mode

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from clevercsv import Detector

from rnln_jax.errors import InputError
from rnln_jax.files.layout import COMMENT_MARKS, Layout, count_named, filled
from rnln_jax.files.text import BLOCK_BYTES

csv.field_size_limit(2**31 - 1)


def find_delimiter(lines: Sequence[str]) -> str:
    """Lines of one cell have none, and are not cut by a tab either."""
    return getattr(Detector().detect("\n".join(lines), "\t;,| "), "delimiter", "") or "\t"


def split(line: str, delimiter: str) -> list[str]:
    return next(csv.reader([line], delimiter=delimiter, skipinitialspace=delimiter != " "))


def _rows(text: str, skip: int) -> list[str]:
    """The first lines that are neither blank nor comments."""
    lines = islice(re.finditer("(.*)\n", text), skip, None)
    rows = (m[1] for m in lines if m[1].lstrip(' \t"')[:1] not in ("", *COMMENT_MARKS))
    return [*islice(rows, 300)]


def split_text(path: Path, text: str, layout: Layout) -> tuple[pd.DataFrame, dict[int, int]]:
    """The cells by their line, and the width of each line that was padded or cut to fit."""
    rows = _rows(text, skip := layout.skip or 0)
    if not rows:
        raise InputError(f"{path} is empty{' below --skip' * bool(skip)}.")
    # Among many rows the header would count for little, and ids such as sp|P1|X would be cut.
    tops = [rows[0], *text[: text.find(rows[0])].splitlines()[skip:][-3:], *rows]
    header = max(tops, key=lambda line: count_named(re.split('[\t;,|"]', line[:500]), layout))
    delimiter = find_delimiter([header, *rows[2:3], rows[len(rows) // 2]])
    if delimiter == " " and (text[:2] == "# " or len({len(split(row, " ")) for row in rows}) > 1):
        text = re.sub(r"(?m)^ +| +$| (?= )|(?<=^#) ", "", text)  # aligned columns
    elif re.search(f'[{delimiter}] ".*"[{delimiter}] "', rows[-1]):
        text = text.replace(f'{delimiter} "', f'{delimiter}"')
    width = mode(len(split(row, delimiter)) for row in _rows(text, skip)[::-1])
    names, odd = [*map(str, range(width))], {}
    cells = pyarrow.csv.read_csv(
        pa.BufferReader(text.encode()),
        # Rows have numbers only without threads.
        pyarrow.csv.ReadOptions(
            use_threads=False, block_size=BLOCK_BYTES, skip_rows=skip, column_names=names
        ),
        pyarrow.csv.ParseOptions(
            delimiter=delimiter,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=lambda r: (
                odd.update({r.number: split(r.text, delimiter)}) or "skip"
            ),
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
    ).to_pandas()
    cells.index = pd.RangeIndex(skip + 1, skip + 1 + len(cells) + len(odd)).drop([*odd])
    if odd:
        fitted = [(row + [""] * width)[:width] for row in odd.values()]
        cells = pd.concat([cells, pd.DataFrame(fitted, [*odd], names, "str")]).sort_index()
    if skip + len(cells) < text.count("\n"):
        cells.index = _first_lines_of_rows(path, cells, delimiter)
    odd = {cells.index[n - skip - 1]: row for n, row in odd.items()}
    if comments := [n for n, row in odd.items() if "".join(row).lstrip().startswith(COMMENT_MARKS)]:
        cells = cells.drop(index=comments)
    widths = {n: len(row) for n, row in odd.items() if len(row) < width or filled(row[width:])}
    return cells.rename_axis("line"), widths


def _first_lines_of_rows(path: Path, cells: pd.DataFrame, delimiter: str) -> pd.Index:
    """A quoted cell can span lines, but must not hold what look like rows."""
    breaks, surplus = np.zeros((2, len(cells)), int)
    for _, column in cells.items():
        if (spanning := column.str.contains("\n", regex=False).to_numpy()).any():
            count = column[spanning].str.count
            breaks[spanning] += count("\n")
            marks = count(re.escape(delimiter)) - count(re.escape(f"{delimiter} "))  # not prose
            surplus[spanning] += 2 * marks - count("\n.") * (cells.shape[1] - 1)
    lines = cells.index + breaks.cumsum() - breaks
    if (swallowing := surplus > 0).any():
        raise InputError(
            f'Line {lines[swallowing][0]:,} of {path} has a cell that starts with a quote ("), '
            "which is not closed on that line and takes in the rows below. Remove the quote."
        )
    return lines
