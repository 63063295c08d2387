"""Trained networks, and how they score new rows and the rows that they held out."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import flax.linen as nn
import jax
import numpy as np
from jaxtyping import Bool, Float, Int

from rnln_jax.core.networks import MLP, Variables, after_first_product, input_kernel
from rnln_jax.encoding.sparse import SparseRows
from rnln_jax.errors import InputError
from rnln_jax.scheduling.chunks import take
from rnln_jax.scheduling.scoring import held_out_logits, mean_logits, mean_slopes

FOLDS = 5


@dataclass(frozen=True, eq=False)
class Ensemble:
    """A row's score is the mean, over the networks, of weight × logit.

    Attributes:
        variables: Those of every network, stacked split by split and fold by fold.
        folds: For each split, the fold of each row of the fit. ``None`` if no row was held
            out, or after loading: a model file holds nothing about single rows.
    """

    network: nn.Module
    variables: Variables
    weights: Float[np.ndarray, " networks"]
    folds: Int[np.ndarray, "splits rows"] | None = None

    @classmethod
    def join(cls, parts: list[Self]) -> Self:
        arrays = [(part.variables, part.weights, part.folds) for part in parts]
        return cls(parts[0].network, *jax.tree.map(lambda *a: np.concatenate(a), *arrays))

    def score(self, x: Float[np.ndarray, "rows *inputs"]) -> Float[np.ndarray, " rows"]:
        """For rows that no network has seen."""
        if not (isinstance(x, SparseRows) and type(self.network) is MLP):
            return mean_logits(self.network, self.variables, x, self.weights)
        kernels, later = input_kernel(self.variables), after_first_product(self.variables)
        total = np.zeros(len(x), np.float32)
        for index, weight in enumerate(self.weights):  # so that the first product is a sparse one
            one = take(later, slice(index, index + 1))
            total += mean_logits(self.network, one, x @ kernels[index].T, weight)
        return total / len(kernels)

    def splits(self) -> Int[np.ndarray, "splits rows"]:
        """``folds``, or an error if there are none."""
        if self.folds is None:
            raise InputError("This needs the folds of a fit by the default method.")
        return self.folds

    def for_rows(self, rows: np.ndarray | slice) -> Self:
        """The ensemble that scores only these rows of the fit out of fold."""
        return replace(self, folds=self.splits()[:, rows])

    def out_of_fold(self, x: Float[np.ndarray, "rows *inputs"]) -> Float[np.ndarray, " rows"]:
        """For the rows of the fit, or for several altered copies of them, end to end."""
        total = np.zeros(len(x), np.float32)
        for split, fold in enumerate(self.splits()):
            variables = take(self.variables, slice(split * FOLDS, (split + 1) * FOLDS))
            logits = held_out_logits(self.network, variables, x, np.resize(fold, len(x)))
            total += self.weights[split * FOLDS] * logits
        return total / len(self.splits())

    def slopes(self, x: Float[np.ndarray, "rows inputs"]) -> Float[np.ndarray, "rows inputs"]:
        """The gradient of `out_of_fold`."""
        unseen = (self.splits().T[..., None] == np.arange(FOLDS)).reshape(len(x), -1)
        return mean_slopes(self.network, self.variables, x, unseen * self.weights * FOLDS)

    def first_split(self) -> Iterator[tuple[Variables, Bool[np.ndarray, " rows"]]]:
        """Each network of one split, and the rows that it held out."""
        return ((take(self.variables, n), self.splits()[0] == n) for n in range(FOLDS))
