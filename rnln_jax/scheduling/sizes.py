"""How much to do at a time, so that any network fits the cache or memory of any device."""

import functools
import math

import flax.linen as nn
import jax
import numpy as np

from rnln_jax.core.networks import MLP, forward, init_variables

_PROBE_ROWS = 1 << 12
_CACHED_FLOATS = 95_000
_DEVICE_FLOATS = 1 << 27
"""Half a gigabyte. Gradients and the optimiser's state take a few times as much again."""


@functools.cache
def _floats(network: nn.Module, shape: tuple[int, ...], dtype: np.dtype) -> tuple[int, int]:
    """The number of a network's variables, and of values a row in its largest activation."""
    x = jax.ShapeDtypeStruct((_PROBE_ROWS, *shape), jax.dtypes.canonicalize_dtype(dtype))
    variables = jax.eval_shape(lambda x: init_variables(network, jax.random.key(0), x), x)
    steps = jax.make_jaxpr(functools.partial(forward, network))(variables, x).eqns
    largest = max(math.prod(getattr(out.aval, "shape", ())) for s in steps for out in s.outvars)
    return sum(leaf.size for leaf in jax.tree.leaves(variables)), -(-largest // _PROBE_ROWS)


def _width(x: np.ndarray) -> int:
    return max(math.prod(x.shape[1:]), 1)


def _on_cpu() -> bool:
    return jax.default_backend() == "cpu"


def models_at_once(network: nn.Module, x: np.ndarray, batch: int, count: int) -> int:
    """How many of ``count`` models to vmap together, each on ``batch`` rows of ``x``.

    On a CPU a few fill one core's cache. Accelerators take equal shares, memory permitting.
    """
    variables, per_row = _floats(network, x.shape[1:], x.dtype)
    if _on_cpu():
        return min(count, 16, max(_CACHED_FLOATS // (variables + batch * per_row), 1))
    each, devices = variables + batch * (per_row + _width(x)), jax.device_count()
    rounds = -(-count * each // (devices * _DEVICE_FLOATS))
    return -(-count // (rounds * devices))


def rows_at_once(network: nn.Module, x: np.ndarray) -> int:
    """How many rows of ``x`` to score in one block. Few sizes occur, so little compiles."""
    per_row = _floats(network, x.shape[1:], x.dtype)[1]
    if _on_cpu():  # activations are reused and must stay in the cache, but inputs stream through
        room = min((1 << 19) // per_row, (1 << 21) // _width(x))
        enough = 256 if len(x) <= 512 else 1 << 12
    else:
        room = _DEVICE_FLOATS // 2 // (per_row + _width(x))
        enough = min(max(1 << (len(x) - 1).bit_length(), 256), 1 << 17)
    return max(min(room, enough), 1)


def rows_for_each(network: nn.Module, x: np.ndarray, networks: int, rows: int) -> int:
    """The block for each of several networks, which have so many ``rows`` of their own to score."""
    whole = rows_at_once(network, x)
    part = max(whole >> (networks.bit_length() - 1), 1)
    # On narrow rows, an MLP scores a part in less time than it takes to hand that to a thread.
    is_quick = _on_cpu() and type(network) is MLP and _width(x) <= 32
    return whole if is_quick and rows > part else part
