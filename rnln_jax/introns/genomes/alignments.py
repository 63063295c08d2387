"""Find a family's proteins in the user's own alignment."""

import re
from pathlib import Path

from rnln_jax.errors import InputError
from rnln_jax.files.fasta import record_id
from rnln_jax.introns.genomes.folder import records
from rnln_jax.introns.genomes.names import Names


def _residues(row: str) -> str:
    return row.replace("-", "")


def aligned_rows(path: Path, proteins: list[tuple[str, str]]) -> list[str | None]:
    """The row of each named protein, or ``None`` if the alignment does not have it whole.

    A row is known by its residues, whatever the aligner made of its name. If some of those
    differ, it is known by its name and its length.
    """
    named = [
        (record_id(header), re.sub("[^A-Z]", "-", row.upper())) for header, row in records(path)
    ]
    if len({len(row) for _, row in named}) != 1:
        raise InputError(f"{path} is not an alignment: FASTA with rows that are all equally long.")
    # The proteins have lost the X that stands for a broken first codon.
    named += [(name, row.replace("X", "-", 1)) for name, row in named if _residues(row)[:1] == "X"]
    by_name, by_residues = Names(named), {_residues(row): row for _, row in named}

    def find(name: str, protein: str) -> str | None:
        rows = [row for row in by_name.find(name) if len(_residues(row)) == len(protein)]
        exact = [row for row in rows if _residues(row) == protein]
        return next(filter(None, [*exact, by_residues.get(protein), *rows]), None)

    return [find(name, protein) for name, protein in proteins]
