"""Pool rows of about one score, so that the curve costs the same for any number of them."""

import numpy as np
from jaxtyping import Bool, Float, Int
from scipy import special

from rnln_jax.estimation.test.signal import mid_ranks
from rnln_jax.results.bins import Bins

PerRow = Float[np.ndarray, " rows"]

BANDS = 64
MOST_BINS = 200
_OFFSET_BANDS = 5
_SCORE_WEIGHT = 0.35
_EVEN_WEIGHT = 0.2
_TRUSTED_ROWS = 3000
"""No family of curves is exact, so no table counts for more than this many known rows."""


def positions(score: PerRow) -> PerRow:
    """The axis u: mostly the rank's normal score, with enough of the score to show its gaps."""
    standard = np.clip((score - score.mean()) / (score.std() or 1), -6, 6)
    position = (1 - _SCORE_WEIGHT) * special.ndtri(mid_ranks(score)) + _SCORE_WEIGHT * standard
    return position / (position.std() or 1)


def _bands(values: PerRow, z: Bool[np.ndarray, " rows"], count: int) -> Int[np.ndarray, " rows"]:
    """Narrow where rows of either label are dense, and never very wide. Ties share a band."""
    ticks = ((values - values.min()) / (np.ptp(values) or 1) * 9999).astype(int)
    mass = np.bincount(ticks, np.where(z, 1 / z.sum(), 1 / (~z).sum())) / 2
    share = (1 - _EVEN_WEIGHT) * (mass.cumsum() - mass / 2) + _EVEN_WEIGHT * np.arange(
        len(mass)
    ) / 1e4
    return (share * count).astype(int)[ticks]


def bin_of_rows(
    position: PerRow, z: Bool[np.ndarray, " rows"], offset: PerRow | None = None
) -> tuple[Int[np.ndarray, " rows"], Int[np.ndarray, " bins"]]:
    """Each row's bin, and each bin's band of the ranking."""
    layers = 1 if offset is None else _OFFSET_BANDS
    band = _bands(position, z, min(BANDS, MOST_BINS // layers))
    cell = band if offset is None else band * layers + _bands(offset, z, layers)
    filled = np.bincount(cell) > 0
    return (filled.cumsum() - 1)[cell], np.flatnonzero(filled) // layers


def pool(
    position: PerRow,
    z: Bool[np.ndarray, " rows"],
    design_effect: float = 1.0,
    offset: PerRow | None = None,
) -> Bins:
    """``offset`` is what each row adds to the log-odds of θ₁₁. Rows are pooled by that too."""
    of_rows, band = bin_of_rows(position, z, offset)
    rows, known = np.bincount(of_rows), np.bincount(of_rows, z)
    in_band = np.bincount(band, known)
    below = (in_band.cumsum() - in_band / 2 + 0.5) / (z.sum() + 1)

    def mean(values: PerRow | None) -> Float[np.ndarray, " bins"]:
        return 0.0 * rows if values is None else np.bincount(of_rows, values) / rows

    weight = np.full(len(rows), 1 / (design_effect + len(z) * z.var() / _TRUSTED_ROWS))
    place = special.logit(below[band])
    return Bins(mean(position), mean(offset), place, known, rows - known, weight)


def single_rows(at: Float[np.ndarray, " bins"], of_known: Float[np.ndarray, " known"]) -> Bins:
    """Empty bins at exactly these positions, given the positions of the known rows."""
    ranked = np.sort(of_known)
    below = np.searchsorted(ranked, at, "left") + np.searchsorted(ranked, at, "right")
    return Bins(
        at, 0 * at, special.logit((below + 1) / (2 * len(ranked) + 2)), *np.zeros((3, len(at)))
    )
