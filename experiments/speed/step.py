"""The sweep's training step against batched PyTorch, at equal work, on a simulated table.

On a GPU, PyTorch runs as CUDA graphs.
"""

from functools import partial

import jax
from absl import app, flags, logging

from experiments.speed.contenders import OURS, sweeps, why_no_baseline
from experiments.speed.timing import race
from experiments.speed.torch_sweep import WAYS
from rnln_jax import profile_likelihood
from rnln_jax.commands.startup import configure_gpu
from rnln_jax.data.simulated import simulate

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
    configure_gpu()
    if reason := why_no_baseline():
        raise app.UsageError(reason)
    features, z, _truth = simulate()
    rivals, networks, updates = sweeps(
        THETAS.value, RESTARTS.value, FOLDS.value, ROUNDS.value, TORCH.value
    )
    square, product = jax.numpy.ones((_SIDE, _SIDE)), partial(jax.numpy.matmul, precision="highest")
    others = {
        "product": lambda: product(square, square).block_until_ready(),
        "figure": lambda: profile_likelihood(features, z),
    }
    times = race(rivals | others, REPEATS.value)

    print(f"{networks:,} networks on {jax.devices()[0].device_kind}")
    for name in rivals:
        ratio = times[name] / times[OURS]
        print(f"{name:20} {updates / times[name] / 1e6:8.1f} million row updates/s {ratio:6.2f}×")
    peak = 2 * _SIDE**3 / times["product"]
    share = updates * _FLOP_PER_UPDATE / times[OURS] / peak
    print(f"That is {share:.0%} of a large float32 product's {peak / 1e9:,.0f} GFLOP/s.")
    print(f"The whole of Figure 6 takes {times['figure']:.2f} s, compiled.")


if __name__ == "__main__":
    app.run(main)
