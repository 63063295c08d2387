"""Felsenstein's pruning for two states, and its derivatives, as one scan over any tree."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Int

from rnln_jax.introns.patterns import ABSENT, PRESENT, Patterns
from rnln_jax.introns.trees import Tree
from rnln_jax.scheduling.chunks import map_chunks

Transitions = Float[Array | np.ndarray, "nodes 2 2 classes"]
"""P(a node's state | its parent's), for each class of site. The parent's is the earlier axis.

The root's parent counts as absent, and its entries are P(the root's state, the class).
"""

Slopes = Float[Array | np.ndarray, "nodes directions 2 2 classes"]
"""The derivatives of `Transitions` in a few directions."""

_CHUNK = 256  # sites: the stack then fits in a core's cache


class _Walk(NamedTuple):
    """The steps on a stack of open subtrees, one for each node.

    Attributes:
        species: The node's column in the patterns, or −1 for an ancestor.
        slot, parent_slot: Where the stack holds the node and its parent.
        first: Whether it is a first child, whose slot its parent takes over.
    """

    species: Int[np.ndarray, " nodes"]
    slot: Int[np.ndarray, " nodes"]
    parent_slot: Int[np.ndarray, " nodes"]
    first: Bool[np.ndarray, " nodes"]


def _plan(tree: Tree) -> _Walk:
    nodes = len(tree.names)
    parents = np.append(tree.parents, nodes)
    first = np.isin(np.arange(nodes), np.unique(parents, return_index=True)[1])
    slot = np.zeros(nodes + 1, int)
    for node in reversed(range(nodes)):
        slot[node] = slot[parents[node]] + (not first[node])
    species = np.full(nodes, -1)
    species[tree.tips] = np.arange(len(tree.tips))
    return _Walk(species, slot[:-1], slot[parents], first)


def _through(matrix: Float[Array, "*lead 2 2 classes"], states: Array) -> Array:
    """A 2×2 matrix times (2, classes, sites), written out so that it fuses with its neighbours."""
    return matrix[..., 0, :, None] * states[0] + matrix[..., 1, :, None] * states[1]


@jax.jit
def _up(walk: _Walk, transitions: Transitions, patterns: Patterns) -> tuple[Array, Array, Array]:
    """The log-likelihoods, the last stack, and each subtree's likelihood up to a factor."""
    columns = patterns.T

    def join(stack: Array, node: Any) -> tuple[Array, Any]:
        step, transition = node
        tip = columns[step.species] != np.array([PRESENT, ABSENT])[:, None, None]
        below = jnp.where(step.species < 0, stack[step.slot], tip)
        above = _through(transition, below) * jnp.where(step.first, 1, stack[step.parent_slot])
        scale = above.sum(axis=(0, 1))  # divided out, so that no tree is large enough to underflow
        return stack.at[step.parent_slot].set(above * (1 / scale)), (scale, below)

    # The largest subtree comes first, so each slot has at most half the species of the last.
    stack = jnp.zeros((len(columns).bit_length(), *transitions.shape[2:], len(patterns)))
    stack, (scales, belows) = jax.lax.scan(join, stack, (walk, transitions))
    return jnp.log(scales).sum(axis=0), stack, belows


@jax.jit
def _down(
    walk: _Walk, transitions: Transitions, slopes: Slopes, stack: Array, belows: Array
) -> Float[Array, "sites nodes directions"]:
    """Pass each node's posterior on to its children, and take every site's own gradient."""

    def split(stack: Array, node: Any) -> tuple[Array, Array]:
        step, transition, slope, below = node
        outside = stack[step.parent_slot] / jnp.maximum(_through(transition, below), 1e-300)
        posterior = _through(transition.swapaxes(0, 1), outside) * below
        pairs = (outside[:, None] * below).reshape(-1, below.shape[-1])
        return stack.at[step.slot].set(posterior), slope.reshape(len(slope), -1) @ pairs

    scores = jax.lax.scan(split, stack, (walk, transitions, slopes, belows), reverse=True)[1]
    return scores.transpose(2, 0, 1).astype(jnp.float32)


def prune(
    tree: Tree, transitions: Transitions, patterns: Patterns, slopes: Slopes | None = None
) -> tuple[Float[np.ndarray, " sites"], Float[np.ndarray, "sites nodes directions"]]:
    """log P(pattern) with the missing species summed out and, given slopes, its derivatives."""
    walk = _plan(tree)

    def run(chunk: Patterns) -> tuple[Array, Array | None]:
        # Callers need 1 − P where P is close to 1, so this takes float64, which a TPU lacks and
        # a GPU may be slow at. Both settings hold for this thread alone.
        with jax.enable_x64(True), jax.default_device(jax.local_devices(backend="cpu")[0]):
            values, *passed = _up(walk, transitions, chunk)
            return values, None if slopes is None else _down(walk, transitions, slopes, *passed)

    return map_chunks(run, patterns, _CHUNK)
