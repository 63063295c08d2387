"""Deal the models of a sweep out in chunks, and put their results back in order."""

from functools import partial

import flax.linen as nn
import jax
import numpy as np
import optax
from jaxtyping import Float, Int, Shaped

from rnln_jax.core.batches import arrange, noise_bank
from rnln_jax.core.networks import MLP, Variables, with_inputs
from rnln_jax.core.sweeps import Draws, Models, Schedule, Shared, Status, Trained, train_chunk
from rnln_jax.core.uneven import compact, quickest_form
from rnln_jax.scheduling.chunks import Progress, map_chunks, pad, take
from rnln_jax.scheduling.hosts import require_same
from rnln_jax.scheduling.padding import padded_for_training
from rnln_jax.scheduling.programs import program
from rnln_jax.scheduling.sizes import models_at_once

_train_small, _train_large = program(train_chunk, 3, small=True), program(train_chunk, 3)


def _blocks(models: Models, most: int) -> Int[np.ndarray, "blocks size"]:
    """Deal the models that draw the same batches into blocks of one size, repeating a few."""
    draws = np.stack([models.seed, models.split, models.fold], axis=1)
    _, group, sizes = np.unique(draws, axis=0, return_inverse=True, return_counts=True)
    size = -(-sizes.min() // -(-sizes.min() // most))
    groups = np.split(np.argsort(group, kind="stable"), sizes.cumsum()[:-1])
    return np.concatenate([pad(g, -(-len(g) // size) * size) for g in groups]).reshape(-1, size)


def sweep(
    network: nn.Module,
    optimizer: optax.GradientTransformation,
    x: Shaped[np.ndarray, "rows *features"],
    z: Shaped[np.ndarray, " rows"],
    models: Models,
    schedule: Schedule = Schedule(),
    folds: Int[np.ndarray, "splits rows"] | None = None,
    start: Variables | None = None,
    progress: Progress | None = None,
    offset: Float[np.ndarray, " rows"] | None = None,
    version: Int[np.ndarray, " models"] | None = None,
    rounds: int | None = None,
) -> Trained:
    """Train every one of ``models`` by EM. They share nothing but the table.

    Code is compiled for each network, optimiser *object*, schedule and shape, so make
    an optimiser once and pass it again.

    Args:
        network: Any Flax module from (rows, ...) to (rows,) logits.
        optimizer: Any Optax optimiser. It sees the loss as a mean over rows.
        x, z: The inputs, and 1 for each known row and 0 for the others.
        models: See `Models` and `grid`.
        schedule: See `Schedule`.
        folds: For each split, the fold of each row.
        start: The variables of an earlier sweep, to go on from.
        progress: Called as models finish.
        offset: What each row adds to the log-odds of every model's θ₁₁.
        version: If ``x`` holds several versions of the rows, end to end, which each model reads.
        rounds: Fewer than the schedule's, with no new compilation. The optimiser must have
            a hyperparameter of this name, from `optax.inject_hyperparams`.
    """
    count = len(models.theta)
    require_same(
        {"the rows": (np.shape(x), np.asarray(z)), "the sweep": (network, count, schedule)}
    )
    each = jax.tree.map(lambda value: np.broadcast_to(value, count), models._replace(theta=None))
    models = each._replace(theta=np.asarray(models.theta))
    if models.noise is not None and not schedule.sample:
        raise ValueError("Noise needs a schedule that samples its rows.")
    if offset is not None and models.learn_theta.any():
        raise ValueError("θ cannot be learnt beside an offset.")
    if folds is None:
        if np.any(models.fold >= 0):
            raise ValueError("Models that hold out a fold need `folds`.")
        folds = np.zeros((1, len(z)), np.int8)
    orders, rows = arrange(np.asarray(z, bool), folds, models.split, models.fold)
    x = np.asarray(x)
    if version is not None:
        split_of = np.zeros(len(x) // len(z), int)
        split_of[version] = models.split
        orders = orders[split_of] + len(z) * np.arange(len(split_of), dtype=np.int32)[:, None]
        models = models._replace(split=version)
        offset = None if offset is None else np.resize(offset, len(x))
    network = quickest_form(network, x)
    x = compact(network, x)
    batch = sum(schedule.sample or [len(x)])
    bank = None if models.noise is None else noise_bank(batch, x.shape[1:])
    table = Shared(x, orders, bank, None if offset is None else offset.astype("f4"))
    if schedule.sample:
        table = padded_for_training(network, table, len(z))
    if rounds is not None:
        table = table._replace(rounds=np.int32(min(rounds, schedule.rounds)))
    if table.inputs and start:
        start = with_inputs(start, table.x.shape[1])
    at_once = models_at_once(network, table.x, batch, count)
    members = _blocks(models, at_once)
    draws = take(Draws(models.seed, models.split, rows), members[:, 0])
    if not models.learn_theta.any():
        models = models._replace(learn_theta=None)
    train = _train_small if type(network) is MLP and count > 1 else _train_large
    result = map_chunks(
        partial(train, network, optimizer, schedule),
        (draws, *take((models, start), members)),
        at_once // members.shape[1],
        progress and (lambda done, total: progress(done * count // total, count)),
        shared=(table,),
    )
    place = np.unravel_index(np.unique(members, return_index=True)[1], members.shape)
    variables, theta = take(result, place)
    if table.inputs:
        variables = with_inputs(variables, table.inputs)
    leaves = [leaf.reshape(count, -1) for leaf in jax.tree.leaves((variables, theta))]
    finite = np.all([np.isfinite(leaf).all(axis=1) for leaf in leaves], axis=0)
    return Trained(variables, theta, np.where(finite, Status.OK, Status.DIVERGED))
