"""The 13 evolutionary features of the paper's Table 2."""

from collections.abc import Callable, Iterator, Mapping

import numpy as np
import pandas as pd
from jaxtyping import Bool, Float, Int

from rnln_jax.errors import InputError
from rnln_jax.introns.clades import clade_notes, clades_of, flag_species
from rnln_jax.introns.gain_loss import Sites, log_likelihoods
from rnln_jax.introns.parsimony import lca_age, sankoff_cost
from rnln_jax.introns.patterns import (
    LABEL,
    MISSING,
    PRESENT,
    Patterns,
    as_patterns,
    distinct_patterns,
    looks_like_a_species,
    spare_species,
    species_columns,
)
from rnln_jax.introns.positions import median_positions
from rnln_jax.introns.rate_fit import fit_rates
from rnln_jax.introns.trees import Tree, parse_tree, species_key
from rnln_jax.messages import some

NAMES = (
    "loglike",
    "in_amphibians",
    "in_fish",
    "in_birds",
    "in_fungi",
    "in_plants",
    "in_protist",
    "sankoff_g3l1",
    "sankoff_g1l3",
    "lca_age",
    "med_rel_position",
    "med_position",
    "ones_ratio_known",
)
"""In the order of Table 2."""


def _loglike(
    tree: Tree, patterns: Patterns, counts: Int[np.ndarray, " sites"], seed: int
) -> Float[np.ndarray, " sites"]:
    """NaN for a pattern with no intron, which the model holds to be unobservable."""
    seen = (patterns == PRESENT).any(axis=1)
    if not seen.any():
        raise InputError("No species has an intron at any site. A pattern marks one with 1.")
    rates = fit_rates(tree, patterns[seen], counts[seen], seed)
    values = np.full(len(patterns), np.nan)
    values[seen] = log_likelihoods(tree, rates, Sites.of(patterns[seen]))
    return values


def _pattern_features(
    tree: Tree, patterns: Patterns, flags: Mapping[str, Bool[np.ndarray, " species"]], seed: int
) -> pd.DataFrame:
    """The features that need no positions. Each distinct pattern is worked out once."""
    patterns, index = distinct_patterns(patterns)
    present = patterns == PRESENT
    features = {
        "loglike": _loglike(tree, patterns, np.bincount(index), seed),
        **{flag: present[:, own].any(axis=1).astype(np.int8) for flag, own in flags.items()},
        "sankoff_g3l1": sankoff_cost(tree, patterns, gain=3, loss=1),
        "sankoff_g1l3": sankoff_cost(tree, patterns, gain=1, loss=3),
        **({} if tree.undated else {"lca_age": lca_age(tree, patterns)}),
        "ones_ratio_known": pd.Series(present.sum(axis=1)) / (patterns != MISSING).sum(axis=1),
    }
    return pd.DataFrame(features).take(index)


def _other_columns(
    patterns: pd.DataFrame, species: list[str], clades: Mapping[str, str], names: list[str]
) -> pd.DataFrame:
    """The ids and labels, after a number for each site if nothing else could name it."""
    others = patterns.drop(columns=species)
    listed = set(map(species_key, clades.keys()))
    stray = [name for name in others if species_key(name) in listed]
    if stray:
        raise InputError(f"The patterns have species that the tree lacks: {some(stray)}.")
    taken = [name for name in others if name in names]
    if taken:
        raise InputError(f"The patterns have columns named like features: {some(taken)}.")
    if "site" not in others and all(looks_like_a_species(others[name]) for name in others):
        others.insert(0, "site", np.arange(1, len(others) + 1))
    return others


def _notes(
    tree: Tree, spare: list[str], features: pd.DataFrame, others: pd.DataFrame
) -> Iterator[str]:
    if spare:
        yield f"Species that the patterns lack were cut from the tree: {some(spare, 20)}."
    if tree.undated:
        yield (
            f"The tree is not dated: {tree.undated}. So lca_age is left out. For it, give "
            "lengths in millions of years, with every species equally far from the root."
        )
    if doubtful := [
        name for name in others if name != LABEL and looks_like_a_species(others[name])
    ]:
        yield (
            "These columns look like patterns but name no species of the tree, so they were "
            f"copied as labels: {some(doubtful, 20)}. If one is a species, add it to the tree."
        )
    if "med_position" not in features:
        yield "Without positions, med_rel_position and med_position are left out."
    for name, lack in {"loglike": "intron in any species", "med_position": "position"}.items():
        if name in features and (count := features[name].isna().sum()):
            yield f"{name} is blank for sites that have no {lack}: {count:,} of {len(features):,}."


def intron_features(
    patterns: pd.DataFrame,
    tree: str,
    clades: Mapping[str, str],
    positions: pd.DataFrame | None = None,
    *,
    seed: int = 0,
    note: Callable[[list[str]], None] | None = None,
) -> pd.DataFrame:
    """Table 2's features for each site, after the columns of ``patterns`` that are not species.

    ``docs/features.md`` defines them.

    Args:
        patterns: A row for each site and a column for each species: 1, 0 or missing. If no
            other column could be an id, ``site`` numbers the rows from 1.
        tree: The Newick text of a tree of those species. Without dates, ``lca_age`` is left out.
        clades: The clade of each species. Each clade gets a flag.
        positions: Lines of a site's id, ``position`` and ``cds_length``. Without them, the
            two position features are left out.
        seed: For the samples on which the rates of gain and loss are fitted.
        note: Called with sentences about anything that was odd or left out.
    """
    spare = spare_species(patterns, parse_tree(tree))
    parsed = parse_tree(tree, without=spare)
    species = species_columns(patterns, parsed)
    flags = flag_species(clades_of(parsed, clades))
    names = list(dict.fromkeys([*NAMES, *flags]))
    others = _other_columns(patterns, species, clades, names)
    states = as_patterns(patterns[species])
    medians = None if positions is None else median_positions(others, positions)
    features = _pattern_features(parsed, states, flags, seed).set_axis(others.index)
    features = pd.concat([features, medians], axis=1).filter(names)
    if note:
        note([*clade_notes(flags), *_notes(parsed, spare, features, others)])
    return pd.concat([others, features], axis=1)
