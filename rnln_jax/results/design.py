"""Which rows to check, so that their true classes narrow the count most."""

import numpy as np
from jaxtyping import Bool, Float, Int

TO_CHECK = 200
"""How many rows are listed, unless the user says."""

_FLOOR = 0.1
"""Added to every row's weight, since the rows that look certain may not be."""

_GOLDEN = (5**0.5 - 1) / 2


def _spaced(weights: Float[np.ndarray, " items"], count: int) -> Int[np.ndarray, " count"]:
    """Draws in proportion to the weights, of which every leading part is evenly spread."""
    total = weights.cumsum()
    return np.searchsorted(total, (0.5 + _GOLDEN * np.arange(count)) % 1 * total[-1])


def doubt(
    chance: Float[np.ndarray, " items"], rows: np.ndarray | None = None
) -> Float[np.ndarray, " items"]:
    """Neyman's allocation: in proportion to the standard deviation of the outcome."""
    return np.sqrt(chance * (1 - chance)) + _FLOOR * np.sqrt(np.average(chance, weights=rows))


def rows_to_check(
    posterior: Float[np.ndarray, " rows"], unknown: Bool[np.ndarray, " rows"], count: int
) -> Int[np.ndarray, " count"]:
    """The positions of up to ``count`` of the ``unknown`` rows, in the order to check them."""
    left, chosen = np.flatnonzero(unknown), np.zeros(0, int)
    left = left[np.argsort(posterior[left], kind="stable")]
    while len(chosen) < count and len(left):
        drawn = _spaced(doubt(posterior[left]) + 1e-12, min(count - len(chosen), len(left)))
        drawn = drawn[np.sort(np.unique(drawn, return_index=True)[1])]
        chosen, left = np.r_[chosen, left[drawn]], np.delete(left, drawn)
    return chosen
