"""Why the leading candidates lead, in terms of the user's own columns."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from jaxtyping import Float, Int

from rnln_jax.encoding.columns import TextColumn, as_numbers
from rnln_jax.encoding.sequences import SequenceEncoder, base_codes, clean_sequences
from rnln_jax.estimation.explain.contributions import contributions
from rnln_jax.estimation.explain.motifs import Motif, best_matches
from rnln_jax.results.result import Result
from rnln_jax.words import figure, shorten

_MOST = 3
_SLIGHT = 0.05
"""A part under this share of the row's largest is not worth a line."""

_SAMPLE_ROWS = 200_000
_NAMED_MOTIFS = 3


class Reason(NamedTuple):
    """A column that moves one row's score by ``part``, and what the row has in it."""

    part: float
    column: str
    text: str


def _date(seconds: float, digits: int) -> str:
    if not abs(seconds) < 1e12:
        return figure(seconds, digits)
    return str(np.datetime64(round(seconds), "s").astype("M8[D]" if digits <= 3 else "M8[s]"))


def _text(cell: Any, digits: int) -> str:
    return f"“{shorten(cell, 60)}”"


def _against(value: Any, usual: Any, write: Callable[[Any, int], str]) -> str:
    """A cell beside its column's usual one, with the digits that it takes to tell them apart."""

    def shown(cell: Any, digits: int) -> str:
        return "blank" if pd.isna(cell) is True or str(cell) == "" else write(cell, digits)

    for digits in 3, 6:
        if shown(value, digits) != shown(usual, digits):
            return f"{shown(value, digits)} (usual: {shown(usual, digits)})"
    return f"{shown(value, 3)} (as usual)"


class Reasons:
    """The parts of the scores of the ``leaders``: the best unlabeled rows, in order."""

    def __init__(
        self, result: Result, table: pd.DataFrame, leaders: Int[np.ndarray, " leaders"]
    ) -> None:
        self.encoder, self.leaders = result.model.encoder.by_column(), table.iloc[leaders]
        self.parts = contributions(result, self.leaders, leaders).to_numpy()
        self.table, self.sample = table, slice(None, None, -(-len(table) // _SAMPLE_ROWS))

    def _numbers(self, column: int) -> Float[np.ndarray, " sample"]:
        return as_numbers(self.table.iloc[self.sample, column])

    def _writer(self, column: int) -> Callable[[Any, int], str]:
        """A file's dates come as seconds, and the reader names them in ``attrs``."""
        if isinstance(self.encoder.columns[column], TextColumn):
            return _text
        cells = self.table.iloc[self.sample, column]
        dated = cells.name in self.table.attrs.get("dates", ())
        return _date if dated or pd.api.types.infer_dtype(cells).startswith("date") else figure

    def _usual(self, column: int) -> Any:
        """The median of numbers, or the commonest category."""
        if isinstance(kind := self.encoder.columns[column], TextColumn):
            return kind.categories[0]
        values = self._numbers(column)
        return np.nanmedian(values) if np.isfinite(values).any() else np.nan

    def _matches(self, column: int, motifs: Sequence[Motif], both_strands: bool) -> list[str]:
        codes = base_codes(clean_sequences(self.leaders.iloc[:, column]))
        found = [best_matches(motif, codes, both_strands) for motif in motifs[:_NAMED_MOTIFS]]
        sites: list[list[str]] = [[] for _ in codes]
        for number, starts in enumerate(found, 1):
            for row in np.flatnonzero(starts >= 0):
                sites[row].append(f"motif {number} at base {starts[row] + 1:,}")
        return [f"holds {', '.join(some)}" if some else "as a whole" for some in sites]

    def by_row(self, motifs: Sequence[Motif], both_strands: bool) -> list[list[Reason]]:
        """For each leader, the few columns that move its score most, the largest first."""
        sizes = abs(self.parts)
        largest = np.argsort(-sizes, axis=1, kind="stable")[:, :_MOST]
        texts = {}
        for column in np.unique(largest).tolist():
            if isinstance(self.encoder, SequenceEncoder) and column == self.encoder.position:
                texts[column] = dict(enumerate(self._matches(column, motifs, both_strands)))
            elif self.encoder.columns[column].width:
                rows, write = np.flatnonzero((largest == column).any(axis=1)), self._writer(column)
                usual, cells = self._usual(column), self.leaders.iloc[rows, column]
                values = cells if write is _text else as_numbers(cells)
                lines = (_against(value, usual, write) for value in values)
                texts[column] = dict(zip(rows.tolist(), lines, strict=True))
        names = self.table.columns
        return [
            [
                Reason(round(float(self.parts[row, c]), 2), shorten(names[c], 60), texts[c][row])
                for c in columns
                if sizes[row, c] > max(_SLIGHT * sizes[row].max(), 0.005)
            ]
            for row, columns in enumerate(largest)
        ]

    def warning(self) -> str:
        """A sentence, if the top of the list is little more than the extreme of one column.

        That column gives most of what raises their scores, and three quarters of them are among
        its most extreme 1% or, in a short table, three times as many rows as they are.
        """
        top = min(len(self.parts), len(self.table) // 50, 100)
        raising = self.parts[:top].clip(0).sum(axis=0)
        column = int(raising.argmax())
        kind = self.encoder.columns[column]
        if top < 10 or raising[column] <= raising.sum() / 2 or not getattr(kind, "knots", None):
            return ""
        values, write = self._numbers(column), self._writer(column)
        own = as_numbers(self.leaders.iloc[:top, column])
        tail, usual = max(0.01, 3 * top / len(self.table)), self._usual(column)
        low, high = np.nanquantile(values, [tail, 1 - tail], method="nearest")
        for end, beyond in ("largest", own > high), ("smallest", own < low):
            if beyond.mean() >= 0.75:
                middle, name = np.nanmedian(own), shorten(self.table.columns[column], 60)
                ratio = (
                    middle / usual
                    if write is figure and usual > 0 and np.nanmin(values) >= 0
                    else 0
                )
                times = f"{figure(float(f'{ratio:.2g}'))} times" if ratio >= 2 else "against"
                return (
                    f"The top {top} candidates are little more than the rows with the {end} "
                    f"{name!r}: typically {write(middle, 3)}, {times} the usual "
                    f"{write(usual, 3)}. "
                    "If that only makes a positive likelier to be known, name the column in "
                    "--bias. To see what else matters, leave it out with --drop."
                )
        return ""
