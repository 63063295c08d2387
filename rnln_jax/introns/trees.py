"""Read a Newick tree into arrays."""

import re
import sys
from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

import dendropy
import numpy as np
from jaxtyping import Float, Int

from rnln_jax.errors import InputError
from rnln_jax.files.tables import name_key

_ROUNDING = 0.02
"""The tips' distances from the root may differ by this share of the longest."""


class Tree(NamedTuple):
    """A rooted tree whose nodes come after their children, so the root is last.

    A branch has the index of the node below it. Among siblings the largest subtree is first.

    Attributes:
        names: Blank for an ancestor that has none.
        tips: The nodes of the species, in the order that patterns list them.
        ages: In the unit of the branch lengths. A species has age 0.
        undated: Why the lengths are not times, if so. ``ages`` then count branches.
    """

    names: tuple[str, ...]
    tips: Int[np.ndarray, " species"]
    parents: Int[np.ndarray, " branches"]
    ages: Float[np.ndarray, " nodes"]
    undated: str = ""

    @property
    def species(self) -> list[str]:
        return [self.names[tip] for tip in self.tips]

    @property
    def lengths(self) -> Float[np.ndarray, " branches"]:
        return self.ages[self.parents] - self.ages[:-1]


def species_key(name: object) -> str:
    """Species names that differ only in case, or in underscores for spaces, are the same."""
    return name_key(str(name).replace("_", " "))


def _standard(text: str) -> tuple[str, bool]:
    """The text without what programs write around a tree, and whether it is NEXUS."""
    if nexus := re.search(r"#NEXUS.*", text, re.IGNORECASE | re.DOTALL):
        text = re.sub(r"(?i)(?<=[\s;])UTREE\b", "TREE", nexus[0])
        return re.sub(r"(?i)\s+(?=END\s*(;|$))", ";\n", text) + ";\nEND;", True
    # The tree starts a line, or else follows its name. Titles may have brackets of their own.
    start = re.search(r"(?m)^\s*(\[.*?\]\s*)?\(", text) or re.search(r"\(", text)
    return re.sub(r";[^()'\[\]]*$", "", text[start.start() if start else 0 :]) + ";", False


def _parse(text: str) -> dendropy.Tree:
    newick, nexus = _standard(text)
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(limit + 2 * newick.count("("))  # DendroPy recurses into each bracket
    try:
        trees = dendropy.TreeList.get(
            data=newick,
            schema="nexus" if nexus else "newick",
            preserve_underscores=True,
            suppress_leaf_node_taxa=not nexus,  # NEXUS may name the tips through a table of taxa
        )
    except dendropy.utility.error.DataParseError as error:
        raise InputError(f"The tree is not valid Newick. {error}") from error
    finally:
        sys.setrecursionlimit(limit)
    if len(trees) != 1:
        raise InputError(f"There must be one tree, but there are {len(trees)}.")
    for tip in trees[0].leaf_node_iter(lambda tip: tip.taxon):
        tip.label = tip.taxon.label
    return trees[0]


def _describe(node: dendropy.Node) -> str:
    tips = node.leaf_nodes()
    if len(tips) == 1:
        return repr(tips[0].label)
    return f"the ancestor of {tips[0].label!r} and {tips[-1].label!r}"


def _check_species(species: list[str]) -> None:
    if len(species) < 2:
        raise InputError("The tree must have at least two species, as in (A:90,B:90);")
    if not all(species):
        raise InputError("The tree has a tip with no name.")
    counts = Counter(map(species_key, species))
    for name in species:
        if counts[species_key(name)] > 1:
            raise InputError(f"The tree has the species {name!r} more than once.")


def _why_undated(tree: dendropy.Tree) -> str:
    """Blank if the branch lengths can be times."""
    for node in tree.preorder_node_iter(lambda node: node.parent_node):
        length = node.edge.length
        if length is None or not 0 <= length < np.inf:
            has = "no length" if length is None else f"length {length:g}"
            return f"the branch to {_describe(node)} has {has}"
    tree.calc_node_root_distances()
    near, *_, far = sorted(tree.leaf_nodes(), key=lambda tip: tip.root_distance)
    if near.root_distance <= (1 - _ROUNDING) * far.root_distance:
        return (
            f"{near.label!r} is {near.root_distance:g} from the root and "
            f"{far.label!r} is {far.root_distance:g}"
        )
    return ""


def parse_tree(newick: str, without: Collection[str] = ()) -> Tree:
    """The tree of a Newick or NEXUS text, less some species. Polytomies are fine."""
    tree = _parse(newick)
    _check_species([tip.label for tip in tree.leaf_node_iter()])
    if without:
        kept = {tip for tip in tree.leaf_node_iter() if tip.label not in without}
        tree.filter_leaf_nodes(kept.__contains__)
    undated = _why_undated(tree)
    tree.ladderize(ascending=False)
    nodes = list(tree.postorder_node_iter())
    index = {node: number for number, node in enumerate(nodes)}
    parents = np.array([index[node.parent_node] for node in nodes[:-1]])
    ages = np.zeros(len(nodes))
    for child, parent in enumerate(parents):
        length = 1 if undated else nodes[child].edge.length
        ages[parent] = max(ages[parent], ages[child] + length)
    tips = np.flatnonzero([node.is_leaf() for node in nodes])
    return Tree(tuple(node.label or "" for node in nodes), tips, parents, ages, undated)
