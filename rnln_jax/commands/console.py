"""What the commands share: where results go, and how they talk to the user."""

import contextlib
import signal
import sys
import textwrap
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from tqdm import tqdm

from rnln_jax.files.outputs import check_free, recover
from rnln_jax.scheduling.chunks import Progress


class Output(NamedTuple):
    """The --out and --overwrite flags."""

    path: Path | None
    overwrite: bool

    def claim(self, default: str, files: Iterable[str], *inputs: Path | str | None) -> Path:
        """The place to write, checked before any work. With no ``files`` it is itself a file."""
        out = self.path or Path(default)
        targets = [out / name for name in files]
        recover(out, out if targets else out.parent)
        check_free(out, targets or [out], [Path(path) for path in inputs if path], self.overwrite)
        return out


@contextlib.contextmanager
def kill_as_interrupt() -> Iterator[None]:
    """Treat a plain ``kill`` as Ctrl-C, so that half-written files are cleared away."""
    earlier = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, earlier)


def stem(table: Path) -> str:
    return Path(table.name.removesuffix(".gz")).stem


def say(paragraphs: Iterable[str]) -> None:
    print(
        *(
            textwrap.fill(text, 88, break_long_words=False, break_on_hyphens=False)
            for text in paragraphs
        ),
        sep="\n\n",
    )


def note(notes: Iterable[str]) -> None:
    for note in notes:
        print(f"Note: {note}", file=sys.stderr)


@contextlib.contextmanager
def progress_bar() -> Iterator[Progress]:
    with tqdm(desc="Training", unit=" networks", leave=False, disable=None) as bar:

        def advance(done: int, total: int) -> None:
            bar.total = total
            bar.update(done - bar.n)

        yield advance
