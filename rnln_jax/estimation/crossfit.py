"""The default method, which ``docs/method.md`` explains: rank, test, and fit the curve."""

from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from rnln_jax.data.sample import Sample
from rnln_jax.estimation.curve.bins import PerRow, pool, positions
from rnln_jax.estimation.curve.calibration import calibrate
from rnln_jax.estimation.curve.posterior import Curves, Limits, fit_curves
from rnln_jax.estimation.curve.profile import held_out_profile
from rnln_jax.estimation.curve.reading import estimate_given_theta11, looks_cut_off, read_estimate
from rnln_jax.estimation.rank.ranking import Ranker, Ranking, Selection
from rnln_jax.estimation.test.bias import can_search, find_causes, measure, named_columns
from rnln_jax.estimation.test.search import Search
from rnln_jax.estimation.test.signal import (
    SIGNIFICANCE,
    design_effect,
    p_value_beyond,
    signal_p_value,
)
from rnln_jax.results.answer import Answer, Bias, Estimate
from rnln_jax.results.bins import Bins
from rnln_jax.results.model import Model
from rnln_jax.results.result import Result
from rnln_jax.results.settings import Settings
from rnln_jax.scheduling.chunks import Progress

_CORRECTIONS = 2
"""A biased ranking hides part of the bias, so it is measured again on the corrected one."""


class _Stage(NamedTuple):
    """A ranking, and what its labels say."""

    ranking: Ranking
    position: PerRow
    bins: Bins
    p_value: float
    offset: PerRow | None = None


def _read(
    stage: _Stage,
    sample: Sample,
    given: float | None,
    max_bias: float,
    dependence: float,
    rng: np.random.Generator,
) -> tuple[Curves, Estimate]:
    signal = stage.p_value < SIGNIFICANCE
    if signal and not given:
        curves = fit_curves(stage.bins, Limits(sample.known_share, 1, max_bias), rng)
        return curves, read_estimate(curves, rng)
    # With no estimate, θ₁₁ = 1 gives the least that any probability can be.
    curves = fit_curves(stage.bins, Limits(given or 1, given or 1), rng)
    if not given:
        return curves, Estimate("no_signal", np.nan, (sample.known_share, 1.0))
    estimate = estimate_given_theta11(sample.rows, sample.known, given, dependence)
    return curves, estimate if signal else estimate._replace(verdict="no_signal")


def _correct(
    plain: _Stage,
    ranker: Ranker,
    selection: Selection,
    named: tuple[int, ...],
    look: bool,
    dependence: float,
    rng: np.random.Generator,
) -> tuple[_Stage, Bias]:
    """Look for bias and, if there is any, rank again without it."""
    sample, z = ranker.sample, ranker.sample.z
    search = Search(sample, plain.ranking, plain.position, dependence, rng)
    p_value, cause = find_causes(search, named, look, rng)
    if not cause:
        return plain, Bias(p_value)
    for left in reversed(range(_CORRECTIONS)):
        bias, offset = measure(search, cause)
        ranking = ranker.rank(selection, offset)
        position = positions(ranking.score)
        if left:
            search = Search(sample, ranking, position, dependence, rng)
    signal = max(plain.p_value, p_value_beyond(ranking.score, offset, z, sample.groups))
    if signal >= SIGNIFICANCE and not named:  # what looked like bias is all that tells the class
        return plain, Bias(p_value)
    stage = _Stage(ranking, position, pool(position, z, dependence, offset), signal, offset)
    return stage, bias._replace(p_value=p_value)


def fit_crossfit(sample: Sample, settings: Settings, progress: Progress | None) -> Result:
    """Answer as if the known rows were a random sample, and then allow for bias."""
    # Hosts must draw the same folds, however rounding steers the draws of their curves.
    for_networks, z = np.random.default_rng(settings.draw_seed()), sample.z
    rng, for_search = for_networks.spawn(2)
    named, look = named_columns(sample, settings.bias or ()), settings.max_bias > 1
    given = settings.theta11 and float(settings.theta11)

    ranker = Ranker(sample, settings, for_networks, progress)
    rows, logits, _ = selection = ranker.select()
    p_value = signal_p_value(list(logits.values()), z[rows], sample.groups[rows])
    ranking = ranker.rank(selection)
    position, dependence = positions(ranking.score), design_effect(ranking.score, z, sample.groups)
    stage = _Stage(ranking, position, pool(position, z, dependence), p_value)
    with ThreadPoolExecutor(1) as other_core:
        profile = other_core.submit(held_out_profile, stage.bins)
        curves, estimate = _read(stage, sample, given, 1, dependence, rng)

    bias, if_random = Bias(), None
    if p_value < SIGNIFICANCE and given != 1 and (named or look):
        if_random, cut_off = estimate, look and not given and looks_cut_off(curves)
        if can_search(sample):
            stage, bias = _correct(stage, ranker, selection, named, look, dependence, for_search)
        curves, estimate = _read(stage, sample, given, settings.max_bias, dependence, rng)
        if if_random.verdict == "estimated" and not named:
            # A step in the label rate may be bias, or rows that are only sometimes positive.
            (low, high), other = estimate.prior_interval, if_random.prior_interval[0]
            estimate = estimate._replace(prior_interval=(min(low, other), high))
        if cut_off and estimate.verdict != "no_signal":
            bias = bias._replace(cut_off=True)
            estimate = Estimate("upper_bound", estimate.prior, (sample.known_share, 1.0))

    answer = Answer(sample.rows, sample.known, *estimate, stage.p_value, given, if_random, bias)
    fitted = calibrate(curves, stage.ranking.score, stage.position, z, answer.prior, stage.offset)
    scoring = sample.encoder, stage.ranking.ensemble, fitted.calibration
    model = Model(sample.schema, *scoring, answer, profile.result(), settings)
    from_curve = curves.limits.lowest < curves.limits.highest and not bias.cut_off
    return Result(
        model, z, *fitted[1:], sample.index, sample.digest, stage.bins if from_curve else None
    )
