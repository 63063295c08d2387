"""The rows of a fit, as every method takes them."""

import hashlib
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from jaxtyping import Bool, Float
from numpy.typing import ArrayLike

from rnln_jax.data.groups import Groups, groups_of_copies, number_groups
from rnln_jax.data.inputs import as_table
from rnln_jax.encoding.encoder import Encoder, fit_encoder
from rnln_jax.errors import InputError
from rnln_jax.scheduling.chunks import one_blas_thread


class Schema(NamedTuple):
    """How the user's rows were laid out.

    Attributes:
        shape: Of one row.
        names: Of the columns, if all of them are text.
        classes: The label of an unlabeled row, and that of a known one.
        id_column: The column of a table file that named the rows.
    """

    shape: tuple[int, ...]
    names: tuple[str, ...] | None
    classes: tuple[Any, Any]
    id_column: str | None


def digest(fingerprints: np.ndarray) -> bytes:
    """One hash of all the rows in their order, by which to know a table again."""
    return hashlib.sha256(fingerprints.tobytes()).digest()


@dataclass(frozen=True, eq=False)
class Sample:
    """The encoded rows ``x``, their labels ``z`` and their groups, and where they came from."""

    x: Float[np.ndarray, "rows *inputs"]
    z: Bool[np.ndarray, " rows"]
    groups: Groups
    encoder: Encoder
    schema: Schema
    index: pd.Index
    columns: pd.Index
    digest: bytes

    @classmethod
    @one_blas_thread()
    def of(
        cls,
        X: Any,
        z: Bool[np.ndarray, " rows"],
        groups: ArrayLike | None = None,
        sequence: Hashable = None,
        classes: tuple[Any, Any] = (False, True),
        id_column: str | None = None,
    ) -> Self:
        """Fit an encoder to ``X``, and encode it."""
        table, shape = as_table(X, sequence)
        if groups is not None and np.shape(groups) != z.shape:
            raise InputError(f"There are {len(z)} rows, but groups has shape {np.shape(groups)}.")
        encoder = fit_encoder(table, shape, sequence)
        hashes = encoder.fingerprints(table)
        related = groups_of_copies(hashes, z) if groups is None else number_groups(groups)
        named = all(isinstance(name, str) for name in table.columns)
        schema = Schema(shape, tuple(table.columns) if named else None, classes, id_column)
        axes = table.index, table.columns
        return cls(encoder.encode(table), z, related, encoder, schema, *axes, digest(hashes))

    @property
    def rows(self) -> int:
        return len(self.z)

    @property
    def known(self) -> int:
        return int(np.count_nonzero(self.z))

    @property
    def known_share(self) -> float:
        return self.known / self.rows
