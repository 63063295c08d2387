"""The rows that one model trains on: all but its held-out fold, whole or sampled."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Int, PRNGKeyArray

from rnln_jax.core.networks import Inputs

_NOISE_ROWS = 1024


class TrainingRows(NamedTuple):
    """A model's rows, as stretches of an ordering by (label, fold).

    Each field has the unlabeled rows' figure and then the known rows'. Eight numbers
    a model stand in for a models × rows mask.
    """

    start: Int[Array | np.ndarray, "*models 2"]
    size: Int[Array | np.ndarray, "*models 2"]
    gap_start: Int[Array | np.ndarray, "*models 2"]
    gap_size: Int[Array | np.ndarray, "*models 2"]

    @property
    def total(self) -> Int[Array, ""]:
        """The number of rows, but at least 1, so that it can be divided by."""
        return jnp.maximum(self.size.sum(), 1)

    def position(self, z: Bool[Array, " rows"], rank: Int[Array, " rows"]) -> Int[Array, " rows"]:
        """Where the ordering has the ``rank``-th training row with label ``z``."""
        start, _, gap_start, gap_size = (jnp.where(z, field[1], field[0]) for field in self)
        return start + rank + jnp.where(rank >= gap_start, gap_size, 0)


def arrange(
    z: Bool[np.ndarray, " rows"],
    folds: Int[np.ndarray, "splits rows"],
    split: Int[np.ndarray, " models"],
    fold: Int[np.ndarray, " models"],
) -> tuple[Int[np.ndarray, "splits rows"], TrainingRows]:
    """Order the rows of each split, and find each model's training rows in its order."""
    cells = int(max(folds.max(), fold.max())) + 1
    order = np.empty(folds.shape, np.int32)
    sizes = np.empty((len(folds), 2, cells), np.int32)
    for index, assignment in enumerate(folds):
        cell = (z * cells + assignment).astype(np.min_scalar_type(2 * cells))
        order[index] = np.argsort(cell, kind="stable")
        sizes[index] = np.bincount(cell, minlength=2 * cells).reshape(2, cells)
    own, held_out = sizes[split], fold[:, None, None]
    totals = own.sum(axis=2)
    gap_size = (own * (np.arange(cells) == held_out)).sum(axis=2)
    gap_start = (own * (np.arange(cells) < held_out)).sum(axis=2)
    return order, TrainingRows(
        totals.cumsum(axis=1) - totals, totals - gap_size, gap_start, gap_size
    )


def every_row(
    order: Int[Array, " rows"], rows: TrainingRows
) -> tuple[Int[Array, " rows"], Bool[Array, " rows"], Float[Array, " rows"]]:
    """The numbers and labels of all training rows, with weights that add up to 1."""
    slot = jnp.arange(len(order))
    z = slot >= rows.size[0]
    weights = (slot < rows.size.sum()) / rows.total
    position = rows.position(z, jnp.where(z, slot - rows.size[0], slot))
    return order.at[position].get(mode="clip"), z, weights


def draw_rows(
    order: Int[Array, " padded"],
    rows: TrainingRows,
    key: PRNGKeyArray,
    rounds: int,
    known: int,
    unlabeled: int,
) -> tuple[Int[Array, "rounds batch"], Bool[Array, " batch"], Float[Array, " batch"]]:
    """Row numbers for every round, and the labels and weights that all rounds share.

    Known rows are drawn more often than they occur. The importance weights undo that,
    so a weighted sum over a batch estimates the mean over the training rows.

    Draws step through each label's rows by the golden ratio, from a random start. So any
    run of them is spread evenly, and each costs one multiplication.
    """
    slot = jnp.arange(known + unlabeled)
    z = slot < known
    count, size = jnp.where(z, rows.size[1], rows.size[0]), jnp.where(z, known, unlabeled)
    turn = (jnp.arange(rounds)[:, None] * size + slot).astype(jnp.uint32)
    points = (jax.random.key_data(key)[0] + turn * np.uint32(0x9E3779B9)) >> 8
    ranks = jnp.minimum((points / (1 << 24) * count).astype(int), count - 1)
    return order[jax.vmap(rows.position, (None, 0))(z, ranks)], z, count / rows.total / size


class Noise(NamedTuple):
    """Noise on standardised inputs in training, which smooths the fitted function.

    Attributes:
        spread: The standard deviation of Gaussian noise added to each input.
        dropout: The chance that an input is set to 0, its mean.
    """

    spread: jax.typing.ArrayLike = 0.0
    dropout: jax.typing.ArrayLike = 0.0

    def of(self, x: Inputs, bank: tuple[Inputs, Inputs], step: Int[Array, ""]) -> Inputs:
        """One round's batch, with a window of a `noise_bank` as its noise.

        All models take the same window, which falls on different rows in each.
        """
        start = step * (step + 1) // 2 * 389 % _NOISE_ROWS  # each once in 1,024 rounds
        normal, uniform = (jax.lax.dynamic_slice_in_dim(part, start, len(x)) for part in bank)
        spread = jnp.asarray(self.spread, normal.dtype)  # float64 would widen the network too
        return jnp.where(uniform < self.dropout, 0, x) + spread * normal


def noise_bank(batch: int, shape: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
    """Normal and uniform draws for `Noise` on rows of this shape, made once.

    Drawing afresh at every step would cost more than a small network's own arithmetic.
    """
    rng, shape = np.random.default_rng(0), (batch + _NOISE_ROWS, *shape)
    return rng.standard_normal(shape, np.float32), rng.random(shape, np.float32)
