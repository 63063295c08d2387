"""Read a folder of positive-unlabeled tasks, as docs/accuracy.md describes it."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from experiments.scoring import Task


def tables(folder: Path) -> Iterator[tuple[str, pd.DataFrame]]:
    for path in sorted(folder.glob("*.csv.gz")):
        yield path.name.removesuffix(".csv.gz"), pd.read_csv(path)


def features_of(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.drop(columns=["truth", *rows.filter(regex="^known_")])


def given_tasks(name: str, table: pd.DataFrame, causes: pd.Series) -> Iterator[Task]:
    for column in table.filter(regex="^known_"):
        rows, scenario = table[table[column].notna()], column.removeprefix("known_")
        known, truth = (rows[column] == 1).to_numpy(), (rows["truth"] == 1).to_numpy()
        yield Task(name, scenario, features_of(rows), known, truth, causes.get((name, scenario)))


def draw(
    table: pd.DataFrame, prior: float, rng: np.random.Generator, most: int = 6000
) -> tuple[pd.DataFrame, np.ndarray]:
    """Up to ``most`` rows, of which this share are positive."""
    positives, negatives = table[table["truth"] == 1], table[table["truth"] == 0]
    size = min(most, len(positives) / prior, len(negatives) / (1 - prior))
    parts = (positives, prior), (negatives, 1 - prior)
    rows = pd.concat(part.sample(int(size * share), random_state=rng) for part, share in parts)
    return features_of(rows), (rows["truth"] == 1).to_numpy()


def read_causes(folder: Path) -> pd.Series:
    if not (folder / "tasks.csv").exists():
        return pd.Series()
    return (
        pd.read_csv(folder / "tasks.csv", index_col=["table", "scenario"])["bias"]
        .dropna()
        .str.split()
    )
