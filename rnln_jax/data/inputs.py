"""Check the arrays and DataFrames that come in through the Python interface.

scikit-learn does what it can of that. It is imported late, since the commands need none of it.
"""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd
from jaxtyping import Bool
from scipy import sparse

from rnln_jax.errors import InputError


def as_table(X: Any, sequence: Hashable = None) -> tuple[pd.DataFrame, tuple[int, ...]]:
    """Any input as a table, without a copy where possible, and the shape that a row had.

    Rows with several axes are flattened, and bare sequences become one column.
    """
    if len(getattr(X, "shape", ())) > 2:
        return as_table(np.asarray(X).reshape(len(X), -1))[0], tuple(X.shape[1:])
    if sequence is not None:
        X = pd.DataFrame(X, copy=False)
    if not (isinstance(X, pd.DataFrame) and X.size):
        from sklearn.utils import check_array

        array = check_array(X, accept_sparse=["csr"], dtype=None, ensure_all_finite=False)
        X = pd.DataFrame(array.toarray() if sparse.issparse(array) else array, copy=False)
    return X, X.shape[1:]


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


def split_labels(y: Any, rows: int) -> tuple[np.ndarray, Bool[np.ndarray, " rows"]]:
    """The two label values in sorted order, and which rows have the second: the known ones."""
    labels = as_labels(y, rows)
    classes = np.unique(labels)
    if len(classes) > 2:
        from sklearn.utils.multiclass import type_of_target

        raise InputError(
            "Only binary classification is supported. The labels must take two values, "
            f"unlabeled and known, but they are {type_of_target(labels, input_name='y')}."
        )
    if len(classes) < 2:
        raise InputError(
            f"Every row has the label {classes[0]}, so there is only one class. "
            "A fit needs both known and unlabeled rows."
        )
    if labels.dtype.kind == "f" and np.isinf(classes).any():
        raise InputError("The labels contain infinity.")
    return classes, labels == classes[1]
