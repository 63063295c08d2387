"""Refuse an input that plainly cannot fit in memory, before it is loaded."""

import contextlib
from functools import cache
from pathlib import Path

import psutil

from rnln_jax.errors import InputError

_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


@cache
def memory_limit() -> int:
    """The most bytes that this process could have, were nothing else running."""
    limits = [psutil.virtual_memory().total + psutil.swap_memory().total]
    for file in _CONTAINER_LIMITS:
        with contextlib.suppress(OSError, ValueError):
            limits.append(int(Path(file).read_text()))
    if hasattr(psutil, "RLIMIT_AS"):
        limits.append(psutil.Process().rlimit(psutil.RLIMIT_AS)[0])
    return min(limit for limit in limits if limit > 0)


def require_memory(what: object, size: float) -> None:
    """``size`` is the least number of bytes that ``what`` will take."""
    if size > memory_limit():
        raise InputError(
            f"{what} needs at least {size / 1e9:,.1f} GB of memory, and there are "
            f"{memory_limit() / 1e9:,.1f} GB. Use fewer columns or a random sample of the rows, "
            "and score the rest in parts."
        )
