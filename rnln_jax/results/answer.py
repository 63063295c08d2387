"""What a fit says, whichever method made it."""

from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple, Self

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
        leaks: The columns that give the label away, if they are why there is no ceiling.
        few_levels: Whether a few discrete columns make the ranking, so that it cannot show bias.
    """

    p_value: float = np.nan
    columns: tuple[Hashable, ...] = ()
    ratios: tuple[float, ...] = ()
    kinds: bool = False
    blanks: tuple[Hashable, ...] = ()
    cut_off: bool = False
    leaks: tuple[Hashable, ...] = ()
    few_levels: bool = False

    def summary(self) -> dict[str, Any]:
        return {"p_value": self.p_value, "columns": list(self.columns), "kinds": self.kinds}


@dataclass(frozen=True)
class Answer:
    """The verdict and the prior. θ₁₁ and the hidden share follow from the prior.

    Attributes:
        prior: NaN where there is no estimate. With ``two_samples`` it is the share of the
            population that the unlabeled rows came from, and there is no θ₁₁.
        p_value: Of the test for signal. NaN for a method that makes none.
        fixed_theta11: θ₁₁, if the user gave it.
        if_random: The estimate for known rows that are a random sample, if that was not assumed.
        checked: How many unlabeled rows proved positive, and how many negative.
        checks_spread: Whether those rows cover enough of the ranking to settle the count.
        few_groups: What the groups are worth in equal ones, if that may be why there is no signal.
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
    two_samples: bool = False
    checked: tuple[int, int] = (0, 0)
    checks_spread: bool = False
    few_groups: float | None = None

    def of_population(self) -> Self:
        """From the answer for two samples that were stacked into one table."""

        def converted(estimate: Estimate | Answer) -> dict[str, Any]:
            prior, *ends = map(self._hidden_share, (estimate.prior, *estimate.prior_interval))
            return {"prior": prior, "prior_interval": tuple(ends)}

        other = self.if_random and self.if_random._replace(**converted(self.if_random))
        return replace(self, **converted(self), if_random=other, two_samples=True)

    def _theta11(self, prior: float) -> float:
        if self.two_samples:
            return np.nan
        return self.fixed_theta11 or float(np.minimum(self.known / self.rows / prior, 1))

    def _hidden_share(self, prior: float) -> float:
        return float(hidden_share_of(prior, 0 if self.two_samples else self.known / self.rows))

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
