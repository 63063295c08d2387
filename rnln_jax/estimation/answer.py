"""What a fit says, whichever method made it."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import flax.linen as nn
import numpy as np
import pandas as pd
from jaxtyping import Bool, Float
from scipy import special

from rnln_jax.core import mean_logits
from rnln_jax.core.networks import Variables

Verdict = Literal["estimated", "upper_bound", "no_signal"]
Interval = tuple[float, float]

ASSUMPTIONS = (
    "The known rows are a random sample of the positives.",
    "Some kinds of row are always positive.",
)


def hidden_share_of(prior: float | np.ndarray, known_share: float) -> np.ndarray:
    """P(y=1 | z=0): the positives that are not known, over the rows that are not known."""
    return np.clip((prior - known_share) / (1 - known_share), 0, 1)


@dataclass(frozen=True)
class Answer:
    """The verdict and the prior. θ₁₁ and the hidden share follow from the prior.

    Attributes:
        prior: NaN where there is no estimate.
        p_value: Of the test for signal. NaN for a method that makes none.
        fixed_theta11: θ₁₁, if the user gave it.
    """

    rows: int
    known: int
    verdict: Verdict
    prior: float
    prior_interval: Interval
    p_value: float = np.nan
    fixed_theta11: float | None = None

    def _theta11(self, prior: float) -> float:
        return self.fixed_theta11 or float(np.minimum(self.known / self.rows / prior, 1))

    def _hidden_share(self, prior: float) -> float:
        return float(hidden_share_of(prior, self.known / self.rows))

    @property
    def theta11(self) -> float:
        return self._theta11(self.prior)

    @property
    def theta11_interval(self) -> Interval:
        low, high = self.prior_interval
        return self._theta11(high), self._theta11(low)

    @property
    def hidden_share(self) -> float:
        return self._hidden_share(self.prior)

    @property
    def hidden_share_interval(self) -> Interval:
        low, high = self.prior_interval
        return self._hidden_share(low), self._hidden_share(high)


class Scorer(NamedTuple):
    """All that scores a row: networks, and a curve from their weighted logits to log-odds."""

    variables: Variables
    weights: Float[np.ndarray, " networks"]
    scores: Float[np.ndarray, " knots"]
    log_odds: Float[np.ndarray, " knots"]

    def probability(
        self, network: nn.Module, x: Float[np.ndarray, "rows inputs"]
    ) -> Float[np.ndarray, " rows"]:
        """P(y=1 | x)."""
        score = mean_logits(network, self.variables, x, self.weights)
        return special.expit(np.interp(score, self.scores, self.log_odds))


class Fit(NamedTuple):
    """A method's result.

    Attributes:
        log_odds: Of P(y=1 | x), for the rows of the fit.
        posterior: P(y=1 | x, z), for the same rows.
        profile: The columns of ``profile.tsv``.
        folds: For each kept split, the fold of each row. The scorer's networks come
            in that order, fold by fold. ``None`` if no rows were held out.
    """

    answer: Answer
    scorer: Scorer
    log_odds: Float[np.ndarray, " rows"]
    posterior: Float[np.ndarray, " rows"]
    profile: pd.DataFrame
    folds: np.ndarray | None = None


def posterior_of(
    log_odds: Float[np.ndarray, " rows"], z: Bool[np.ndarray, " rows"], theta11: float
) -> Float[np.ndarray, " rows"]:
    """The restricted channel's E-step in float64, in which near-certain rows do not tie."""
    return np.where(z, 1, special.expit(log_odds + special.xlog1py(1, -theta11)))
