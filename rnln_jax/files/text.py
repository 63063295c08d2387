"""From a file, which may be compressed, to its text."""

from pathlib import Path

import pyarrow as pa
from bs4.dammit import UnicodeDammit

from rnln_jax.errors import InputError

BLOCK_BYTES = 1 << 24
_CODECS = {".gz": "gzip", ".bgz": "gzip", ".bz2": "bz2", ".zst": "zstd", ".lz4": "lz4"}


def open_bytes(path: Path) -> pa.NativeFile:
    return pa.input_stream(path.open("rb"), _CODECS.get(path.suffix.lower()))


def read_text(path: Path) -> str:
    """The text of a file, with every line ending as a newline."""
    with open_bytes(path) as stream:
        content = b"".join(iter(lambda: stream.read(BLOCK_BYTES), b""))
    text = UnicodeDammit(content or b"\n", user_encodings=["utf-8", "cp1252"]).unicode_markup
    if text is None or "\0" in text:
        raise InputError(
            f"{path} is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8, "
            "or if it is compressed, end its name in .gz."
        )
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
