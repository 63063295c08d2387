"""What the commands share: where results go, and how they talk to the user."""

import contextlib
import signal
import sys
import textwrap
from collections.abc import Iterable, Iterator
from pathlib import Path

from tqdm import tqdm

from rnln_jax.files.claims import claimed
from rnln_jax.files.text import CODECS
from rnln_jax.scheduling.chunks import Progress
from rnln_jax.scheduling.hosts import require_same


class Output(contextlib.ExitStack):
    """The --out and --overwrite flags. What is claimed is held until the ``with`` block ends."""

    def __init__(self, path: Path | None, overwrite: bool) -> None:
        super().__init__()
        self.path, self.overwrite = path, overwrite

    def claim(self, default: str, files: Iterable[str], *inputs: Path | str | None) -> Path:
        """The place to write, taken before any work. With no ``files`` it is itself a file."""
        out, read = self.path or Path(default), [Path(path) for path in inputs if path]
        self.close()
        self.enter_context(claimed(out, list(files), read, self.overwrite))
        # A folder or a pipe cannot be read here, and a missing file is named by trying.
        require_same({"the input files": [p for p in read if p.is_file() or not p.exists()]})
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
    return (table.with_suffix("") if table.suffix.lower() in CODECS else table).stem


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
