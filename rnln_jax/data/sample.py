"""The rows of a fit, as every method takes them."""

import hashlib
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from jaxtyping import Bool, Float
from numpy.typing import ArrayLike

from rnln_jax.data.checks import Outcomes, as_outcomes
from rnln_jax.data.families import find_families
from rnln_jax.data.groups import Groups, groups_of_copies, number_groups
from rnln_jax.data.inputs import as_table
from rnln_jax.data.leaks import Leaks, find_leaks
from rnln_jax.encoding.encoder import Encoder, fit_encoder
from rnln_jax.encoding.sparse import SparseRows
from rnln_jax.errors import InputError
from rnln_jax.scheduling.chunks import one_blas_thread

_MOST_BASES = 20_000_000
_SKETCH = 256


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


def _points(
    table: pd.DataFrame, x: Float[np.ndarray, "rows *inputs"], encoder: Encoder, leaks: Leaks
) -> Float[np.ndarray, "rows numbers"] | None:
    """The rows as points whose distances show near copies. A mark of known rows is no likeness."""
    if encoder.tag != "table":
        return encoder.by_column().overview(table) if x.size <= _MOST_BASES else None
    marks = [np.r_[encoder.by_column().spans[column]] for column in leaks.marked]
    if isinstance(x, SparseRows):  # a random projection keeps distances, to about 5%
        sketch = np.random.default_rng(0).standard_normal((x.shape[1], _SKETCH), "f4")
        sketch[[place for mark in marks for place in mark]] = 0
        return x @ sketch
    return np.delete(x, np.concatenate(marks), axis=1) if marks else x


@dataclass(frozen=True, eq=False)
class Sample:
    """The encoded rows ``x``, their labels ``z`` and their groups, and where they came from.

    Attributes:
        checked: What later checks found, if there were any.
        two_samples: Whether the known rows were drawn apart from the unlabeled ones.
        notes: Sentences for the user, on what was found in the table.
    """

    x: Float[np.ndarray, "rows *inputs"]
    z: Bool[np.ndarray, " rows"]
    groups: Groups
    encoder: Encoder
    schema: Schema
    index: pd.Index
    columns: pd.Index
    digest: bytes
    checked: Outcomes | None = None
    two_samples: bool = False
    leaks: Leaks = field(default_factory=Leaks)
    notes: tuple[str, ...] = ()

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
        identifiers: pd.DataFrame | None = None,
        checked: ArrayLike | None = None,
        two_samples: bool = False,
    ) -> Self:
        """Fit an encoder to ``X``, and encode it.

        Without ``groups``, families are sought in the rows and in the ``identifiers``, which
        are columns that were left out of ``X``.
        """
        table, shape = as_table(X, sequence)
        if groups is not None and np.shape(groups) != z.shape:
            raise InputError(f"There are {len(z)} rows, but groups has shape {np.shape(groups)}.")
        outcomes = as_outcomes(checked, z, table.index)
        encoder = fit_encoder(table, shape, sequence)
        x, hashes = encoder.encode(table), encoder.fingerprints(table)
        leaks, families = Leaks(), None
        notes: tuple[str, ...] = ()
        if encoder.tag != "arrays":
            leaks = find_leaks(table, z, np.flatnonzero(table.columns == sequence).tolist())
            if groups is None:
                others = pd.DataFrame() if identifiers is None else identifiers
                families = find_families(table, others, _points(table, x, encoder, leaks), z)
        related = (
            groups_of_copies(hashes, z, two_samples) if groups is None else number_groups(groups)
        )
        if families and families.groups.max() < related.max():
            related, notes = families.groups, (families.note,)
        named = all(isinstance(name, str) for name in table.columns)
        schema = Schema(shape, tuple(table.columns) if named else None, classes, id_column)
        source = schema, table.index, table.columns, digest(hashes)
        return cls(x, z, related, encoder, *source, outcomes, two_samples, leaks, notes)

    @property
    def rows(self) -> int:
        return len(self.z)

    @property
    def known(self) -> int:
        return int(np.count_nonzero(self.z))

    @property
    def known_share(self) -> float:
        return self.known / self.rows
