"""Draw from a posterior that has a few parameters and perhaps several peaks."""

from collections.abc import Callable
from typing import NamedTuple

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


_MANY_STAGES, _RUNS = 18, 6
"""With fewer stages, runs on the benchmarks agree in their log-evidence to within 0.6."""

LogLikelihood = Callable[[Points], Float[np.ndarray, " points"]]


class _Run(NamedTuple):
    points: Points
    log_evidence: float
    stages: int


def _evenly(weights: Float[np.ndarray, " items"]) -> np.ndarray:
    """`POINTS` positions, in proportion to weights that add up to 1."""
    return np.searchsorted(weights.cumsum(), (np.arange(POINTS) + 0.5) / POINTS)


def _run(log_likelihood: LogLikelihood, parameters: int, rng: np.random.Generator) -> _Run:
    """Tempered sequential Monte Carlo.

    Points move by Crank–Nicolson steps under their own mean and covariance, which stay long
    in the many directions about which the data say little.
    """
    points = rng.standard_normal((parameters, POINTS))
    values, power, log_evidence, stages = log_likelihood(points), 0.0, 0.0, 0
    while power < 1:
        rises = (1 - power) * 2 ** -(np.arange(48) / 2)
        weights = special.softmax(np.outer(rises, values), axis=1)
        gentle = np.r_[
            np.square(weights[:-1]).sum(axis=1) * POINTS * _KEPT_SHARE < 1, True
        ].argmax()
        power, stages = power + rises[gentle], stages + 1
        log_evidence += special.logsumexp(rises[gentle] * values, b=1 / POINTS)
        survivors = _evenly(weights[gentle])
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
    return _Run(points, log_evidence, stages)


def sample_posterior(
    log_likelihood: LogLikelihood,
    parameters: int,
    rng: np.random.Generator,
    several_peaks: bool = True,
) -> Points:
    """Draws for parameters that are N(0, 1) beforehand.

    Where the data are strong, a run takes many stages, and can lose a narrow peak on the way.
    It is then repeated, and the runs are pooled in proportion to the evidence that each found.
    """
    runs = [_run(log_likelihood, parameters, rng)]
    if not several_peaks or runs[0].stages < _MANY_STAGES:
        return runs[0].points
    runs += [_run(log_likelihood, parameters, rng) for _ in range(_RUNS - 1)]
    weights = special.softmax([run.log_evidence for run in runs]).repeat(POINTS) / POINTS
    return np.hstack([run.points for run in runs])[:, _evenly(weights)]
