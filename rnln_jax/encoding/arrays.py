"""Rows with several axes, such as images, for a module of the user's own."""

import math
from dataclasses import asdict, dataclass
from typing import Any, ClassVar, NoReturn, Self

import numpy as np
import pandas as pd
from jaxtyping import Float, UInt64

from rnln_jax.errors import InputError


@dataclass(frozen=True)
class ArrayEncoder:
    """Gives flattened rows back their shape. Their values are left as they are."""

    tag: ClassVar[str] = "arrays"
    row_shape: tuple[int, ...]

    @property
    def used(self) -> list[int]:
        return list(range(math.prod(self.row_shape)))

    def encode(self, table: pd.DataFrame) -> Float[np.ndarray, "rows *shape"]:
        x = table.to_numpy(np.float32)
        if not np.isfinite(x).all():
            raise InputError("X has NaN or infinite values. Only tables may have missing cells.")
        return x.reshape(-1, *self.row_shape)

    def fingerprints(self, table: pd.DataFrame) -> UInt64[np.ndarray, " rows"]:
        return pd.util.hash_array(np.array([row.tobytes() for row in self.encode(table)], object))

    def by_column(self) -> NoReturn:
        raise InputError("This describes a table or sequences, not arrays such as images.")

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> Self:
        return cls(tuple(fields["row_shape"]))
