"""Train many models at once: the one EM step, looped over rounds and vmapped over models."""

import enum
from functools import partial
from typing import Any, NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import optax
from jaxtyping import Array, Float, Int

from rnln_jax.core.batches import Noise, TrainingRows, draw_rows, every_row
from rnln_jax.core.channel import Channel, restricted_channel
from rnln_jax.core.em import Batch, Penalty, State, em_step, init_state
from rnln_jax.core.networks import Variables, init_variables, input_kernel, with_input_kernel


class Status(enum.IntEnum):
    """How a model's training ended."""

    OK = 0
    DIVERGED = 1


class Schedule(NamedTuple):
    """How long every model of a sweep trains, and on what.

    Attributes:
        rounds: The number of EM steps.
        sample: How many (known, unlabeled) rows each round draws, so that its cost does
            not depend on the table's size. ``None`` uses every training row.
        epochs, minibatch: The work of each M-step, as in `m_step`.
    """

    rounds: int = 400
    sample: tuple[int, int] | None = (64, 192)
    epochs: int = 1
    minibatch: int | None = None


class Models(NamedTuple):
    """What tells a sweep's models apart. All but ``theta`` can be one value for all.

    Attributes:
        theta: The (models, 2, 2) starting channels.
        seed: Decides the starting weights, the batches and the noise.
        learn_theta: Whether EM updates the channel.
        split, fold: The model does not see the rows where ``folds[split] == fold``.
            With a fold of −1 it sees them all.
        penalty: In units of the log-likelihood summed over the training rows.
        noise: Input noise, for a sampled schedule.
    """

    theta: Any
    seed: Any = 0
    learn_theta: Any = False
    split: Any = 0
    fold: Any = -1
    penalty: Penalty | None = None
    noise: Noise | None = None


class Trained(NamedTuple):
    """A sweep's result, with the models on the leading axis of every array."""

    variables: Variables
    theta: Float[Array | np.ndarray, "*models 2 2"]
    status: Int[Array | np.ndarray, "*models"]


def grid(theta11: Any, restarts: int = 1, folds: int | None = None, seed: int = 0) -> Models:
    """One restricted-channel model for each (θ₁₁, restart, fold), the last fastest.

    Models that differ only in θ₁₁ share a seed, so a curve over θ₁₁ is not jagged with luck.
    """
    held_out = np.arange(folds) if folds else [-1]
    theta, _, fold = (
        axis.ravel() for axis in np.meshgrid(theta11, range(restarts), held_out, indexing="ij")
    )
    seeds = np.random.SeedSequence(seed).generate_state(restarts * len(held_out))
    return Models(np.asarray(restricted_channel(theta)), np.resize(seeds, len(theta)), fold=fold)


def _start_at_known_share(variables: Variables, rows: TrainingRows, model: Models) -> Variables:
    """Set the bias of a layer named ``output``, so that g starts near known share / θ₁₁."""
    params = variables["params"]
    if "bias" not in params.get("output", {}):
        return variables
    prior = jnp.clip(rows.size[1] / rows.total / model.theta[1, 1], 1e-6, 0.9)
    bias = params["output"]["bias"]
    bias += jax.scipy.special.logit(prior).astype(bias.dtype)
    return {**variables, "params": {**params, "output": {**params["output"], "bias": bias}}}


def _start_without_padding(variables: Variables, inputs: Int[Array, ""]) -> Variables:
    """Give an `MLP`'s first layer the spread that it would have with only these inputs."""
    kernel = input_kernel(variables)
    gain = jnp.sqrt(kernel.shape[1] / inputs).astype(kernel.dtype)
    return with_input_kernel(variables, kernel * gain * (jnp.arange(kernel.shape[1]) < inputs))


class Shared(NamedTuple):
    """What all of a sweep's models read: the inputs, orders of rows, noise and offsets of θ₁₁.

    If ``inputs`` is given, the network is an `MLP`, and the columns of ``x`` past so many are 0.
    ``rounds`` ends the schedule early, and becomes the optimiser's hyperparameter of that name.
    """

    x: Any
    orders: Any
    bank: Any
    offset: Any
    inputs: Any = None
    rounds: Any = None


class Draws(NamedTuple):
    """What decides a model's batches. Models that agree in it share the work of drawing them."""

    seed: Int[Array, ""]
    split: Int[Array, ""]
    rows: TrainingRows


def _train_one(
    network: nn.Module,
    optimizer: optax.GradientTransformation,
    schedule: Schedule,
    table: Shared,
    draws: Draws,
    model: Models,
    variables: Variables | None,
) -> tuple[Variables, Channel]:
    x, order, rows = table.x, table.orders[draws.split], draws.rows
    init_key, draw_key, round_key = jax.random.split(jax.random.key(draws.seed), 3)
    # A block shares a seed, so θ₁₁'s bits give each of its models dropout of its own.
    round_key = jax.random.fold_in(round_key, model.theta[1, 1].astype("float32").view("uint32"))
    if variables is None:
        variables = _start_at_known_share(init_variables(network, init_key, x), rows, model)
        if table.inputs is not None:
            variables = _start_without_padding(variables, table.inputs)
    penalty = jax.tree.map(lambda strength: strength / rows.total, model.penalty)

    def batch_of(index: Array) -> Batch:
        return Batch(x[index], z, weights, None if table.offset is None else table.offset[index])

    if schedule.sample:
        drawn, z, weights = draw_rows(order, rows, draw_key, schedule.rounds, *schedule.sample)
    else:
        index, z, weights = every_row(order, rows)
        everything = batch_of(index)

    def one_round(step: Array, state: State) -> State:
        batch = batch_of(drawn[step]) if schedule.sample else everything
        if table.bank and model.noise:
            batch = batch._replace(x=model.noise.of(batch.x, table.bank, step))
        key, work = jax.random.fold_in(round_key, step), (schedule.epochs, schedule.minibatch)
        learn_theta = False if model.learn_theta is None else model.learn_theta
        after, _ = em_step(network, optimizer, state, batch, key, learn_theta, penalty, *work)
        # If no model learns θ, leaving its update unused lets the compiler drop it.
        return after._replace(theta=state.theta) if model.learn_theta is None else after

    state = init_state(optimizer, variables, model.theta)
    rounds = schedule.rounds
    if table.rounds is not None:
        rounds = table.rounds
        paced = optax.tree.set(state.optimizer_state, rounds=table.rounds.astype("f4"))
        state = state._replace(optimizer_state=paced)
    state = jax.lax.fori_loop(0, rounds, one_round, state)
    return state.variables, state.theta


def train_chunk(
    network: nn.Module,
    optimizer: optax.GradientTransformation,
    schedule: Schedule,
    table: Shared,
    chunk: tuple[Draws, Models, Variables | None],
) -> tuple[Variables, Channel]:
    """Blocks lie on the leading axis, and the models that share a block's draws on the second."""
    one = partial(_train_one, network, optimizer, schedule, table)
    draws, models, variables = chunk
    if models.theta.shape[1] > 1:
        return jax.vmap(jax.vmap(one, (None, 0, 0)))(*chunk)
    # A second batch axis, even of length 1, would cost a copy before each product.
    trained = jax.vmap(one)(draws, *jax.tree.map(lambda leaf: leaf[:, 0], (models, variables)))
    return jax.tree.map(lambda leaf: leaf[:, None], trained)
