"""Pad small tables to one of a few shapes, so that a new table finds its code compiled."""

import flax.linen as nn
import jax
import numpy as np

from rnln_jax.core.networks import MLP, Variables, with_inputs
from rnln_jax.core.sweeps import Shared
from rnln_jax.scheduling.chunks import pad

_TRAINED_CELLS, _SCORED_CELLS = 1 << 23, 1 << 20
"""A larger table is not copied to pad it. Compiling anew is then a small part of the work."""

_LANES = 16
"""An `MLP`'s inputs are padded to a multiple of this, which also fills a CPU's vectors."""


def _bucket(rows: int) -> int:
    return max(1 << (rows - 1).bit_length(), 1 << 13)


def _can_widen(network: nn.Module, x: np.ndarray) -> bool:
    """A module of the user's own may give meaning to the number of its inputs."""
    return type(network) is MLP and x.ndim == 2


def _widened(x: np.ndarray) -> np.ndarray:
    more = -x.shape[1] % _LANES
    return np.pad(x, ((0, 0), (0, more))) if more else x


def padded_for_training(network: nn.Module, table: Shared, rows: int) -> Shared:
    """For a schedule that samples. ``rows`` are those of one version of the table."""
    x, length = table.x, _bucket(len(table.x))
    if length * x[0].size > _TRAINED_CELLS:
        return table
    if _can_widen(network, x):
        table = table._replace(bank=jax.tree.map(_widened, table.bank), inputs=np.int32(x.shape[1]))
        x = _widened(x)
    x, offset = jax.tree.map(lambda part: pad(part, length), (x, table.offset))
    orders = np.pad(table.orders, ((0, 0), (0, _bucket(rows) - rows)))
    return table._replace(x=x, orders=orders, offset=offset)


def padded_for_scoring(
    network: nn.Module, variables: Variables, x: np.ndarray
) -> tuple[Variables, np.ndarray]:
    """Variables and rows that give the same logits."""
    if not _can_widen(network, x) or x.size > _SCORED_CELLS:
        return variables, x
    x = _widened(x)
    return with_inputs(variables, x.shape[1]), x
