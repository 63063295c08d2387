"""One EM step of one model (the paper's Table 1). Every fit is a `vmap` of this."""

from functools import partial
from typing import Any, NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
import optax
from jax.typing import ArrayLike
from jaxtyping import PRNGKeyArray

from rnln_jax.core.channel import (
    Channel,
    Labels,
    PerRow,
    Scalar,
    e_step,
    log_likelihood,
    offset_channel,
    update_theta,
    weighted_cross_entropy,
)
from rnln_jax.core.networks import Inputs, Variables, forward, forward_training


class State(NamedTuple):
    """What one EM step hands to the next."""

    variables: Variables
    optimizer_state: optax.OptState
    theta: Channel


class Info(NamedTuple):
    """What the E-step saw, that is, the model before this step's updates."""

    log_likelihood: Scalar
    posterior: PerRow


class Batch(NamedTuple):
    """Rows for one EM step. A row of weight 0 plays no part.

    With an ``offset``, each row has its own θ₁₁, as in `offset_channel`. Eq. 7 then no longer
    applies, so θ is not learnt.
    """

    x: Inputs
    z: Labels
    weights: PerRow
    offset: PerRow | None = None


class Penalty(NamedTuple):
    """Terms added to the M-step's loss.

    Attributes:
        l2: Multiplies the sum of the squares of every kernel.
        lasso: Multiplies the summed lengths of each input's weights (the group lasso),
            along the first axis of the kernel of a layer named ``input``: the units in
            `MLP`, and the four bases at each position in `DeepBind`.
    """

    l2: ArrayLike = 0.0
    lasso: ArrayLike = 0.0

    def of(self, params: Any) -> Scalar:
        kernels = [leaf for leaf in jax.tree.leaves(params) if leaf.ndim > 1]
        total = jnp.asarray(self.l2) * sum(jnp.square(kernel).sum() for kernel in kernels)
        if "kernel" in params.get("input", {}):
            # The constant keeps the gradient finite where an input's weights are all 0.
            squares = jnp.square(params["input"]["kernel"]).sum(axis=0) + 1e-8
            total += self.lasso * jnp.sqrt(squares).sum()
        return total


def init_state(
    optimizer: optax.GradientTransformation, variables: Variables, theta: Channel
) -> State:
    """The state from which EM starts."""
    return State(variables, optimizer.init(variables["params"]), theta)


def m_step(
    network: nn.Module,
    optimizer: optax.GradientTransformation,
    state: State,
    batch: Batch,
    posterior: PerRow,
    key: PRNGKeyArray,
    penalty: Penalty | None = None,
    epochs: int = 1,
    minibatch: int | None = None,
) -> State:
    """Raise Eq. 8 by gradient steps, with the posterior held fixed.

    Each of the ``epochs`` is one step on the whole batch or, given ``minibatch``, one
    pass through it in shuffled minibatches of that many rows.
    """
    rows = len(posterior)
    size = min(minibatch or rows, rows)
    updates = -(-rows // size)

    def descend(state: State, part: Batch, target: PerRow, key: PRNGKeyArray) -> State:
        def loss(params: Any) -> tuple[Scalar, Variables]:
            variables = {**state.variables, "params": params}
            logits, updated = forward_training(network, variables, part.x, key)
            value = updates * weighted_cross_entropy(logits, target, part.weights)
            return (value if penalty is None else value + penalty.of(params)), updated

        params = state.variables["params"]
        gradient, updated = jax.grad(loss, has_aux=True)(params)
        change, optimizer_state = optimizer.update(gradient, state.optimizer_state, params)
        variables = {**updated, "params": optax.apply_updates(params, change)}
        return State(variables, optimizer_state, state.theta)

    def epoch(state: State, key: PRNGKeyArray) -> State:
        if updates == 1:
            return descend(state, batch, posterior, key)
        order = jax.random.permutation(key, updates * size).reshape(updates, size)

        def update(index: int, state: State) -> State:
            # Indices past the end fill out the minibatches with rows of weight 0.
            part, target = jax.tree.map(
                lambda values: values.at[order[index]].get(mode="fill", fill_value=0),
                (batch, posterior),
            )
            return descend(state, part, target, jax.random.fold_in(key, index))

        return jax.lax.fori_loop(0, updates, update, state)

    if epochs == 1:  # Outside a loop, XLA shares this forward pass with the E-step's.
        return epoch(state, key)
    keys = jax.random.split(key, epochs)
    return jax.lax.fori_loop(0, epochs, lambda index, state: epoch(state, keys[index]), state)


@partial(jax.jit, static_argnames=("network", "optimizer", "epochs", "minibatch"))
def em_step(
    network: nn.Module,
    optimizer: optax.GradientTransformation,
    state: State,
    batch: Batch,
    key: PRNGKeyArray,
    learn_theta: ArrayLike = True,
    penalty: Penalty | None = None,
    epochs: int = 1,
    minibatch: int | None = None,
) -> tuple[State, Info]:
    """The E-step, the θ update and the network's M-step, on one batch.

    The loss is the weighted sum over the batch, so weights that add up to 1 make it a
    mean. ``learn_theta``, the penalty, θ and the weights are traced: models that
    differ in them can share one `vmap`. See `m_step` for ``epochs`` and ``minibatch``.
    """
    logits = forward(network, state.variables, batch.x)
    channel = state.theta
    if batch.offset is not None:
        channel, learn_theta = offset_channel(channel, batch.offset), False
    posterior = e_step(logits, batch.z, channel)
    info = Info(log_likelihood(logits, batch.z, channel, batch.weights), posterior)
    theta = jnp.where(learn_theta, update_theta(posterior, batch.z, batch.weights), state.theta)
    state = m_step(network, optimizer, state, batch, posterior, key, penalty, epochs, minibatch)
    return state._replace(theta=theta), info
