"""Judge a classifier without known negatives.

Known rows, each weighted by 1 / θ₁₁, stand for the positives, so they give the sensitivity.
The share of all rows that is called positive is
``prior · sensitivity + (1 − prior) · (1 − specificity)``, which then gives the rest.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from jaxtyping import Bool, Float
from numpy.typing import ArrayLike
from scipy import optimize, special

from rnln_jax.errors import InputError


class Evaluation(NamedTuple):
    """Estimates of how a classifier does against the true classes.

    ``roc`` has the columns ``threshold``, ``false_positive_rate`` and ``sensitivity``.
    """

    sensitivity: float
    specificity: float
    precision: float
    accuracy: float
    auc: float
    roc: pd.DataFrame


def _share_below(
    ordered: Float[np.ndarray, " rows"],
    scores: Float[np.ndarray, " some"],
    weights: Float[np.ndarray, " some"] | None,
) -> float:
    """The share of ``ordered`` that a score beats on average, with ties counting half."""
    below = np.searchsorted(ordered, scores, "left") + np.searchsorted(ordered, scores, "right")
    return float(np.average(below, weights=weights) / (2 * len(ordered)))


def auc(
    score: Float[np.ndarray, " rows"],
    z: Bool[np.ndarray, " rows"],
    weights: Float[np.ndarray, " rows"] | None = None,
) -> float:
    """The chance that a known row outscores an unlabeled one, with ties counting half.

    ``weights`` apply to the known rows.
    """
    unlabeled, known = np.sort(score[~z]), np.sort(score[z])
    weights = None if weights is None else weights[z][np.argsort(score[z])]
    return _share_below(unlabeled, known, weights)


def auc_slopes(
    score: Float[np.ndarray, " rows"],
    z: Bool[np.ndarray, " rows"],
    weights: Float[np.ndarray, " rows"],
) -> Float[np.ndarray, " rows"]:
    """The gradient of `auc`, with each pair's step smoothed over a tenth of the scores' spread."""
    width, slopes = float(score.std()) / 10 or 1.0, np.empty(len(z))
    ahead = special.expit((score[z, None] - score[~z]) / width)
    pairs = ahead * (1 - ahead) * weights[z, None] / (width * weights[z].sum() * (~z).sum())
    slopes[z], slopes[~z] = pairs.sum(axis=1), -pairs.sum(axis=0)
    return slopes


def evaluate(
    probability: ArrayLike,
    known: ArrayLike,
    prior: float,
    threshold: float = 0.5,
    theta11: ArrayLike = 1.0,
    two_samples: bool = False,
) -> Evaluation:
    """Correct the usual measures for the positives among the unlabeled rows.

    Args:
        probability: P(y=1 | x) from a model that did not see these rows' labels.
        known: 1 for a known row and 0 for an unlabeled one.
        prior: The share of all rows that are positive.
        threshold: Rows above it are called positive.
        theta11: Each row's chance of being known if it is positive, where that varies.
        two_samples: Whether the unlabeled rows alone stand for all rows.
    """
    score, z = np.asarray(probability, float), np.asarray(known) == 1
    if score.shape != z.shape or not 0 < z.sum() < len(z):
        raise InputError("Give one probability a row, with both known and unlabeled rows.")
    if not 0 < prior < 1:
        raise InputError(f"The prior must lie between 0 and 1, but it is {prior}.")

    every = np.sort(score[~z] if two_samples else score)
    order = np.flatnonzero(z)[np.argsort(score[z])]
    weights = 1 / np.broadcast_to(np.asarray(theta11, float), z.shape)[order]
    steps = every[np.linspace(len(every) - 1, 0, min(len(every), 1000)).astype(int)]
    thresholds = np.concatenate([[threshold], np.unique(steps)[::-1], [-np.inf]])
    called = 1 - np.searchsorted(every, thresholds, "right") / len(every)
    missed = np.r_[0, weights.cumsum()][np.searchsorted(score[order], thresholds, "right")]
    sensitivity = 1 - missed / weights.sum()
    # Sampling noise can ask for more positives or negatives than there are rows called.
    hits = np.clip(prior * sensitivity, called - (1 - prior), called)
    sensitivity, false_rate = hits / prior, (called - hits) / (1 - prior)

    # Against all rows, a share of which are positives that tie on average.
    area = (_share_below(every, score[order], weights) - prior / 2) / (1 - prior)
    roc = {"false_positive_rate": false_rate[1:], "sensitivity": sensitivity[1:]}
    rising = {name: np.clip(optimize.isotonic_regression(v).x, 0, 1) for name, v in roc.items()}
    return Evaluation(
        sensitivity=float(sensitivity[0]),
        specificity=float(1 - false_rate[0]),
        precision=float(hits[0] / called[0]) if called[0] else np.nan,
        accuracy=float(hits[0] + (1 - prior) * (1 - false_rate[0])),
        auc=float(np.clip(area, 0, 1)),
        roc=pd.DataFrame({"threshold": thresholds[1:], **rising}),
    )
