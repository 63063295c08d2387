"""Split delimited text into a header and rows."""

import csv
import re
from collections.abc import Iterable
from itertools import accumulate, islice
from pathlib import Path
from statistics import mode
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from rnln_jax.errors import InputError
from rnln_jax.files.layout import Layout, count_named, filled, find_header, is_number
from rnln_jax.files.text import BLOCK_BYTES

COMMENT_MARKS = "#", "!"
csv.field_size_limit(2**31 - 1)


def _within(lines: list[str], size: int, least: int) -> int:
    """How many of the first lines have ``size`` characters between them."""
    return sum(total < size for total in accumulate(map(len, lines[:150]))) + least


def find_delimiter(lines: list[str]) -> str:
    """The delimiter of lines that are neither blank nor comments."""
    sample = "\n".join(lines[: _within(lines, 10_000, 4)])
    if len(found := [mark for mark in "\t;,| " if mark in sample]) > 1:
        import clevercsv  # slow to import

        found = [getattr(clevercsv.Detector().detect(sample, found), "delimiter", "") or found[0]]
    return [*found, "\t"][0]


def reader(lines: Iterable[str], delimiter: str) -> Any:
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter != " ")


def _top(path: Path, text: str, layout: Layout) -> tuple[str, int, list[list[str]]]:
    """The delimiter, the header's last line, and the cells of the first rows from the header on."""
    lines = ["", *text[:BLOCK_BYTES].split("\n", 100_000)[:100_000]]
    numbers = range((layout.skip or 0) + 1, len(lines))
    plain = [
        *islice(
            (n for n in numbers if lines[n].lstrip(' \t"')[:1] not in ("", *COMMENT_MARKS)), 200
        )
    ]
    if not (plain := plain[: _within([lines[n] for n in plain], 300_000, 10)]):
        raise InputError(f"{path} is empty{' below --skip' * bool(layout.skip)}.")
    delimiter = find_delimiter([lines[n] for n in plain])
    first = next(reader([lines[plain[0]]], delimiter))
    for n in reversed(range(numbers[0], plain[0])):  # a header can be written as a comment
        lines[n] = re.sub(r"^#+ ?(?=\w)", "", lines[n])
        names = next(reader([lines[n]], delimiter))
        merit = count_named(names, layout) - count_named(first, layout) + any(map(is_number, first))
        if len(names) == len(first) and merit > 0 and not re.match('"?!', lines[n]):
            plain.insert(0, n)
            break
    records = reader((lines[n] for n in plain), delimiter)
    rows, ends = zip(*((row, plain[records.line_num - 1]) for row in records), strict=True)
    at = find_header(rows, layout)
    return delimiter, ends[at], list(rows[at:])


def split_table(
    path: Path, text: str, layout: Layout
) -> tuple[list[str], pd.DataFrame, dict[int, int]]:
    """The header, the rows by their line, and the width of each row that was cut or padded."""
    delimiter, skip, (header, *below) = _top(path, text, layout)
    if delimiter == " " and ("" in header[1:-1] or len({*map(len, below)}) > 1):
        text = re.sub(r"(?m)^ +| +$| (?= )", "", text)  # columns that are aligned by spaces
        delimiter, skip, (header, *below) = _top(path, text, layout)
    if re.search(f'[{delimiter}] ".*"[{delimiter}] "', text[:10_000]) and delimiter != " ":
        text = text.replace(f'{delimiter} "', f'{delimiter}"')
    usual = mode(map(len, below or [header]))
    while len(header) > usual and not header[-1].strip():
        header.pop()
    if usual == len(header) + 1 and min(map(len, below[:3])) == usual:
        # R's write.table gives the row names no header cell.
        header.insert(0 if filled(row[-1] for row in below) else len(header), "")

    odd: dict[int, str] = {}
    width, names = len(header), list(map(str, range(len(header))))
    cells = pyarrow.csv.read_csv(
        pa.BufferReader((text if text.endswith("\n") else f"{text}\n").encode()),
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
    records = np.arange(len(cells) + len(odd)) + skip + 1
    cells.index = np.delete(records, np.array([*odd], int) - skip - 1)
    rows = {n: next(reader([line], delimiter)) for n, line in odd.items()}
    if rows:
        fitted = [(row + [""] * width)[:width] for row in rows.values()]
        cells = pd.concat([cells, pd.DataFrame(fitted, [*rows], names, "str")]).sort_index()
    widths = pd.Series({n: len(r) for n, r in rows.items() if len(r) < width or filled(r[width:])})
    widths = widths.reindex(cells.index)
    if skip + len(records) < text.count("\n") + (text[-1] != "\n"):
        cells.index = widths.index = _lines(path, cells, delimiter)
    return header, cells.rename_axis("line"), widths.dropna().astype(int).to_dict()


def _lines(path: Path, cells: pd.DataFrame, delimiter: str) -> pd.Index:
    """The first line of each row, where quoted cells span lines. Such a cell must not hold rows."""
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
