"""Score tests of each input, and of pairs of inputs, against the labels of some training rows."""

from typing import NamedTuple, Self

import numpy as np
from jaxtyping import Bool, Float, Int
from scipy import special

from rnln_jax.encoding.sparse import Matrix

PerInput = Float[np.ndarray, " inputs"]
Contrasts = Float[np.ndarray, "*sets rows"]

_FALSE_DISCOVERIES = 0.1
_SHORTLIST = 64
_BLOCK_CELLS = 1 << 18
_PAIR_ROWS = 1500
"""The most known rows that are searched for pairs. Twice as many unlabeled ones join them."""


def contrasts(z: Bool[np.ndarray, " rows"], used: Bool[np.ndarray, "*sets rows"]) -> Contrasts:
    """The labels of the ``used`` rows, centred and scaled to length 1. Other rows get 0."""
    share = (z & used).sum(axis=-1, keepdims=True) / np.maximum(used.sum(axis=-1, keepdims=True), 1)
    centred = (z - share) * used
    return (centred / np.maximum(np.linalg.norm(centred, axis=-1, keepdims=True), 1e-9)).astype(
        "f4"
    )


class Moments(NamedTuple):
    """Of each of some columns, over all rows."""

    variance: PerInput
    skew: PerInput

    @classmethod
    def of(cls, first: PerInput, second: PerInput, third: PerInput) -> Self:
        """From the means of the first three powers."""
        variance = np.maximum(second - first**2, 1e-4 * second + 1e-12)
        return cls(variance, (third - 3 * first * second + 2 * first**3) / variance**1.5)

    def scores(
        self, sums: Float[np.ndarray, "*sets inputs"], contrast: Contrasts
    ) -> Float[np.ndarray, "*sets inputs"]:
        """Each column's product with the contrast, as a standard normal score under the null.

        A rare value in a few known rows is no rare event, so the long tail is taken as Poisson's.
        """
        plain = sums / np.sqrt(self.variance)
        lopsided = (np.square(contrast) * contrast).sum(axis=-1, keepdims=True)
        lean = np.maximum(plain * self.skew * lopsided, 0.01)
        return plain * np.sqrt(2 * ((1 + lean) * np.log1p(lean) - lean)) / lean


def column_moments(x: Matrix) -> tuple[Moments, Moments]:
    """Those of the inputs, and of their squares."""
    means, step = np.zeros((6, x.shape[1])), -(-len(x) * _BLOCK_CELLS // x.size)
    for start in range(0, len(x), step):
        block = power = x[start : start + step]
        for mean in means:
            mean += power.sum(axis=0)
            power = power * block
    means = (means / len(x)).astype("f4")
    return Moments.of(*means[:3]), Moments.of(*means[1::2])


def discoveries(scores: PerInput, tests: int) -> Int[np.ndarray, " found"]:
    """Those that pass Benjamini and Hochberg's rule among so many ``tests``, the clearest first."""
    hopeful = np.flatnonzero(abs(scores) > -special.ndtri(_FALSE_DISCOVERIES / 2))
    order = hopeful[np.argsort(-abs(scores[hopeful]), kind="stable")]
    expected = 2 * special.ndtr(-abs(scores[order])) * tests
    passing = np.flatnonzero(expected < _FALSE_DISCOVERIES * np.arange(1, len(order) + 1))
    return order[: passing.max(initial=-1) + 1]


def pair_rows(contrast: Contrasts) -> Int[np.ndarray, " some"]:
    """Training rows, evenly spaced, of which a third are known."""
    known, unlabeled = np.flatnonzero(contrast > 0), np.flatnonzero(contrast < 0)
    count = min(len(known), _PAIR_ROWS)
    spaced = (
        rows[np.linspace(0, len(rows), min(len(rows), most), endpoint=False).astype(int)]
        for rows, most in ((known, count), (unlabeled, 2 * count))
    )
    return np.concatenate(list(spaced))


def interacting(
    x: Float[np.ndarray, "rows inputs"], z: Bool[np.ndarray, " rows"]
) -> Int[np.ndarray, " found"]:
    """The inputs of the pairs whose product tells the label, pair by pair."""
    contrast = contrasts(z, np.ones_like(z))
    x = x / np.sqrt(np.square(x).mean(axis=0) + 1e-12)
    ties = (x.T * contrast) @ x
    np.abs(ties, out=ties)
    np.fill_diagonal(ties, 0)
    first = np.argsort(-ties.max(axis=1), kind="stable")[:_SHORTLIST]
    pairs = np.unique(np.sort([first, ties[first].argmax(axis=1)], axis=0), axis=1)
    products = x[:, pairs[0]] * x[:, pairs[1]]
    scores = column_moments(products)[0].scores(contrast @ products, contrast)
    return pairs[:, discoveries(scores, ties.size // 2)].T.ravel()
