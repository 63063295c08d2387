"""Accuracy and verdicts on simulated tables, where the truth is known by construction."""

import functools
from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd
from absl import app, flags, logging
from scipy import special

from experiments.scoring import Task, score_tasks, show
from rnln_jax.data.simulated import Simulated, reveal, simulate

RUNS = flags.DEFINE_integer("runs", 10, "Tables of each kind.", lower_bound=1)
ROWS = flags.DEFINE_integer("rows", 6000, "Rows in each table.", lower_bound=200)
KINDS = flags.DEFINE_list("kinds", None, "Which kinds of table to run. Default: all.")
SEED = flags.DEFINE_integer("seed", 0, "For the tables and the fits.")


def clouds(rows: int, rng: np.random.Generator, **shape: float) -> Simulated:
    """Two clouds, with the prior and θ₁₁ drawn at random."""
    prior, theta11 = rng.uniform(0.05, 0.8), rng.uniform(0.1, 0.6)
    seed = int(rng.integers(2**31))
    return simulate(rows, prior=prior, theta11=theta11, seed=seed, **shape)  # type: ignore[arg-type]


def repeated(rows: int, rng: np.random.Generator) -> Simulated:
    """Records that were copied a random number of times, label and all."""
    features, known, truth = clouds(rows // 2, rng)
    index = rng.integers(len(known), size=rows)
    return Simulated(features.iloc[index], known[index], truth[index])


def two_binary(rows: int, rng: np.random.Generator) -> Simulated:
    """Four kinds of row: one always positive, one never, and two sometimes."""
    x = rng.random((rows, 2)) < rng.uniform(0.3, 0.7, 2)
    truth = rng.random(rows) < np.array([0, 0.2, 1])[x.sum(axis=1)]
    return Simulated(pd.DataFrame(x), reveal(truth, rng.uniform(0.1, 0.6), rng), truth)


def rising(
    rows: int, rng: np.random.Generator, link: Callable[[np.ndarray], np.ndarray]
) -> Simulated:
    """The chance of being positive keeps rising with one column, but never passes 50%."""
    x = rng.standard_normal((rows, 5))
    truth = rng.random(rows) < 0.5 * link(x[:, 0])
    return Simulated(pd.DataFrame(x), reveal(truth, rng.uniform(0.2, 0.6), rng), truth)


def eight_known(rows: int, rng: np.random.Generator) -> Simulated:
    features, _, truth = clouds(rows, rng)
    return Simulated(features, reveal(truth, 8 / truth.sum(), rng), truth)


_KINDS: dict[str, Callable[[int, np.random.Generator], Simulated]] = {
    **{
        f"separation-{gap}": functools.partial(clouds, separation=gap) for gap in (1.5, 2.5, 3.5, 5)
    },
    **{f"columns-{count}": functools.partial(clouds, columns=count) for count in (1, 100, 500)},
    "heavy-tails": functools.partial(clouds, tail=2, separation=6),
    "repeated-rows": repeated,
    "two-binary": two_binary,
    "rising-linear": functools.partial(rising, link=special.ndtr),
    "rising-logistic": functools.partial(rising, link=lambda x: special.expit(x - 0.5)),
    "eight-known": eight_known,
}


def tasks() -> Iterator[Task]:
    for kind in KINDS.value or _KINDS:
        for run in range(RUNS.value):
            rng = np.random.default_rng([SEED.value, list(_KINDS).index(kind), run])
            yield Task(kind, str(run), *_KINDS[kind](ROWS.value, rng))


def main(_: list[str]) -> None:
    logging.set_verbosity(logging.WARNING)
    if not set(KINDS.value or ()) <= set(_KINDS):
        raise app.UsageError(f"The kinds are {', '.join(_KINDS)}.")
    results = score_tasks(tasks(), random_state=SEED.value)
    print("All tables are simulated.\n")
    show(results, "table")
    show(results, "verdict")
    print(pd.crosstab(results["table"], results["verdict"]).to_string())


if __name__ == "__main__":
    app.run(main)
