"""Accuracy on a folder of positive-unlabeled tasks, beside the paper's recipe and the peers.

docs/accuracy.md describes the folder and the scores.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from absl import app, flags, logging

from experiments.scoring import Task, score_tasks, show
from rnln_jax.data.simulated import reveal

TASKS = flags.DEFINE_string("tasks", None, "The folder of NAME.csv.gz tables.", required=True)
METHODS = flags.DEFINE_list("methods", ["crossfit", "paper"], "Which of our methods to run.")
REDRAW = flags.DEFINE_bool("redraw", False, "Draw new tasks from `truth`, at priors 0.05 to 0.8.")
SEED = flags.DEFINE_integer("seed", 0, "For the fits, and for new tasks.")
OUT = flags.DEFINE_string("out", None, "A CSV file for the result of each task.")


def given_tasks(name: str, table: pd.DataFrame) -> Iterator[Task]:
    for column in table.filter(regex="^known_"):
        rows = table[table[column].notna()]
        known, truth = (rows[column] == 1).to_numpy(), (rows["truth"] == 1).to_numpy()
        yield Task(name, column.removeprefix("known_"), rows.filter(regex=r"^x\d+$"), known, truth)


def redrawn_tasks(name: str, table: pd.DataFrame, rng: np.random.Generator) -> Iterator[Task]:
    """Up to 6,000 rows at each prior, with θ₁₁ drawn at random but 80 known rows if possible."""
    positives, negatives = table[table["truth"] == 1], table[table["truth"] == 0]
    for prior in (0.05, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8):
        size = min(6000, len(positives) / prior, len(negatives) / (1 - prior))
        parts = (positives, prior), (negatives, 1 - prior)
        rows = pd.concat(part.sample(int(size * share), random_state=rng) for part, share in parts)
        truth = (rows["truth"] == 1).to_numpy()
        known = reveal(truth, min(max(rng.uniform(0.1, 0.6), 80 / truth.sum()), 0.8), rng)
        yield Task(name, f"prior {prior}", rows.filter(regex=r"^x\d+$"), known, truth)


def main(_: list[str]) -> None:
    logging.set_verbosity(logging.WARNING)
    folder, rng = Path(TASKS.value), np.random.default_rng(SEED.value)
    tasks: list[Task] = []
    for path in sorted(folder.glob("*.csv.gz")):
        name, table = path.name.removesuffix(".csv.gz"), pd.read_csv(path)
        tasks += redrawn_tasks(name, table, rng) if REDRAW.value else given_tasks(name, table)
    if not tasks:
        raise app.UsageError(f"{folder} has no tasks.")

    results = [
        score_tasks(tasks, method=method, random_state=SEED.value).assign(method=f"rnln {method}")
        for method in METHODS.value
    ]
    for by in ("table", "scenario", "verdict"):
        show(results[0], by)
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
