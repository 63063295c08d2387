"""Why the leading candidates lead, in terms of the user's own columns."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from jaxtyping import Float, Int

from rnln_jax.encoding.columns import TextColumn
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


def _against(value: Any, usual: Any, is_number: bool) -> str:
    """A cell beside its column's usual one, with the digits that it takes to tell them apart."""

    def shown(cell: Any, digits: int) -> str:
        if pd.isna(cell) is True or str(cell) == "":
            return "blank"
        return figure(float(cell), digits) if is_number else f"“{shorten(cell, 60)}”"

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
        return self.table.iloc[self.sample, column].to_numpy(float, na_value=np.nan)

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
                number = not isinstance(self.encoder.columns[column], TextColumn)
                rows = np.flatnonzero((largest == column).any(axis=1))
                usual, cells = self._usual(column), self.leaders.iloc[rows, column]
                lines = (_against(cell, usual, number) for cell in cells)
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
        values = self._numbers(column)
        own = self.leaders.iloc[:top, column].to_numpy(float, na_value=np.nan)
        tail, usual = max(0.01, 3 * top / len(self.table)), self._usual(column)
        low, high = np.nanquantile(values, [tail, 1 - tail], method="nearest")
        for end, beyond in ("largest", own > high), ("smallest", own < low):
            if beyond.mean() >= 0.75:
                middle, name = np.nanmedian(own), shorten(self.table.columns[column], 60)
                ratio = middle / usual if usual > 0 and np.nanmin(values) >= 0 else 0
                times = f"{figure(float(f'{ratio:.2g}'))} times" if ratio >= 2 else "against"
                return (
                    f"The top {top} candidates are little more than the rows with the {end} "
                    f"{name!r}: typically {figure(middle)}, {times} the usual {figure(usual)}. "
                    "If that only makes a positive likelier to be known, name the column in "
                    "--bias. To see what else matters, leave it out with --drop."
                )
        return ""
