"""Accuracy on a folder of positive-unlabeled tasks, beside the paper's recipe and the peers.

docs/accuracy.md describes the folder and the scores.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from absl import app, flags, logging

from experiments.labelling import MECHANISMS, label
from experiments.scoring import Task, score_tasks, show
from experiments.tasks import draw, given_tasks, read_causes, tables
from rnln_jax.results.settings import MAX_BIAS as DEFAULT_MAX_BIAS

TASKS = flags.DEFINE_string("tasks", None, "The folder of NAME.csv.gz tables.", required=True)
METHODS = flags.DEFINE_list("methods", ["crossfit"], "Which of our methods to run.")
REDRAW = flags.DEFINE_bool("redraw", False, "Draw new tasks from `truth`, most of them biased.")
NAMED = flags.DEFINE_bool("named", False, "Run the tasks whose bias has columns, and name those.")
MAX_BIAS = flags.DEFINE_float("max_bias", DEFAULT_MAX_BIAS, "As for rnln fit.")
SEED = flags.DEFINE_integer("seed", 0, "For the fits, and for new tasks.")
OUT = flags.DEFINE_string("out", None, "A CSV file for the result of each task.")


def redrawn_tasks(name: str, table: pd.DataFrame, rng: np.random.Generator) -> Iterator[Task]:
    """A task for each mechanism, with a random prior and θ₁₁, but 80 known rows if possible."""
    for mechanism in MECHANISMS:
        features, truth = draw(table, rng.uniform(0.05, 0.8), rng)
        theta11 = min(max(rng.uniform(0.1, 0.5), 80 / truth.sum()), 0.8)
        features, known, cause = label(features, truth, mechanism, theta11, rng)
        yield Task(name, mechanism, features, known, truth, cause)


def main(_: list[str]) -> None:
    logging.set_verbosity(logging.WARNING)
    folder, rng = Path(TASKS.value), np.random.default_rng(SEED.value)
    tasks: list[Task] = []
    for name, table in tables(folder):
        tasks += (
            redrawn_tasks(name, table, rng)
            if REDRAW.value
            else given_tasks(name, table, read_causes(folder))
        )
    tasks = [task for task in tasks if task.bias or not NAMED.value]
    if not tasks:
        raise app.UsageError(f"{folder} has no tasks.")

    results = [
        score_tasks(
            tasks,
            method=method,
            random_state=SEED.value,
            named=NAMED.value,
            max_bias=MAX_BIAS.value,
        ).assign(method=f"rnln {method}")
        for method in METHODS.value
    ]
    for by in ("table", "scenario", "verdict"):
        show(results[0], by)
    by_table = results[0].groupby("table")["hidden_share_error"].mean()
    print(f"Hidden-share error, as a mean over tables: {by_table.mean():.4f}\n")
    if (folder / "peers.csv").exists() and not REDRAW.value:
        peers = pd.read_csv(folder / "peers.csv").merge(results[0][["table", "scenario"]])
        error = (peers["prior"] - peers["true_prior"]).abs()
        results.append(peers.assign(prior_error=error).rename(columns={"peer": "method"}))
    everything = pd.concat(results)
    show(everything, "method")
    if OUT.value:
        everything.to_csv(OUT.value, index=False)


if __name__ == "__main__":
    app.run(main)
