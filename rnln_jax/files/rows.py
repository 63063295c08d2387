"""Tell the rows that are items from the rest: units, comments, totals and footnotes."""

import re
from collections.abc import Collection, Sequence
from itertools import takewhile

import numpy as np
import pandas as pd

from rnln_jax.files.cells import NO_NUMBER
from rnln_jax.files.delimited import COMMENT_MARKS
from rnln_jax.files.layout import Layout, Row, filled, is_number
from rnln_jax.messages import some

_SUMMARY = (
    r"\s*(((grand |sub-?|column )?totals?|sum|mean|average|median)( of .*| ?\(.*\))?:?|__\w+"
    r"|(n_)?(unmapped|unassigned|multimapping|no_?feature|ambiguous))\s*"
)
_STATISTIC = r"\s*(sd|se|sem|st(an)?d.*|var(iance)?|min(imum)?|max(imum)?|count|n|\d+%):?\s*"
"""Also the names of genes, so a summary only below another."""

_EDGE_ROWS, _EDGE_COLUMNS = 40, 200


class _Usual:
    """What a table's rows look like, judged by the first few."""

    def __init__(self, cells: pd.DataFrame, missing: Sequence[str]) -> None:
        self.rows = cells.iloc[:_EDGE_ROWS, :_EDGE_COLUMNS].to_numpy().tolist()
        self.missing = {*NO_NUMBER, *(word.strip().lower() for word in missing)}
        columns = [[*filter(self.is_value, column)] for column in zip(*self.rows, strict=True)]
        self.numeric = [
            n
            for n, column in enumerate(columns)
            if sum(map(bool, map(is_number, column))) > len(column) / 2
        ]
        words = sorted(len(_first(row).split()) for row in self.rows)
        self.words = words[len(words) * 3 // 4] if words else 0

    def is_value(self, cell: str) -> bool:
        return cell.strip().lower() not in self.missing

    def has_numbers(self, row: Row) -> bool:
        return any(is_number(row[n]) for n in self.numeric)

    def is_remark(self, text: str) -> bool:
        """Whether a cell reads as a note, and not as the name of an item."""
        longer = len(text.split()) > (1 if self.words == 1 else 2 * self.words + 2)
        return longer or bool(re.match(r"\s*([*†‡§#!`]+\s*\w|```|.*:\s*$)", text))

    def is_footnote(self, row: Row) -> bool:
        prose = any(len(row[n].split()) > 2 for n in self.numeric)
        alone = bool(self.numeric) and filled(row) <= 2 and filled(row) < len(row)
        return not self.has_numbers(row) and (prose or (alone and self.is_remark(_first(row))))

    def is_subheader(self, header: Row) -> bool:
        """Whether the first row has words that no other has, in the columns of numbers."""
        first, *rest = self.rows
        nameless = first[0].strip() in ("", header[0].strip())
        if nameless and any(
            not a.strip() and b.strip() for a, b in zip(header, first, strict=False)
        ):
            return bool(header[0].strip())
        words = [
            first[n]
            for n in self.numeric
            if self.is_value(first[n]) and all(row[n] != first[n] for row in rest)
        ]
        return not self.has_numbers(first) and len(words) + nameless > (not nameless or not words)


def _first(row: Row) -> str:
    return next((cell.strip() for cell in row if cell.strip()), "")


def _nearly_empty(cells: pd.DataFrame) -> pd.Series:
    """The text of each row that has one cell at most."""
    rows, count = np.arange(len(cells)), np.zeros(len(cells), int)
    for position in range(min(cells.shape[1], _EDGE_COLUMNS)):
        column = cells.iloc[:, position]
        count += ((column.take(rows) if position > 1 else column).str.strip() != "").to_numpy()
        rows, count = rows[count < 2], count[count < 2]
        if not len(rows):
            return pd.Series(dtype="str")
    found = cells.take(rows)
    texts = {line: _first(row) for line, *row in found.itertuples(name=None) if filled(row) < 2}
    return pd.Series(texts, dtype="str")


def _joined(header: Row, below: Row) -> list[str]:
    """Names from two rows, of which the upper leaves a group's name to its first column."""
    names, group = [], ""
    for upper, lower in zip(map(str.strip, header), map(str.strip, below), strict=True):
        group = upper or group
        names.append(f"{group} {lower}" if lower not in ("", upper) else upper)
    return names


def _is_sum(cells: pd.DataFrame, position: int, usual: _Usual) -> bool:
    """Whether a row adds up those above it, whatever it is called."""

    def numbers(column: pd.Series) -> np.ndarray:
        return pd.to_numeric(column.str.replace(",", "."), errors="coerce").to_numpy(float)

    def adds_up(column: pd.Series) -> bool:
        value = numbers(column.iloc[[position]])[0]
        if not abs(value) > np.nanmax(
            np.abs(numbers(column.iloc[:position][:_EDGE_ROWS])), initial=0
        ):
            return False
        return bool(np.isclose(np.nansum(numbers(column.iloc[:position])), value, rtol=1e-3))

    tried = usual.numeric[:6]
    return position > 10 and sum(adds_up(cells.iloc[:, n]) for n in tried) > len(tried) / 2


def _tail(cells: pd.DataFrame, ragged: Collection[int], usual: _Usual) -> pd.Index:
    """The summaries and footnotes at the end."""
    last = cells.iloc[-_EDGE_ROWS:, :_EDGE_COLUMNS]
    rows = dict(zip(last.index, last.to_numpy().tolist(), strict=True))

    def is_extra(line: int) -> bool:
        row = rows[line]
        if line in ragged and usual.numeric and not any(map(is_number, row)):
            return True
        return usual.is_footnote(row) or bool(re.fullmatch(_SUMMARY, _first(row), re.I))

    def may_be(line: int) -> bool:
        return is_extra(line) or bool(re.fullmatch(_STATISTIC, _first(rows[line]), re.I))

    block = [*takewhile(may_be, reversed(rows))][::-1]
    if len(block) == len(rows):  # such rows are what this table holds
        return cells.index[:0]
    end = len(cells) - next((len(block) - n for n, line in enumerate(block) if is_extra(line)), 0)
    return cells.index[end - _is_sum(cells, end - 1, usual) :]


def _scattered(cells: pd.DataFrame, header: Row, key: int, usual: _Usual) -> pd.Index:
    """Summaries, comments and repeats of the header, wherever they are, if they are few."""
    first, names = cells.iloc[:, 0], cells.iloc[:, key]
    comments = first[first.str.startswith(COMMENT_MARKS)]
    found = [comments.index[~comments.str.strip().str.lower().isin(NO_NUMBER)]]
    if (same := (names == header[key]).to_numpy()).any():
        found.append(cells.index[same][(cells[same].to_numpy()[:, 1:] == header[1:]).all(axis=1)])
    if names.head(_EDGE_ROWS).nunique() > 0.8 * len(usual.rows):
        words = names[~names.str.slice(-1).str.isdigit()].str.lower()  # spares the slow pattern
        found.append(words.index[words.str.fullmatch(_SUMMARY)])
    return cells.index[:0].append([f for f in found if len(f) <= max(len(cells) / 5, 1)]).unique()


def keep_items(
    header: Row, cells: pd.DataFrame, ragged: Collection[int], key: int, layout: Layout
) -> tuple[Row, pd.DataFrame, list[str]]:
    """The columns' whole names, the rows that are items, and notes on the others.

    Args:
        ragged: The rows that had another width than the header.
        key: The position of the column that names the rows.
    """
    unit, notes, lone = cells.index.name, [], _nearly_empty(cells)
    comments = cells.iloc[:, 0].loc[[*ragged]].str.lstrip().str.startswith(COMMENT_MARKS)
    if len(blank := lone.index[lone == ""].union(comments.index[comments])):
        cells = cells.drop(index=blank)
    if len(cells) and not "".join(cells.iloc[0, :_EDGE_COLUMNS]).strip(
        " -=:"
    ):  # a rule under the header
        cells = cells.iloc[1:]
    while len(cells) > 3 and _Usual(cells, layout.missing).is_subheader(header):
        joined = _joined(header, cells.iloc[0].tolist())
        if len({*joined} - {""}) > len({*map(str.strip, header)} - {""}):
            header, what = (
                joined,
                f"a second header row, and gives names such as {max(joined, key=len)!r}",
            )
        else:
            what = f"no item but a row of units or names, such as {_first(cells.iloc[0, 1:])!r}"
        notes.append(f"{unit} {cells.index[0]:,} is {what}.".replace(unit, unit.title(), 1))
        cells = cells.iloc[1:]
    if len(cells) < 3:
        return header, cells, notes

    usual = _Usual(cells, layout.missing)
    extra = _scattered(cells, header, key, usual)
    if len(usual.numeric) > 1:  # headings among the rows
        extra = extra.union(
            lone.index[lone.map(usual.is_remark).astype(bool)].intersection(cells.index)
        )
    tail = _tail(cells, ragged, usual)
    if len(extra := extra.union(tail)):
        names = [_first(row)[:40] for row in cells.loc[extra[:6]].to_numpy()]
        notes.append(
            f"Left out as totals, notes or headers, from {unit} {extra[0]:,} on: "
            f"{len(extra):,} of the {unit}s, which start with {some(names)}."
        )
    return header, cells.drop(index=extra) if len(extra) else cells, notes
