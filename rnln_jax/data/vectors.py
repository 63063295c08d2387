"""Give each number of a column of vectors, such as embeddings, a column of its own."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd
import pyarrow as pa


def _matrix(cells: pd.Series) -> np.ndarray | None:
    """The cells as rows of numbers, with NaN for a missing one. None unless all are as long."""

    def is_vector(cell: object) -> bool:
        return isinstance(cell, list | tuple) or getattr(cell, "ndim", 0) == 1

    first = next((cell for cell in cells.array if is_vector(cell) or pd.notna(cell) is True), None)
    if not is_vector(first):
        return None
    present = cells.notna().to_numpy()
    try:
        vectors = np.array(cells[present].tolist())
    except ValueError:
        return None
    if vectors.dtype == object:  # a vector with a missing number
        vectors = np.array(np.where(pd.isna(vectors), np.nan, vectors).tolist())
    if vectors.ndim != 2 or not vectors.size or vectors.dtype.kind not in "fiub":
        return None
    matrix = np.full((len(cells), vectors.shape[1]), np.nan, np.result_type(vectors, np.float32))
    matrix[present] = vectors
    return matrix


def expand_vectors(table: pd.DataFrame) -> pd.DataFrame:
    """A column ``v`` of vectors becomes ``v[0]``, ``v[1]`` and so on. Without one, no copy."""
    parts, start = [], 0
    for position, kind in enumerate(table.dtypes):
        nested = isinstance(kind, pd.ArrowDtype) and pa.types.is_nested(kind.pyarrow_dtype)
        if (nested or kind == "object") and (
            matrix := _matrix(table.iloc[:, position])
        ) is not None:
            name = table.columns[position]
            places = range(matrix.shape[1])
            names = [f"{name}[{n}]" if isinstance(name, str) else (name, n) for n in places]
            parts += [table.iloc[:, start:position], pd.DataFrame(matrix, table.index, names)]
            start = position + 1
    return pd.concat([*parts, table.iloc[:, start:]], axis=1) if parts else table


def vector_columns(names: Iterable[str], vector: str) -> list[str]:
    """The names of the columns that ``vector`` was expanded to."""
    return [name for name in names if re.fullmatch(rf"{re.escape(vector)}\[\d+\]", name, re.I)]
