"""Tell the rows that are items from the rest: units, comments, totals and footnotes."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import takewhile

import numpy as np
import pandas as pd

from rnln_jax.files.cells import NO_NUMBER
from rnln_jax.files.layout import COMMENT_MARKS, Layout, Row, filled, is_number, loose_key
from rnln_jax.messages import some

_SUMMARY = (
    r"\s*(((grand |sub-?|column )?totals?|sum|mean|average|median)( of .*| ?\(.*\))?:?|__\w+"
    r"|(n_)?(unmapped|unassigned|multimapping|no_?feature|ambiguous))\s*"
)
_STATISTIC = (
    r"(sd|se|sem|st(an)?d.*|var(iance)?|min(imum)?|max(imum)?|count|n|\d+%"
    r"|(foot)?notes?|legend|key|abbreviations):?"
)
"""Some are also the names of genes, so they count only beside another."""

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
        self.numbered = len(self.rows) > 20 and all(map(_has_digit, map(_first, self.rows[1:-3])))

    def is_value(self, cell: str) -> bool:
        return cell.strip().lower() not in self.missing

    def has_numbers(self, row: Row) -> bool:
        return any(is_number(row[n]) for n in self.numeric)

    def is_remark(self, text: str) -> bool:
        """Whether a cell reads as a note, and not as the name of an item."""
        longer = len(text.split()) > (1 if self.words == 1 else 2 * self.words + 2)
        return longer or bool(re.match(r"\s*([*†‡§#!`]+\s*\w|```|.*:\s*$)", text))

    def is_no_id(self, text: str) -> bool:
        """Also a plain word, where the ids all have digits."""
        return not text.strip() or self.is_remark(text) or (self.numbered and not _has_digit(text))

    def is_footnote(self, row: Row) -> bool:
        prose = any(len(row[n].split()) > 2 for n in self.numeric)
        alone = bool(self.numeric) and filled(row) <= 2 and filled(row) < len(row)
        return not self.has_numbers(row) and (prose or (alone and self.is_no_id(_first(row))))

    def is_subheader(self, header: Row, joined: bool) -> bool:
        """Whether the first row names unnamed columns, or has words of its own among numbers.

        Below two header rows, ``joined``, pandas puts the name of the ids in a third.
        """
        first, *rest = self.rows
        nameless = first[0].strip() in ("", header[0].strip())
        pairs = zip(header, first, strict=False)
        if any(cell.strip() and not name.strip() for name, cell in pairs) and (
            (nameless and all(row[0].strip() for row in rest[1:]))
            or (filled(first) == 1 and joined)
        ):
            return True
        words = [
            first[n]
            for n in self.numeric
            if self.is_value(first[n]) and all(row[n] != first[n] for row in rest)
        ]
        return not self.has_numbers(first) and len(words) >= (1 if nameless else 2)


def _has_digit(text: str) -> bool:
    return any(map(str.isdigit, text))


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
    """Names from two rows. A group's name stands over its first column, and is used if needed."""
    names, group, counts = [], "", Counter(map(str.strip, below))
    for upper, lower, after in zip(header, below, [*header[1:], "end"], strict=True):
        upper, lower, group = upper.strip(), lower.strip(), upper.strip() or group
        enough = not (upper and after.strip()) and counts[lower] == 1 and not is_number(lower)
        names.append(upper if lower in ("", upper) else lower if enough else f"{group} {lower}")
    return names


def _sums_up(row: pd.DataFrame, rest: pd.DataFrame, usual: _Usual) -> bool:
    """Whether a row is the sum of the rest or, under an odd name, their mean."""
    tried = [n for n in usual.numeric if is_number(row.iloc[0, n])][:6]
    may_be_mean = len(tried) > 1 and usual.is_no_id(row.iloc[0, 0])

    def numbers(column: pd.Series) -> pd.Series:
        values = pd.to_numeric(column.str.replace(",", "."), errors="coerce").astype(float)
        return values.where(np.isfinite(values))

    def agrees(n: int) -> bool:
        value, column = numbers(row.iloc[:, n]).iloc[0], rest.iloc[:, n]
        large = abs(value) > numbers(column.head(_EDGE_ROWS)).abs().max()
        if not (large or may_be_mean):
            return False
        values = numbers(column)
        if large and abs(values.sum() - value) <= 1e-3 * abs(value):
            return True
        return may_be_mean and abs(values.mean() - value) < 0.01 * values.std()

    return len(rest) > 10 and sum(map(agrees, tried)) > len(tried) / 2


def _head(header: Row, cells: pd.DataFrame, layout: Layout, usual: _Usual) -> pd.Index:
    """A first row with an odd name that is a total, or that alone has no number for a label."""
    first, *rest = usual.rows
    named = {loose_key(name) for name in layout.named if name != layout.id}
    unlabelled = any(
        first[n].strip() and not is_number(first[n]) and all(is_number(row[n]) for row in rest)
        for n in usual.numeric
        if loose_key(header[n]) in named
    )
    odd = usual.is_no_id(first[0]) and (unlabelled or _sums_up(cells[:1], cells[1:], usual))
    return cells.index[: int(odd)]


def _tail(cells: pd.DataFrame, ragged: Collection[int], usual: _Usual) -> pd.Index:
    """The summaries and footnotes at the end."""
    last = cells.iloc[-_EDGE_ROWS:, :_EDGE_COLUMNS]
    rows = dict(zip(last.index, last.to_numpy().tolist(), strict=True))

    def is_extra(line: int) -> bool:
        row = rows[line]
        if line in ragged and usual.numeric and not any(map(is_number, row)):
            return True
        total = usual.words == 1 and _first(row).lower().startswith("total ")
        return total or usual.is_footnote(row) or bool(re.fullmatch(_SUMMARY, _first(row), re.I))

    def may_be(line: int) -> bool:
        return is_extra(line) or bool(re.fullmatch(_STATISTIC, _first(rows[line]), re.I))

    block = [*takewhile(may_be, reversed(rows))][::-1]
    if len(block) == len(rows):  # such rows are what this table holds
        return cells.index[:0]
    if block and not (is_extra(block[0]) or _first(rows[block[0]]).istitle()):
        block = block[1:]  # the last item may be the gene MAX
    end = len(cells) - len(block) * any(map(is_extra, block))
    return cells.index[end - _sums_up(cells[end - 1 : end], cells[: end - 1], usual) :]


def _scattered(cells: pd.DataFrame, header: Row, key: int, usual: _Usual) -> pd.Index:
    """Summaries, comments and repeats of the header, wherever they are, if they are few."""
    first, names = cells.iloc[:, 0], cells.iloc[:, key]
    comments = first[first.str.startswith(COMMENT_MARKS)]
    found = [
        comments.index[
            ~comments.str.strip().str.lower().isin(NO_NUMBER) & ~comments.str.fullmatch(r"#\d+")
        ]
    ]
    if (same := (names == header[key]).to_numpy()).any():
        found.append(cells.index[same][(cells[same].to_numpy()[:, 1:] == header[1:]).all(axis=1)])
    if names.head(_EDGE_ROWS).nunique() > 0.8 * len(usual.rows):
        words = names[~names.str.slice(-1).str.isdigit()].str.lower()  # spares the slow pattern
        found.append(words.index[words.str.fullmatch(_SUMMARY)])
    return cells.index[:0].append([f for f in found if len(f) <= max(len(cells) / 5, 1)]).unique()


def keep_items(
    header: Row, cells: pd.DataFrame, ragged: Collection[int], layout: Layout
) -> tuple[Row, pd.DataFrame, list[str]]:
    """The columns' whole names, the rows that are items, and notes on the others.

    ``ragged`` are the lines that had another width than the rest.
    """
    notes: list[str] = []
    unit, lone = cells.index.name, _nearly_empty(cells)
    if len(blank := lone.index[lone == ""]):
        cells = cells.drop(index=blank)
    if not "".join(cells.iloc[:1, :_EDGE_COLUMNS].to_numpy().ravel()).strip(" -=:"):
        cells = cells.iloc[1:]  # a rule under the header
    while len(cells) > 3 and _Usual(cells, layout.missing).is_subheader(header, bool(notes)):
        joined = _joined(header, cells.iloc[0].tolist())
        if len({*joined} - {""}) > len({*map(str.strip, header)} - {""}):
            header, what = joined, "a second header row, and adds to the columns' names"
        else:
            what = f"left out as a row of units or names, such as {_first(cells.iloc[0, 1:])!r}"
        notes.append(f"{unit.title()} {cells.index[0]:,} is {what}.")
        cells = cells.iloc[1:]
    if len(cells) < 3:
        return header, cells, notes

    usual = _Usual(cells, layout.missing)
    key = next(
        (n for n, name in enumerate(header) if loose_key(name) == loose_key(layout.id or "?")), 0
    )
    extra = _scattered(cells, header, key, usual)
    if len(usual.numeric) > 1:  # headings among the rows
        extra = extra.union(
            lone.index[lone.map(usual.is_remark).astype(bool)].intersection(cells.index)
        )
    extra = extra.union(_head(header, cells, layout, usual)).union(_tail(cells, ragged, usual))
    if len(extra):
        names = [_first(row)[:40] for row in cells.loc[extra[:6]].to_numpy()]
        notes.append(
            f"Left out as totals, notes or headers, from {unit} {extra[0]:,} on: "
            f"{len(extra):,} of the {unit}s, which start with {some(names)}."
        )
    return header, cells.drop(index=extra) if len(extra) else cells, notes
