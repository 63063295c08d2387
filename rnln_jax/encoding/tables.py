"""Turn columns of numbers and text, with missing cells, into a network's inputs.

The encoding is learnt from the features alone, so it cannot leak a label across folds.
"""

from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from jaxtyping import Float, UInt64

from rnln_jax.data.memory import require_memory
from rnln_jax.encoding.columns import NumberColumn, TextColumn, fit_column
from rnln_jax.encoding.sparse import WIDE, SparseRows
from rnln_jax.scheduling.chunks import in_threads, shareable_zeros

_MAX_WHITENED = 256
_SAMPLE_ROWS = 200_000
_BLOCK_CELLS = 1 << 19
_COLUMNS = {kind.tag: kind for kind in (NumberColumn, TextColumn)}
_UNUSED = "left out", "It is constant or empty, or no category in it repeats."


def _is_sparse(kind: Any) -> bool:
    return isinstance(kind, pd.SparseDtype) and kind.kind in "biuf"


@dataclass(frozen=True)
class TableEncoder:
    """The fitted map from a table's columns, by position, to a network's inputs.

    Attributes:
        columns: The map of each column. One of width 0 is constant, and left out.
        whitening: Mixes the inputs of the continuous columns by the −¼ power of their
            covariance. That halves (in log scale) the gap between what near-collinear
            columns share and how they differ, which the penalties would otherwise erase.
    """

    tag: ClassVar[str] = "table"
    columns: list[NumberColumn | TextColumn]
    whitening: list[list[float]]

    @classmethod
    def fit(cls, table: pd.DataFrame) -> Self:
        sample = table.sample(_SAMPLE_ROWS, random_state=0) if len(table) > _SAMPLE_ROWS else table
        plain = cls([fit_column(cells) for _, cells in sample.items()], [])
        continuous = plain.continuous_inputs
        if plain.is_wide or not 2 <= len(continuous) <= min(_MAX_WHITENED, len(sample) // 10):
            return plain
        variances, axes = np.linalg.eigh(np.cov(plain.encode(sample)[:, continuous].T))
        gains = (variances + 0.02) ** -0.25
        gains /= np.sqrt(np.mean(variances * gains**2))
        return cls(plain.columns, (axes * gains @ axes.T).tolist())

    @cached_property
    def spans(self) -> list[slice]:
        """The inputs that each column fills."""
        ends = np.cumsum([column.width for column in self.columns]).tolist()
        return [slice(end - c.width, end) for c, end in zip(self.columns, ends, strict=True)]

    @property
    def width(self) -> int:
        """The number of inputs. With no usable column there is one, which is always 0."""
        return max(self.spans[-1].stop, 1)

    @property
    def row_shape(self) -> tuple[int, ...]:
        return (self.width,)

    def inputs_of(self, column: int) -> slice:
        """Where a column lies in an encoded row."""
        return self.spans[column]

    @property
    def used(self) -> list[int]:
        return [index for index, column in enumerate(self.columns) if column.width]

    @cached_property
    def is_wide(self) -> bool:
        return len(self.used) > WIDE and self.tag == "table"

    @cached_property
    def continuous_inputs(self) -> list[int]:
        return [
            span.start
            for column, span in zip(self.columns, self.spans, strict=True)
            if isinstance(column, NumberColumn) and len(column.knots) > 2
        ]

    def _encode_sparse(self, table: pd.DataFrame) -> Any:
        """`SparseRows`, which stand in for an array."""

        def of_column(column: NumberColumn | TextColumn, cells: Any) -> tuple[Any, Any]:
            stored = pd.Series(np.append(cells.sp_values, cells.fill_value), copy=False)
            return cells.sp_index.to_int_index().indices, column.encode(stored)

        pairs = zip(self.columns, table.items(), strict=True)
        encoded = (of_column(column, cells.array) for column, (_, cells) in pairs if column.width)
        return SparseRows.of_columns(encoded, len(table))

    def encode(self, table: pd.DataFrame) -> Float[np.ndarray, "rows inputs"]:
        if self.is_wide and not self.whitening and all(map(_is_sparse, table.dtypes)):
            return self._encode_sparse(table)
        require_memory("X, once it is encoded,", 4 * len(table) * self.width)
        x = shareable_zeros((len(table), self.width))
        step = max(_BLOCK_CELLS // self.width, 4096)
        parts = list(zip(self.columns, self.spans, table.items(), strict=True))

        def fill(start: int) -> None:
            out = x[start : start + step]
            for column, span, (_, cells) in parts:
                if column.width:
                    own = cells.iloc[start : start + step] if step < len(cells) else cells
                    out[:, span] = column.encode(own)
            self.whiten(out)

        with in_threads(fill, range(0, len(table), step)) as blocks:
            list(blocks)
        return x

    def overview(self, table: pd.DataFrame) -> Float[np.ndarray, "rows numbers"]:
        """The rows as numbers to plot. The whitening would hide their main axes."""
        return np.asarray(replace(self, whitening=[]).encode(table))

    def fingerprints(self, table: pd.DataFrame) -> UInt64[np.ndarray, " rows"]:
        hashes = np.zeros(len(table), np.uint64)
        for column, (_, cells) in zip(self.columns, table.items(), strict=True):
            if column.width:
                hashes = hashes * np.uint64(1_000_003) + column.hashes(cells)
        return hashes

    def by_column(self) -> Self:
        return self

    def describe(self) -> list[tuple[str, str]]:
        """The use and the treatment of each column, in words."""
        return [(c.tag, c.treatment()) if c.width else _UNUSED for c in self.columns]

    def to_json(self) -> dict[str, Any]:
        columns = [{"tag": column.tag, **vars(column)} for column in self.columns]
        return asdict(replace(self, columns=[])) | {"columns": columns}

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> Self:
        columns = [_COLUMNS[column.pop("tag")](**column) for column in fields["columns"]]
        fields = fields | {"columns": columns}
        return cls(**fields)

    def whiten(self, x: Float[np.ndarray, "rows inputs"], power: int = 1) -> None:
        """Apply the whitening in place, or with a ``power`` of −1 undo it."""
        if self.whitening:
            mixed = self.continuous_inputs
            x[:, mixed] = x[:, mixed] @ np.linalg.matrix_power(np.array(self.whitening), power)
