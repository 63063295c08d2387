"""Simulated positive-unlabeled tables, whose truth is known."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from jaxtyping import Bool


class Simulated(NamedTuple):
    """A simulated table, the label that a fit may see, and the class that it may not."""

    features: pd.DataFrame
    known: Bool[np.ndarray, " rows"]
    truth: Bool[np.ndarray, " rows"]


def reveal(
    truth: Bool[np.ndarray, " rows"], theta11: float, rng: np.random.Generator
) -> Bool[np.ndarray, " rows"]:
    """Mark a random share ``theta11`` of the positives as known."""
    known = np.zeros(len(truth), bool)
    positives = np.flatnonzero(truth)
    known[rng.choice(positives, round(theta11 * len(positives)), replace=False)] = True
    return known


def simulate(
    rows: int = 6423,
    columns: int = 13,
    informative: int = 6,
    prior: float = 0.344,
    theta11: float = 0.11,
    separation: float = 3.5,
    tail: float | None = None,
    seed: int = 0,
) -> Simulated:
    """Two clouds of points. The defaults are the size and shares of the paper's table.

    Args:
        rows, columns: The table's shape.
        informative: How many of the columns differ between the classes.
        prior, theta11: The share of positives, and the share of those that are known.
        separation: The distance between the clouds' centres, in standard deviations.
        tail: The degrees of freedom of Student's t noise. ``None`` is Gaussian.
        seed: Decides every draw.
    """
    rng = np.random.default_rng(seed)
    truth = rng.permutation(rows) < round(prior * rows)
    shape = (rows, columns)
    x = rng.standard_normal(shape) if tail is None else rng.standard_t(tail, shape)
    direction = np.linspace(1, 0.4, min(informative, columns))
    direction[1::2] *= -1
    x[:, : len(direction)] += np.outer(truth, separation * direction / np.linalg.norm(direction))
    features = pd.DataFrame(x, columns=[f"feature_{index + 1}" for index in range(columns)])
    return Simulated(features, reveal(truth, theta11, rng), truth)
