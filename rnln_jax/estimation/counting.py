"""From a ranking to the count, by whichever of θ₁₁, the curve and the checks can give it."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rnln_jax.data.sample import Sample
from rnln_jax.estimation.curve.bins import PerRow, bin_of_rows
from rnln_jax.estimation.curve.posterior import Curves, Limits, fit_curves
from rnln_jax.estimation.curve.reading import (
    checks_are_spread,
    estimate_from_checks_alone,
    estimate_given_theta11,
    read_checked,
    read_estimate,
)
from rnln_jax.estimation.rank.ranking import Ranking
from rnln_jax.estimation.test.signal import SIGNIFICANCE
from rnln_jax.results.answer import Estimate
from rnln_jax.results.bins import Bins, Checks


class Stage(NamedTuple):
    """A ranking, and what its labels say."""

    ranking: Ranking
    position: PerRow
    bins: Bins
    p_value: float
    offset: PerRow | None = None

    @property
    def has_signal(self) -> bool:
        return self.p_value < SIGNIFICANCE


class Count(NamedTuple):
    """An estimate for the table, the curves behind it, and whether any checks settle it."""

    stage: Stage
    curves: Curves
    estimate: Estimate
    checks_spread: bool = False


@dataclass(frozen=True)
class Counter:
    """``given`` is the user's θ₁₁, and ``dependence`` the groups' design effect."""

    sample: Sample
    given: float | None
    dependence: float
    rng: np.random.Generator

    def _limits(self, lowest: float, highest: float, max_bias: float = 1.0) -> Limits:
        return Limits(lowest, highest, max_bias, self.sample.two_samples)

    def from_labels(self, stage: Stage, max_bias: float) -> Count:
        sample, given = self.sample, self.given
        if stage.has_signal and not given:
            curves = fit_curves(stage.bins, self._limits(sample.known_share, 1, max_bias), self.rng)
            return Count(stage, curves, read_estimate(curves, self.rng))
        # With no estimate, θ₁₁ = 1 gives the least that any probability can be.
        curves = fit_curves(stage.bins, self._limits(given or 1, given or 1), self.rng)
        if not given:
            return Count(stage, curves, Estimate("no_signal", np.nan, (sample.known_share, 1.0)))
        estimate = estimate_given_theta11(sample.rows, sample.known, given, self.dependence)
        verdict = estimate.verdict if stage.has_signal else "no_signal"
        return Count(stage, curves, estimate._replace(verdict=verdict))

    def _checks(self, stage: Stage, outcomes: PerRow) -> Checks:
        sample, done = self.sample, ~np.isnan(outcomes)
        bins = bin_of_rows(stage.position, sample.z, stage.offset)[0][done]
        yes, no = (np.bincount(bins, outcomes[done] == n, len(stage.bins.known)) for n in (1, 0))
        # Relatives' classes are taken to agree as closely as their labels do.
        size, checked = (np.bincount(g)[g].mean() for g in (sample.groups, sample.groups[done]))
        agreement = min((self.dependence - 1) / max(size - 1, 1e-9), 1)
        return Checks(yes, no, 1 / (1 + (checked - 1) * agreement))

    def with_checks(self, count: Count) -> Count:
        """The count once the checked rows, if there are any, are taken in."""
        (stage, curves, estimate, _), sample = count, self.sample
        if sample.checked is None:
            return count
        checks = self._checks(stage, sample.checked)
        if np.isnan(estimate.prior):
            outcomes = checks.yes.sum(), checks.no.sum()
            estimate = estimate_from_checks_alone(sample.rows, sample.known, *outcomes)
            theta11 = sample.known_share / estimate.prior
            curves = fit_curves(stage.bins, self._limits(theta11, theta11), self.rng)
            return Count(stage, curves, estimate)
        spread = checks_are_spread(curves, checks)
        curves = fit_curves(stage.bins, curves.limits, self.rng, checks)
        if not self.given:
            estimate = read_checked(curves, estimate, spread, self.rng)
        return Count(stage, curves, estimate, spread and not self.given)
