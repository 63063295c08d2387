"""Write results so that they appear whole or not at all."""

import contextlib
import shutil
import tempfile
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

_BLOCK_ROWS = 1 << 16


def _move(names: Iterable[Path | str], source: Path, target: Path, inward: bool) -> None:
    """``summary.json`` is the first to leave and the last to enter, so it marks a whole run."""
    for name in sorted(map(str, names), key=lambda name: (name == "summary.json") == inward):
        if (source / name).is_file() or (source / name).is_symlink():
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.move(source / name, target / name)


def settle(scratch: Path) -> None:
    """Finish a replacement if its new files were ready, or else undo it."""
    kept = scratch / ("ready" if (scratch / "ready").exists() else "old")
    _move((path.relative_to(kept) for path in kept.rglob("*")), kept, scratch.parent, inward=True)
    shutil.rmtree(scratch)


@contextlib.contextmanager
def staged(folder: Path, replaces: Iterable[str] = ()) -> Iterator[Path]:
    """A scratch folder whose files take the place of ``replaces`` if the block succeeds."""
    folder.mkdir(parents=True, exist_ok=True)
    scratch = Path(tempfile.mkdtemp(prefix=".rnln-run-", dir=folder))
    try:
        (scratch / "new").mkdir()
        yield scratch / "new"
        _move(replaces, folder, scratch / "old", inward=False)
        (scratch / "new").rename(scratch / "ready")
    finally:
        settle(scratch)


def hidden_twin(file: Path) -> Path:
    """A short hidden name beside ``file``, or beside its target if it is a link."""
    return file.resolve().with_name(f".rnln-{zlib.crc32(bytes(file.resolve())):08x}")


@contextlib.contextmanager
def staged_file(file: Path) -> Iterator[Path]:
    """A scratch file that replaces ``file`` in one step if the block succeeds."""
    scratch = hidden_twin(file)
    try:
        yield scratch
        scratch.replace(file.resolve())
    finally:
        scratch.unlink(missing_ok=True)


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
