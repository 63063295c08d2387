"""`profile_likelihood` against plain minibatch Adam in batched PyTorch, to equal likelihood.

PyTorch gets the same encoded inputs and several step sizes, and its checks are not timed.
"""

from functools import partial

import numpy as np
from absl import app, flags, logging

from experiments.speed.timing import race, seconds
from experiments.speed.torch_sweep import TorchSweep, repeat
from rnln_jax import profile_likelihood
from rnln_jax.data.simulated import simulate
from rnln_jax.encoding.tables import TableEncoder

THETAS = flags.DEFINE_integer("thetas", 96, "Values of θ₁₁.")
RATES = flags.DEFINE_list("rates", ["0.001", "0.003", "0.01", "0.03"], "PyTorch's step sizes.")
BATCH = flags.DEFINE_integer("batch", 512, "PyTorch's rows in each step.")
PATIENCE = flags.DEFINE_float("patience", 30, "PyTorch stops at this many times our seconds.")

_CHECK_EVERY = 100


def main(_: list[str]) -> None:
    logging.set_verbosity(logging.WARNING)
    features, z, _truth = simulate()
    thetas = np.linspace(0.01, 0.99, THETAS.value)
    ours = partial(profile_likelihood, features, z, thetas)
    target, time = ours()["log_likelihood"].mean(), race({"": ours}, 5)[""]
    print(f"Simulated table. rnln-jax: mean log-likelihood {target:.1f} in {time:.2f} s")

    x = TableEncoder.fit(features).encode(features)
    for rate in map(float, RATES.value):
        baseline, spent, best = TorchSweep(x, z, thetas, rate), 0.0, -np.inf
        step = partial(baseline.plain_step, BATCH.value)
        while best < target and spent < PATIENCE.value * time:
            spent += seconds(partial(repeat, step, _CHECK_EVERY))
            best = max(best, baseline.mean_log_likelihood())
        outcome = "reached" if best >= target else "was stopped at"
        print(f"PyTorch at {rate}: {outcome} {best:.1f} in {spent:.2f} s, {spent / time:.1f}×")


if __name__ == "__main__":
    app.run(main)
