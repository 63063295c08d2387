"""What checked rows are worth: fit, learn the true class of some rows, and fit again."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from absl import app, flags, logging
from scipy import special
from tqdm import tqdm

from experiments.scoring import Task
from experiments.tasks import given_tasks, tables
from rnln_jax import RNLNClassifier
from rnln_jax.data.simulated import reveal

TASKS = flags.DEFINE_string("tasks", None, "A folder of tasks. The default is simulated tables.")
RUNS = flags.DEFINE_integer("runs", 20, "How many simulated tables.")
CHECKS = flags.DEFINE_list(
    "checks", ["to_check:25", "to_check:100", "to_check:200"], "Of to_check, top or random rows."
)
SEED = flags.DEFINE_integer("seed", 0, "For the draws and the fits.")
OUT = flags.DEFINE_string("out", None, "A CSV file for the result of each fit.")

_TOP = 100


def never_sure(runs: int, rng: np.random.Generator) -> Iterator[Task]:
    """Simulated tables in which the chance of being positive rises toward 50%."""
    for run in range(runs):
        x = rng.standard_normal((5000, 8))
        truth = rng.random(5000) < 0.5 * special.ndtr(rng.uniform(0.7, 2) * x[:, 0])
        yield Task("simulated", str(run), pd.DataFrame(x), reveal(truth, 0.4, rng), truth)


def _measures(model: RNLNClassifier, task: Task) -> dict[str, Any]:
    (low, high), true_prior, top = (
        model.prior_interval_,
        task.truth.mean(),
        model.result_.order[:_TOP],
    )
    return {
        "table": task.table,
        "scenario": task.scenario,
        "prior_error": abs(np.nan_to_num(model.prior_, nan=low) - true_prior),
        "coverage": low <= true_prior <= high,
        "width": high - low,
        "estimated": model.verdict_ == "estimated",
        "top_q_error": abs(np.mean(model.posterior_[top] - task.truth[top]))
        if len(top)
        else np.nan,
    }


def rounds(task: Task, rng: np.random.Generator) -> Iterator[dict[str, Any]]:
    model = RNLNClassifier(random_state=SEED.value).fit(task.features, task.known)
    yield {"checks": "none", **_measures(model, task)}
    first, rows = model.result_, len(task.known)
    orders = {
        "to_check": first.to_check(rows),
        "top": first.order,
        "random": rng.permutation(np.flatnonzero(~task.known)),
    }
    for checks in CHECKS.value:
        way, count = checks.split(":")
        chosen = np.isin(np.arange(rows), orders[way][: int(count)])
        model.fit(task.features, task.known, checked=np.where(chosen, task.truth, np.nan))
        forecast = first.widths.get(int(count), np.nan) / rows if way == "to_check" else np.nan
        yield {"checks": checks, **_measures(model, task), "forecast_width": forecast}


def main(_: list[str]) -> None:
    logging.set_verbosity(logging.WARNING)
    rng = np.random.default_rng(SEED.value)
    if TASKS.value:
        named = tables(Path(TASKS.value))
        tasks = [task for name, table in named for task in given_tasks(name, table, pd.Series())]
    else:
        print("Simulated tables")
        tasks = list(never_sure(RUNS.value, rng))
    shown = tqdm(tasks, unit=" tasks", leave=False, disable=None)
    results = pd.DataFrame(row for task in shown for row in rounds(task, rng))
    means = results.groupby("checks", sort=False).mean(numeric_only=True)
    print(means.to_string(float_format="{:.4f}".format, na_rep=""))
    if OUT.value:
        results.to_csv(OUT.value, index=False)


if __name__ == "__main__":
    app.run(main)
