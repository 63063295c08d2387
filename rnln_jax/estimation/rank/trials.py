"""The values of θ₁₁ and the regularisers that are tried, and how to choose among them."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float

from rnln_jax.core import Models, Noise, Penalty, restricted_channel
from rnln_jax.estimation.rank.plans import Plan, Regulariser
from rnln_jax.results.ensemble import FOLDS

_LEAST_THETA11 = 0.25
"""As a share of the label rate at the top. See `sound_first`."""


class Trial(NamedTuple):
    """One way to train. ``restart`` tells apart trials that are otherwise equal."""

    theta11: float
    regulariser: Regulariser
    restart: int


def all_trials(plan: Plan, known_share: float, theta11: float | None) -> list[Trial]:
    """Every θ₁₁ with every regulariser. A given θ₁₁ turns the grid into restarts."""
    thetas = enumerate(theta11 or known_share**power for power in plan.theta_powers)
    return [Trial(theta, each, n) for n, theta in thetas for each in plan.regularisers]


def models_for(trials: list[Trial], splits: int, rng: np.random.Generator) -> Models:
    """A model for each fold of each trial. The trials take the splits in turn."""
    trial, fold = np.divmod(np.arange(len(trials) * FOLDS), FOLDS)
    strengths = Regulariser(*np.array([each.regulariser for each in trials])[trial].T)
    noise = Noise(strengths.noise, strengths.dropout)
    return Models(
        theta=restricted_channel(np.array([each.theta11 for each in trials])[trial]),
        seed=rng.integers(2**32, size=len(trial), dtype=np.uint32),
        split=trial % splits,
        fold=fold,
        penalty=Penalty(strengths.l2, strengths.lasso),
        noise=noise if np.any(np.array(noise)) else None,
    )


def sound_first(
    trials: list[Trial],
    best: Float[np.ndarray, " rows"],
    z: Bool[np.ndarray, " rows"],
    known_share: float,
) -> list[Trial]:
    """Move to the end the trials whose θ₁₁ is far too small.

    A somewhat small θ₁₁ regularises. But far below the label rate of the ``best``
    trial's top rows, g saturates long before the top, and their order is left to chance.
    The rows may be a sample that over-represents the known ones.
    """
    z = z[np.argsort(-best)]
    share = np.where(z, known_share / z.sum(), (1 - known_share) / (~z).sum())
    top = share.cumsum() - share / 2 < max(known_share, share[0])
    top_rate = np.average(z[top], weights=share[top])
    return sorted(trials, key=lambda trial: trial.theta11 < _LEAST_THETA11 * top_rate)
