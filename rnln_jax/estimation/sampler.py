"""Explore a posterior with a few parameters and no gradient: its draws, and its peak."""

from collections.abc import Callable

import numpy as np
from jaxtyping import Float
from scipy import special

Points = Float[np.ndarray, "points parameters"]

_POINTS = 768
_STAGES = 20
_MOVES = 2


def sample_posterior(
    log_likelihood: Callable[[Points], Float[np.ndarray, " points"]], parameters: int
) -> Points:
    """Draws by sequential Monte Carlo, for parameters whose prior is standard normal.

    The likelihood is switched on in stages, so a posterior with several peaks keeps them
    all. The seed is fixed: the draws depend on the data alone.
    """
    rng = np.random.default_rng(0)
    points = rng.standard_normal((_POINTS, parameters))
    values = log_likelihood(points)
    powers = np.linspace(0, 1, _STAGES + 1) ** 3
    for rise, power in zip(np.diff(powers), powers[1:], strict=True):
        cumulative = np.cumsum(special.softmax(rise * values))
        survivors = np.searchsorted(cumulative, (np.arange(_POINTS) + 0.5) / _POINTS)
        points, values = points[survivors], values[survivors]
        for _ in range(_MOVES):
            # Steps along the gap between two other points take on the posterior's own
            # scales and correlations (differential evolution).
            gap = rng.permutation(points) - rng.permutation(points)
            length = rng.choice([0.15, 0.4, 1.0], (_POINTS, 1))
            tried = points + length * gap + 0.01 * rng.standard_normal(points.shape)
            tried_values = log_likelihood(tried)
            gain = power * (tried_values - values) - (tried**2 - points**2).sum(axis=1) / 2
            accepted = gain > -rng.standard_exponential(_POINTS)
            points[accepted], values[accepted] = tried[accepted], tried_values[accepted]
    return points


def highest(
    log_likelihoods: Callable[[Points], Float[np.ndarray, "points cases"]], points: Points
) -> Float[np.ndarray, " cases"]:
    """For each of several related cases, the greatest log-likelihood plus log-prior.

    A random search from ``points``. Each case also tries the other cases' guesses.
    """
    rng = np.random.default_rng(0)
    for step in np.geomspace(0.6, 0.02, 40):
        values = log_likelihoods(points) - np.square(points).sum(axis=1, keepdims=True) / 2
        best = points[np.unique(values.argmax(axis=0))]
        near = rng.choice(best, _POINTS // 2)
        moved = rng.random(near.shape) < 0.5
        points = np.concatenate([best, near + moved * step * rng.standard_normal(near.shape)])
    return values.max(axis=0)
