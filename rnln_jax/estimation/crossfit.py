"""The default method, which ``docs/method.md`` explains: rank, test, and fit the curve."""

import numpy as np

from rnln_jax.data.sample import Sample
from rnln_jax.estimation.curve.bins import pool, positions
from rnln_jax.estimation.curve.calibration import calibrate
from rnln_jax.estimation.curve.posterior import Limits, fit_curves
from rnln_jax.estimation.curve.profile import held_out_profile
from rnln_jax.estimation.curve.reading import estimate_given_theta11, read_estimate
from rnln_jax.estimation.rank.ranking import Ranker
from rnln_jax.estimation.test.signal import SIGNIFICANCE, design_effect, signal_p_value
from rnln_jax.results.answer import Answer, Estimate
from rnln_jax.results.model import Model
from rnln_jax.results.result import Result
from rnln_jax.results.settings import Settings
from rnln_jax.scheduling.chunks import Progress


def fit_crossfit(sample: Sample, settings: Settings, progress: Progress | None) -> Result:
    """Fit by the default method."""
    rng, z = np.random.default_rng(settings.draw_seed()), sample.z
    ranker = Ranker(sample, settings, rng, progress)
    rows, logits, _ = selection = ranker.select()
    p_value = signal_p_value(list(logits.values()), z[rows], sample.groups[rows])
    score, ensemble = ranker.rank(selection)

    position, dependence = positions(score), design_effect(score, z, sample.groups)
    bins, given = pool(position, z), settings.theta11 and float(settings.theta11)
    # With no estimate, θ₁₁ = 1 gives the least that any probability can be.
    fixed = given or (None if p_value < SIGNIFICANCE else 1)
    curves = fit_curves(bins, Limits(fixed or sample.known_share, fixed or 1), dependence, rng)
    if given:
        estimate = estimate_given_theta11(sample.rows, sample.known, given, dependence)
    elif fixed:
        estimate = Estimate("no_signal", np.nan, (sample.known_share, 1.0))
    else:
        estimate = read_estimate(curves, rng)
    if p_value >= SIGNIFICANCE:
        estimate = estimate._replace(verdict="no_signal")
    answer = Answer(sample.rows, sample.known, *estimate, p_value, given)
    calibration, probability, posterior, _ = calibrate(curves, score, position, z, answer.prior)
    profile = held_out_profile(bins)
    model = Model(sample.schema, sample.encoder, ensemble, calibration, answer, profile, settings)
    return Result(model, z, probability, posterior, sample.index, sample.digest)
