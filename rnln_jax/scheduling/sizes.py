"""How much to do at a time, so that any network fits the cache or memory of any device."""

import functools
import math

import flax.linen as nn
import jax
import numpy as np

from rnln_jax.core.networks import forward, init_variables

_PROBE_ROWS = 1 << 12
_CACHED_FLOATS = 95_000


@functools.cache
def _floats(network: nn.Module, shape: tuple[int, ...], dtype: np.dtype) -> tuple[int, int]:
    """The number of a network's variables, and of values a row in its largest activation."""
    x = jax.ShapeDtypeStruct((_PROBE_ROWS, *shape), jax.dtypes.canonicalize_dtype(dtype))
    variables = jax.eval_shape(lambda x: init_variables(network, jax.random.key(0), x), x)
    steps = jax.make_jaxpr(functools.partial(forward, network))(variables, x).eqns
    largest = max(math.prod(getattr(out.aval, "shape", ())) for s in steps for out in s.outvars)
    return sum(leaf.size for leaf in jax.tree.leaves(variables)), -(-largest // _PROBE_ROWS)


def _on_cpu() -> bool:
    return jax.default_backend() == "cpu"


def models_at_once(network: nn.Module, x: np.ndarray, batch: int, count: int) -> int:
    """How many of ``count`` models to vmap together, each on ``batch`` rows of ``x``.

    On a CPU a few fill one core's cache. Accelerators take equal shares, memory permitting.
    """
    variables, per_row = _floats(network, x.shape[1:], x.dtype)
    each = variables + batch * per_row
    if _on_cpu():
        return min(count, 16, max(_CACHED_FLOATS // each, 1))
    devices = jax.device_count()
    rounds = -(-count * each // (devices << 27))
    return -(-count // (rounds * devices))


def rows_at_once(network: nn.Module, x: np.ndarray) -> int:
    """How many rows of ``x`` to score in one block. Few sizes occur, so little compiles."""
    floats, most = (1 << 19, 1 << 12) if _on_cpu() else (1 << 26, 1 << 17)
    return max(
        min(floats // _floats(network, x.shape[1:], x.dtype)[1], 256 if len(x) <= 512 else most), 1
    )
