"""The default method, which ``docs/method.md`` explains: rank, test, and fit the curve."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from rnln_jax.data.sample import Sample
from rnln_jax.estimation.counting import Count, Counter, Stage
from rnln_jax.estimation.curve.bins import pool, positions
from rnln_jax.estimation.curve.calibration import calibrate
from rnln_jax.estimation.curve.forecast import expected_widths
from rnln_jax.estimation.curve.profile import held_out_profile
from rnln_jax.estimation.curve.reading import looks_cut_off, spanning
from rnln_jax.estimation.rank.ranking import Ranker, Selection
from rnln_jax.estimation.test.bias import can_search, find_causes, measure, named_columns
from rnln_jax.estimation.test.contradictions import check_theta11
from rnln_jax.estimation.test.levels import has_few_levels
from rnln_jax.estimation.test.search import Search
from rnln_jax.estimation.test.signal import (
    SIGNIFICANCE,
    design_effect,
    p_value_beyond,
    too_few_groups,
)
from rnln_jax.results.answer import Answer, Bias, Estimate
from rnln_jax.results.model import Model
from rnln_jax.results.result import Result
from rnln_jax.results.settings import Settings
from rnln_jax.scheduling.chunks import Progress

_CORRECTIONS = 2
"""A biased ranking hides part of the bias, so it is measured again on the corrected one."""


def _correct(
    plain: Stage,
    ranker: Ranker,
    selection: Selection,
    named: tuple[int, ...],
    look: bool,
    dependence: float,
    rng: np.random.Generator,
) -> tuple[Stage, Bias]:
    """Look for bias and, if there is any, rank again without it."""
    sample, z = ranker.sample, ranker.sample.z
    search = Search(sample, plain.ranking, plain.position, dependence, rng)
    p_value, cause = find_causes(search, named, look, rng)
    if not cause:
        return plain, Bias(p_value)
    for left in reversed(range(_CORRECTIONS)):
        bias, correction = measure(search, cause)
        ranking, offset = ranker.rank(selection, correction), correction.offset
        position = positions(ranking.score)
        if left:
            search = Search(sample, ranking, position, dependence, rng)
    signal = max(plain.p_value, p_value_beyond(ranking.score, offset, z, sample.groups))
    if signal >= SIGNIFICANCE and not named:  # what looked like bias is all that tells the class
        return plain, Bias(p_value)
    stage = Stage(ranking, position, pool(position, z, dependence, offset), signal, offset)
    return stage, bias._replace(p_value=p_value)


def _has_no_ceiling(sample: Sample, plain: Count, bias: Bias) -> bool:
    """Whether the known rows may be just the positives past some threshold."""
    if sample.leaks.copies:
        return True
    # A mark that only known rows have explains a top that is nearly all known. So can two samples.
    marked = sample.columns[list(sample.leaks.marked)].isin(bias.columns).any()
    return not (marked or sample.two_samples) and looks_cut_off(plain.curves)


def _allow_for_bias(
    plain: Count,
    counter: Counter,
    ranker: Ranker,
    selection: Selection,
    named: tuple[int, ...],
    max_bias: float,
    rng: np.random.Generator,
) -> tuple[Count, Bias]:
    sample, stage, bias = counter.sample, plain.stage, Bias()
    if can_search(sample):
        if not named and has_few_levels(sample, stage.ranking.score):
            bias = Bias(few_levels=True)
        else:
            found = named, max_bias > 1, counter.dependence
            stage, bias = _correct(stage, ranker, selection, *found, rng)
    if counter.given:
        return (plain if stage is plain.stage else counter.from_labels(stage, 1)), bias
    count = counter.from_labels(stage, max_bias)
    estimate = count.estimate
    # A step in the label rate may be bias, or rows that are only sometimes positive.
    if bias.few_levels:
        count, estimate = plain, spanning(plain.estimate, estimate)
    elif not named and stage.has_signal:
        estimate = spanning(estimate, plain.estimate)
    if max_bias > 1 and stage.has_signal and _has_no_ceiling(sample, plain, bias):
        bias = bias._replace(cut_off=True, leaks=tuple(sample.columns[list(sample.leaks.copies)]))
        estimate = Estimate("upper_bound", estimate.prior, (sample.known_share, 1.0))
    return count._replace(estimate=estimate), bias


def fit_crossfit(sample: Sample, settings: Settings, progress: Progress | None) -> Result:
    """Answer as if the known rows were a random sample, allow for bias, and take in any checks."""
    # Hosts must draw the same folds, however rounding steers the draws of their curves.
    for_networks, z = np.random.default_rng(settings.draw_seed()), sample.z
    rng, for_search = for_networks.spawn(2)
    named = named_columns(sample, settings.bias or ())
    given = settings.theta11 and float(settings.theta11)

    ranker = Ranker(sample, settings, for_networks, progress)
    selection = ranker.select()
    ranking = ranker.rank(selection)
    position, dependence = positions(ranking.score), design_effect(ranking.score, z, sample.groups)
    stage = Stage(ranking, position, pool(position, z, dependence), selection.p_value)
    counter = Counter(sample, given, dependence, rng)
    with ThreadPoolExecutor(1) as other_core:
        profile = other_core.submit(held_out_profile, stage.bins)
        count = plain = counter.from_labels(stage, 1)

    bias, if_random = Bias(), None
    if stage.has_signal and given != 1 and (named or settings.max_bias > 1):
        allowed = named, settings.max_bias, for_search
        count, bias = _allow_for_bias(plain, counter, ranker, selection, *allowed)
        if_random = counter.with_checks(plain).estimate
    if given:
        check_theta11(count.stage.bins, given)
    stage, curves, estimate, spread = counter.with_checks(count)
    bias = bias._replace(cut_off=bias.cut_off and estimate.prior_interval[1] > 1 - 1e-9)

    answer = Answer(
        sample.rows,
        sample.known,
        *estimate,
        stage.p_value,
        given,
        if_random,
        bias,
        checked=(int(np.sum(sample.checked == 1)), int(np.sum(sample.checked == 0))),
        checks_spread=spread,
        few_groups=None if stage.has_signal else too_few_groups(z, sample.groups),
    )
    where = stage.ranking.score, stage.position
    fitted = calibrate(curves, *where, z, answer.prior, stage.offset, sample.checked)
    likelihoods = profile.result()
    if sample.two_samples:
        answer, likelihoods = answer.of_population(), likelihoods.drop(columns="theta11")
    scoring = sample.encoder, stage.ranking.ensemble, fitted.calibration
    model = Model(sample.schema, *scoring, answer, likelihoods, settings)
    from_curve = curves.limits.lowest < curves.limits.highest
    return Result(
        model,
        z,
        *fitted[1:],
        sample.index,
        sample.digest,
        stage.bins if from_curve and not (bias.cut_off or curves.checks) else None,
        sample.notes,
        checked=sample.checked,
        widths=expected_widths(curves, rng) if from_curve else {},
    )
