"""Deal out work in chunks of one shape, so that it compiles once and uses every core."""

import functools
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import jax
import numpy as np
from joblib import cpu_count

Tree = TypeVar("Tree")

Progress = Callable[[int, int], None]
"""Called with the number of items done and their total."""

_cores = functools.cache(cpu_count)  # unlike the standard library, it heeds container limits


def take(tree: Tree, index: Any) -> Tree:
    """Index the leading axis of every array in a pytree."""
    return jax.tree.map(lambda leaf: leaf[index], tree)


def pad(array: np.ndarray, length: int) -> np.ndarray:
    """Repeat the last item until there are ``length``. Unlike zeros, it is valid input."""
    if len(array) == length:
        return array
    return np.concatenate([array, np.repeat(array[-1:], length - len(array), axis=0)])


def map_chunks(
    function: Callable[[Any], Any], items: Any, size: int, progress: Progress | None = None
) -> Any:
    """Apply a compiled function to ``size`` items at a time, and join its results.

    ``items`` and the results are pytrees with the items on their leading axis. Chunks
    run on a pool of threads: compiled code releases the GIL, and this needs no global
    JAX setting. The result does not depend on the number of threads.
    """
    total = len(jax.tree.leaves(items)[0])
    starts = range(0, total, size)

    def run(start: int) -> Any:
        chunk = jax.tree.map(lambda leaf: pad(leaf[start : start + size], size), items)
        return take(jax.device_get(function(chunk)), slice(total - start))

    results = []
    pool = ThreadPoolExecutor(_cores())
    try:
        outputs = pool.map(run, starts) if len(starts) > 1 else map(run, starts)
        for start, result in zip(starts, outputs, strict=True):
            results.append(result)
            if progress:
                progress(min(start + size, total), total)
    finally:
        pool.shutdown(cancel_futures=True)  # so that Ctrl-C does not wait for the queue
    return jax.tree.map(lambda *leaves: np.concatenate(leaves), *results)
