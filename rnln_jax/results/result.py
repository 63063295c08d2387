"""A model together with what it says of the rows that it was fitted on."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from jaxtyping import Bool, Float, Int

from rnln_jax.data.sample import digest
from rnln_jax.errors import InputError
from rnln_jax.results.bins import Bins
from rnln_jax.results.candidates import candidates
from rnln_jax.results.model import Model


@dataclass(frozen=True, eq=False)
class Result:
    """What a method returns.

    Attributes:
        probability, posterior: P(y=1 | x) and P(y=1 | x, z), out of fold where there are folds.
        theta11: Each row's chance of being known, if it is positive.
        bins: What the curve was fitted to, if the count came from it.
        index, digest: Those of the `Sample`.
        notes: Sentences for the user.
    """

    model: Model
    z: Bool[np.ndarray, " rows"]
    probability: Float[np.ndarray, " rows"]
    posterior: Float[np.ndarray, " rows"]
    theta11: Float[np.ndarray, " rows"]
    index: pd.Index
    digest: bytes
    bins: Bins | None = None
    notes: Sequence[str] = ()
    simulated: bool = False

    def __post_init__(self) -> None:
        for values in self.probability, self.posterior, self.theta11:
            values.flags.writeable = False

    @cached_property
    def _candidates(self) -> pd.DataFrame:
        return candidates(self.model.answer, self.posterior, self.z, self.theta11).set_axis(
            self.index
        )

    @property
    def candidates(self) -> pd.DataFrame:
        """The columns of ``predictions.tsv`` after the id. Changing them changes nothing here."""
        return self._candidates.copy(deep=False)

    @cached_property
    def order(self) -> Int[np.ndarray, " ranked"]:
        """The positions of the rows that have a rank, the best first."""
        rank = self._candidates["rank"].to_numpy(float, na_value=np.nan)
        return np.argsort(rank)[: np.isfinite(rank).sum()]

    def table(self, X: Any) -> pd.DataFrame:
        """``X`` as a DataFrame, once it is seen to be the table of the fit, in the same order."""
        table, encoder = self.model.table(X), self.model.encoder.by_column()
        same_shape = table.shape == (len(self.z), len(encoder.columns))
        if not same_shape or digest(encoder.fingerprints(table)) != self.digest:
            raise InputError("X must be the table of the fit, with its rows in the same order.")
        return table
