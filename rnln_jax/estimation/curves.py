"""Weigh the curves that the label rate could follow along the ranking.

This is a second, small restricted channel: P(known) = θ₁₁ · g, where g rises from 0 to 1
along the ranking. A *shape* says where g passes each of a fixed ladder of levels. Since
the data never pin the shape down, every answer averages over shapes and values of θ₁₁,
each weighted by the likelihood of the out-of-fold labels.
"""

import functools
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float
from scipy import special, stats

from rnln_jax.estimation.signal import mid_ranks

_RUNGS = np.array([-7, -5.5, -4.5, -3.75, -3, -2.5, -2, -1.5, -1, -0.5, 0, 0.5, 1, 1.5, 2, 2.75, 4])
"""The log-odds of g at the boundaries between bands."""

_BETWEEN = (_RUNGS[1:] + _RUNGS[:-1]) / 2
_LOG_ODDS = np.r_[-8, _BETWEEN, 6]
LEVELS = special.expit(_LOG_ODDS)
"""g within each band."""

_PRIOR_MEAN, _PRIOR_SPREAD = np.transpose(
    [  # A shape's parameters, which have independent normal priors
        (0.3, 1.2),  # where g passes ½
        (1.6, 1.4),  # the log of its slope there
        (0.35, 0.25),  # the log of how far the curve is stretched above that point
        (0.0, 0.5),  # and below it
        (-0.5, 1.0),  # if positive, the length of a shelf: a flat part on the way up
        (-2.0, 1.5),  # the shelf's log-odds, which are cut off at 0
    ]
)
_PARAMETERS = len(_PRIOR_MEAN)
_ABOVE, _BELOW = np.clip(_BETWEEN / 1.5, 0, 2), np.clip(-_BETWEEN / 2, 0, 1)

_SCORE_WEIGHT = 0.35
_SHAPES = 2048
_FROM_PRIOR = _SHAPES // 8
_TRUSTED_KNOWN_ROWS = 3000
"""No family of shapes is exact, so the evidence levels off near that of this many rows."""


class Curves(NamedTuple):
    """Sampled shapes and how well each, with each θ₁₁, explains the labels.

    Attributes:
        thetas: The values of θ₁₁.
        known, unlabeled: How many such rows each shape puts in each band.
        weights: The posterior probability of each shape and θ₁₁.
        log_likelihood: For each θ₁₁, that of its best shape.
        scores, log_odds: The posterior mean of g, as knots of a rising curve.
    """

    thetas: Float[np.ndarray, " thetas"]
    known: Float[np.ndarray, "shapes bands"]
    unlabeled: Float[np.ndarray, "shapes bands"]
    weights: Float[np.ndarray, "shapes thetas"]
    log_likelihood: Float[np.ndarray, " thetas"]
    scores: Float[np.ndarray, " knots"]
    log_odds: Float[np.ndarray, " knots"]


@functools.cache
def _normal_points() -> Float[np.ndarray, "shapes 6"]:
    """Evenly spread draws. They are always the same, so the answer needs no seed."""
    return special.ndtri(stats.qmc.Sobol(_PARAMETERS, seed=0).random(_SHAPES))


def _axis(score: Float[np.ndarray, " rows"]) -> Float[np.ndarray, " rows"]:
    """Mostly the rank's normal score, with enough of the score itself to show its gaps."""
    standard = np.clip((score - score.mean()) / (score.std() or 1), -6, 6)
    position = (1 - _SCORE_WEIGHT) * special.ndtri(mid_ranks(score)) + _SCORE_WEIGHT * standard
    return position / (position.std() or 1)


def _boundaries(points: Float[np.ndarray, "shapes 6"]) -> Float[np.ndarray, "shapes rungs"]:
    """Where on the axis each shape passes each rung, given its standardised parameters."""
    parameters = _PRIOR_MEAN + _PRIOR_SPREAD * points
    middle, log_slope, above, below, shelf, shelf_level = parameters.T[..., None]
    widths = np.diff(_RUNGS) * np.exp(above * _ABOVE + below * _BELOW - log_slope)
    on_shelf = special.softmax(-np.square((_BETWEEN - np.minimum(shelf_level, 0)) / 0.35), axis=1)
    widths += np.maximum(shelf, 0) * on_shelf
    boundaries = np.cumsum(np.pad(widths, ((0, 0), (1, 0))), axis=1)
    return boundaries - boundaries[:, _RUNGS == 0] + middle


def _resample(
    points: Float[np.ndarray, "shapes 6"], log_weights: Float[np.ndarray, " shapes"]
) -> tuple[Float[np.ndarray, "shapes 6"], Float[np.ndarray, " shapes"]]:
    """New points around the good ones, and the log of prior over proposal density.

    Some still come from the prior, which bounds that ratio and covers a poor proposal.
    """
    while np.square(weights := special.softmax(log_weights)).sum() > 1 / 20:
        log_weights = 0.7 * log_weights  # too few points carry weight to give a covariance
    mean = weights @ points
    covariance = 2 * np.cov(points.T, aweights=weights) + 1e-6 * np.eye(_PARAMETERS)
    points = _normal_points().copy()
    points[_FROM_PRIOR:] = mean + points[_FROM_PRIOR:] @ np.linalg.cholesky(covariance).T
    prior = stats.multivariate_normal.logpdf(points, np.zeros(_PARAMETERS))
    near = stats.multivariate_normal.logpdf(points, mean, covariance)
    share = _FROM_PRIOR / _SHAPES
    return points, prior - np.logaddexp(np.log(share) + prior, np.log1p(-share) + near)


def _mean_log_odds(
    boundaries: Float[np.ndarray, "shapes rungs"],
    weights: Float[np.ndarray, " shapes"],
    at: Float[np.ndarray, " knots"],
) -> Float[np.ndarray, " knots"]:
    """The weighted mean of the shapes, each drawn as a continuous line through its rungs."""
    chosen = np.searchsorted(np.cumsum(weights), (np.arange(256) + 0.5) / 256)
    lines = [
        np.interp(at, np.r_[2 * b[0] - b[1], b, 2 * b[-1] - b[-2]], np.r_[-8.5, _RUNGS, 6])
        for b in boundaries[chosen]
    ]
    # The slight slope keeps the ranking where every shape is flat.
    return special.logit(special.expit(lines).mean(axis=0)) + 0.01 * at


def fit_curves(
    score: Float[np.ndarray, " rows"],
    z: Bool[np.ndarray, " rows"],
    thetas: Float[np.ndarray, " thetas"],
    design_effect: float = 1.0,
) -> Curves:
    """Weigh shapes and ``thetas`` (equally likely beforehand) by adaptive importance sampling."""
    order = np.argsort(score)
    score = score[order].astype(float)
    axis = _axis(score)
    known_below = np.r_[0, np.cumsum(z[order])]
    rate = np.outer(LEVELS, thetas)
    evidence = 1 / (design_effect + z.sum() / _TRUSTED_KNOWN_ROWS)

    points, log_ratio = _normal_points(), np.zeros(_SHAPES)
    for remaining in (3, 2, 1, 0):
        boundaries = _boundaries(points)
        cuts = np.pad(np.searchsorted(axis, boundaries), ((0, 0), (1, 1)))
        cuts[:, -1] = len(z)
        known = np.diff(known_below[cuts]).astype(float)
        unlabeled = np.diff(cuts) - known
        log_likelihood = known @ np.log(rate) + unlabeled @ np.log1p(-rate)
        log_weights = evidence * log_likelihood + log_ratio[:, None]
        if remaining:
            points, log_ratio = _resample(points, log_weights.max(axis=1))

    weights = special.softmax(log_weights)
    at = np.unique(np.searchsorted(axis, np.linspace(axis[0], axis[-1], 512)))
    log_odds = _mean_log_odds(boundaries, weights.sum(axis=1), axis[at])
    return Curves(
        thetas, known, unlabeled, weights, log_likelihood.max(axis=0), score[at], log_odds
    )
