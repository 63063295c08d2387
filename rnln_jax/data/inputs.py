"""Check the arrays and DataFrames that come in through the Python interface.

scikit-learn does what it can of that. It is imported late, since the commands need none of it.
"""

import math
from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from rnln_jax.data.memory import require_memory
from rnln_jax.data.vectors import expand_vectors
from rnln_jax.encoding.sparse import WIDE
from rnln_jax.errors import InputError

_MOST_DENSE = 0.2
"""A fuller matrix is quicker as an array, and hardly larger."""


def _sparse_table(matrix: Any) -> pd.DataFrame:
    """Column by column, since for a whole matrix pandas 3.0 takes its zeros for missing cells."""
    by_column = sparse.csc_array(matrix)
    by_column.sum_duplicates()
    parts = (by_column[:, index : index + 1] for index in range(matrix.shape[1]))
    columns = map(pd.arrays.SparseArray.from_spmatrix, parts)
    return pd.DataFrame(dict(enumerate(columns)), copy=False)


def as_table(X: Any, sequence: Hashable = None) -> tuple[pd.DataFrame, tuple[int, ...]]:
    """Any input as a table, without a copy where possible, and the shape that a row had.

    Rows with several axes are flattened, a column of vectors is expanded, and bare sequences
    become one column. Given a table that it made, it returns that table and the same shape.
    """
    if len(shape := getattr(X, "shape", ())) > 2:
        table = as_table(np.asarray(X).reshape(len(X), -1))[0]
        table.attrs["row_shape"] = tuple(shape[1:])
        return table, tuple(shape[1:])
    if len(shape) == 2 and hasattr(X, "to_pandas"):  # Polars and Arrow
        X = X.to_pandas()
    if sequence is not None and not isinstance(X, pd.DataFrame):
        X = pd.DataFrame(X, copy=False)
    if not (isinstance(X, pd.DataFrame) and X.size):
        from sklearn.utils import check_array

        array = check_array(X, accept_sparse=["csr"], dtype=None, ensure_all_finite=False)
        if sparse.issparse(array):
            if array.shape[1] > WIDE and array.nnz < _MOST_DENSE * math.prod(array.shape):
                return _sparse_table(array), array.shape[1:]
            require_memory("X, once it is dense,", math.prod(array.shape) * array.dtype.itemsize)
            array = array.toarray()
        X = pd.DataFrame(array, copy=False)
    X = expand_vectors(X)
    flattened = X.attrs.get("row_shape", ())
    return X, flattened if flattened and math.prod(flattened) == X.shape[1] else X.shape[1:]


def as_labels(y: Any, rows: int) -> np.ndarray:
    """One label a row, none missing."""
    from sklearn.utils import column_or_1d

    labels = column_or_1d(y, warn=True)
    if len(labels) != rows:
        raise InputError(f"There are {rows} rows but {len(labels)} labels.")
    if pd.isna(labels).any():
        raise InputError(
            "Some labels are missing (NaN). Give the unlabeled rows a value, such as 0."
        )
    return (
        np.array(labels.tolist())
        if labels.dtype == object and not isinstance(labels[0], str)
        else labels
    )
