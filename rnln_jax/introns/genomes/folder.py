"""Find each species' files in a folder, and stream them: a genome need not fit in memory."""

import io
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from Bio.SeqIO.FastaIO import SimpleFastaParser

from rnln_jax.errors import InputError
from rnln_jax.files.text import open_bytes
from rnln_jax.introns.trees import species_key

_ANNOTATIONS = (".gff3", ".gff", ".gtf")
_EITHER = (".fa", ".fasta")
PROTEINS = (".faa", ".pep", *_EITHER)
_SEQUENCES = (*PROTEINS, ".fna")
_COMPRESSED = (".gz", ".bgz")


class SpeciesFiles(NamedTuple):
    """``sequences`` holds the proteins or, if ``is_genome``, the genome."""

    annotation: Path
    sequences: Path
    is_genome: bool


def lines(path: Path) -> Iterator[str]:
    """The lines of a file, which may be gzipped."""
    try:
        with io.TextIOWrapper(open_bytes(path), "utf-8-sig", errors="replace") as file:
            yield from file
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error}") from error


def records(path: Path) -> Iterator[tuple[str, str]]:
    """The header and the letters of each record of a FASTA file."""
    return SimpleFastaParser(lines(path))


def _uncompressed(path: Path) -> Path:
    return Path(path.stem if path.suffix.lower() in _COMPRESSED else path.name)


def files_by_name(folder: Path, suffixes: tuple[str, ...]) -> dict[str, list[Path]]:
    """The files with these suffixes, in that order, under the `species_key` of their stems."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder.")
    found = []
    for path in folder.iterdir():
        name = _uncompressed(path)
        if name.suffix.lower() in suffixes and not path.name.startswith("."):
            found.append((suffixes.index(name.suffix.lower()), path, species_key(name.stem)))
    files: dict[str, list[Path]] = {}
    for _, path, key in sorted(found):
        files.setdefault(key, []).append(path)
    return files


def _holds_dna(path: Path) -> bool:
    """By its suffix or, since both kinds are saved as ``.fa``, by its first line of letters."""
    if (suffix := _uncompressed(path).suffix.lower()) not in _EITHER:
        return suffix == ".fna"
    letters = next((line[:1000].strip() for line in lines(path) if line[0].isalpha()), "")
    return len(re.findall("[ACGTN]", letters.upper())) > 0.9 * len(letters)


def find_species(folder: Path, names: list[str]) -> dict[str, SpeciesFiles]:
    """The files of each of these species that has any. Proteins are preferred to a genome."""
    annotations, sequences = files_by_name(folder, _ANNOTATIONS), files_by_name(folder, _SEQUENCES)
    species = {}
    for name in names:
        annotation, fasta = annotations.get(species_key(name)), sequences.get(species_key(name))
        if annotation and fasta:
            best = min(fasta, key=_holds_dna)
            species[name] = SpeciesFiles(annotation[0], best, _holds_dna(best))
        elif annotation:
            raise InputError(f"{annotation[0]} needs {name}.faa or {name}.fna beside it.")
        elif fasta:
            raise InputError(f"{fasta[0]} needs {name}.gff3 or {name}.gtf beside it.")
    return species
