"""A Parquet file's columns as text."""

import contextlib
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.dataset

from rnln_jax.data.vectors import expand_vectors
from rnln_jax.files.limits import check_size

SIGNATURE = b"PAR1\x15"
_CELL_BYTES = 16
"""A cell is held as a value and as text."""


def _as_text(cells: pd.Series) -> pd.Series:
    if cells.dtype.kind == "m":
        cells = cells.dt.total_seconds()
    if cells.dtype == object:  # lists, records or bytes
        cells = cells.map(lambda c: c.decode(errors="backslashreplace") if type(c) is bytes else c)
    if cells.dtype.kind not in "fiu":
        return cells.astype("str").fillna("")
    numbers = pa.array(cells)  # Arrow writes numbers far faster than pandas
    with contextlib.suppress(pa.ArrowInvalid, pa.ArrowNotImplementedError):
        numbers = numbers.cast(pa.int64())  # or a long id would get an exponent
    return numbers.cast(pa.large_string()).fill_null("").to_pandas()


def read_parquet(path: Path) -> pd.DataFrame:
    """``path`` can be a folder of parts. A stored index of pandas becomes the first columns."""
    dataset = pyarrow.dataset.dataset(path.resolve(), partitioning="hive")
    parts = [part.metadata for part in dataset.get_fragments()]
    groups = [part.row_group(n) for part in parts for n in range(part.num_row_groups)]
    check_size(path, sum(part.num_rows for part in parts), len(dataset.schema))
    cells = sum(group.column(n).num_values for group in groups for n in range(group.num_columns))
    check_size(path, 0, 0, _CELL_BYTES * cells)

    stored = dataset.to_table()
    table = stored.to_pandas(
        types_mapper=lambda t: pd.ArrowDtype(t) if pa.types.is_integer(t) else None
    )
    # An unnamed index that pandas made, or one that repeats a column, says nothing.
    index = table.index
    made = index.names == [None] and (
        isinstance(index, pd.RangeIndex) or (index.dtype.kind in "iu" and not index.is_unique)
    )
    table = table.reset_index(drop=made or index.name in table.columns, allow_duplicates=True)
    table.columns = [" ".join(map(str, n)) if isinstance(n, tuple) else str(n) for n in table]
    table = expand_vectors(table)
    text = pd.concat([_as_text(column) for _, column in table.items()], axis=1)
    return text.set_axis(table.columns, axis=1).set_axis(
        pd.RangeIndex(1, len(text) + 1, name="row")
    )
