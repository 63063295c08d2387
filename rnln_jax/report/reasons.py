"""Why the leading candidates lead, in terms of the user's own columns."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from jaxtyping import Int

from rnln_jax.encoding.columns import NumberColumn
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


def _cell(value: Any, is_number: bool) -> str:
    if value is None or pd.isna(value) is True or str(value) == "":
        return "blank"
    return figure(float(value)) if is_number else f"“{shorten(value, 60)}”"


class Reasons:
    """The parts of the scores of the ``leaders``: the best unlabeled rows, in order."""

    def __init__(
        self, result: Result, table: pd.DataFrame, leaders: Int[np.ndarray, " leaders"]
    ) -> None:
        self.encoder, self.leaders = result.model.encoder.by_column(), table.iloc[leaders]
        self.parts = contributions(result, self.leaders, leaders).to_numpy()
        self.table, self.sample = table, slice(None, None, -(-len(table) // _SAMPLE_ROWS))

    def _is_number(self, column: int) -> bool:
        return isinstance(self.encoder.columns[column], NumberColumn)

    def _usual(self, column: int) -> Any:
        """The median of numbers, or the commonest category."""
        if not self._is_number(column):
            return self.encoder.columns[column].categories[0]  # type: ignore[union-attr]
        values = self.table.iloc[self.sample, column].to_numpy(float, na_value=np.nan)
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
                number, rows = self._is_number(column), np.flatnonzero((largest == column).any(1))
                usual = _cell(self._usual(column), number)
                cells = (_cell(cell, number) for cell in self.leaders.iloc[rows, column])
                texts[column] = {
                    row: f"{cell} ({'as usual' if cell == usual else f'usual: {usual}'})"
                    for row, cell in zip(rows.tolist(), cells, strict=True)
                }
        names = self.table.columns
        return [
            [
                Reason(round(self.parts[row, c], 2), shorten(names[c], 60), texts[c][row])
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
        values = self.table.iloc[self.sample, column].to_numpy(float, na_value=np.nan)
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
