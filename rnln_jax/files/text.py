"""From a file, which may be compressed, to its text."""

import contextlib
import logging
import zipfile
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
from bs4.dammit import UnicodeDammit

from rnln_jax.errors import InputError

BLOCK_BYTES = 1 << 24
CODECS = {".gz": "gzip", ".bgz": "gzip", ".bz2": "bz2", ".zst": "zstd", ".lz4": "lz4"}

logging.getLogger("bs4.dammit").setLevel(logging.ERROR)  # bytes that are no text get our message


@contextlib.contextmanager
def reading(path: Path) -> Iterator[None]:
    """Name the file and the cause in place of a library's own error."""
    try:
        yield
    except MemoryError:
        raise
    except (OSError, pa.ArrowException, zipfile.BadZipFile) as error:
        cause = getattr(error, "strerror", None) or (
            "it is damaged, cut short or not in the format that its name suggests"
        )
        raise InputError(f"Cannot read {path}: {cause}.") from error


def open_bytes(path: Path) -> pa.NativeFile:
    return pa.input_stream(path.open("rb"), CODECS.get(path.suffix.lower()))


def read_text(path: Path) -> str:
    """The text of a file, in which every line ends with a newline."""
    with reading(path), open_bytes(path) as stream:
        content = b"".join(iter(lambda: stream.read(BLOCK_BYTES), b""))
    text = UnicodeDammit(content or b"\n", user_encodings=["utf-8", "cp1252"]).unicode_markup
    if text is None or "\0" in text:
        raise InputError(
            f"{path} is not text in UTF-8, UTF-16 or Windows-1252. Save it as CSV in UTF-8, "
            "or if it is compressed, unpack it."
        )
    text = text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
    return text.replace("\ufeff", "") + "\n" * (text[-1:] != "\n")  # joined files keep their marks
