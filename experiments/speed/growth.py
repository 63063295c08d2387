"""Time, memory and accuracy of the estimator as a simulated table grows.

The positives lie beyond a curved boundary, so that more rows can teach the networks more.
"""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from absl import app, flags
from jaxtyping import Bool, Float

from experiments.speed.timing import peak_gigabytes, seconds
from rnln_jax import RNLNClassifier
from rnln_jax.data.simulated import reveal
from rnln_jax.estimation.explain.metrics import auc

SHAPES = flags.DEFINE_list(
    "shapes",
    ["1000x13", "10000x13", "100000x13", "1000000x13", "10000000x13", "20000x2000"],
    "Each is ROWSxCOLUMNS, with at least 5 columns.",
)


def curved(
    rows: int, columns: int, rng: np.random.Generator
) -> tuple[Float[np.ndarray, "rows columns"], Bool[np.ndarray, " rows"]]:
    """A float32 table and its true classes, of which about a third are positive."""
    x = rng.standard_normal((rows, columns), np.float32)
    bend = x[:, 0] + np.sin(2 * x[:, 1]) + x[:, 2] * x[:, 3] / 2 + np.abs(x[:, 4])
    return x, bend + 0.1 * rng.standard_normal(rows, np.float32) > 1.4


def measure(rows: int, columns: int) -> dict[str, Any]:
    """Run in a process of its own, so that its peak memory is this table's."""
    rng = np.random.default_rng(0)
    x, truth = curved(rows, columns, rng)
    known = reveal(truth, 0.11, rng)
    first = seconds(partial(RNLNClassifier(random_state=0).fit, x, known))
    model = RNLNClassifier(random_state=0)
    again = seconds(partial(model.fit, x, known))
    return {
        "table": f"{rows:,} × {columns:,}",
        "first fit (s)": first,
        "fit (s)": again,
        "predict (s)": min(seconds(partial(model.predict_proba, x)) for _ in range(2)),
        "peak (GB)": peak_gigabytes(),
        "limit (GB)": 4 * x.nbytes / 1e9 + 1,
        "AUC": auc(model.posterior_[~known], truth[~known]),
        "prior error": abs(model.prior_ - truth.mean()),
        "interval width": np.ptp(model.prior_interval_),
    }


def main(_: list[str]) -> None:
    shapes = [map(int, shape.split("x")) for shape in SHAPES.value]
    with ProcessPoolExecutor(
        1, multiprocessing.get_context("spawn"), max_tasks_per_child=1
    ) as pool:
        results = [pool.submit(measure, *shape).result() for shape in shapes]
    print("Simulated tables")
    print(pd.DataFrame(results).to_string(index=False, float_format="{:.3f}".format))


if __name__ == "__main__":
    app.run(main)
