"""Encoded rows that stay sparse. The encoding centres each column, so its zeros are no longer 0."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from jaxtyping import Float, Int
from scipy import sparse

from rnln_jax.data.memory import require_memory

WIDE = 500
"""With more columns, a table is projected for training, and a sparse one stays sparse."""


@dataclass(frozen=True, eq=False)
class SparseRows:
    """A float32 matrix: ``usual`` in every row, plus a sparse ``change``.

    It does what the default method asks of an array. Choosing rows, or a slice of the columns,
    keeps it sparse. Columns that are chosen by number come as an array.
    """

    change: sparse.csr_array
    usual: Float[np.ndarray, " inputs"]

    ndim: ClassVar[int] = 2
    dtype: ClassVar[np.dtype] = np.dtype("f4")
    __array_ufunc__: ClassVar[None] = None  # or NumPy would make it dense for a product

    @classmethod
    def of_columns(
        cls, columns: Iterable[tuple[Int[np.ndarray, " some"], np.ndarray]], rows: int
    ) -> Self:
        """Each item has some rows' numbers, then their inputs and those of any other row."""
        places, changes, usual = [], [], []
        for numbers, inputs in columns:
            places += [numbers] * inputs.shape[1]
            changes += list((inputs[:-1] - inputs[-1]).astype("f4").T)
            usual += inputs[-1].tolist()
        starts = np.cumsum([0, *map(len, places)])
        starts = starts.astype(sparse.get_index_dtype(maxval=starts[-1]))
        parts = np.concatenate(changes), np.concatenate(places), starts
        return cls(sparse.csc_array(parts, (rows, len(usual))).tocsr(), np.array(usual, "f4"))

    @property
    def shape(self) -> tuple[int, int]:
        return self.change.shape

    @property
    def size(self) -> int:
        """The number of values that are stored."""
        return self.change.nnz + len(self.usual)

    def __len__(self) -> int:
        return self.shape[0]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        require_memory("X, once it is dense,", len(self) * self.usual.nbytes)
        dense = self.change.toarray()
        dense += self.usual
        return np.asarray(dense, dtype)

    def __getitem__(self, key: Any) -> Any:
        rows, columns = key if isinstance(key, tuple) else (key, slice(None))
        change = self.change if _is_all(rows, len(self)) else self.change[_flat(rows)]
        if not _is_all(columns, len(self.usual)):
            change = change[:, _flat(columns)]
        part = SparseRows(change, self.usual[_flat(columns)])
        return part if isinstance(columns, slice) else np.asarray(part)

    def take(self, rows: np.ndarray, axis: int = 0, mode: str = "clip") -> np.ndarray:
        return np.asarray(self[rows.clip(max=len(self) - 1)]).reshape(*rows.shape, -1)

    def copy(self) -> Self:
        return self

    def sum(self, axis: int = 0) -> Float[np.ndarray, " inputs"]:
        return np.ones(len(self), "f4") @ self

    def mean(self, axis: int = 0) -> Float[np.ndarray, " inputs"]:
        return self.sum(axis) / len(self)

    def __sub__(self, other: np.ndarray) -> Any:
        """It stays sparse if one row is taken from all."""
        if other.ndim > 1:
            return np.asarray(self) - other
        return SparseRows(self.change, self.usual - other)

    def __mul__(self, other: Self) -> "SparseRows":
        change = self.change * other.change + self._scaled(other.usual) + other._scaled(self.usual)
        return SparseRows(change, self.usual * other.usual)

    def __rmul__(self, other: np.ndarray) -> np.ndarray:
        return other * np.asarray(self)

    def _scaled(self, factors: Float[np.ndarray, " inputs"]) -> sparse.csr_array:
        own = self.change
        return sparse.csr_array(
            (own.data * factors[own.indices], own.indices, own.indptr), own.shape
        )

    def __matmul__(self, other: np.ndarray) -> np.ndarray:
        return self.change @ other + self.usual @ other

    def __rmatmul__(self, other: np.ndarray) -> np.ndarray:
        return other @ self.change + other.sum(axis=-1, keepdims=True) * self.usual


Matrix = Float[np.ndarray, "rows inputs"] | SparseRows


def _is_all(index: Any, length: int) -> bool:
    return isinstance(index, slice) and index.indices(length) == (0, length, 1)


def _flat(index: Any) -> Any:
    return index if isinstance(index, slice) else np.ravel(index)
