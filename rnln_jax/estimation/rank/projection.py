"""Shrink a wide table to a few inputs, anew for each fold and without that fold's labels.

A fold's networks see some weighted sums of all inputs, the principal components, and the inputs
that pass a test. That map is linear, so it is then multiplied into their first layer, and they
read whole rows like any other network.
"""

import itertools
from typing import NamedTuple

import flax.linen as nn
import numpy as np
import pandas as pd
from jaxtyping import Bool, Float, Int
from scipy import special

from rnln_jax.core.networks import MLP, Variables, input_kernel, with_input_kernel
from rnln_jax.encoding.encoder import Encoder
from rnln_jax.encoding.sparse import Matrix
from rnln_jax.encoding.tables import TableEncoder
from rnln_jax.estimation.rank import screening
from rnln_jax.estimation.rank.axes import Axes
from rnln_jax.results.ensemble import FOLDS
from rnln_jax.scheduling.chunks import in_threads
from rnln_jax.scheduling.hosts import from_first_host

Columns = Int[np.ndarray, " kept"]

_DOUBTS = (-np.inf, 2.0, 5.0)
"""For each kind of weighted sum, the log-odds beforehand against an input's mattering."""

_SUMS = 3 * len(_DOUBTS) - 1
_ROOM = 24, 96
"""Within these limits, every 4 known rows make room for one input and one component."""

_MOST_OWN = 0.1
"""New rows had no pull on the components, so on weak ones they would lie too near the middle."""

_MOST_PAIRED = 2048
_MOST_SPLITS, _CELLS = 5, 1 << 25

_LEFT_OUT = np.array(list(itertools.combinations_with_replacement(range(FOLDS), 2)))
_WITHOUT = np.zeros((FOLDS, FOLDS), int)
"""The number of the set of rows that leaves out two folds or, on the diagonal, one."""
_WITHOUT[*_LEFT_OUT.T] = _WITHOUT[*_LEFT_OUT.T[::-1]] = range(len(_LEFT_OUT))


def is_projected(network: nn.Module, encoder: Encoder) -> bool:
    """A module of the user's own may give meaning to each input's place, so it gets them all."""
    return type(network) is MLP and isinstance(encoder, TableEncoder) and encoder.is_wide


def _own_part(
    on_axes: Float[np.ndarray, "rows axes"], squared_lengths: Float[np.ndarray, " rows"]
) -> Float[np.ndarray, " axes"]:
    """The part of a row's place on each axis that comes from its own pull on that axis."""
    along = np.square(on_axes)
    return (squared_lengths - along.sum(axis=1)) @ along / np.square(along.sum(axis=0))


def _doubted(
    weights: Float[np.ndarray, "sets n"],
    scores: Float[np.ndarray, "sets n"],
    doubts: tuple[float, ...],
) -> Float[np.ndarray, "sets doubts n"]:
    """Each weight times the chance that it is no accident, given its normal score."""
    evidence = np.square(scores) / 2
    return np.stack([weights * special.expit(evidence - doubt) for doubt in doubts], axis=1)


class Projection(NamedTuple):
    """What the networks of each fold of some splits see, and the maps that make it."""

    x: Float[np.ndarray, "splits folds rows narrow"]
    folds: Int[np.ndarray, "splits rows"]
    sums: Float[np.ndarray, "splits folds sums inputs"]
    components: Float[np.ndarray, "axes inputs"]
    columns: list[list[Columns]]

    def held_out(self, split: int, rows: np.ndarray | slice) -> Float[np.ndarray, "rows narrow"]:
        """Each row, as the networks that held it out see it."""
        return self.x[split, self.folds[split, rows], np.arange(self.x.shape[2])[rows]]

    def widen(self, split: int, variables: Variables) -> Variables:
        """A split's networks, made to give the same logits on whole rows."""
        ends = [_SUMS, _SUMS + len(self.components)]
        of_sums, of_components, of_columns = np.split(input_kernel(variables), ends, axis=2)
        kernel = of_sums @ self.sums[split]
        for wide, own, columns in zip(kernel, of_columns, self.columns[split], strict=True):
            wide[:, columns] += own[:, : len(columns)]
        kernel += of_components @ self.components
        return with_input_kernel(variables, kernel)


class Projector:
    """Projects one table. What needs no label is computed once."""

    def __init__(self, x: Matrix, z: Bool[np.ndarray, " rows"]) -> None:
        self.x, self.z, self.squares = x, z, x * x
        self.moments, self.of_squares = screening.column_moments(x)
        found = Axes.of(x, self.moments.variance, _ROOM[1])
        on_axes, lengths = x @ found.directions, self.squares @ np.ones(x.shape[1], "f4")
        stable = from_first_host(_own_part(on_axes, lengths) < _MOST_OWN)
        self.axes, self.on_axes = found.only(stable), on_axes[:, stable]
        room = int(np.clip(z.sum() // 4, *_ROOM))
        # Half whitened, as in a narrow table, and on average twice as spread as an input.
        spreads = np.sqrt(self.axes.variances[:room])
        gains = 2 * np.sqrt(self.moments.variance.mean() * len(spreads) / (spreads.sum() * spreads))
        self.components = (self.axes.directions[:, :room] * gains).T
        self.on_components = self.on_axes[:, :room] * gains
        self.width = -(-(_SUMS + len(spreads) + room) // 8) * 8
        self.splits = int(np.clip(_CELLS // (FOLDS * len(z) * self.width), 1, _MOST_SPLITS))

    def _columns(self, contrast: screening.Contrasts, scores: list[screening.PerInput]) -> Columns:
        """The inputs that each of the tests and the search for pairs find, taken in turn."""
        found = [screening.discoveries(each, len(each)) for each in scores]
        # Few known rows could show no pair among many inputs.
        if count := min(6 * np.count_nonzero(contrast > 0), _MOST_PAIRED):
            rows = screening.pair_rows(contrast)
            best = np.sort(np.argsort(-np.square(scores[1:]).sum(axis=0), kind="stable")[:count])
            own = self.x[rows][:, best] - self.on_axes[rows] @ self.axes.directions[best].T
            found.append(best[screening.interacting(own, self.z[rows])])
        turn = np.concatenate([np.arange(len(each)) for each in found])
        columns = pd.unique(np.concatenate(found)[np.argsort(turn, kind="stable")])
        return columns[: self.width - _SUMS - len(self.components)]

    def _learn(
        self, fold: Int[np.ndarray, " rows"], out: Float[np.ndarray, "folds rows sums"]
    ) -> tuple[Float[np.ndarray, "folds sums inputs"], list[Columns]]:
        """For each fold of a split, the weights of the sums and the inputs to keep.

        Weights separate the rows that they were learnt from far too well. So a training row's
        sums, in ``out``, have weights that left out its own fold as well.
        """
        used = (fold != _LEFT_OUT[:, :1]) & (fold != _LEFT_OUT[:, 1:])
        contrast, outer = screening.contrasts(self.z, used), _WITHOUT.diagonal()
        ties, variance = contrast @ self.x, self.moments.variance
        plain = self.moments.scores(ties, contrast)
        own = self.moments._replace(variance=self.axes.left)
        beyond_axes = own.scores(self.axes.without(ties), contrast)
        of_squares = self.of_squares.scores(contrast[outer] @ self.squares, contrast[outer])
        tests = zip(contrast[outer], plain[outer], beyond_axes[outer], of_squares, strict=True)
        columns = [self._columns(labels, scores) for labels, *scores in tests]

        # Linear discriminants: of independent inputs, with their covariance, and of the axes alone
        solved, along = self.axes.solve(ties), ties @ self.axes.directions
        parts = (
            _doubted(ties / (variance + variance.mean() / 4), plain, _DOUBTS),
            solved[:, None],
            self.axes.solve(_doubted(solved, beyond_axes, _DOUBTS[1:])),
            _doubted(along / self.axes.variances, along / self.axes.variances**0.5, _DOUBTS[1:])
            @ self.axes.directions.T,
        )
        weights = np.concatenate(parts, axis=1)
        sums = (self.x @ weights.reshape(-1, len(variance)).T).reshape(len(fold), -1, _SUMS)
        unused = ~used / np.maximum((~used).sum(axis=1, keepdims=True), 1)
        spread = np.sqrt(np.einsum("sr,rsk->sk", unused, np.square(sums)))
        spread = np.where(spread > 0, spread, np.inf).astype("f4")
        out[:] = (sums / spread)[np.arange(len(fold)), _WITHOUT[:, fold]]
        return (weights / spread[..., None])[outer], columns

    def __call__(self, folds: Int[np.ndarray, "splits rows"]) -> Projection:
        x = np.zeros((len(folds), FOLDS, len(self.z), self.width), "f4")
        sums, components, kept = np.split(x, [_SUMS, _SUMS + len(self.components)], axis=3)
        components[:] = self.on_components
        with in_threads(lambda n: self._learn(folds[n], sums[n]), range(len(folds))) as learnt:
            weights, found = zip(*learnt, strict=True)
        columns = [list(map(from_first_host, split)) for split in found]
        for split, fold in np.ndindex(x.shape[:2]):
            kept[split, fold, :, : len(columns[split][fold])] = self.x[:, columns[split][fold]]
        return Projection(x, folds, np.stack(weights), self.components, columns)
