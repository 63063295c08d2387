"""The default method, which ``docs/method.md`` explains: rank, test, and fit the curve."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from rnln_jax.data.sample import Sample
from rnln_jax.estimation.curve.bins import pool, positions
from rnln_jax.estimation.curve.calibration import calibrate
from rnln_jax.estimation.curve.posterior import Limits, fit_curves
from rnln_jax.estimation.curve.profile import held_out_profile
from rnln_jax.estimation.curve.reading import estimate_given_theta11, read_estimate
from rnln_jax.estimation.rank.ranking import Ranker
from rnln_jax.estimation.test.bias import find_bias, named_columns
from rnln_jax.estimation.test.signal import SIGNIFICANCE, design_effect, signal_p_value
from rnln_jax.results.answer import Answer, Bias, Estimate
from rnln_jax.results.model import Model
from rnln_jax.results.result import Result
from rnln_jax.results.settings import Settings
from rnln_jax.scheduling.chunks import Progress

_NEARLY_ALL = 0.8
"""A label rate that starts above this and then fades looks like a threshold, not a sample."""


def fit_crossfit(sample: Sample, settings: Settings, progress: Progress | None) -> Result:
    """Answer as if the known rows were a random sample, and then allow for bias."""
    # Hosts must draw the same folds, however rounding steers the draws of their curves.
    for_networks, z = np.random.default_rng(settings.draw_seed()), sample.z
    rng, for_search = for_networks.spawn(2)
    named = named_columns(sample, settings.bias or ())
    ranker = Ranker(sample, settings, for_networks, progress)
    rows, logits, _ = selection = ranker.select()
    p_value = signal_p_value(list(logits.values()), z[rows], sample.groups[rows])
    signal, ranking = p_value < SIGNIFICANCE, ranker.rank(selection)
    position, dependence = positions(ranking.score), design_effect(ranking.score, z, sample.groups)

    # With no estimate, θ₁₁ = 1 gives the least that any probability can be.
    given = settings.theta11 and float(settings.theta11)
    fixed = given or (None if signal else 1)
    limits, bins = Limits(fixed or sample.known_share, fixed or 1), pool(position, z, dependence)
    with ThreadPoolExecutor(1) as other_core:
        profile = other_core.submit(held_out_profile, bins)
        curves = fit_curves(bins, limits, rng)
    if given:
        estimate = estimate_given_theta11(sample.rows, sample.known, given, dependence)
        estimate = estimate if signal else estimate._replace(verdict="no_signal")
    elif signal:
        estimate = read_estimate(curves, rng)
    else:
        estimate = Estimate("no_signal", np.nan, (sample.known_share, 1.0))

    bias, offset, if_random, look = Bias(), None, None, settings.max_bias > 1
    if signal and fixed != 1 and (named or look):
        bias, offset = find_bias(sample, ranking, position, dependence, named, look, for_search)
        if offset is not None:
            ranking = ranker.rank(selection, offset)
            position = positions(ranking.score)
            bins = pool(position, z, dependence, offset)
        # Bias that the table does not show matters through the count, which a given θ₁₁ fixes.
        curves = fit_curves(bins, limits._replace(max_bias=1 if given else settings.max_bias), rng)
        if_random, estimate = estimate, estimate if given else read_estimate(curves, rng)
        fades = (
            if_random.verdict == "upper_bound"
            and sample.known_share / if_random.prior > _NEARLY_ALL
        )
        if look and fades:
            bias = bias._replace(cut_off=True)
            estimate = Estimate("upper_bound", estimate.prior, (sample.known_share, 1.0))

    answer = Answer(sample.rows, sample.known, *estimate, p_value, given, if_random, bias)
    calibration, *per_row = calibrate(curves, ranking.score, position, z, answer.prior, offset)
    parts = sample.schema, sample.encoder, ranking.ensemble, calibration, answer, profile.result()
    probability, posterior, theta11 = per_row
    counted = None if fixed or bias.cut_off else bins
    return Result(
        Model(*parts, settings),
        z,
        probability,
        posterior,
        theta11,
        sample.index,
        sample.digest,
        counted,
    )
