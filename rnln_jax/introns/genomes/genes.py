"""One transcript and its protein for each gene that the orthogroups name."""

import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from Bio.Seq import reverse_complement, translate

from rnln_jax.errors import InputError
from rnln_jax.files.fasta import record_id
from rnln_jax.introns.genomes.annotation import Intron, Transcript, read_transcripts
from rnln_jax.introns.genomes.folder import SpeciesFiles, records
from rnln_jax.introns.genomes.names import Names, bare, chromosome_key
from rnln_jax.messages import some

_TAGGED_ID = re.compile(r"\b(?:transcript|protein|gene|locus)(?:_id|_tag)?[:=]([^\s\],;]+)")
_DISAGREES = ""
"""In place of a protein that its gene model cannot have made."""


class Gene(NamedTuple):
    """The fields before ``protein`` are those of its `Transcript`."""

    id: str
    sequence: str
    chromosome: str
    strand: str
    protein: str
    introns: list[Intron]


class _Finder:
    """Finds transcripts by their own names or, failing that, their gene's. The longest is first."""

    def __init__(self, transcripts: list[Transcript]) -> None:
        self._own = Names((name, one) for one in transcripts for name in one.names)
        self._of_gene = Names((name, one) for one in transcripts for name in one.gene_names)

    def __call__(self, header: str) -> list[Transcript]:
        word = record_id(header)
        names = word, *word.split("|"), *_TAGGED_ID.findall(header)
        return self._own.find(*names) or self._of_gene.find(*names)


def _residues(letters: str, transcript: Transcript) -> str:
    """From the first whole codon. Ensembl writes an X for a broken one before it."""
    return letters.upper().rstrip("*.").removeprefix("X" if transcript.phase else "")


def _spare_bases(letters: str, transcript: Transcript) -> int:
    """3 if the CDS has its stop codon. From −2 to 2 if not, since its last codon may be broken."""
    return transcript.length - 3 * len(_residues(letters, transcript))


def _listed(
    path: Path, find: _Finder
) -> tuple[dict[Transcript, str], list[tuple[str, Transcript]]]:
    """The proteins of a FASTA file, and the transcript that each record's name stands for."""
    matched = [
        (record_id(header), letters, candidates)
        for header, letters in records(path)
        if (candidates := find(header))
    ]
    # Isoforms often differ by one codon, so it matters whether this file's CDSs have their stop.
    spare = Counter(_spare_bases(letters, one) for _, letters, own in matched for one in own)
    usual = 3 if spare[3] > spare[0] else 0
    best: dict[Transcript, tuple[int, str]] = {}
    named = []
    for name, letters, candidates in matched:
        misfits = [abs(_spare_bases(letters, one) - usual) for one in candidates]
        misfit = min(misfits)
        transcript = candidates[misfits.index(misfit)]
        named.append((name, transcript))
        if transcript not in best or misfit < best[transcript][0]:
            protein = _residues(letters, transcript)[: transcript.length // 3]
            fits = -2 <= _spare_bases(letters, transcript) <= 3
            best[transcript] = misfit, protein if fits else _DISAGREES
    return {transcript: protein for transcript, (_, protein) in best.items()}, named


def _translation(bases: str, transcript: Transcript) -> str:
    parts = sorted(transcript.parts)
    coding = re.sub("[^ACGT]", "N", "".join(bases[start - 1 : end] for start, end in parts).upper())
    if transcript.strand == "-":
        coding = reverse_complement(coding)
    coding = coding[transcript.phase :]
    protein = translate(coding[: len(coding) // 3 * 3]).removesuffix("*")
    return protein if len(coding) == transcript.length and "*" not in protein else _DISAGREES


def _translated(path: Path, transcripts: Iterable[Transcript]) -> dict[Transcript, str]:
    """The proteins of these transcripts, from one pass over the genome."""
    places: dict[str, list[Transcript]] = {}
    for transcript in transcripts:
        for key in {chromosome_key(transcript.sequence), transcript.chromosome}:
            places.setdefault(key, []).append(transcript)
    return {
        transcript: _translation(bases, transcript)
        for header, bases in records(path)
        for transcript in places.get(chromosome_key(record_id(header)), ())
    }


def _choose(
    files: SpeciesFiles, members: list[str]
) -> tuple[dict[str, Transcript], dict[Transcript, str]]:
    """The transcript of each member that the annotation has, and any proteins on file."""
    transcripts = read_transcripts(files.annotation)
    find = _Finder(transcripts)
    proteins, named = ({}, []) if files.is_genome else _listed(files.sequences, find)
    in_fasta = Names(named)
    chosen = {}
    for name in members:
        if candidates := in_fasta.find(name) or find(name):
            chosen[name] = max(candidates, key=lambda one: (one in proteins, one.length))
    if not chosen:
        raise InputError(
            f"The orthogroups name genes such as {some(members, 3)}, and {files.annotation} has "
            f"none of them. Its names are like {some([*transcripts[0].names], 3)}."
        )
    return chosen, proteins


def read_genes(files: SpeciesFiles, members: list[str]) -> tuple[dict[str, Gene], list[str]]:
    """The gene of each usable member of the orthogroups, and notes on the others.

    Of several members that are isoforms of one gene, only the longest is kept.
    """
    chosen, proteins = _choose(files, members)
    if files.is_genome:
        proteins = _translated(files.sequences, chosen.values())
    lacking = [name for name, one in chosen.items() if one not in proteins]
    wrong = [name for name, one in chosen.items() if proteins.get(one) == _DISAGREES]
    sign = "it has a stop codon inside" if files.is_genome else "its length differs"
    faults = {
        f"no sequence in {files.sequences.name}": lacking,
        f"a protein that disagrees with its gene model: {sign}": wrong,
        f"no CDS in {files.annotation.name}": [name for name in members if name not in chosen],
    }
    notes = [
        f"{len(names):,} of {len(members):,} genes have {fault} ({some(names, 3)})."
        for fault, names in faults.items()
        if names
    ]
    if 2 * (len(lacking) + len(wrong)) > len(chosen):
        raise InputError(
            f"{files.sequences} does not match {files.annotation}. {' '.join(notes)} "
            "Take both files from the same release."
            + " For another genetic code, give the proteins."
            * (files.is_genome and bool(wrong))
        )

    usable = [(name, one) for name, one in chosen.items() if proteins.get(one)]
    genes = {}
    seen: dict[tuple[str, str], Transcript] = {}
    for name, one in sorted(usable, key=lambda member: -member[1].length):
        if seen.setdefault((one.gene, one.sequence), one) == one:
            place, protein = (one.sequence, one.chromosome, one.strand), proteins[one]
            genes[name] = Gene(bare(one.gene), *place, protein, one.introns(len(protein)))
    return genes, notes
