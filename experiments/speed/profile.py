"""`profile_likelihood` against plain minibatch Adam in batched PyTorch, to equal likelihood.

PyTorch gets the same encoded inputs and several step sizes, and its checks are not timed.
"""

from functools import partial

import numpy as np
import pandas as pd
from absl import app, flags, logging

from experiments.speed.timing import race, seconds
from experiments.speed.torch_sweep import TorchSweep, repeat
from rnln_jax import profile_likelihood
from rnln_jax.data.simulated import simulate
from rnln_jax.encoding.tables import TableEncoder

TABLES = flags.DEFINE_list("tables", [], "CSVs with the label in `known`. Default: simulated.")
THETAS = flags.DEFINE_integer("thetas", 96, "Values of θ₁₁.")
RATES = flags.DEFINE_list("rates", ["0.01", "0.03", "0.003", "0.001"], "PyTorch's step sizes.")
BATCH = flags.DEFINE_integer("batch", 512, "PyTorch's rows in each step.")
PATIENCE = flags.DEFINE_float("patience", 30, "PyTorch stops at this many times our seconds.")

_CHECK_EVERY = 100


def compare(name: str, features: pd.DataFrame, z: np.ndarray) -> None:
    thetas = np.linspace(0.01, 0.99, THETAS.value)
    ours = partial(profile_likelihood, features, z, thetas)
    target, time = ours()["log_likelihood"].mean(), race({"": ours}, 5)[""]
    print(f"{name}. rnln-jax: mean log-likelihood {target:.1f} in {time:.2f} s")

    x, limit = TableEncoder.fit(features).encode(features), PATIENCE.value * time
    for rate in map(float, RATES.value):
        baseline, spent, best = TorchSweep(x, z, thetas, rate), 0.0, -np.inf
        step = partial(baseline.plain_step, BATCH.value)
        while best < target and spent < limit:
            spent += seconds(partial(repeat, step, _CHECK_EVERY))
            best = max(best, baseline.mean_log_likelihood())
        outcome = "reached" if best >= target else "was stopped at"
        print(f"PyTorch at {rate}: {outcome} {best:.1f} in {spent:.2f} s, {spent / time:.1f}×")
        limit = min(limit, spent)  # only its quickest step size counts


def main(_: list[str]) -> None:
    logging.set_verbosity(logging.WARNING)
    if not TABLES.value:
        compare("Simulated table", *simulate()[:2])
    for path in TABLES.value:
        features = pd.read_csv(path)
        known = features.pop("known").to_numpy(bool)
        compare(path, features, known)


if __name__ == "__main__":
    app.run(main)
