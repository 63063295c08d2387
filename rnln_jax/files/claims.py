"""Take the place for a run's results before any work, or refuse where something would be lost."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

from filelock import FileLock, Timeout

from rnln_jax.errors import InputError
from rnln_jax.files.outputs import hidden_twin, settle

_KINDS = {
    "fit": {"profile.tsv", "model.safetensors"},
    "sweep": {"profile.tsv", "figures/figure6.png"},
}
"""Commands that share a file's name, and the files by which to know their folders."""


def _refuse(reason: str) -> InputError:
    return InputError(f"{reason}. Choose another --out.")


def _check_target(file: Path, inputs: list[Path]) -> None:
    home = next(place for place in file.absolute().parents if place.exists())
    if not home.is_dir():
        raise _refuse(f"{home} is a file, where a folder has to go")
    if not os.access(home, os.W_OK):
        raise _refuse(f"{home} cannot be written to")
    if file.exists() and not file.is_file():
        kind = "a folder" if file.is_dir() else "a device or a pipe"
        raise _refuse(f"{file} is {kind}, where a file has to go")
    if file.exists() and any(path.exists() and file.samefile(path) for path in inputs):
        raise _refuse(f"{file} is an input of this run")


def _check_earlier(out: Path, files: list[str], overwrite: bool) -> None:
    for command, marks in _KINDS.items():
        if set() < marks & {*files} < marks and all((out / name).exists() for name in marks):
            raise _refuse(f"{out} holds the results of rnln {command}, and the two runs would mix")
    held = out.is_dir() and any(not path.name.startswith(".rnln-") for path in out.iterdir())
    if (held or out.is_file()) and not overwrite:
        raise InputError(f"{out} already exists. Choose another --out, or pass --overwrite.")


@contextlib.contextmanager
def _locked(lock: Path, out: Path) -> Iterator[None]:
    """The system drops the lock of a killed run. Folders made for it go again if left empty."""
    made = [folder for folder in lock.parents if not folder.exists()]
    lock.parent.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(lock, blocking=False, thread_local=False):
            try:
                yield
            finally:
                with contextlib.suppress(OSError):
                    lock.unlink()
    except Timeout:
        raise _refuse(f"Another run is writing to {out}") from None
    finally:
        with contextlib.suppress(OSError):
            for folder in made:
                folder.rmdir()


@contextlib.contextmanager
def claimed(out: Path, files: list[str], inputs: list[Path], overwrite: bool) -> Iterator[None]:
    """Hold the folder ``out`` for ``files``, or the file ``out`` if there are none."""
    place = Path(os.path.realpath(out))
    if place.is_symlink():
        raise _refuse(f"{out} is a link that leads back to itself")
    for file in [home / name for home in (out, place) for name in files or [""]]:
        _check_target(file, inputs)
    with _locked(place / ".rnln-lock" if files else hidden_twin(out).with_suffix(".lock"), out):
        for scratch in list(place.glob(".rnln-run-*")):
            settle(scratch)
        _check_earlier(out, files, overwrite)
        yield
