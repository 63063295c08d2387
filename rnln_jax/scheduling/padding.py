"""Pad tables to one of a few shapes, so that a new table finds its code compiled."""

import flax.linen as nn
import jax
import numpy as np

from rnln_jax.core.networks import MLP, Variables, with_inputs
from rnln_jax.core.sweeps import Shared
from rnln_jax.scheduling.chunks import pad, shareable_zeros

_TRAINED_CELLS, _SCORED_CELLS = 1 << 23, 1 << 20
"""A larger table is not copied to pad it. Compiling anew is then a small part of the work."""

_LANES, _WIDENED_CELLS = 16, 1 << 25
"""An `MLP`'s inputs are padded to a multiple. That also fills a CPU's vectors and cache lines, so
it pays in a larger table too."""


def _bucket(rows: int) -> int:
    return max(1 << (rows - 1).bit_length(), 1 << 13)


def _can_widen(network: nn.Module, x: np.ndarray) -> bool:
    """A module of the user's own may give meaning to the number of its inputs."""
    return type(network) is MLP and x.ndim == 2


def _widened(x: np.ndarray) -> np.ndarray:
    width = -(-x.shape[1] // _LANES) * _LANES
    if width == x.shape[1]:
        return x
    wider = shareable_zeros((len(x), width)).astype(x.dtype, copy=False)
    wider[:, : x.shape[1]] = x
    return wider


def padded_for_training(network: nn.Module, table: Shared, rows: int) -> Shared:
    """For a schedule that samples. ``rows`` are those of one version of the table."""
    x, length = table.x, _bucket(len(table.x))
    if _can_widen(network, x) and len(x) * (x.shape[1] + _LANES) <= _WIDENED_CELLS:
        bank, inputs = jax.tree.map(_widened, table.bank), np.int32(x.shape[1])
        table = table._replace(x=_widened(x), bank=bank, inputs=inputs)
    if length * table.x[0].size > _TRAINED_CELLS:
        return table
    x, offset = jax.tree.map(lambda part: pad(part, length), (table.x, table.offset))
    orders = np.pad(table.orders, ((0, 0), (0, _bucket(rows) - rows)))
    return table._replace(x=x, orders=orders, offset=offset)


def padded_for_scoring(
    network: nn.Module, variables: Variables, x: np.ndarray
) -> tuple[Variables, np.ndarray]:
    """Variables and rows that give the same logits."""
    if not _can_widen(network, x) or x.size > _SCORED_CELLS:
        return variables, x
    wider = _widened(x)
    return variables if wider is x else with_inputs(variables, wider.shape[1]), wider
