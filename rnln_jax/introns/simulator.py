"""Simulated human introns, evolved by gain and loss, of which we know which are functional.

The settings rest on published findings, as ``docs/paper.md`` sets out, and on no fit.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from jaxtyping import Bool, Float

from rnln_jax.data.simulated import Simulated, reveal
from rnln_jax.errors import InputError
from rnln_jax.introns.features import NAMES, intron_features
from rnln_jax.introns.species import CLADES, LOSS_RATES, NEWICK
from rnln_jax.introns.trees import Tree, parse_tree

OVERLAP = 0.1
"""The default is small, because the paper describes its known introns as well clustered."""

_HUMAN = "Homo_sapiens"

_ORIGINS = {
    "eukaryotes": (0.15, 0.40),
    "opisthokonts": (0.10, 0.20),
    "animals": (0.35, 0.35),
    "chordates": (0.15, 0.05),
    "vertebrates": (0.20, 0.00),
    "tetrapods": (0.03, 0.00),
    "mammals": (0.02, 0.00),
}
"""The ancestor that first had an intron: its chances for a neutral and for a functional one.

Together, about a quarter of human introns are as old as the split from plants, nearly three
quarters are as old as the animals, and hardly any arose in land vertebrates.
"""

_PARALLEL_GAIN = 0.02
"""Gains per empty site and billion years. They explain a small share of shared positions."""

_SPEED_SHAPE = 3.0
"""Of the gamma distribution of the introns' speeds: nine in ten lie between 0.3 and 2.1."""

_INTRONS_PER_GENE = 8
_NO_ORTHOLOGUE = (0.05, 0.30)
"""The chance that a species lacks a gene, from the human's nearest relatives to the farthest."""


class Evolved(NamedTuple):
    """The inputs of `intron_features`, with the label that a fit may see and the true class."""

    patterns: pd.DataFrame
    positions: pd.DataFrame
    known: Bool[np.ndarray, " sites"]
    truth: Bool[np.ndarray, " sites"]


def _lineage(tree: Tree, node: int) -> list[int]:
    """A node and its ancestors."""
    nodes = [node]
    while nodes[-1] < len(tree.parents):
        nodes.append(tree.parents[nodes[-1]])
    return nodes


def _descend(
    tree: Tree,
    origin_age: Float[np.ndarray, " sites"],
    protection: Float[np.ndarray, " sites"],
    rng: np.random.Generator,
) -> Bool[np.ndarray, "sites species"]:
    """Each intron lasts from its origin down to the human, and evolves freely on other branches.

    ``protection`` scales its rate of loss among the animals, where introns took on functions.
    """
    speed = rng.gamma(_SPEED_SHAPE, 1 / _SPEED_SHAPE, len(origin_age))
    present = {node: tree.ages[node] <= origin_age for node in _lineage(tree, _human(tree))}
    for node in sorted(set(range(len(tree.parents))) - set(present), reverse=True):
        names = [tree.names[above] for above in _lineage(tree, node)]
        loss = next(LOSS_RATES[name] for name in names if name in LOSS_RATES)
        rate = _PARALLEL_GAIN + loss * (protection if "animals" in names else 1)
        redrawn = rng.exponential(size=len(speed)) < speed * rate * tree.lengths[node] / 1000
        fresh = rng.random(len(speed)) < _PARALLEL_GAIN / rate
        present[node] = np.where(redrawn, fresh, present[tree.parents[node]])
    return np.column_stack([present[tip] for tip in tree.tips])


def _human(tree: Tree) -> int:
    return tree.names.index(_HUMAN)


def _orthologues(
    tree: Tree, genes: int, rng: np.random.Generator
) -> Bool[np.ndarray, "genes species"]:
    """Which species have each gene. The others give its introns missing entries."""
    ours = set(_lineage(tree, _human(tree)))
    split = np.array([tree.ages[min(ours & set(_lineage(tree, tip)))] for tip in tree.tips])
    lacking = np.interp(split, [0, tree.ages[-1]], _NO_ORTHOLOGUE) * (split > 0)
    return rng.random((genes, len(split))) >= lacking


def _positions(
    bears: Bool[np.ndarray, "sites species"], gene: np.ndarray, rng: np.random.Generator
) -> pd.DataFrame:
    """A line for each intron in each species that has it. Position says nothing of function."""
    usual = rng.lognormal(np.log(1400), 0.6, gene.max() + 1)
    lengths = 3 * np.ceil(usual[:, None] * rng.lognormal(0, 0.08, (len(usual), bears.shape[1])) / 3)
    site, species = np.nonzero(bears)
    cds_length = lengths[gene[site], species]
    share = rng.uniform(0.02, 0.98, len(gene))[site] + rng.uniform(-0.02, 0.02, len(site))
    position = np.ceil(share * cds_length)
    return pd.DataFrame({"site": site + 1, "position": position, "cds_length": cds_length})


def evolve_introns(
    rows: int = 6423,
    prior: float = 0.344,
    theta11: float = 0.11,
    overlap: float = OVERLAP,
    seed: int = 0,
) -> Evolved:
    """Simulate patterns on the tree in `species`. The defaults give the paper's Table 3.

    Args:
        rows: The number of introns.
        prior, theta11: The share that is functional, and the share of those that is known.
        overlap: How far a functional intron resembles a neutral one, from 0 to 1, where the
            classes are the same. It is the ratio of their rates of loss among the animals,
            and the chance that its age is drawn as a neutral one's is.
        seed: Decides every draw.
    """
    for name, share in {"prior": prior, "theta11": theta11, "overlap": overlap}.items():
        if not 0 <= share <= 1:
            raise InputError(f"{name} is {share}, but it must lie between 0 and 1.")
    rng = np.random.default_rng(seed)
    tree = parse_tree(NEWICK)
    truth = rng.permutation(rows) < round(prior * rows)
    ages = tree.ages[[tree.names.index(name) for name in _ORIGINS]]
    neutral, functional = (rng.choice(ages, rows, p=p) for p in np.transpose([*_ORIGINS.values()]))
    origin_age = np.where(truth & (rng.random(rows) >= overlap), functional, neutral)
    present = _descend(tree, origin_age, np.where(truth, overlap, 1), rng)

    gene = np.arange(rows) // _INTRONS_PER_GENE
    seen = _orthologues(tree, gene[-1] + 1, rng)[gene]
    patterns = pd.DataFrame(present, columns=tree.species, dtype="Int8").where(seen)
    positions = _positions(present & seen, gene, rng)
    return Evolved(patterns, positions, reveal(truth, theta11, rng), truth)


def simulate_introns(**settings: float) -> Simulated:
    """The 13 features of simulated introns. It takes the keywords of `evolve_introns`."""
    patterns, positions, known, truth = evolve_introns(**settings)  # type: ignore[arg-type]
    features = intron_features(patterns, NEWICK, CLADES, positions)[[*NAMES]]
    return Simulated(features, known, truth)
