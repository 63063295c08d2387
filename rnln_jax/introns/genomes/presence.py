"""`intron_patterns`: from the files to the two tables that `intron_features` reads."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from joblib import Parallel, cpu_count, delayed
from tqdm import tqdm

from rnln_jax.errors import InputError
from rnln_jax.introns.genomes.elements import contain_an_element, read_elements
from rnln_jax.introns.genomes.families import Family, gather, with_alignments
from rnln_jax.introns.genomes.folder import SpeciesFiles, find_species
from rnln_jax.introns.genomes.genes import Gene, read_genes
from rnln_jax.introns.genomes.orthogroups import read_orthogroups
from rnln_jax.introns.genomes.sites import NO_CALL, NO_INTRON, Calls, call_sites
from rnln_jax.introns.patterns import LABEL
from rnln_jax.introns.trees import species_key
from rnln_jax.messages import some

_COLUMNS = ("intron", "gene", "length", "species_seen", LABEL)

_READERS = 4
"""Species that are read at once. Each may hold a chromosome, which can take a gigabyte."""

_FEW_BYTES, _FEW_FAMILIES = 5_000_000, 500
"""Less than this is done sooner than worker processes start."""

Note = Callable[[list[str]], None]


class IntronPatterns(NamedTuple):
    """The tables of ``patterns.tsv`` and ``positions.tsv``. A ``?`` is a missing value."""

    patterns: pd.DataFrame
    positions: pd.DataFrame


def _in_processes(
    function: Callable[..., Any], jobs: Sequence[tuple[Any, ...]], workers: int, title: str | None
) -> Iterator[Any]:
    """The results in order, with a progress bar if there is a title. Kalign holds the GIL."""
    results = Parallel(workers, return_as="generator")(delayed(function)(*job) for job in jobs)
    return iter(tqdm(results, title, len(jobs), leave=False, disable=None if title else True))


def _species(
    folder: Path, orthogroups: pd.DataFrame, reference: str, note: Note
) -> dict[str, SpeciesFiles]:
    """The files of the species that have both files and genes. The reference is first."""
    listed = orthogroups.columns.tolist()
    own = [name for name in listed if species_key(name) == species_key(reference)]
    if not own:
        raise InputError(
            f"The reference {reference!r} is not a species of the orthogroups: {some(listed, 30)}."
        )
    if taken := [name for name in listed if name in _COLUMNS]:
        raise InputError(f"A species cannot be named {some(taken)}, as a column of the output is.")
    files = find_species(
        folder, [name for name in own + listed if orthogroups[name].map(len).any()]
    )
    lacking = [name for name in listed if name not in files]
    if own[0] in lacking or len(files) < 2:
        raise InputError(
            f"The reference and another species need genes in the orthogroups, and files in "
            f"{folder} that are named as in its header, such as {lacking[0]}.gff3 and "
            f"{lacking[0]}.faa. These have none: {some(lacking, 30)}."
        )
    if lacking:
        note(
            [f"Species with no genes, or no files in {folder}, were left out: {some(lacking, 30)}."]
        )
    return files


def _genes(
    files: dict[str, SpeciesFiles], orthogroups: pd.DataFrame, note: Note, progress: bool
) -> list[dict[str, Gene]]:
    members = {name: orthogroups[name].explode().dropna().unique().tolist() for name in files}
    size = sum(
        own.annotation.stat().st_size + own.sequences.stat().st_size for own in files.values()
    )
    workers = 1 if size < _FEW_BYTES else min(cpu_count(), _READERS)
    jobs = [(files[name], members[name]) for name in files]
    results = list(
        _in_processes(read_genes, jobs, workers, "Reading species" if progress else None)
    )
    for name, (_, notes) in zip(files, results, strict=True):
        note([f"Left out of {name}: {text}" for text in notes])
    return [genes for genes, _ in results]


def _introns(families: list[Family], elements: pd.DataFrame | None) -> pd.DataFrame:
    """The columns that need no alignment, so that a fault in the elements shows early."""
    places = [
        (gene.id, gene.sequence, gene.chromosome, gene.strand, intron.start, intron.end)
        for family in families
        for gene in family.reference_genes
        for intron in gene.introns
    ]
    if not places:
        raise InputError("No usable gene of the reference has an intron in its CDS.")
    rows = pd.DataFrame(
        places, columns=["gene", "sequence", "chromosome", "strand", "start", "end"]
    )
    rows["intron"] = [f"{on}:{start}-{end}({strand})" for _, on, _, strand, start, end in places]
    rows["length"] = rows["end"] - rows["start"] + 1
    if elements is not None:
        rows[LABEL] = contain_an_element(rows, elements).astype(int)
    return rows


def _calls(families: list[Family], species: int, progress: bool) -> Calls:
    jobs = [(family.members, family.aligned, species) for family in families]
    workers = 1 if len(jobs) < _FEW_FAMILIES else cpu_count()
    results = _in_processes(call_sites, jobs, workers, "Aligning families" if progress else None)
    return Calls(*map(np.concatenate, zip(*chain.from_iterable(results), strict=True)))


def _tables(rows: pd.DataFrame, calls: Calls, species: list[str], note: Note) -> IntronPatterns:
    positions, lengths = calls
    rows = rows.assign(species_seen=(positions != NO_CALL).sum(axis=1))
    states = pd.DataFrame(positions > NO_INTRON, columns=species, dtype="Int8")
    patterns = rows.filter(_COLUMNS).join(states.mask(positions == NO_CALL))

    kept = np.sort(rows.groupby("intron")["species_seen"].idxmax())
    if repeats := len(rows) - len(kept):
        note([f"{repeats:,} rows were left out, as another gene or family has the same intron."])
    patterns = patterns.take(kept).reset_index(drop=True)
    row, column = np.nonzero(positions[kept] > NO_INTRON)
    lines = {
        "intron": patterns["intron"].array.take(row),
        "species": pd.array(species, dtype="str").take(column),
        "position": positions[kept[row], column],
        "cds_length": lengths[kept[row], column],
    }
    return IntronPatterns(patterns, pd.DataFrame(lines))


def intron_patterns(
    folder: str | PathLike[str],
    orthogroups: str | PathLike[str],
    reference: str,
    *,
    alignments: str | PathLike[str] | None = None,
    elements: str | PathLike[str] | None = None,
    note: Note | None = None,
    progress: bool = False,
) -> IntronPatterns:
    """Which species have each coding intron of the reference species.

    ``docs/genomes.md`` has the formats and the rules.

    Args:
        folder: For each species, a GFF3 or GTF file and a FASTA file of proteins or the genome.
        orthogroups: OrthoFinder's table of gene families.
        reference: The species whose introns are the rows.
        alignments: A folder of ``ORTHOGROUP.faa``, to use in place of Kalign's alignments.
        elements: A BED or GFF3 file. Introns that contain one of its elements are ``functional``.
        note: Called with sentences about anything that was left out.
        progress: Whether to show progress bars on a terminal.
    """
    note = note or (lambda _: None)
    groups = read_orthogroups(Path(orthogroups))
    files = _species(Path(folder), groups, reference, note)
    known = read_elements(Path(elements)) if elements else None
    families = gather(groups[[*files]], _genes(files, groups, note, progress))
    if families and alignments:
        families, notes = with_alignments(families, Path(alignments))
        note(notes)
    return _tables(
        _introns(families, known), _calls(families, len(files), progress), [*files], note
    )
