"""Which species belong to the six clades that the paper has a flag for."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np
from jaxtyping import Bool, Int8

from rnln_jax.errors import InputError
from rnln_jax.files.labels import some
from rnln_jax.files.tables import find_column, name_key, read_table
from rnln_jax.introns.trees import Tree, species_key

_FLAGS = {
    "in_amphibians": ("amphibian", "amphibians", "amphibia"),
    "in_fish": ("fish", "fishes"),
    "in_birds": ("bird", "birds", "aves"),
    "in_fungi": ("fungus", "fungi"),
    "in_plants": ("plant", "plants", "plantae"),
    "in_protist": ("protist", "protists", "protista"),
}


def read_clades(path: Path) -> dict[str, str]:
    """The clade of each species in a table of ``species`` and ``clade``."""
    table = read_table(path)
    try:
        species, names = (table[find_column(table, name)] for name in ("species", "clade"))
    except InputError as error:
        raise InputError(f"{path} needs a header with species and clade. {error}") from error
    first: dict[str, str] = {}
    for name, clade in zip(species, names, strict=True):
        if name and name_key(first.setdefault(species_key(name), clade)) != name_key(clade):
            raise InputError(f"{path} puts {name!r} in more than one clade.")
    return first


def clades_of(tree: Tree, clades: Mapping[str, str]) -> list[str]:
    """The clade of each species of the tree."""
    by_key = {species_key(name): name_key(str(clade)) for name, clade in clades.items()}
    absent = [name for name in tree.species if not by_key.get(species_key(name))]
    if absent:
        raise InputError(
            f"The tree has species with no clade: {some(absent)}. Give each one of "
            f"{', '.join(names[0] for names in _FLAGS.values())}, or any other name."
        )
    return [by_key[species_key(name)] for name in tree.species]


def clade_flags(
    present: Bool[np.ndarray, "sites species"], clades: list[str]
) -> dict[str, Int8[np.ndarray, " sites"]]:
    """For each of the six clades, 1 where one of its species has the intron."""
    return {
        flag: np.asarray(present[:, np.isin(clades, names)].any(axis=1), np.int8)
        for flag, names in _FLAGS.items()
    }


def clade_notes(clades: list[str]) -> Iterator[str]:
    """Any name is allowed, so only these notes can show that one is misspelt."""
    if other := sorted(set(clades).difference(*_FLAGS.values())):
        yield f"These clades have no flag: {some(other, 20)}."
    if empty := [flag for flag, names in _FLAGS.items() if not set(names) & set(clades)]:
        yield f"No species is in their clade, so these are all 0: {some(empty, len(_FLAGS))}."
