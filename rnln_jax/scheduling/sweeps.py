"""Deal the models of a sweep out in chunks, and put their results back in order."""

from functools import partial

import flax.linen as nn
import jax
import numpy as np
import optax
from jaxtyping import Float, Int, Shaped

from rnln_jax.core.batches import arrange, noise_bank
from rnln_jax.core.networks import Variables
from rnln_jax.core.sweeps import Draws, Models, Schedule, Shared, Status, Trained, train_chunk
from rnln_jax.core.uneven import compact, quickest_form
from rnln_jax.scheduling.chunks import Progress, map_chunks, pad, take
from rnln_jax.scheduling.hosts import require_same
from rnln_jax.scheduling.sizes import models_at_once

_PADDED_CELLS = 1 << 23
"""A larger table is not copied to pad it. Compiling anew is then a small part of the work."""


def _blocks(models: Models, most: int) -> Int[np.ndarray, "blocks size"]:
    """Deal the models that draw the same batches into blocks of one size, repeating a few."""
    draws = np.stack([models.seed, models.split, models.fold], axis=1)
    _, group, sizes = np.unique(draws, axis=0, return_inverse=True, return_counts=True)
    size = -(-sizes.min() // -(-sizes.min() // most))
    groups = np.split(np.argsort(group, kind="stable"), sizes.cumsum()[:-1])
    return np.concatenate([pad(g, -(-len(g) // size) * size) for g in groups]).reshape(-1, size)


def _bucket(rows: int) -> int:
    """Round a row count up, so that tables of about one size share compiled code."""
    return max(1 << (rows - 1).bit_length(), 1 << 13)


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
    if schedule.sample and _bucket(len(x)) * x[0].size <= _PADDED_CELLS:
        x = pad(x, _bucket(len(x)))
        orders = np.pad(orders, ((0, 0), (0, _bucket(len(z)) - len(z))))
    batch = sum(schedule.sample or [len(x)])
    bank = None if models.noise is None else noise_bank(batch, x.shape[1:])
    table = Shared(x, orders, bank, None if offset is None else pad(offset.astype("f4"), len(x)))
    at_once = models_at_once(network, x, batch, count)
    members = _blocks(models, at_once)
    draws = take(Draws(models.seed, models.split, rows), members[:, 0])
    if not models.learn_theta.any():
        models = models._replace(learn_theta=None)
    result = map_chunks(
        partial(train_chunk, network, optimizer, schedule),
        (draws, *take((models, start), members)),
        at_once // members.shape[1],
        progress and (lambda done, total: progress(done * count // total, count)),
        shared=(table,),
    )
    place = np.unravel_index(np.unique(members, return_index=True)[1], members.shape)
    variables, theta = take(result, place)
    leaves = [leaf.reshape(count, -1) for leaf in jax.tree.leaves((variables, theta))]
    finite = np.all([np.isfinite(leaf).all(axis=1) for leaf in leaves], axis=0)
    return Trained(variables, theta, np.where(finite, Status.OK, Status.DIVERGED))
