"""Which species belong to each clade, and the name of its flag."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np
from jaxtyping import Bool

from rnln_jax.errors import InputError
from rnln_jax.files.tables import find_column, name_key, read_table
from rnln_jax.introns.trees import Tree, species_key
from rnln_jax.messages import some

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


def flag_species(clades: list[str]) -> dict[str, Bool[np.ndarray, " species"]]:
    """The species of each flag: the paper's six if any clade is one of them, then the user's."""
    papers = {clade: flag for flag, names in _FLAGS.items() for clade in names}
    flags = [papers.get(clade, "in_" + re.sub(r"\W+", "_", clade)) for clade in clades]
    six = [*_FLAGS] if set(flags) & set(_FLAGS) else []
    return {flag: np.array(flags) == flag for flag in six + sorted(flags)}


def clade_notes(flags: Mapping[str, Bool[np.ndarray, " species"]]) -> Iterator[str]:
    """Any name is allowed, so only these notes can show that one is misspelt."""
    if own := [flag for flag in flags if flag not in _FLAGS]:
        yield f"These flags are for clades that the paper does not have: {some(own, 20)}."
    if empty := [flag for flag, species in flags.items() if not species.any()]:
        yield f"No species is in their clade, so these are all 0: {some(empty, len(_FLAGS))}."
