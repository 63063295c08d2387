"""Fit the rates of gain and loss by maximum likelihood."""

import numpy as np
from jaxtyping import Float, Int

from rnln_jax.introns.gain_loss import Rates, Sites, log_likelihoods_and_scores
from rnln_jax.introns.patterns import Patterns
from rnln_jax.introns.trees import Tree
from rnln_jax.scheduling.chunks import one_blas_thread

Vector = Float[np.ndarray, " parameters"]

MAX_SITES = 20_000
"""A longer table is fitted on a sample. More sites hardly change any site's likelihood."""

_SPREAD = 3.0
"""Of a wide normal prior around the first guess: a rate may well be 400 times off.

Without it a branch with no losses has no best log-rate, and the branches at the root
cannot be told apart.
"""

_WARM_UP_SITES = 256
_TOLERANCE = 1e-4  # of log-likelihood for each site, up to 1 in all
_MAX_STEPS = 100


def _centre(tree: Tree) -> Vector:
    """A first guess: one loss between the root and a tip, and a twentieth as many gains."""
    log_loss = np.full(len(tree.parents), -np.log(tree.ages[-1]))
    return np.hstack(Rates(log_loss - 3, log_loss, -2.0, 0.0, 0.0))


def _rates(vector: Vector) -> Rates:
    log_gain, log_loss = vector[:-3].reshape(2, -1)
    return Rates(log_gain, log_loss, *vector[-3:])


def _step(gradient: Vector, curvature: Float[np.ndarray, "parameters parameters"]) -> Vector:
    """Newton's step, with any parameter that would move by more than 1 held back."""
    while abs(step := np.linalg.solve(curvature, gradient)).max() > 1:
        curvature = curvature + np.diag((abs(step) > 1) * (np.diag(curvature) + abs(gradient)) / 4)
    return step


def _climb(
    tree: Tree, patterns: Patterns, counts: Int[np.ndarray, " sites"], vector: Vector
) -> Vector:
    """Damped Fisher scoring, with the information taken from the sites' own gradients."""
    sites, weights = Sites.of(patterns[counts > 0]), counts[counts > 0].astype(np.float32)

    def evaluate(vector: Vector) -> tuple[float, Vector, np.ndarray]:
        values, scores = log_likelihoods_and_scores(tree, _rates(vector), sites)
        away = (vector - _centre(tree)) / _SPREAD
        gradient = weights @ scores - away / _SPREAD
        return weights @ values - away @ away / 2, gradient, (scores.T * weights) @ scores

    value, gradient, information = evaluate(vector)
    damping = 1.0
    for _ in range(_MAX_STEPS):
        step = _step(gradient, information + (damping + _SPREAD**-2) * np.eye(len(vector)))
        trial = evaluate(vector + step)
        gain = trial[0] - value
        if gain >= 0:
            vector, damping = vector + step, damping / 2
            value, gradient, information = trial
            if gain < min(_TOLERANCE * weights.sum(), 1):
                break
        else:
            damping = 4 * damping + 1
    return vector


@one_blas_thread()
def fit_rates(
    tree: Tree, patterns: Patterns, counts: Int[np.ndarray, " sites"], seed: int = 0
) -> Rates:
    """The likeliest rates. Most of the way there is covered on a small sample.

    Args:
        tree: Its lengths set only the first guess, since each branch has rates of its own.
        patterns, counts: Distinct patterns that have an intron, and how many sites have each.
        seed: For the samples.
    """
    rng, vector = np.random.default_rng(seed), _centre(tree)
    for most in (_WARM_UP_SITES, MAX_SITES):
        sample = rng.multivariate_hypergeometric(counts, most) if len(counts) > most else counts
        vector = _climb(tree, patterns, sample, vector)
    return _rates(vector)
