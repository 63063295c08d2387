"""The sweep's training step against batched PyTorch, at equal work, on a simulated table.

On a GPU, PyTorch runs as CUDA graphs.
"""

import os
from functools import partial

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # the card is shared

import jax
import numpy as np
from absl import app, flags, logging

from experiments.speed.timing import Rivals, race
from experiments.speed.torch_sweep import DEVICE, WAYS, TorchSweep, repeat
from rnln_jax import core, profile_likelihood
from rnln_jax.data.simulated import simulate
from rnln_jax.estimation.rank.plans import adam

THETAS = flags.DEFINE_integer("thetas", 96, "Values of θ₁₁.")
RESTARTS = flags.DEFINE_integer("restarts", 1, "Restarts for each.")
FOLDS = flags.DEFINE_integer("folds", None, "Folds for each restart.")
ROUNDS = flags.DEFINE_integer("rounds", 1000, "Steps for each network.")
TORCH = flags.DEFINE_list("ways", list(WAYS), "How PyTorch gets its gradients.")
REPEATS = flags.DEFINE_integer("repeats", 5, "Timed runs of each contender.")

_FLOP_PER_UPDATE = 2 * (2 * 13 * 8 + 3 * 8 * 5 + 3 * 5)
"""Each product runs forward and for its weights' gradient, and past the first for its input's."""

_SIDE = 4096


def main(_: list[str]) -> None:
    logging.set_verbosity(logging.WARNING)
    if (jax.default_backend() == "cpu") != (DEVICE == "cpu"):
        raise app.UsageError(f"JAX runs on {jax.default_backend()}, but PyTorch on {DEVICE}.")
    features, z, _truth = simulate()
    x, folds = features.to_numpy(np.float32), np.arange(len(z)) % (FOLDS.value or 1)
    models = core.grid(np.linspace(0.01, 0.99, THETAS.value), RESTARTS.value, FOLDS.value)
    schedule, optimizer = core.Schedule(ROUNDS.value), adam(0.03, ROUNDS.value)
    assert schedule.sample

    rivals: Rivals = {
        "rnln-jax": partial(core.sweep, core.MLP(), optimizer, x, z, models, schedule, folds[None])
    }
    for way in TORCH.value:
        # On both sides, the models that differ only in θ₁₁ share their batches.
        by_block = models.theta[:, 1, 1].reshape(THETAS.value, -1).T
        baseline = TorchSweep(x, z, by_block.ravel(), 0.03)
        step = baseline.sampled_step(way, schedule.sample, folds, models.fold[: len(by_block)])
        rivals[f"PyTorch, {way}"] = partial(repeat, step, ROUNDS.value)
    square, product = jax.numpy.ones((_SIDE, _SIDE)), partial(jax.numpy.matmul, precision="highest")
    others = {
        "product": lambda: product(square, square).block_until_ready(),
        "figure": lambda: profile_likelihood(features, z),
    }
    times = race(rivals | others, REPEATS.value)

    updates = len(models.theta) * ROUNDS.value * sum(schedule.sample)
    print(f"{len(models.theta):,} networks on {jax.devices()[0].device_kind}")
    for name in rivals:
        ratio = times[name] / times["rnln-jax"]
        print(f"{name:20} {updates / times[name] / 1e6:8.1f} million row updates/s {ratio:6.2f}×")
    peak = 2 * _SIDE**3 / times["product"]
    share = updates * _FLOP_PER_UPDATE / times["rnln-jax"] / peak
    print(f"That is {share:.0%} of a large float32 product's {peak / 1e9:,.0f} GFLOP/s.")
    print(f"The whole of Figure 6 takes {times['figure']:.2f} s, compiled.")


if __name__ == "__main__":
    app.run(main)
