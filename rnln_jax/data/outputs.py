"""Write results so that they appear whole or not at all, and never over an input."""

import contextlib
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

import pandas as pd

from rnln_jax.errors import InputError


@contextlib.contextmanager
def staged(folder: Path) -> Iterator[Path]:
    """A scratch folder whose files move into ``folder`` if the block ends without error.

    Other files in ``folder`` are left alone.
    """
    folder = folder.resolve()
    home = next(place for place in (folder, *folder.parents) if place.exists())
    with tempfile.TemporaryDirectory(prefix=".rnln-", dir=home) as scratch:
        yield Path(scratch)
        for file in sorted(path for path in Path(scratch).rglob("*") if path.is_file()):
            target = folder / file.relative_to(scratch)
            target.parent.mkdir(parents=True, exist_ok=True)
            file.replace(target)


def check_free(out: Path, files: Iterable[Path], inputs: Iterable[Path], overwrite: bool) -> None:
    """Refuse, before any work, to write ``files`` where something would be lost."""
    files, inputs = list(files), [path for path in inputs if path.exists()]
    for file in files:
        if file.is_dir():
            raise InputError(f"{file} is a folder, where a file has to go. Choose another --out.")
        if file.exists() and any(file.samefile(path) for path in inputs):
            raise InputError(f"{file} is an input of this run. Choose another --out.")
    if out.is_file() and out not in files:
        raise InputError(f"{out} is a file, where a folder has to go. Choose another --out.")
    if not overwrite and (out.is_file() or (out.is_dir() and any(out.iterdir()))):
        raise InputError(f"{out} already exists. Choose another --out, or pass --overwrite.")


def _inert(words: pd.Series) -> pd.Series:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    formula = words.str.match(r"\s*[=+\-@]") & ~words.str.fullmatch(r"[+-]?\d+(\.\d+)?")
    return words.mask(formula, "'" + words)


def write_tsv(table: pd.DataFrame, path: Path) -> None:
    """Write tab-separated UTF-8, with blanks for missing values."""
    safe = table.apply(lambda cells: _inert(cells) if cells.dtype == "str" else cells)
    header = _inert(pd.Series(table.columns, dtype="str")).tolist()
    safe.to_csv(
        path, sep="\t", header=header, index=False, float_format="%.9g", lineterminator="\n"
    )
