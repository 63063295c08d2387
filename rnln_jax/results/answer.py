"""What a fit says, whichever method made it."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np

Verdict = Literal["estimated", "upper_bound", "no_signal"]
Interval = tuple[float, float]


def hidden_share_of(prior: float | np.ndarray, known_share: float) -> np.ndarray:
    """P(y=1 | z=0): the positives that are not known, over the rows that are not known."""
    return np.clip((prior - known_share) / (1 - known_share), 0, 1)


class Estimate(NamedTuple):
    """A verdict and a prior, under one set of assumptions."""

    verdict: Verdict
    prior: float
    prior_interval: Interval


class Bias(NamedTuple):
    """What the table shows of how the known rows came to be known.

    Attributes:
        p_value: Of the test that they are a random sample. NaN if none was made.
        columns: Those that were named or found, and corrected for.
        ratios: For each, the odds of being known at its most favoured values over its least.
        kinds: Whether a bias among kinds of positive was found, and corrected for.
        blanks: Those of the columns in which it is the blanks that matter.
        cut_off: Whether the known rows look like all the positives past some threshold. Those
            below it are then never known, so no ratio limits the bias and there is no ceiling.
    """

    p_value: float = np.nan
    columns: tuple[Hashable, ...] = ()
    ratios: tuple[float, ...] = ()
    kinds: bool = False
    blanks: tuple[Hashable, ...] = ()
    cut_off: bool = False

    def summary(self) -> dict[str, Any]:
        return {"p_value": self.p_value, "columns": list(self.columns), "kinds": self.kinds}


@dataclass(frozen=True)
class Answer:
    """The verdict and the prior. θ₁₁ and the hidden share follow from the prior.

    Attributes:
        prior: NaN where there is no estimate.
        p_value: Of the test for signal. NaN for a method that makes none.
        fixed_theta11: θ₁₁, if the user gave it.
        if_random: The estimate for known rows that are a random sample, if that was not assumed.
    """

    rows: int
    known: int
    verdict: Verdict
    prior: float
    prior_interval: Interval
    p_value: float = np.nan
    fixed_theta11: float | None = None
    if_random: Estimate | None = None
    bias: Bias = field(default_factory=Bias)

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
