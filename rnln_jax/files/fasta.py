"""FASTA text as a table of ids and sequences."""

import io
import re
from pathlib import Path

import pandas as pd

from rnln_jax.errors import InputError

ID, SEQUENCE = "id", "sequence"

_SUFFIXES = {".fa", ".fas", ".fasta", ".ffn", ".fna"}


def is_fasta(path: Path, text: str) -> bool:
    """By its name or, as for sequence.txt, by a header and then a line of letters alone."""
    named = Path(path.name.lower().removesuffix(".gz")).suffix in _SUFFIXES
    return named or bool(re.match(r"\s*>.*\n\s*[A-Za-z]+ *(\n|$)", text))


def record_id(header: str) -> str:
    """The first word. The rest is a description, which could give the label away."""
    return next(iter(header.removeprefix(">").split()), "")


def parse_fasta(path: Path, text: str) -> pd.DataFrame:
    """One row for each record. ``attrs["fasta"]`` tells the result from other tables."""
    from Bio.SeqIO.FastaIO import SimpleFastaParser  # slow to import, and tables do without

    if not text.lstrip().startswith(">"):
        raise InputError(f"{path} is not FASTA: it must start with a line such as >name.")
    records = SimpleFastaParser(io.StringIO(text.lstrip()))
    table = pd.DataFrame([(record_id(h), bases) for h, bases in records], columns=[ID, SEQUENCE])
    if (nameless := table[ID] == "").any():
        raise InputError(f"Record {nameless.argmax() + 1:,} of {path} has no name after its >.")
    table.attrs["fasta"] = True
    return table
