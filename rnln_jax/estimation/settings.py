"""The settings that the default method tries, and how it chooses among them."""

import functools
import itertools
from collections.abc import Mapping

import numpy as np
import optax
from jaxtyping import Bool, Float

from rnln_jax.core import Blur, Models, Penalty, restricted_channel
from rnln_jax.estimation.metrics import auc

FOLDS = 5
CHOSEN = 6

_THETA_POWERS = (0.85, 0.6, 0.35, 0.12)
"""θ₁₁ lies between the known share and 1, so the grid is powers of that share."""

_REGULARISERS = (
    # L2, group lasso, input noise, input dropout
    (0.1, 0.0, 0.1, 0.0),
    (0.1, 0.0, 0.3, 0.0),
    (0.03, 0.0, 0.5, 0.0),
    (0.3, 1.0, 0.2, 0.1),
    (0.1, 3.0, 0.2, 0.0),
    (0.03, 3.0, 0.5, 0.1),
    (0.1, 3.0, 0.3, 0.25),
    (0.3, 8.0, 0.1, 0.0),
)

Settings = Float[np.ndarray, "settings 5"]
"""θ₁₁ and then the four regularisers, for each setting."""


@functools.cache
def adam(rounds: int) -> optax.GradientTransformation:
    """Adam with cosine decay. One object for each length, so that code compiles once."""
    return optax.adam(optax.cosine_decay_schedule(0.03, rounds), b2=0.99)


def all_settings(known_share: float, theta11: float | None) -> Settings:
    """Every θ₁₁ with every regulariser. A given θ₁₁ turns the grid into restarts."""
    thetas = [theta11 or known_share**power for power in _THETA_POWERS]
    return np.array([(theta, *rest) for theta, rest in itertools.product(thetas, _REGULARISERS)])


def models_for(settings: Settings, rng: np.random.Generator) -> Models:
    """A model for each fold of each setting. Each setting has a split of its own."""
    split, fold = np.divmod(np.arange(len(settings) * FOLDS), FOLDS)
    theta11, l2, lasso, spread, dropout = settings[split].T
    return Models(
        theta=restricted_channel(theta11),
        seed=rng.integers(2**32, size=len(split), dtype=np.uint32),
        split=split,
        fold=fold,
        penalty=Penalty(l2, lasso),
        blur=Blur(spread, dropout),
    )


def best_first(
    logits: Mapping[int, Float[np.ndarray, " rows"]], z: Bool[np.ndarray, " rows"]
) -> list[int]:
    """The settings in order of out-of-fold AUC."""
    return sorted(logits, key=lambda setting: -auc(logits[setting], z))


def choose(
    settings: Settings,
    order: list[int],
    best: Float[np.ndarray, " rows"],
    z: Bool[np.ndarray, " rows"],
) -> list[int]:
    """The first few of ``order``, passing over those whose θ₁₁ is far too small.

    A somewhat small θ₁₁ regularises. But far below the label rate of the ``best``
    setting's top rows, g saturates long before the top, and their order is left to chance.
    """
    top_rate = z[best >= np.partition(best, -z.sum())[-z.sum()]].mean()
    return sorted(order, key=lambda setting: settings[setting, 0] < top_rate / 4)[:CHOSEN]


def repeats(rows: int) -> int:
    """How many new splits each chosen setting gets.

    The top 100 of a long table are a thin tail, which only much averaging holds still.
    Past half a million rows, the cost of scoring every row brings the number down again.
    """
    return int(np.clip(min(rows // 10_000, 8_000_000 // rows), 2, 16))
