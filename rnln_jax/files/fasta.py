"""FASTA text as a table of ids and sequences."""

import io
import re
from pathlib import Path

import pandas as pd

from rnln_jax.errors import InputError
from rnln_jax.files.layout import Table
from rnln_jax.files.text import CODECS

ID, SEQUENCE = "id", "sequence"

_SUFFIXES = {".fa", ".fas", ".fasta", ".ffn", ".fna"}
_COMMENTS = r"(?m)^[;#].*\n?"


def is_fasta(path: Path, text: str) -> bool:
    """By its name or, as for sequence.txt, by a header and then a line of letters alone."""
    named = _SUFFIXES.intersection(suffix.lower() for suffix in path.suffixes[-2:])
    if named and path.suffix.lower() in (*named, *CODECS):
        return True
    start = re.sub(_COMMENTS, "", text[:100_000])
    return bool(re.match(r"\s*(>.*\n\s*)+([A-Za-z]+ *(\n|$)|[A-Za-z ]+\n\s*>)", start))


def record_id(header: str) -> str:
    """The first word. The rest is a description, which could give the label away."""
    return next(iter(header.split()), "")


def fasta_records(path: Path, text: str) -> pd.DataFrame:
    """The whole header, as its id, and the sequence of each record."""
    from Bio.SeqIO.FastaIO import SimpleFastaParser  # slow to import, and tables do without

    text = re.sub(_COMMENTS, "", text).lstrip()
    if not text.startswith(">"):
        raise InputError(f"{path} is not FASTA: it must start with a line such as >name.")
    records = pd.DataFrame(SimpleFastaParser(io.StringIO(text)), columns=[ID, SEQUENCE])
    records[ID] = records[ID].str.replace(r"\s+", " ", regex=True).str.strip()
    if (nameless := records[ID] == "").any():
        raise InputError(f"Record {nameless.argmax() + 1:,} of {path} has no name after its >.")
    return records


def parse_fasta(path: Path, text: str) -> Table:
    """A record's id is the first word of its header, unless only the rest tells records apart."""
    records = fasta_records(path, text)
    words = records[ID].map(record_id)
    if words.nunique() == records[ID].nunique():
        return Table(records.assign(**{ID: words}), is_fasta=True)
    shared = words[words.duplicated()].iloc[0]
    note = f"Several records start with {shared!r}, so each id is the whole header."
    return Table(records, [note], is_fasta=True)
