"""The map from one column of numbers or text, with missing cells, to a network's inputs."""

import math
from collections.abc import Hashable
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
import pandas as pd
from jaxtyping import Float, UInt64
from scipy import special

from rnln_jax.errors import InputError
from rnln_jax.words import percent

MAX_CATEGORIES = 100
_TINY = 1e-290
"""Smaller numbers are fitted as 0, or the slope between two of them could overflow."""
_KNOT_QUANTILES = np.r_[0, special.ndtr(np.linspace(-3, 3, 63)), 1]


def as_numbers(cells: pd.Series) -> Float[np.ndarray, " rows"]:
    """Dates and durations are seconds."""
    try:
        if cells.dtype.kind == "M" or (
            cells.dtype == object and pd.api.types.infer_dtype(cells).startswith("date")
        ):
            cells = pd.to_datetime(cells, utc=True) - pd.Timestamp(0, unit="s", tz="UTC")
        if cells.dtype.kind == "m":
            cells = cells.dt.total_seconds()
        return cells.to_numpy(np.float64, na_value=np.nan)
    except (TypeError, ValueError) as error:
        raise InputError(f"Column {cells.name!r} held numbers in the fit, but: {error}") from error


def as_words(cells: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Each cell's index into a list of words, in which a missing cell is ``""``."""
    if cells.dtype == object:
        cells = cells.map(lambda cell: cell if isinstance(cell, Hashable) else str(cell))
    codes, values = pd.factorize(cells)
    # One missing cell turns a column of codes such as 2 into 2.0: the same category.
    words = [str(int(v) if isinstance(v, float) and v.is_integer() else v) for v in values]
    return np.where(codes < 0, len(words), codes), [*words, ""]


def _quantile(ordered: Float[np.ndarray, " rows"], share: float, unit: float) -> float:
    """NumPy's usual one, of sorted values. In ``unit``s, no difference can overflow."""
    place, part = divmod(share * (len(ordered) - 1), 1)
    below, above = ordered[int(place) : int(place) + 2] / unit
    return below + part * (above - below)


@dataclass(frozen=True)
class NumberColumn:
    """A monotone map, linear between knots and flat beyond them.

    It is the mean of a soft-clipped z-score, which keeps distances, and a standardised
    rank, which tames heavy tails. A missing cell becomes the mean, 0, and is flagged in
    a second input if the fit saw any.
    """

    tag: ClassVar[str] = "numbers"
    knots: list[float]
    outputs: list[float]
    missing_share: float

    @classmethod
    def fit(cls, cells: pd.Series) -> Self:
        numbers = as_numbers(cells)
        missing_share = int(np.count_nonzero(np.isnan(numbers))) / len(numbers)
        values = np.sort(numbers[np.isfinite(numbers)])
        values[np.abs(values) < _TINY] = 0
        if not len(values) or values[0] == values[-1]:
            return cls([], [], missing_share)
        # A wide table comes here thousands of times, so each distinct value is handled once.
        edges = np.flatnonzero(np.concatenate([[True], values[1:] != values[:-1], [True]]))
        distinct, shares = values[edges[:-1]], (edges[1:] - edges[:-1]) / len(values)
        if len(distinct) == 2:
            return cls(distinct.tolist(), (2 * (np.arange(2) - shares[1])).tolist(), missing_share)
        knots = np.unique(values[np.rint(_KNOT_QUANTILES * (len(values) - 1)).astype(int)])

        def scores(of: np.ndarray, among: np.ndarray) -> np.ndarray:
            mean = shares @ among
            return (of - mean) / max(math.sqrt(shares @ np.square(among - mean)), 1e-300)

        def standardised(outputs: np.ndarray) -> np.ndarray:
            return scores(outputs, np.interp(distinct, knots, outputs))

        # The extremes are capped first, so that one wild cell cannot flatten the rest.
        size = max(-knots[0], knots[-1])
        low, high = (_quantile(values, share, size) for share in (0.002, 0.998))
        capped = (distinct / size).clip(low, high) if low < high else distinct / size
        score = scores(knots / size, capped).clip(-1e6, 1e6)
        rank = values.searchsorted(knots, "left") + values.searchsorted(knots, "right")
        outputs = standardised(standardised(score / np.hypot(1, score / 3)) + standardised(rank))
        return cls(knots.tolist(), outputs.clip(-6, 6).tolist(), missing_share)

    @property
    def width(self) -> int:
        return bool(self.knots) + (0 < self.missing_share < 1)

    def encode(self, cells: pd.Series) -> Float[np.ndarray, "rows inputs"]:
        numbers = as_numbers(cells)
        missing = np.isnan(numbers)
        inputs = []
        if self.knots:
            inputs.append(np.where(missing, 0, np.interp(numbers, self.knots, self.outputs)))
        if 0 < self.missing_share < 1:
            inputs.append(2 * (missing - self.missing_share))
        return np.array(inputs).T

    def hashes(self, cells: pd.Series) -> UInt64[np.ndarray, " rows"]:
        return pd.util.hash_array(as_numbers(cells))

    def treatment(self) -> str:
        if not self.knots:
            return "Has one value at most, so only whether the cell is missing is used."
        two = len(self.knots) == 2
        text = "Two values, centred." if two else "Scaled by rank and soft-clipped z-score."
        missing = f" Missing cells ({percent(self.missing_share)}) get the mean and a flag."
        return text + missing * bool(self.missing_share)


@dataclass(frozen=True)
class TextColumn:
    """A centred indicator for each of the commonest categories. Missing is a category.

    Two categories lie 2 apart, as do the two values of a binary number column.
    """

    tag: ClassVar[str] = "categories"
    categories: list[str]
    shares: list[float]

    @classmethod
    def fit(cls, cells: pd.Series) -> Self:
        codes, words = as_words(cells)
        counts = pd.Series(np.bincount(codes, minlength=len(words))).groupby(words).sum()
        common = counts[(counts > 1) & (counts < len(cells))].nlargest(MAX_CATEGORIES)
        return cls(common.index.tolist(), (common / len(cells)).tolist())

    @property
    def missing_share(self) -> float:
        return dict(zip(self.categories, self.shares, strict=True)).get("", 0)

    @property
    def width(self) -> int:
        """Two categories that cover every row share one input."""
        pair = len(self.categories) == 2 and math.isclose(sum(self.shares), 1)
        return len(self.categories) - pair

    def encode(self, cells: pd.Series) -> Float[np.ndarray, "rows inputs"]:
        codes, words = as_words(cells)
        category = pd.Index(self.categories).get_indexer(pd.Index(words))[codes]
        centred = (category[:, None] == np.arange(len(self.shares))) - np.array(self.shares)
        if self.width < len(self.categories):
            return 2 * centred[:, :1] * (category[:, None] >= 0)
        return np.sqrt(2) * centred

    def hashes(self, cells: pd.Series) -> UInt64[np.ndarray, " rows"]:
        codes, words = as_words(cells)
        return pd.util.hash_array(np.array(words, object))[codes]

    def treatment(self) -> str:
        text = f"Categories with an indicator: {len(self.categories)}."
        text += " Missing is one of them." * ("" in self.categories)
        rest = 1 - sum(self.shares)
        return text + f" Rarer ones ({percent(rest)} of rows) are pooled." * (rest > 1e-9)


def fit_column(cells: pd.Series) -> NumberColumn | TextColumn:
    kind = pd.api.types.infer_dtype(cells)
    if kind.startswith(("period", "complex")) or kind == "time":
        raise InputError(f"Column {cells.name!r} holds {kind} values. Make them numbers or text.")
    if kind == "categorical":
        return TextColumn.fit(cells)
    try:
        return NumberColumn.fit(cells)
    except InputError:
        return TextColumn.fit(cells)
