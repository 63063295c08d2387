"""The label-rate curve, against NumPy in float64 and general-purpose methods."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import optimize, special, stats

from rnln_jax.data.simulated import simulate
from rnln_jax.estimation.curve.bins import pool, positions, single_rows
from rnln_jax.estimation.curve.calibration import calibrate
from rnln_jax.estimation.curve.formula import label_rate, positive_chance, shape_of
from rnln_jax.estimation.curve.posterior import Limits, curves_at, fit_curves
from rnln_jax.estimation.curve.profile import held_out_profile
from rnln_jax.estimation.curve.reading import read_estimate
from rnln_jax.estimation.curve.sampler import sample_posterior


def ideal(prior=0.3, seed=0, rows=5000, separation=4):
    """Simulated rows, ranked by the one column that matters."""
    features, z, _ = simulate(rows, 1, prior=prior, theta11=0.4, separation=separation, seed=seed)
    return positions(features.to_numpy()[:, 0]), z


@given(seed=st.integers(0, 1000))
def test_any_shape_rises_from_0_toward_1_and_takes_a_theta11_for_each_row(seed):
    rng = np.random.default_rng(seed)
    shape, u, theta11 = shape_of(rng.standard_normal(6)), np.linspace(-60, 60, 999), rng.random(999)
    g = np.asarray(positive_chance(shape, u))
    assert (np.diff(g) > -1e-6).all()
    assert_allclose(g[[0, -1]], [0, 1], atol=0.01)
    assert_allclose(label_rate(shape, u, theta11) / g, theta11, rtol=1e-5)


def test_the_sampler_finds_a_known_posterior_with_two_peaks():
    def log_likelihood(points):
        first = stats.norm.logpdf(points[0, :, None], [-1, 1], 0.1) + np.log([0.25, 0.75])
        return special.logsumexp(first, axis=1) + stats.norm.logpdf(points[1], 2, 1)

    first, second, third = sample_posterior(log_likelihood, 3, np.random.default_rng(0))
    assert (first > 0).mean() == pytest.approx(0.75, abs=0.06)
    assert np.abs(first).std() == pytest.approx(0.1, abs=0.015)
    moments = [second.mean(), second.var(), third.mean(), third.var()]
    assert_allclose(moments, [1, 0.5, 0, 1], atol=0.15)


def test_the_sampler_keeps_a_narrow_peak_that_single_runs_lose():
    def log_likelihood(points):
        wide, narrow = ((points[0] + 1) / 0.2) ** 2, ((points[0] - 2.6) / 0.01) ** 2 - 30
        return -(np.minimum(wide, narrow) + (((points[1:] - 1) / 0.002) ** 2).sum(axis=0)) / 2

    for seed in range(4):
        points = sample_posterior(log_likelihood, 4, np.random.default_rng(seed))
        assert (points[0] > 2).mean() > 0.9


@pytest.mark.parametrize("max_bias", [1, 5])
def test_the_posterior_equals_brute_force(max_bias):
    position, z = ideal(rows=200, separation=2.5)
    bins, limits, rng = pool(position, z), Limits(z.mean(), 1, max_bias), np.random.default_rng(0)
    drawn = fit_curves(bins, limits, rng)
    every = curves_at(rng.standard_normal((len(drawn.points), 60_000)), limits, bins)
    rate, rows = every.g * every.theta11, bins.known + bins.unlabeled
    weights = special.softmax(stats.binom.logpmf(bins.known, rows, rate.T).sum(axis=1))
    hidden = bins.unlabeled @ ((every.g - rate) / (1 - rate))
    expected = (z.sum() + hidden @ weights) / 200
    assert read_estimate(drawn, rng).prior == pytest.approx(expected, abs=0.015)
    assert_allclose(drawn.g.mean(axis=1), every.g @ weights, atol=0.03)


def test_the_draws_follow_the_generator_that_is_passed():
    bins = pool(*ideal())
    first, again, other = (
        fit_curves(bins, Limits(0.12), np.random.default_rng(seed)).g for seed in (0, 0, 1)
    )
    assert (first == again).all()
    assert (first != other).any()
    assert_allclose(first.mean(axis=1), other.mean(axis=1), atol=0.02)


def test_the_profile_is_the_maximum_that_scipy_finds_and_has_no_ripples():
    bins = pool(*ideal(separation=2.5))
    profile = held_out_profile(bins)

    def loss(points, theta11):
        rate = np.asarray(label_rate(shape_of(points), bins.position, theta11), float)
        return points @ points / 2 - bins.known @ np.log(rate) - bins.unlabeled @ np.log1p(-rate)

    for theta11, _, found in profile.to_numpy()[[60, 115, 170]]:
        best = optimize.minimize(loss, np.zeros(6), (theta11,), options={"eps": 1e-3})
        assert found == pytest.approx(-best.fun, abs=0.2)
    assert np.count_nonzero(np.diff(np.diff(profile["log_likelihood"]) > 0)) == 1


@pytest.mark.parametrize("prior", [0.05, 0.2, 0.5, 0.8])
def test_ideal_scores_give_any_prior_and_intervals_that_mostly_hold(prior):
    rng, found = np.random.default_rng(0), []
    for seed in range(8):
        position, z = ideal(prior, seed)
        found.append(read_estimate(fit_curves(pool(position, z), Limits(z.mean()), rng), rng))
    verdicts, priors, intervals = zip(*found, strict=True)
    assert set(verdicts) == {"estimated"}
    assert np.abs(np.array(priors) - prior).mean() < 0.012
    assert sum(low <= prior <= high < low + 0.08 for low, high in intervals) >= 6


def test_tied_scores_say_nothing_about_labels_that_are_sorted():
    score, z = np.zeros(1000), np.arange(1000) >= 900
    curves = fit_curves(pool(positions(score), z), Limits(1), np.random.default_rng(0))
    assert_allclose(calibrate(curves, score, score, z, np.nan).probability, 0.1, atol=0.03)


def test_an_offset_that_rounds_theta11_to_one_leaves_the_odds_finite():
    bins = single_rows(np.zeros(2), np.zeros(5))._replace(offset=np.array([0.0, 40.0]))
    curves = curves_at(np.zeros((13, 1024)), Limits(0.1, 1.0, 1.0, 0.0), bins)
    assert ((curves.hidden > 0) & (curves.hidden < 1)).all()
    assert curves.hidden[1].max() < 1e-6
