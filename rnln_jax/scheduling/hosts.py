"""All that hosts say to each other.

Every message has the same form, so a host that has to stop can give its reason in the place of
whatever the others are waiting for.
"""

import hashlib
import re
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from pathlib import Path
from typing import Any, TypeVar

import jax
import numpy as np
from jax.experimental import multihost_utils

from rnln_jax.errors import InputError

Value = TypeVar("Value")

_turn = threading.Lock()
"""An interrupted exchange runs on in its thread, and must end before the next one begins."""


class SharedError(InputError):
    """A fault that every host has heard of, so that all of them stop."""


def in_background(work: Callable[[], Value]) -> Future[Value]:
    """A wait inside JAX heeds no signal. A wait for this result does, and holds up no exit."""
    outcome: Future[Value] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return outcome


def _gather(content: bytes) -> list[bytes]:
    """As bytes, or JAX would round float64. Every host must give as many."""
    rows = multihost_utils.process_allgather(np.frombuffer(content, np.uint8)[None], tiled=True)
    return [row.tobytes() for row in rows]


def _exchange(content: bytes, stopping: bool = False, timeout: float | None = None) -> list[bytes]:
    def talk() -> list[bytes]:
        with _turn:
            sizes = list(map(int.from_bytes, _gather((len(content) + 1).to_bytes(8))))
            padded = _gather((bytes([stopping]) + content).ljust(max(sizes)))
        return [message[:size] for message, size in zip(padded, sizes, strict=True)]

    try:
        messages = in_background(talk).result(timeout)
    except (jax.errors.JaxRuntimeError, ValueError) as error:  # JAX raises either
        raise ConnectionError("Another host has gone. See what it printed.") from error
    for host, message in enumerate(messages):
        if message[0] and not stopping:
            raise SharedError(f"On host {host}: {message[1:].decode()}")
    return [message[1:] for message in messages]


def from_all_hosts(part: np.ndarray) -> np.ndarray:
    """Every host's part, joined in order along the first axis."""
    if jax.process_count() == 1:
        return part
    joined = bytearray().join(_exchange(part.tobytes()))
    return np.frombuffer(joined, part.dtype).reshape(-1, *part.shape[1:])


def from_first_host(array: np.ndarray) -> np.ndarray:
    """The first host's array, of whatever length, where rounding might steer hosts apart."""
    if jax.process_count() == 1:
        return array
    first = _exchange(b"" if jax.process_index() else array.tobytes())[0]
    return np.frombuffer(first, array.dtype).reshape(-1, *array.shape[1:])


def announce_stop(reason: str, timeout: float) -> None:
    """Make the others raise `SharedError` at their next exchange, if that comes in time."""
    _exchange(reason.encode(errors="replace"), stopping=True, timeout=timeout)


def _digest(value: Any) -> str:
    """Of a file's content, an array's values or anything else's ``repr`` without addresses."""
    if isinstance(value, Path):
        with value.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    if isinstance(value, np.ndarray):
        return hashlib.sha256(value.tobytes()).hexdigest()
    plain = [_digest(item) for item in value] if isinstance(value, list | tuple) else value
    return hashlib.sha256(re.sub(r" at 0x\w+", "", repr(plain)).encode()).hexdigest()


def require_same(things: Mapping[str, Any]) -> None:
    """Stop every host unless all hold the same ``things``, which are keyed by their names."""
    if jax.process_count() == 1:
        return
    own = "\n".join(f"{name}\t{_digest(value)}" for name, value in things.items())
    first, *others = (set(text.decode().splitlines()) for text in _exchange(own.encode()))
    for host, lines in enumerate(others, 1):
        if names := sorted({line.split("\t")[0] for line in first ^ lines}):
            raise SharedError(
                f"Hosts 0 and {host} differ in {', '.join(names)}. Every host needs the same "
                "settings and the same rows, in the same order."
            )
