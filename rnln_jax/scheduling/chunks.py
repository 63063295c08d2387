"""Deal out work in chunks of one shape, over cores, devices and hosts alike."""

import contextlib
import functools
import math
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import jax
import numpy as np
from joblib import cpu_count
from threadpoolctl import ThreadpoolController

from rnln_jax.scheduling.hosts import from_all_hosts, from_first_host

Tree = TypeVar("Tree")

Progress = Callable[[int, int], None]
"""Called with the number of items done and their total."""

_cores = functools.cache(cpu_count)  # unlike the standard library, it heeds container limits
_libraries = functools.cache(ThreadpoolController)


@contextlib.contextmanager
def one_blas_thread() -> Iterator[None]:
    """After each NumPy product, idle BLAS threads would spin on the cores that chunks need."""
    with _libraries().limit(limits=1, user_api="blas"):
        yield


def take(tree: Tree, index: Any) -> Tree:
    """Index the leading axis of every array in a pytree."""
    return jax.tree.map(lambda leaf: leaf[index], tree)


def pad(array: np.ndarray, length: int) -> np.ndarray:
    """Repeat the last item until there are ``length``. Unlike zeros, it is valid input."""
    array = np.asarray(array)
    if len(array) == length:
        return array
    return np.concatenate([array, np.repeat(array[-1:], length - len(array), axis=0)])


def shareable_zeros(shape: tuple[int, ...]) -> np.ndarray:
    """Float32 zeros on a 64-byte boundary, which JAX on a CPU can read without a copy."""
    size = math.prod(shape)
    room = np.zeros(size + 16, np.float32)
    return room[-room.ctypes.data % 64 // 4 :][:size].reshape(shape)


@contextlib.contextmanager
def in_threads(
    function: Callable[[int], Any], items: range, threads: int | None = None
) -> Iterator[Iterator[Any]]:
    """The results in order, from a thread for each core."""
    pool = ThreadPoolExecutor(threads or _cores())
    try:
        yield pool.map(function, items) if len(items) > 1 else map(function, items)
    finally:
        pool.shutdown(cancel_futures=True)  # so that Ctrl-C does not wait for the queue


def agreed(number: int) -> int:
    """The first host's value of a number that all hosts must share, such as a seed."""
    return int(from_first_host(np.array([number]))[0])


def _copy_to(device: Any, tree: Tree) -> Tree:
    """Not pinned to the device, or compiled code would differ from that for NumPy arrays."""
    with jax.default_device(device):
        return jax.device_put(tree)


def map_chunks(
    function: Callable[..., Any],
    items: Any,
    size: int,
    progress: Progress | None = None,
    shared: tuple[Any, ...] = (),
) -> Any:
    """Apply a compiled ``function(*shared, chunk)`` to ``size`` items at a time.

    ``items`` and the joined results are pytrees with the items on their leading axis.
    Each host takes a run of the chunks and deals them to its devices in turn, from a pool
    of threads: compiled code releases the GIL, and this needs no global JAX setting. Every
    host must make the same call, and gets the whole result.
    """
    total = len(jax.tree.leaves(items)[0])
    chunks = -(-total // size)
    hosts = jax.process_count() if chunks > 1 else 1
    each = -(-chunks // hosts)
    first = each * (jax.process_index() % hosts)
    devices = jax.local_devices()[:each]
    copies = [_copy_to(device, shared) for device in devices] if each > 1 else [shared]

    def run(index: int) -> Any:
        start = min(first + index, chunks - 1) * size  # a host with too few repeats the last
        chunk = jax.tree.map(lambda leaf: pad(leaf[start : start + size], size), items)
        with jax.default_device(devices[index % len(devices)]):
            return jax.device_get(function(*copies[index % len(devices)], chunk))

    results = []
    threads = None if devices[0].platform == "cpu" else 2 * len(devices)
    with in_threads(run, range(each), threads) as outputs:
        for done, result in enumerate(outputs, 1):
            results.append(result)
            if progress:
                progress(min(done * hosts * size, total), total)
    joined = jax.tree.map(lambda *leaves: np.concatenate(leaves), *results)
    if hosts > 1:
        joined = jax.tree.map(from_all_hosts, joined)
    return take(joined, slice(total))
