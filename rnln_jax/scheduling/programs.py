"""Compile the functions that every fit runs and, for the commands, keep their traces on disk.

JAX's own cache is keyed by the traced program, so each run would first trace it again in Python.
That takes as long as training the networks of a small table.
"""

import contextlib
import functools
import hashlib
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax

_FOR_SMALL_ARRAYS = {
    "xla_cpu_multi_thread_eigen": False,  # every core has a chunk of its own
    "xla_cpu_prefer_vector_width": 512,
    "xla_backend_optimization_level": 1,  # the default unrolls short loops into scalar code
}
_LIBRARIES = "jax", "jaxlib", "flax", "optax", "numpy"

_folder: Path | None = None


def keep_traces() -> None:
    """From now on, keep them beside JAX's compiled code, if it keeps that.

    Only for a process that runs no network but ours: others' source is not part of the key.
    """
    global _folder
    folder = jax.config.values["jax_compilation_cache_dir"]
    _folder = Path(folder) if folder and jax.config.values["jax_enable_compilation_cache"] else None


@functools.cache
def _source_digest() -> str:
    files = sorted(Path(__file__).parents[1].rglob("*.py"))
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()


def _key(function: Callable[..., Any], static: tuple[Any, ...], arrays: tuple[Any, ...]) -> str:
    """All that decides a trace, in words."""
    versions = [getattr(sys.modules.get(name), "__version__", None) for name in _LIBRARIES]
    config = {name: value for name, value in jax.config.values.items() if "cache" not in name}
    leaves, tree = jax.tree.flatten(arrays)
    call = function.__module__, function.__qualname__, static, tree, [*map(jax.typeof, leaves)]
    return repr((_source_digest(), versions, sorted(config.items()), jax.default_backend(), call))


def _call(function: Callable[..., Any], static: tuple[Any, ...], arrays: tuple[Any, ...]) -> Any:
    # An object that shows only its address cannot be known again.
    if _folder is None or " at 0x" in (key := _key(function, static, arrays)):
        return function(*static, *arrays)
    file = _folder / f"trace-{hashlib.sha256(key.encode()).hexdigest()}-cache"
    leaves, tree = jax.tree.flatten(arrays)
    with contextlib.suppress(OSError):
        content = file.read_bytes()
        if hashlib.sha256(content[32:]).digest() == content[:32]:
            return jax.export.deserialize(bytearray(content[32:])).call(*leaves)
    flat = jax.jit(lambda *leaves: function(*static, *jax.tree.unflatten(tree, leaves)))
    exported = jax.export.export(flat)(*map(jax.typeof, leaves))
    with contextlib.suppress(OSError):
        content = bytes(exported.serialize())
        file.write_bytes(hashlib.sha256(content).digest() + content)
    return exported.call(*leaves)


def program(
    function: Callable[..., Any], static: int = 0, small: bool = False
) -> Callable[..., Any]:
    """`jax.jit`, with so many ``static`` arguments first.

    The function must return arrays in plain tuples, lists and dictionaries. ``small`` tunes it
    for many short operations in one CPU core's cache.
    """

    @functools.wraps(function)
    def call(*args: Any) -> Any:
        return _call(function, args[:static], args[static:])

    @functools.cache
    def for_backend(name: str) -> Callable[..., Any]:
        options = _FOR_SMALL_ARRAYS if small and name == "cpu" else None
        return jax.jit(call, static_argnums=range(static), compiler_options=options)

    return functools.wraps(function)(lambda *args: for_backend(jax.default_backend())(*args))
