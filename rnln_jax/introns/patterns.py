"""Presence patterns: from a file to a table, and from a table to an array."""

import difflib
import re
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
from jaxtyping import Int8

from rnln_jax.errors import InputError
from rnln_jax.files.cells import NO_NUMBER
from rnln_jax.files.tables import read_table
from rnln_jax.files.text import read_text
from rnln_jax.introns.trees import Tree, species_key
from rnln_jax.messages import some

ABSENT, PRESENT, MISSING = 0, 1, 2
_UNREADABLE = -1

LABEL = "functional"
"""The label column that ``rnln patterns`` writes."""

Patterns = Int8[np.ndarray, "sites species"]
"""`ABSENT`, `PRESENT` or `MISSING`, with the species in the order of the tree's tips."""

_STATES = {
    **dict.fromkeys(("0", "false", "no", "absent"), ABSENT),
    **dict.fromkeys(("1", "true", "yes", "present"), PRESENT),
    **dict.fromkeys((*NO_NUMBER, "*"), MISSING),
}

_PHASES = str.maketrans("23", "11")  # Malin can mark an intron by its phase, from 1 to 3
_DATA_LINE = re.compile(r"^[ \t]*[^\s#].*", re.MULTILINE)
_MAP_LINE = re.compile(r"^#MAP[ \t]+(\d+)[ \t]+([^\t\n]+(?=\t)|\S+)", re.MULTILINE)


def _states(cells: pd.Series) -> Int8[np.ndarray, " sites"]:
    codes, distinct = pd.factorize(cells, use_na_sentinel=False)
    words = pd.Series([str(word).strip().lower() for word in distinct], dtype="str")
    states = words.str.replace(r"^([01])([.,]0+)?(e\+0+)?$", r"\1", regex=True).map(_STATES)
    return states.fillna(_UNREADABLE).to_numpy(np.int8)[codes]


def looks_like_a_species(cells: pd.Series) -> bool:
    """Whether a column holds only the symbols of a pattern, as a label column may too."""
    return all((_states(part) != _UNREADABLE).all() for part in (cells.head(100), cells))


def spare_species(table: pd.DataFrame, tree: Tree) -> list[str]:
    """The tree's species that the table lacks, unless a column could be one under another name."""
    columns = {species_key(name): name for name in table if name != LABEL}
    spare = [name for name in tree.species if columns.pop(species_key(name), None) is None]
    if not spare or len(tree.species) - len(spare) < 2:
        return []
    return [] if any(looks_like_a_species(table[name]) for name in columns.values()) else spare


def species_columns(table: pd.DataFrame, tree: Tree) -> list[str]:
    """The table's column for each species of the tree."""
    keys, wanted = table.columns.map(species_key), [species_key(name) for name in tree.species]
    repeated = table.columns[keys.duplicated(keep=False) & keys.isin(wanted)]
    if len(repeated):
        raise InputError(f"The patterns have a species more than once: {some(repeated)}.")
    columns = dict(zip(keys, table.columns, strict=True))
    absent = [name for name in tree.species if species_key(name) not in columns]
    if absent:
        spare = columns.keys() - set(wanted)
        nearest = difflib.get_close_matches(species_key(absent[0]), spare, n=1)
        hint = (
            f"Is {columns[nearest[0]]!r} a misspelling?"
            if nearest
            else "A table needs a column for each species, and Malin's format a line."
        )
        raise InputError(f"The tree has species that the patterns lack: {some(absent)}. {hint}")
    return [columns[key] for key in wanted]


def as_patterns(table: pd.DataFrame) -> Patterns:
    """Read a table whose columns are all species."""
    patterns = np.column_stack([_states(table[name]) for name in table])
    if (patterns == _UNREADABLE).any():
        site, species = divmod(int(patterns.argmin()), patterns.shape[1])
        raise InputError(
            f"Species {table.columns[species]!r} has the unknown symbol "
            f"{str(table.iloc[site, species])!r} at site {site + 1}. "
            "Use 1 for present, 0 for absent, and ?, *, -, NA or a blank for missing."
        )
    return patterns


def distinct_patterns(patterns: Patterns) -> tuple[Patterns, np.ndarray]:
    """The distinct patterns, sorted, and the index among them of each site's."""
    rows = np.ascontiguousarray(patterns).view(f"V{patterns.shape[1]}")[:, 0]
    _, first, index = np.unique(rows, return_index=True, return_inverse=True)
    return patterns[first], index


def _name_and_symbols(line: str) -> tuple[str, str]:
    name, *symbols = line.rsplit(maxsplit=1)
    return name.strip("\"' \t"), "".join(symbols).strip('"')


def _malin_table(path: Path, lines: list[tuple[str, str]], species: set[str]) -> pd.DataFrame:
    first, sites = lines[0][0], len(lines[0][1])
    for name, symbols in lines:
        if species_key(name) not in species:
            raise InputError(f"{path} has the species {name[:80]!r}, which the tree lacks.")
        if len(symbols) != sites:
            raise InputError(
                f"In {path}, {name!r} has {len(symbols):,} sites but {first!r} has {sites:,}."
            )
    columns = [
        pd.Series(list(symbols.translate(_PHASES)), name=name, dtype="category")
        for name, symbols in lines
    ]
    return pd.concat(columns, axis=1)


def _with_genes(path: Path, text: str, table: pd.DataFrame) -> pd.DataFrame:
    """Malin's ``#MAP`` lines, if there are any, give the number of each site and its gene."""
    genes = {int(site): gene.strip() for site, gene in _MAP_LINE.findall(text)}
    if not genes:
        return table
    if sorted(genes) not in (list(range(first, first + len(table))) for first in (0, 1)):
        raise InputError(
            f"{path} has {len(table):,} sites, but #MAP lines for {len(genes):,}, numbered from "
            f"{min(genes)} to {max(genes)}. Each site needs one."
        )
    names = {"site": range(1, len(table) + 1), "gene": [genes[site] for site in sorted(genes)]}
    return pd.concat([pd.DataFrame(names), table], axis=1)


def read_patterns(path: Path, tree: Tree) -> pd.DataFrame:
    """A table with a column for each species, from such a table or from Malin's format.

    Malin's format is known by its lines, which start with species of the tree.
    """
    if path.suffix.lower() not in (".xlsx", ".parquet"):
        text = read_text(path)
        species = set(map(species_key, tree.species))
        start = islice(_DATA_LINE.finditer(text), 100)
        named = {species_key(_name_and_symbols(line[0])[0]) for line in start}
        if len(named & species) > 1:
            lines = _DATA_LINE.findall(text)
            table = _malin_table(path, list(map(_name_and_symbols, lines)), species)
            return _with_genes(path, text, table)
    return read_table(path)
