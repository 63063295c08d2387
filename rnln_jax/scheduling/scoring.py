"""Score rows with a stack of trained networks."""

from functools import partial

import flax.linen as nn
import jax
import numpy as np
from jaxtyping import Array, Float, Int, Shaped

from rnln_jax.core.networks import Inputs, Variables, forward
from rnln_jax.core.uneven import quickest_form
from rnln_jax.scheduling.chunks import map_chunks
from rnln_jax.scheduling.padding import padded_for_scoring
from rnln_jax.scheduling.programs import program
from rnln_jax.scheduling.sizes import rows_at_once, rows_for_each


def _weighted_mean(
    network: nn.Module, variables: Variables, weights: Float[Array, "networks #rows"], x: Inputs
) -> Float[Array, " rows"]:
    return (weights * jax.lax.map(lambda one: forward(network, one, x), variables)).mean(axis=0)


_mean_of_block = program(_weighted_mean, 1)


def mean_logits(
    network: nn.Module,
    variables: Variables,
    x: Shaped[np.ndarray, "rows *features"],
    weights: Float[np.ndarray, " networks"] | float = 1.0,
) -> Float[np.ndarray, " rows"]:
    """The mean over the networks of weight × logit. The rows go through in blocks."""
    network = quickest_form(network, x)
    variables, x = padded_for_scoring(network, variables, x)
    size = rows_at_once(network, x)
    shared = variables, np.reshape(weights, (-1, 1))
    return map_chunks(partial(_mean_of_block, network), x, size, shared=shared)


@partial(program, static=1)
def _slopes(network: nn.Module, variables: Variables, block: tuple[Array, Inputs]) -> Inputs:
    weights, x = block
    return jax.grad(lambda x: _weighted_mean(network, variables, weights.T, x).sum())(x)


def mean_slopes(
    network: nn.Module,
    variables: Variables,
    x: Float[np.ndarray, "rows inputs"],
    weights: Float[np.ndarray, "rows networks"],
) -> Float[np.ndarray, "rows inputs"]:
    """The gradient of `mean_logits`, with weights for each row."""
    rows, size = (weights.astype(np.float32), x), min(rows_at_once(network, x), 256)
    return map_chunks(partial(_slopes, network), rows, size, shared=(variables,))


@partial(program, static=1)
def _each_its_own(
    network: nn.Module, variables: Variables, x: Shaped[Array, "networks rows *features"]
) -> Float[Array, "rows networks"]:
    return jax.lax.map(lambda pair: forward(network, *pair), (variables, x)).T


def held_out_logits(
    network: nn.Module,
    variables: Variables,
    x: Shaped[np.ndarray, "rows *features"],
    fold: Int[np.ndarray, " rows"],
) -> Float[np.ndarray, " rows"]:
    """Score each row with one network alone: the one whose index is the row's fold."""
    network, count = quickest_form(network, x), len(jax.tree.leaves(variables)[0])
    variables, x = padded_for_scoring(network, variables, x)
    own = [np.flatnonzero(fold == index) for index in range(count)]
    blocks = np.zeros((max(map(len, own)), count), np.intp)
    for column, rows in zip(blocks.T, own, strict=True):
        column[: len(rows)] = rows

    def score(variables: Variables, block: Int[np.ndarray, "rows networks"]) -> Array:
        return _each_its_own(network, variables, x.take(block.T, axis=0))

    size = rows_for_each(network, x, count, len(blocks))
    scored, logits = map_chunks(score, blocks, size, shared=(variables,)), np.empty(len(x), "f4")
    for column, rows in zip(scored.T, own, strict=True):
        logits[rows] = column[: len(rows)]
    return logits
