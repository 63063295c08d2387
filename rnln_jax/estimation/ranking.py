"""Rank the rows out of fold, with an ensemble of networks from the sweep."""

from collections.abc import Iterator
from typing import NamedTuple

import flax.linen as nn
import jax
import numpy as np
from jaxtyping import Bool, Float, Int

from rnln_jax.core import Schedule, Status, mean_logits, sweep
from rnln_jax.core.chunks import Progress, pad, take
from rnln_jax.core.networks import Variables
from rnln_jax.errors import InputError
from rnln_jax.estimation.settings import (
    CHOSEN,
    FOLDS,
    adam,
    all_settings,
    best_first,
    choose,
    models_for,
    repeats,
)
from rnln_jax.estimation.signal import signal_p_value
from rnln_jax.estimation.units import Units, draw_folds

_KEPT_SPLITS = 2 * CHOSEN
_DIVERGED = "Training diverged under every setting. Try another network."


class Ranking(NamedTuple):
    """The rows' scores, and networks that score new rows on the same scale.

    Attributes:
        score: A weighted mean of each row's logits from networks that did not see it.
        p_value: Of the test for signal.
        variables, weights: The networks, split by split and fold by fold, and the weight
            of each in the mean.
        folds: The fold of each row in those splits.
    """

    score: Float[np.ndarray, " rows"]
    p_value: float
    variables: Variables
    weights: Float[np.ndarray, " networks"]
    folds: Int[np.ndarray, "splits rows"]


class _Split(NamedTuple):
    """One setting, trained on every fold of a split of its own."""

    setting: int
    variables: Variables
    fold: Int[np.ndarray, " rows"]
    logits: Float[np.ndarray, " rows"]


def _held_out_logits(
    network: nn.Module,
    variables: Variables,
    x: Float[np.ndarray, "rows inputs"],
    fold: Int[np.ndarray, " rows"],
) -> Float[np.ndarray, " rows"]:
    """Score each row with the one of a split's networks that held it out."""
    logits = np.empty(len(x), np.float32)
    for index in np.flatnonzero(np.bincount(fold)):
        rows = np.flatnonzero(fold == index)
        one = take(variables, slice(index, index + 1))
        logits[rows] = mean_logits(network, one, x.take(rows, axis=0))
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
    """Try every setting, then train the best ones again on new splits and average them.

    The new splits leave behind the luck that helped a setting to be chosen.
    """
    settings = all_settings(z.mean(), theta11)
    total, done = (len(settings) + CHOSEN * repeats(len(z))) * FOLDS, 0

    def report(count: int, _: int) -> None:
        if progress:
            progress(done + count, total)

    def train(wanted: list[int]) -> Iterator[_Split]:
        """Yield the splits in which no network diverged."""
        nonlocal done
        for start in range(0, len(wanted), len(settings)):
            part = wanted[start : start + len(settings)]
            folds = draw_folds(units, z, len(part), FOLDS, rng)
            models = models_for(settings[part], rng)
            one_shape = pad(folds, len(settings))  # so that every sweep runs the same code
            trained = sweep(
                network, adam(rounds), x, z, models, Schedule(rounds), one_shape, progress=report
            )
            done += len(part) * FOLDS
            for index, setting in enumerate(part):
                variables, _, status = take(trained, models.split == index)
                logits = _held_out_logits(network, variables, x, folds[index])
                if (status == Status.OK).all() and np.isfinite(logits).all():
                    yield _Split(setting, variables, folds[index], logits)

    trials = {split.setting: split.logits for split in train(list(range(len(settings))))}
    if not trials:
        raise InputError(_DIVERGED)
    order = best_first(trials, z)
    p_value = signal_p_value([trials[setting] for setting in order], z, units)
    chosen = choose(settings, order, trials[order[0]], z)
    # Each setting counts alike, however widely its logits spread.
    scale = {setting: 1 / max(float(trials[setting].std()), 1e-3) for setting in chosen}
    del trials

    score, count, kept = np.zeros(len(z)), 0, []
    for count, split in enumerate(train(chosen * repeats(len(z))), 1):
        score += scale[split.setting] * split.logits
        if count <= _KEPT_SPLITS:
            kept.append(split)
    if not kept:
        raise InputError(_DIVERGED)
    variables = jax.tree.map(lambda *parts: np.concatenate(parts), *(s.variables for s in kept))
    weights = np.repeat([scale[split.setting] for split in kept], FOLDS)
    return Ranking(score / count, p_value, variables, weights, np.stack([s.fold for s in kept]))
