import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import special
from sklearn import metrics

from rnln_jax import RNLNClassifier, evaluate
from rnln_jax.data.groups import draw_folds, number_groups
from rnln_jax.data.simulated import reveal, simulate
from rnln_jax.estimation.explain import importance
from rnln_jax.estimation.explain.metrics import auc
from rnln_jax.estimation.test.signal import design_effect
from rnln_jax.results.candidates import false_leads


@given(seed=st.integers(0, 1000))
def test_auc_equals_a_count_of_pairs(seed):
    rng = np.random.default_rng(seed)
    score, z = rng.integers(5, size=30).astype(float), rng.permutation(30) < 9
    pairs = np.sign(score[z][:, None] - score[~z])
    assert auc(score, z) == pytest.approx((pairs.mean() + 1) / 2)


@given(seed=st.integers(0, 1000))
def test_folds_keep_groups_whole_and_spread_the_known_ones(seed):
    rng = np.random.default_rng(seed)
    groups, z = number_groups(rng.integers(40, size=200)), rng.random(200) < 0.05
    for fold in draw_folds(groups, z, 3, 5, rng):
        assert (pd.Series(fold).groupby(groups).nunique() == 1).all()
        assert np.ptp([len(set(groups[z & (fold == index)])) for index in range(5)]) <= 1


def test_rows_without_a_group_are_independent():
    assert number_groups(pd.Series(["a", None, "b", "a", None])).tolist() == [0, 2, 1, 0, 3]


def test_copies_count_once():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(500), 4)
    score, z = rng.random(500)[groups], (rng.random(500) < 0.2)[groups]
    assert design_effect(score, z, groups) == pytest.approx(4)
    assert design_effect(score, z, np.arange(2000)) == pytest.approx(1)


def test_q_values_are_the_expected_share_of_false_leads(fitted, easy):
    listed = fitted.candidates_[~easy.known].sort_values("rank")
    assert listed["rank"].tolist() == list(range(1, len(listed) + 1))
    assert listed["posterior"].is_monotonic_decreasing
    assert_allclose(listed["q_value"], (1 - listed["posterior"]).expanding().mean())
    assert fitted.candidates_.loc[easy.known, ["rank", "q_value"]].isna().all(axis=None)
    chosen = listed.index[listed["q_value"] <= 0.1]
    assert 1 - easy.truth[chosen].mean() == pytest.approx(0.1, abs=0.05)


def test_false_leads_carry_the_priors_uncertainty(fitted, easy):
    expected, (fewest, most) = false_leads(fitted.answer_, fitted.posterior_[~easy.known], 500)
    top = fitted.candidates_.query("rank <= 500")
    assert expected == pytest.approx(500 * top["q_value"].max())
    assert fewest < expected < most
    assert expected == pytest.approx((~easy.truth[top.index]).sum(), abs=25)


def test_corrected_measures_match_those_against_the_truth():
    rng = np.random.default_rng(0)
    probability = special.expit(rng.normal(-0.7, 2, 100_000))
    truth = rng.random(100_000) < probability
    result = evaluate(probability, reveal(truth, 0.2, rng), truth.mean())
    called = probability > 0.5
    expected = [
        metrics.recall_score(truth, called),
        metrics.recall_score(~truth, ~called),
        metrics.precision_score(truth, called),
        metrics.accuracy_score(truth, called),
        metrics.roc_auc_score(truth, probability),
    ]
    assert_allclose(result[:5], expected, atol=0.012)
    false_rate, sensitivity, _ = metrics.roc_curve(truth, probability)
    middle = result.roc.query("false_positive_rate > 0.1")
    on_true_curve = np.interp(middle["false_positive_rate"], false_rate, sensitivity)
    assert_allclose(middle["sensitivity"], on_true_curve, atol=0.02)
    assert_allclose(result.roc.iloc[[0, -1], 1:], [[0, 0], [1, 1]], atol=1e-9)


def test_corrected_measures_weigh_known_rows_by_their_chance():
    rng = np.random.default_rng(0)
    probability = special.expit(rng.normal(-0.7, 2, 100_000))
    truth, theta11 = rng.random(100_000) < probability, 0.1 + 0.5 * probability**2
    known = truth & (rng.random(100_000) < theta11)
    expected = (
        metrics.recall_score(truth, probability > 0.5),
        metrics.roc_auc_score(truth, probability),
    )
    weighted = evaluate(probability, known, truth.mean(), theta11=theta11)
    assert_allclose([weighted.sensitivity, weighted.auc], expected, atol=0.012)
    assert evaluate(probability, known, truth.mean()).sensitivity > expected[0] + 0.1


def test_enrichment_and_recall_match_the_truth(fitted, easy):
    listed = fitted.candidates_[~easy.known].sort_values("rank")
    truth = easy.truth[listed.index]
    assert_allclose(listed["recall"], truth.cumsum() / truth.sum(), atol=0.04)
    richer = truth.cumsum() / listed["rank"].to_numpy(float) / truth.mean()
    assert_allclose(listed["enrichment"][50:], richer[50:], rtol=0.08)


@pytest.mark.parametrize("rescored", [0, 10**6])
def test_importance_finds_the_columns_and_their_directions(monkeypatch, rescored):
    monkeypatch.setattr(importance, "_RESCORED_CELLS", rescored)
    features, z, _ = simulate(2000, 14, informative=2, theta11=0.5, separation=4)
    features["flat"] = 0
    model = RNLNClassifier(random_state=0).fit(features, z)
    result = model.importances(features)
    assert result["column"][:2].tolist() == ["feature_1", "feature_2"]
    assert result["direction"][0] > 0.8
    assert result["direction"][1] < -0.8
    assert result["importance"][1] > 2 * result["spread"][1] > 0
    assert result["importance"][2:].abs().max() < 0.005
