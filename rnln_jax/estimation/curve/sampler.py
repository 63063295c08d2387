"""Draw from a posterior that has a few parameters and perhaps several peaks."""

from collections.abc import Callable

import numpy as np
from jaxtyping import Float
from scipy import special

Points = Float[np.ndarray, "parameters points"]

POINTS = 1024
_MOST_MOVES = 30
_TRAVEL = 0.8
"""A stage ends once the points' accepted steps, squared, add up to this on average."""

_KEPT_SHARE = 0.7
"""Each stage switches on as much likelihood as leaves this effective share of the points."""


def sample_posterior(
    log_likelihood: Callable[[Points], Float[np.ndarray, " points"]],
    parameters: int,
    rng: np.random.Generator,
) -> Points:
    """Tempered sequential Monte Carlo, for parameters that are N(0, 1) beforehand.

    Points move by Crank–Nicolson steps under their own mean and covariance, which stay long
    in the many directions about which the data say little.
    """
    points = rng.standard_normal((parameters, POINTS))
    values, power = log_likelihood(points), 0.0
    while power < 1:
        rises = (1 - power) * 2 ** -(np.arange(48) / 2)
        weights = special.softmax(np.outer(rises, values), axis=1)
        gentle = np.r_[
            np.square(weights[:-1]).sum(axis=1) * POINTS * _KEPT_SHARE < 1, True
        ].argmax()
        power += rises[gentle]
        survivors = np.searchsorted(weights[gentle].cumsum(), (np.arange(POINTS) + 0.5) / POINTS)
        points, values = points[:, survivors], values[survivors]
        centre = points.mean(axis=1, keepdims=True)
        root = np.linalg.cholesky(1.1 * np.cov(points) + 1e-8 * np.eye(parameters))
        white = np.linalg.solve(root, points - centre)
        travelled = 0.0
        for _ in range(_MOST_MOVES):
            step = np.exp(-3 * rng.random(POINTS))
            moved = np.sqrt(1 - step**2) * white + step * rng.standard_normal(white.shape)
            tried = centre + root @ moved
            tried_values = log_likelihood(tried)
            gain = (moved**2 - white**2 - tried**2 + points**2).sum(axis=0) / 2
            taken = gain + power * (tried_values - values) > -rng.standard_exponential(POINTS)
            points, white = np.where(taken, tried, points), np.where(taken, moved, white)
            values = np.where(taken, tried_values, values)
            if (travelled := travelled + np.mean(taken * step**2)) > _TRAVEL:
                break
    return points
