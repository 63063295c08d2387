"""Cut delimited text into cells."""

import csv
import re
from itertools import accumulate, islice
from pathlib import Path
from statistics import mode

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from rnln_jax.errors import InputError
from rnln_jax.files.layout import COMMENT_MARKS, filled
from rnln_jax.files.text import BLOCK_BYTES

csv.field_size_limit(2**31 - 1)


def first_lines(text: str, skip: int = 0) -> list[str]:
    """A sample of the lines that are neither blank nor comments."""
    lines = islice(re.finditer(".*\n?", text), skip, None)
    plain = (m[0] for m in lines if m[0].lstrip(' \t\n"')[:1] not in ("", *COMMENT_MARKS))
    found = [*islice(plain, 200)]
    return found[: 5 + sum(size < 20_000 for size in accumulate(map(len, found)))]


def find_delimiter(lines: list[str]) -> str:
    sample = "".join(lines)
    if len(marks := [mark for mark in "\t;,| " if mark in sample]) > 1:
        import clevercsv  # slow to import

        marks = [getattr(clevercsv.Detector().detect(sample, marks), "delimiter", "") or marks[0]]
    return [*marks, "\t"][0]


def split(lines: list[str], delimiter: str) -> list[list[str]]:
    return [*csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter != " ")]


def split_text(path: Path, text: str, skip: int) -> tuple[pd.DataFrame, dict[int, int]]:
    """The cells by their line, and the width of each line that was padded or cut to fit."""
    if not (lines := first_lines(text, skip)):
        raise InputError(f"{path} is empty{' below --skip' * bool(skip)}.")
    delimiter = find_delimiter(lines)
    if delimiter == " " and (text[:2] == "# " or len({*map(len, split(lines, " "))}) > 1):
        text = re.sub(r"(?m)^ +| +$| (?= )|(?<=^#) ", "", text)  # aligned columns
    elif re.search(f'[{delimiter}] ".*"[{delimiter}] "', lines[-1]):
        text = text.replace(f'{delimiter} "', f'{delimiter}"')
    width = mode(map(len, split(first_lines(text, skip), delimiter)[::-1]))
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
            invalid_row_handler=lambda row: odd.update({row.number: row.text}) or "skip",
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
    ).to_pandas()
    cells.index = pd.RangeIndex(skip + 1, skip + 1 + len(cells) + len(odd)).drop([*odd])
    rows = {n: split([line], delimiter)[0] for n, line in odd.items()}
    if rows:
        fitted = [(row + [""] * width)[:width] for row in rows.values()]
        cells = pd.concat([cells, pd.DataFrame(fitted, [*rows], names, "str")]).sort_index()
    if skip + len(cells) < text.count("\n") + (text[-1] != "\n"):
        cells.index = _first_lines_of_rows(path, cells, delimiter)
    return cells.rename_axis("line"), {
        cells.index[n - skip - 1]: len(row)
        for n, row in rows.items()
        if len(row) < width or filled(row[width:])
    }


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
