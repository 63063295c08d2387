"""What every encoder can do, and which one suits an input."""

from collections.abc import Hashable
from typing import Any, ClassVar, Protocol, Self

import numpy as np
import pandas as pd
from jaxtyping import Float, UInt64

from rnln_jax.encoding.arrays import ArrayEncoder
from rnln_jax.encoding.sequences import SequenceEncoder
from rnln_jax.encoding.tables import TableEncoder
from rnln_jax.errors import InputError


class Encoder(Protocol):
    """A fitted map from rows to a network's inputs. A model file names it by its ``tag``."""

    tag: ClassVar[str]

    @property
    def row_shape(self) -> tuple[int, ...]: ...

    @property
    def used(self) -> list[int]:
        """The positions of the columns that are not left out."""

    def encode(self, table: pd.DataFrame) -> Float[np.ndarray, "rows *inputs"]: ...

    def fingerprints(self, table: pd.DataFrame) -> UInt64[np.ndarray, " rows"]:
        """A hash of each row's used cells, which does not depend on the other rows."""

    def by_column(self) -> TableEncoder:
        """The view that describes each column, or an error if columns mean nothing here."""

    def to_json(self) -> dict[str, Any]: ...

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> Self: ...


ENCODERS: dict[str, type[Encoder]] = {
    kind.tag: kind for kind in (TableEncoder, SequenceEncoder, ArrayEncoder)
}


def fit_encoder(table: pd.DataFrame, shape: tuple[int, ...], sequence: Hashable) -> Encoder:
    """``shape`` is that of a row before it was flattened into ``table``."""
    if len(shape) > 1:
        return ArrayEncoder(shape)
    if sequence is None:
        return TableEncoder.fit(table)
    if list(table.columns).count(sequence) != 1:
        raise InputError(
            f"X must have one column {sequence!r} for the sequences. "
            f"Its first columns are {table.columns[:8].tolist()}."
        )
    return SequenceEncoder.around(table, list(table.columns).index(sequence))
