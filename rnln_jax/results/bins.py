"""The labels along the ranking, pooled."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Float


class Bins(NamedTuple):
    """Pooled rows, in rising order of the ranking.

    Attributes:
        position, offset: The rows' means.
        place: The log-odds that a known row ranks lower.
        known, unlabeled: How many such rows there are.
        weight: What one row counts for in the likelihood.
    """

    position: Float[np.ndarray, " bins"]
    offset: Float[np.ndarray, " bins"]
    place: Float[np.ndarray, " bins"]
    known: Float[np.ndarray, " bins"]
    unlabeled: Float[np.ndarray, " bins"]
    weight: Float[np.ndarray, " bins"]


class Checks(NamedTuple):
    """How many unlabeled rows of each bin proved positive and negative, and what one counts for."""

    yes: Float[np.ndarray, " bins"]
    no: Float[np.ndarray, " bins"]
    weight: float = 1.0
