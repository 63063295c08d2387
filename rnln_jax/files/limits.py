"""The largest table that is read."""

import re
from pathlib import Path

from rnln_jax.data.memory import require_memory
from rnln_jax.errors import InputError
from rnln_jax.files.text import BLOCK_BYTES, open_bytes

MAX_ROWS = 100_000_000
MAX_COLUMNS = 100_000
_TEXT_COPIES = 3
"""Text is held at once as a string, as UTF-8 and as cells."""


def check_size(path: Path, rows: int, columns: int, memory: float = 0) -> None:
    if rows > MAX_ROWS:
        raise InputError(
            f"{path} has more than {MAX_ROWS:,} rows, which is the limit. "
            "Fit a random sample of them, and score the rest in parts with rnln predict."
        )
    if columns > MAX_COLUMNS:
        raise InputError(
            f"{path} has more than {MAX_COLUMNS:,} columns, which is the limit. "
            "Is it transposed? Each row should be one item."
        )
    require_memory(path, memory)


def check_text_size(path: Path) -> None:
    """Refuse text that is past the limits, without holding it in memory."""
    lines, size, stored = 0, 0, path.stat().st_size
    with open_bytes(path) as stream:
        block = stream.read(BLOCK_BYTES)
        first_line = re.split(rb"[\r\n]", block, maxsplit=1)[0]
        width = 1 + max(map(first_line.count, b"\t;,|"))
        while block:
            lines, size = lines + block.count(b"\n"), size + len(block)
            # A title, a header and notes are not rows.
            check_size(path, lines - 100, width, _TEXT_COPIES * max(size, stored))
            block = stream.read(BLOCK_BYTES)
