"""Read the coding transcripts of a GFF3 or GTF file."""

import re
from collections.abc import Iterator
from itertools import accumulate, pairwise
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from rnln_jax.errors import InputError
from rnln_jax.introns.genomes.folder import lines
from rnln_jax.introns.genomes.names import chromosome_key

MIN_INTRON = 10
"""Bases. Annotations use a shorter gap between two parts of a CDS to step over a frameshift."""

_OWN_KEYS = ("ID", "Name", "transcript_id", "protein_id")
_GENE_KEYS = ("gene_id", "gene_name", "gene", "locus_tag")
_ATTRIBUTE = re.compile(  # key=value in GFF3, and key "value" in GTF
    rf';\s*({"|".join((*_OWN_KEYS, *_GENE_KEYS))}|Parent|chromosome|genome)[= ]"?([^;"]+)'
)
_NEVER_PARENTS = re.compile("exon|intron|utr|codon|match|biological_region", re.IGNORECASE)


class Intron(NamedTuple):
    """``position`` counts the coding bases before it, from the first whole codon."""

    position: int
    start: int
    end: int


class Transcript(NamedTuple):
    """A coding sequence's place in the genome. Coordinates count from 1 and include their end.

    Attributes:
        names, gene_names: What other files may call it or its protein, and its gene.
        sequence: The annotation's name for the chromosome or contig.
        chromosome: The `chromosome_key` of its usual name, if ``sequence`` is an accession.
        parts: The start and end of each part of the CDS, in the order of transcription.
        phase: The bases before the first whole codon, if the start is missing.
        length: The coding bases after those. They may or may not include the stop codon.
    """

    names: tuple[str, ...]
    gene: str
    gene_names: tuple[str, ...]
    sequence: str
    chromosome: str
    strand: str
    parts: tuple[tuple[int, int], ...]
    phase: int
    length: int

    def introns(self, residues: int) -> list[Intron]:
        """Those inside a protein of this length. Only some formats show one at the stop codon."""
        ends = accumulate(end - start + 1 for start, end in self.parts)
        gaps = (sorted(pair) for pair in pairwise(self.parts))
        return [
            Intron(done - self.phase, left[1] + 1, right[0] - 1)
            for done, (left, right) in zip(ends, gaps, strict=False)
            if 0 < done - self.phase < 3 * residues and right[0] - left[1] > MIN_INTRON
        ]


def _features(path: Path) -> Iterator[tuple[int, list[str], dict[str, str]]]:
    """The line number, columns and attributes of each CDS, and of what could be above one."""
    for number, line in enumerate(lines(path), 1):
        if line.startswith("##FASTA"):
            return
        columns = line.rstrip().split("\t")
        if len(columns) >= 9 and line[0] != "#" and not _NEVER_PARENTS.search(columns[2]):
            yield number, columns, dict(_ATTRIBUTE.findall(";" + columns[8]))


def _values(keys: tuple[str, ...], *features: dict[str, str]) -> tuple[str, ...]:
    found = (unquote(feature[key]) for feature in features for key in keys if key in feature)
    return tuple(dict.fromkeys(found))


def read_transcripts(path: Path) -> list[Transcript]:
    """Every transcript that has a CDS, longest first."""
    parents: dict[str, dict[str, str]] = {}
    chromosomes: dict[str, str] = {}
    coding: dict[tuple[str, ...], tuple[dict[str, str], set[tuple[int, int, int]]]] = {}
    for number, (sequence, _, kind, start, end, _, strand, phase, *_), own in _features(path):
        if kind != "CDS":
            parents[own.get("ID", "")] = own
            if own.get("genome") == "chromosome":  # NCBI's line for NC_000001.11 says that it is 1
                chromosomes[sequence] = own.get("chromosome", sequence)
            continue
        if not (start.isdecimal() and end.isdecimal() and int(start) <= int(end)):
            raise InputError(f"Line {number:,} of {path} has a CDS from {start!r} to {end!r}.")
        part = int(start), int(end), int(phase) if phase in ("1", "2") else 0
        owners = own.get("Parent") or own.get("transcript_id") or own.get("ID")
        for owner in owners.split(",") if owners else ():
            key = owner, sequence, strand, own.get("protein_id", "")
            coding.setdefault(key, (own, set()))[1].add(part)
    if not coding:
        raise InputError(
            f"{path} has no CDS lines with a Parent or a transcript_id. "
            "It must be GFF3 or GTF, with nine columns between tabs."
        )

    transcripts = []
    for (owner, sequence, strand, _), (own, unordered) in coding.items():
        parts, parent = sorted(unordered, reverse=strand == "-"), parents.get(owner, {})
        gene = parent.get("Parent") or own.get("gene_id") or parent.get("gene_id") or owner
        above = parents.get(gene, {})
        transcripts.append(
            Transcript(
                names=_values(_OWN_KEYS, {"ID": owner}, own, parent),
                gene=unquote(gene),
                gene_names=_values(("ID", "Name"), {"ID": gene}, above)
                + _values(_GENE_KEYS, own, parent, above),
                sequence=sequence,
                chromosome=chromosome_key(chromosomes.get(sequence, sequence)),
                strand="-" if strand == "-" else "+",
                parts=tuple(part[:2] for part in parts),
                phase=parts[0][2],
                length=sum(end - start + 1 for start, end, _ in parts) - parts[0][2],
            )
        )
    return sorted(transcripts, key=lambda transcript: -transcript.length)
