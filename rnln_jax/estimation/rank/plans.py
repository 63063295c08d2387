"""How many networks the default method trains on each kind of input, and how."""

import functools
import math
from typing import NamedTuple

import numpy as np
import optax

from rnln_jax.data.sample import Sample
from rnln_jax.results.settings import Settings


class _Adam(optax.GradientTransformation):
    """Its text is the same in every process, so a trace that used it can be kept."""

    arguments: tuple[float, int]

    def __repr__(self) -> str:
        return f"adam{self.arguments}"


@functools.cache
def adam(learning_rate: float, rounds: int) -> optax.GradientTransformation:
    """Adam with cosine decay. Equal arguments give one object, so that code compiles once."""
    decay, whole = optax.cosine_decay_schedule(learning_rate, 1), rounds

    def lasting(rounds: float) -> optax.GradientTransformation:
        """Steps add up to the same length, or a short run would flatter weak regularisers."""
        steps = optax.adam(lambda step: decay(step / rounds) * whole / rounds, b2=0.99)
        return optax.flatten(steps)  # one long loop, and not a short one for each layer

    optimizer = _Adam(*optax.inject_hyperparams(lasting, hyperparam_dtype="f4")(float(rounds)))
    optimizer.arguments = learning_rate, rounds
    return optimizer


class Regulariser(NamedTuple):
    """The strengths of a `Penalty`, and of the `Noise` on the inputs."""

    l2: float
    lasso: float = 0.0
    noise: float = 0.0
    dropout: float = 0.0


class Plan(NamedTuple):
    """The grid of trials, and the training of each network.

    Attributes:
        theta_powers: θ₁₁ lies between the known share and 1, so its grid is powers of that share.
        chosen, repeat_range: How many trials are trained again, and how often.
        batch: The known and unlabeled rows of each round.
        trial_share: The share of the rounds that is enough to compare trials.
    """

    theta_powers: tuple[float, ...]
    regularisers: tuple[Regulariser, ...]
    chosen: int
    repeat_range: tuple[int, int]
    batch: tuple[int, int]
    learning_rate: float
    rounds: int
    trial_share: float = 1.0

    def rounds_for(self, known: int) -> int:
        """Train twice as long from 4,000 known rows, and twice again at 16,000 and 64,000."""
        doublings = min(int(math.log2(max(known / 1000, 1)) / 2), 3)
        return self.rounds << doublings

    def repeats(self, rows: int) -> int:
        """How many new splits each chosen trial gets.

        The top 100 of a long table are a thin tail, which only much averaging holds still.
        Past half a million rows, the cost of scoring every row brings the number down again.
        """
        return int(np.clip(min(rows // 10_000, 8_000_000 // rows), *self.repeat_range))


TABLES = Plan(
    theta_powers=(0.85, 0.6, 0.35, 0.12),
    regularisers=(
        Regulariser(l2=0.1, noise=0.1),
        Regulariser(l2=0.1, noise=0.3),
        Regulariser(l2=0.03, noise=0.5),
        Regulariser(l2=0.3, lasso=1.0, noise=0.2, dropout=0.1),
        Regulariser(l2=0.1, lasso=3.0, noise=0.2),
        Regulariser(l2=0.03, lasso=3.0, noise=0.5, dropout=0.1),
        Regulariser(l2=0.1, lasso=3.0, noise=0.3, dropout=0.25),
        Regulariser(l2=0.3, lasso=8.0, noise=0.1),
    ),
    chosen=6,
    repeat_range=(2, 16),
    batch=(64, 192),
    learning_rate=0.03,
    rounds=400,
    trial_share=0.5,
)

SEQUENCES = Plan(
    theta_powers=(0.6, 0.25),
    regularisers=(Regulariser(l2=0.1, lasso=2.0), Regulariser(l2=1.0, lasso=1.0)),
    chosen=2,
    repeat_range=(4, 4),
    batch=(64, 64),
    learning_rate=0.01,
    rounds=400,
)
"""A convolutional network costs about a hundred times as much, so there are 60 and not 220."""

ARRAYS = SEQUENCES._replace(
    regularisers=(Regulariser(l2=0.01), Regulariser(l2=0.3)),
    repeat_range=(2, 2),
    learning_rate=0.002,
)
"""For a module of the user's own on images or the like. It may be deep, so steps are small."""


def choose_plan(sample: Sample, settings: Settings) -> Plan:
    """The plan for this kind of input, with the user's own length and step size."""
    plan = {"table": TABLES, "sequences": SEQUENCES, "arrays": ARRAYS}[sample.encoder.tag]
    return plan._replace(
        rounds=int(settings.rounds or plan.rounds_for(sample.known)),
        learning_rate=float(settings.learning_rate or plan.learning_rate),
    )
