"""Write results so that they appear whole or not at all, and never over an input."""

import contextlib
import os
import shutil
import tempfile
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from rnln_jax.errors import InputError

_BLOCK_ROWS = 1 << 16


def _nearest_existing(path: Path) -> Path:
    return next(place for place in (path, *path.parents) if place.exists())


def _scratch_prefix(out: Path) -> str:
    """Scratch folders are named after their destination, so that a later run finds its own."""
    return f".rnln-{zlib.crc32(os.fsencode(out.resolve())):08x}-"


def _move(names: Iterable[Path | str], source: Path, target: Path) -> None:
    for name in names:
        if (source / name).is_file():
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            (source / name).replace(target / name)


def _move_all(source: Path, target: Path) -> None:
    _move(sorted(path.relative_to(source) for path in source.rglob("*")), source, target)


def _settle(scratch: Path, folder: Path) -> None:
    """Finish a replacement if its new files were ready, or else undo it."""
    _move_all(scratch / ("ready" if (scratch / "ready").exists() else "old"), folder)
    shutil.rmtree(scratch)


@contextlib.contextmanager
def staged(folder: Path, replaces: Iterable[str] = (), out: Path | None = None) -> Iterator[Path]:
    """A scratch folder whose files move into ``folder`` if the block ends without error.

    A new folder appears in one step. In an existing one, all the old files leave before
    any new one enters, so not even a kill between two moves can mix two runs.

    Args:
        replaces: Every file that an earlier run may have written. Other files stay.
        out: The destination that `recover` will be asked about, if it is not ``folder``.
    """
    folder = folder.resolve()
    prefix = _scratch_prefix(out or folder)
    scratch = Path(tempfile.mkdtemp(prefix=prefix, dir=_nearest_existing(folder)))
    new, old, ready = scratch / "new", scratch / "old", scratch / "ready"
    try:
        new.mkdir()
        old.mkdir()
        yield new
        if not old.exists():
            raise InputError(f"Another run is writing to {out or folder}. Choose another --out.")
        if folder.exists() or out:
            _move(sorted(replaces, reverse=True), folder, old)
            new.rename(ready)
            _move_all(ready, folder)
        else:
            folder.parent.mkdir(parents=True, exist_ok=True)
            new.rename(folder)
    finally:
        if scratch.exists():
            _settle(scratch, folder)


@contextlib.contextmanager
def staged_file(file: Path) -> Iterator[Path]:
    """A scratch file that replaces ``file`` in one step if the block ends without error."""
    with staged(file.parent, out=file) as scratch:
        yield scratch / file.name


def recover(out: Path, folder: Path) -> None:
    """Clear up after a killed run that wrote ``out``, which is ``folder`` or a file in it."""
    for scratch in list(_nearest_existing(folder.resolve()).glob(f"{_scratch_prefix(out)}*")):
        _settle(scratch, folder)


def check_free(out: Path, files: Iterable[Path], inputs: Iterable[Path], overwrite: bool) -> None:
    """Refuse, before any work, to write ``files`` where that would fail or lose something."""
    inputs = [path for path in inputs if path.exists()]
    for file in files:
        home = _nearest_existing(file.absolute().parent)
        if not home.is_dir():
            raise InputError(f"{home} is a file, where a folder has to go. Choose another --out.")
        if not os.access(home, os.W_OK):
            raise InputError(f"{home} cannot be written to. Choose another --out.")
        if file.is_dir():
            raise InputError(f"{file} is a folder, where a file has to go. Choose another --out.")
        if file.exists() and any(file.samefile(path) for path in inputs):
            raise InputError(f"{file} is an input of this run. Choose another --out.")
    if not overwrite and (out.is_file() or (out.is_dir() and any(out.iterdir()))):
        raise InputError(f"{out} already exists. Choose another --out, or pass --overwrite.")


def _text_fields(words: pd.Series) -> pd.Series:
    """Text that stays text: an apostrophe goes before a formula, and quotes around a tab."""
    formula = words.str.match(r"\s*[=+\-@]") & ~words.str.fullmatch(r"[+-]?\d+(\.\d+)?")
    words = words.mask(formula, "'" + words)
    return words.mask(words.str.contains('["\t\r\n]'), '"' + words.str.replace('"', '""') + '"')


def _nine_digits(values: np.ndarray) -> np.ndarray:
    magnitude = np.floor(np.log10(np.clip(np.abs(values), 1e-299, 1e8)))
    scale = 10 ** (8 - magnitude)
    return np.round(values * scale) / scale


def _fields(cells: pd.Series) -> pa.Array:
    """A column as the text to write. Arrow makes it several times faster than ``to_csv``."""
    if cells.dtype.kind == "f":
        cells = pd.Series(_nine_digits(cells.to_numpy(float, na_value=np.nan)))
    elif cells.dtype.kind not in "iu":
        cells = _text_fields(cells.astype("str"))
    return pa.array(cells).cast(pa.string()).fill_null("")


def write_tsv(table: pd.DataFrame, path: Path) -> None:
    """Write tab-separated UTF-8, with blanks for missing values."""
    with path.open("w", encoding="utf-8", newline="") as file:
        file.write("\t".join(_text_fields(pd.Series(table.columns, dtype="str"))) + "\n")
        for start in range(0, len(table), _BLOCK_ROWS):
            columns = table.iloc[start : start + _BLOCK_ROWS].items()
            lines = pc.binary_join_element_wise(*(_fields(cells) for _, cells in columns), "\t")
            file.write("\n".join(lines.to_numpy(zero_copy_only=False)) + "\n")
