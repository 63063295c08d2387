"""A model together with what it says of the rows that it was fitted on."""

import numbers
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from jaxtyping import Bool, Float, Int

from rnln_jax.data.sample import digest
from rnln_jax.errors import InputError
from rnln_jax.results.bins import Bins
from rnln_jax.results.candidates import candidates
from rnln_jax.results.design import rows_to_check
from rnln_jax.results.model import Model


@dataclass(frozen=True, eq=False)
class Result:
    """What a method returns.

    Attributes:
        probability, posterior: P(y=1 | x) and P(y=1 | x, z), out of fold where there are folds.
        theta11: Each row's chance of being known, if it is positive.
        bins: What the curve was fitted to, if the count came from it alone.
        checked: The outcome of each row that was checked, if any was.
        widths: Those expected of the interval, in rows, after some numbers of further checks.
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
    checked: Float[np.ndarray, " rows"] | None = None
    widths: Mapping[int, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for values in self.probability, self.posterior, self.theta11:
            values.flags.writeable = False

    @property
    def unknown(self) -> Bool[np.ndarray, " rows"]:
        """The rows that are neither known nor checked."""
        return ~self.z if self.checked is None else ~self.z & np.isnan(self.checked)

    @property
    def label_rate(self) -> Float[np.ndarray, " rows"]:
        """P(z=1 | x). With two samples, known rows come on top of the population's own."""
        rate = self.theta11 * self.probability
        return rate / (1 - self.theta11 + rate) if self.model.answer.two_samples else rate

    @property
    def favour(self) -> Float[np.ndarray, " rows"]:
        """How many known rows there are for each positive of the population that is like this."""
        hidden = np.maximum(1 - self.theta11, 1e-9)
        return self.theta11 / hidden if self.model.answer.two_samples else self.theta11

    def to_check(self, count: int) -> Int[np.ndarray, " count"]:
        """The positions of the rows whose true class would tell most of the count, in order."""
        if not (isinstance(count, numbers.Integral) and count >= 0):
            raise InputError(f"The number of rows to check must be a whole number, not {count!r}.")
        return rows_to_check(self.posterior, self.unknown, count)

    @cached_property
    def _candidates(self) -> pd.DataFrame:
        of_rows = self.posterior, self.z, self.theta11, self.unknown, self.checked
        return candidates(self.model.answer, *of_rows).set_axis(self.index)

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
