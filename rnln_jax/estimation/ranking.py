"""Rank the rows out of fold, with an ensemble of networks from one sweep."""

import functools
import itertools
from typing import NamedTuple

import flax.linen as nn
import numpy as np
import optax
from jaxtyping import Bool, Float, Int

from rnln_jax.core import Blur, Models, Penalty, Schedule, Status, mean_logits, sweep
from rnln_jax.core.channel import restricted_channel
from rnln_jax.core.chunks import Progress, take
from rnln_jax.core.networks import Variables
from rnln_jax.errors import InputError
from rnln_jax.estimation.metrics import auc
from rnln_jax.estimation.units import Units, draw_folds

FOLDS = 5

THETA_POWERS = (0.85, 0.6, 0.35)
"""θ₁₁ lies between the known share and 1, so the grid is powers of that share."""

REGULARISERS = (
    # L2, group lasso, input noise, input dropout
    (0.1, 0.0, 0.1, 0.0),
    (0.1, 0.0, 0.3, 0.0),
    (0.03, 0.0, 0.5, 0.0),
    (0.3, 1.0, 0.2, 0.1),
    (0.1, 3.0, 0.2, 0.0),
    (0.03, 3.0, 0.5, 0.1),
    (0.1, 3.0, 0.3, 0.25),
    (0.3, 8.0, 0.1, 0.0),
)

SETTINGS = np.array(
    [(power, *rest) for power, rest in itertools.product(THETA_POWERS, REGULARISERS)]
)


class Ranking(NamedTuple):
    """The settings that trained without diverging, best first.

    Attributes:
        variables: Their networks, with (settings, folds) as the leading axes.
        folds: The fold of each row, in each setting's own split.
        logits: Each row's logit from the network that did not see it.
    """

    variables: Variables
    folds: Int[np.ndarray, "settings rows"]
    logits: Float[np.ndarray, "settings rows"]


@functools.cache
def adam(rounds: int) -> optax.GradientTransformation:
    """Adam with cosine decay. One object for each length, so that code compiles once."""
    return optax.adam(optax.cosine_decay_schedule(0.03, rounds), b2=0.99)


def held_out_logits(
    network: nn.Module,
    variables: Variables,
    x: Float[np.ndarray, "rows inputs"],
    fold: Int[np.ndarray, " rows"],
) -> Float[np.ndarray, " rows"]:
    """Score each row with the one of a setting's networks that held it out."""
    logits = np.empty(len(x), np.float32)
    for index in np.flatnonzero(np.bincount(fold)):
        rows = np.flatnonzero(fold == index)
        logits[rows] = mean_logits(network, take(variables, slice(index, index + 1)), x[rows])
    return logits


def rank_rows(
    network: nn.Module,
    x: Float[np.ndarray, "rows inputs"],
    z: Bool[np.ndarray, " rows"],
    units: Units,
    theta11: float | None,
    rounds: int,
    rng: np.random.Generator,
    progress: Progress | None = None,
) -> Ranking:
    """Train every setting on every fold, and order the settings by out-of-fold AUC."""
    folds = draw_folds(units, z, len(SETTINGS), FOLDS, rng)
    split, fold = np.divmod(np.arange(len(SETTINGS) * FOLDS), FOLDS)
    power, l2, lasso, spread, dropout = SETTINGS[split].T
    models = Models(
        theta=restricted_channel(np.full(len(split), theta11 or z.mean() ** power)),
        seed=rng.integers(2**32, size=len(split), dtype=np.uint32),
        split=split,
        fold=fold,
        penalty=Penalty(l2, lasso),
        blur=Blur(spread, dropout),
    )
    trained = sweep(network, adam(rounds), x, z, models, Schedule(rounds), folds, progress=progress)
    variables, _, status = take(trained, np.arange(len(split)).reshape(-1, FOLDS))

    logits = np.stack(
        [held_out_logits(network, take(variables, i), x, folds[i]) for i in range(len(SETTINGS))]
    )
    sound = np.flatnonzero((status == Status.OK).all(axis=1) & np.isfinite(logits).all(axis=1))
    if not len(sound):
        raise InputError("Training diverged under every setting. Try another network.")
    order = sound[np.argsort([-auc(logits[i], z) for i in sound], kind="stable")]
    return take(Ranking(variables, folds, logits), order)
