"""Our sweep and PyTorch's, set up for equal work on a simulated table."""

import importlib.util
from collections.abc import Sequence
from functools import partial

import jax
import numpy as np

from experiments.speed.timing import Rivals
from rnln_jax import core
from rnln_jax.data.simulated import simulate
from rnln_jax.estimation.rank.plans import adam

OURS = "rnln-jax"


def why_no_baseline() -> str | None:
    """What keeps PyTorch from running on the kind of device that JAX uses, if anything."""
    if not importlib.util.find_spec("torch"):
        return "PyTorch is not installed"
    from experiments.speed.torch_sweep import DEVICE

    if jax.default_backend() != DEVICE.replace("cuda", "gpu"):
        return f"JAX runs on {jax.default_backend()}, but PyTorch on {DEVICE}"
    return None


def sweeps(
    thetas: int, restarts: int, folds: int | None, rounds: int, ways: Sequence[str]
) -> tuple[Rivals, int, int]:
    """The contenders, the networks that each trains, and the row updates that this takes."""
    features, z, _truth = simulate()
    x, fold = features.to_numpy(np.float32), np.arange(len(z)) % (folds or 1)
    models = core.grid(np.linspace(0.01, 0.99, thetas), restarts, folds)
    schedule, optimizer = core.Schedule(rounds), adam(0.03, rounds)
    assert schedule.sample

    rivals: Rivals = {
        OURS: partial(core.sweep, core.MLP(), optimizer, x, z, models, schedule, fold[None])
    }
    for way in ways:
        from experiments.speed.torch_sweep import TorchSweep, repeat

        # On both sides, the models that differ only in θ₁₁ share their batches.
        by_block = models.theta[:, 1, 1].reshape(thetas, -1).T
        baseline = TorchSweep(x, z, by_block.ravel(), 0.03)
        step = baseline.sampled_step(way, schedule.sample, fold, models.fold[: len(by_block)])
        rivals[f"PyTorch, {way}"] = partial(repeat, step, rounds)
    return rivals, len(models.theta), len(models.theta) * rounds * sum(schedule.sample)
