"""What the ``rnln`` program sets up in its process. As a library, the package sets nothing."""

import contextlib
import io
import os
import stat
import sys
from pathlib import Path
from typing import Any

import platformdirs

CACHE_BYTES = 200_000_000


def private_cache() -> Path | None:
    """A folder for compiled code, if only this user can write to it: its content is run."""
    try:
        folder = platformdirs.user_cache_path("rnln-jax", appauthor=False)
        folder.mkdir(0o700, parents=True, exist_ok=True)
        status = folder.stat()
    except OSError:
        return None
    shared = status.st_mode & (stat.S_IRWXG | stat.S_IRWXO)  # an inherited setgid bit is harmless
    return None if os.name == "posix" and (status.st_uid != os.getuid() or shared) else folder


def trim_cache(folder: Path, limit: int) -> None:
    """Keep the programs used last, up to ``limit`` bytes.

    JAX's own limit fails at any entry that was written without it, or by a run that was killed.
    """
    with contextlib.suppress(OSError):  # another run is trimming too
        entries = {path: path.stat() for path in folder.glob("*-cache")}
        for path in sorted(entries, key=lambda path: -entries[path].st_atime):
            if (limit := limit - entries[path].st_size) < 0:
                path.unlink()


def configure_jax() -> None:
    """Call this before JAX is imported. What the user has set stays as it is."""
    if "JAX_COMPILATION_CACHE_DIR" not in os.environ and (folder := private_cache()):
        os.environ["JAX_COMPILATION_CACHE_DIR"] = str(folder)
        trim_cache(folder, CACHE_BYTES)
    os.environ.setdefault("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0")
    # XLA logs tuning hints as missing processor features whenever it loads cached code.
    if os.environ.get("TF_CPP_MIN_LOG_LEVEL") != "0":
        os.environ["TF_CPP_MIN_LOG_LEVEL"] = "3"
    configure_gpu()


def configure_gpu() -> None:
    """Left alone, JAX takes 75% of a GPU's memory, and adds up in an order that varies."""
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    given = os.environ.get("XLA_FLAGS", "")
    names_a_file = given.strip() and not given.lstrip().startswith("-")
    if "xla_gpu_deterministic_ops" not in given and not names_a_file:
        os.environ["XLA_FLAGS"] = f"--xla_gpu_deterministic_ops=true {given}".strip()


class _Pipe(io.FileIO):
    def write(self, content: Any) -> int:
        try:
            return super().write(content)
        except BrokenPipeError:
            return len(content)


def outlive_readers() -> None:
    """When a reader such as ``head`` has gone, drop the text and go on: the results are files."""
    for name in ("stdout", "stderr"):
        if (stream := getattr(sys, name)) and not stream.isatty():
            pipe = io.BufferedWriter(_Pipe(stream.fileno(), "w", closefd=False))
            text = io.TextIOWrapper(pipe, stream.encoding, "backslashreplace", line_buffering=True)
            setattr(sys, name, text)
