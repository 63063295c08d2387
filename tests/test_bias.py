"""Known rows that are not a random sample. Every table here is simulated."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special, stats

from rnln_jax import RNLNClassifier
from rnln_jax.data.simulated import simulate
from rnln_jax.errors import InputError
from rnln_jax.report.page import Report
from tests.planted import planted
from tests.test_cli import read_tsv, rnln

ROWS = 6000


def clouds(columns=4, separation=4.5, seed=0):
    features, _, truth = simulate(ROWS, columns, prior=0.4, separation=separation, seed=seed)
    return features, truth, np.random.default_rng(seed + 100)


def fit(X, known, **parameters):
    return RNLNClassifier(random_state=0, **parameters).fit(X, known)


@pytest.fixture(scope="module")
def studied():
    """Well-studied positives are likelier to be known. Also returns each row's true θ₁₁."""
    X, truth, rng = clouds()
    fame = rng.standard_normal(ROWS)
    X["papers"], theta11 = np.round(np.exp(3 + fame)), special.expit(fame - 1)
    return X, truth & (rng.random(ROWS) < theta11), truth, theta11


@pytest.fixture(scope="module")
def found(studied):
    return fit(*studied[:2])


@pytest.fixture(scope="module")
def vouched(studied):
    return fit(*studied[:2], max_bias=1)


def test_a_column_that_sways_the_labels_is_found_and_corrected(found, studied):
    _, known, truth, theta11 = studied
    assert found.bias_.columns == ["papers"]
    assert found.bias_["p_value"] < 0.01
    assert found.prior_ == pytest.approx(0.4, abs=0.025)
    assert found.if_random_.prior_interval[1] < 0.35
    assert np.abs(found.candidates_["theta11"] - theta11)[truth].mean() < 0.04
    assert np.square(found.posterior_ - truth)[~known].mean() < 0.02
    assert found.posterior_.mean() == pytest.approx(found.prior_)
    assert found.theta11_ == pytest.approx(known.mean() / found.prior_)


def test_predictions_hardly_follow_the_bias(found, vouched, studied):
    """Positives with 4 papers are known a ninth as often as those with 100."""
    X, _, truth, _ = studied

    def neglected_over_famous(model):
        low, high = (model.predict_proba(X[truth].assign(papers=n))[:, 1].mean() for n in (4, 100))
        return low / high

    others = [RNLNClassifier(random_state=seed).fit(*studied[:2]) for seed in (1, 2)]
    assert np.mean([neglected_over_famous(model) for model in (found, *others)]) > 0.9
    assert neglected_over_famous(vouched) < 0.3


def test_importances_tell_being_positive_from_being_known(found, studied):
    columns = found.importances(studied[0]).set_index("column")
    assert columns["importance"].idxmax() == "feature_1"
    assert columns["importance"]["papers"] < columns["importance"]["feature_1"] / 4
    assert columns["bias_ratio"].dropna().index.tolist() == ["papers"]
    assert columns["bias_ratio"]["papers"] > 10


def test_if_random_is_the_answer_with_max_bias_1(found, vouched):
    # The test for signal is the fit's own, which also allows for any bias that was found.
    if_random = replace(found.if_random_, p_value=vouched.answer_.p_value)
    assert repr(if_random) == repr(vouched.answer_) == repr(vouched.if_random_)
    assert (vouched.bias_.columns, np.isnan(vouched.bias_.p_value)) == ([], True)
    assert_allclose(vouched.candidates_["theta11"], vouched.theta11_, rtol=0.1)


def test_a_named_column_can_also_tell_of_the_class():
    X, truth, rng = clouds(separation=3.5)
    X["papers"] = rng.standard_normal(ROWS) + 1.5 * truth
    known = truth & (rng.random(ROWS) < special.expit(0.8 * X["papers"] - 2))
    model = fit(X.to_numpy(), known, bias=[4], max_bias=1)
    assert model.bias_.columns == [4]
    assert model.prior_ == pytest.approx(0.4, abs=0.03)
    assert model.importances(X).set_index("column")["direction"]["papers"] > 0.5


def test_among_equally_good_rows_the_less_studied_ranks_higher(studied):
    X, known, _, _ = studied
    model = fit(X, known, bias="papers", max_bias=1)
    alike = ~known & (np.abs(model.probability_ - 0.6) < 0.3)
    gain = special.logit(model.posterior_[alike]) - special.logit(model.probability_[alike])
    assert stats.spearmanr(gain, X["papers"][alike]).statistic < -0.99


@pytest.mark.parametrize("kind", ["text", "blanks"])
def test_text_and_blanks_can_be_bias(kind):
    X, truth, rng = clouds(columns=3)
    source = rng.integers(3, size=ROWS)
    X["source"] = np.array(list("abc"))[source]
    if kind == "blanks":
        X["source"] = np.where(source == 0, np.nan, rng.random(ROWS))
    known = truth & (rng.random(ROWS) < np.where(source == 0, 0.1, 0.5))
    for parameters in {}, {"bias": ["source"], "max_bias": 1}:
        model = fit(X, known, **parameters)
        assert model.bias_.columns == ["source"]
        assert model.prior_ == pytest.approx(0.4, abs=0.025)
        theta11 = model.candidates_["theta11"][truth].groupby(source[truth] == 0).mean()
        assert_allclose(theta11, [0.5, 0.1], atol=0.05)


@pytest.mark.parametrize("cause", ["neglect", "class"])
def test_blanks_that_no_known_row_has(cause):
    """They are neglect if rows that look positive have them too, and otherwise tell the class."""
    X, truth, rng = clouds(separation=3.5)
    blank = (rng.random(ROWS) < 0.25) & ((cause == "neglect") | ~truth)
    X["score"] = np.where(blank, np.nan, rng.random(ROWS))
    known = truth & ~blank & (rng.random(ROWS) < 0.4)
    model = fit(X, known)
    assert ("score" in model.bias_.columns) == (cause == "neglect")
    assert model.prior_ == pytest.approx(0.4, abs=0.07)
    assert model.prior_interval_[1] > 0.39
    assert ((model.posterior_ > 0.5) == truth)[blank].mean() > 0.9


def test_a_bias_column_that_is_the_only_signal_gives_no_confident_count():
    X, truth, rng = clouds(separation=0)
    X["papers"] = rng.standard_normal(ROWS)
    model = fit(X, truth & (rng.random(ROWS) < special.expit(X["papers"] - 1)), bias=["papers"])
    assert model.verdict_ == "no_signal"


def test_bias_beside_sequences():
    dna, _, truth = planted()
    rng = np.random.default_rng(7)
    studied = rng.random(len(dna)) < 0.5
    known = truth & (rng.random(len(dna)) < np.where(studied, 0.7, 0.2))
    X = pd.DataFrame({"dna": dna, "studied": studied})
    model = fit(X, known, sequence="dna", bias=["studied"], max_bias=1, rounds=200)
    theta11 = model.candidates_["theta11"][truth].groupby(studied[truth]).mean()
    assert_allclose(theta11, [0.2, 0.7], atol=0.1)
    with pytest.raises(InputError, match="'dna' cannot be a bias column"):
        fit(X, known, sequence="dna", bias=["dna"])


def test_kinds_of_positive_that_are_known_unequally():
    rng = np.random.default_rng(0)
    kind = rng.choice(4, ROWS, p=[0.55, 0.15, 0.15, 0.15])
    X = rng.standard_normal((ROWS, 5)) + 6 * np.eye(4, 5, -1)[kind] @ stats.ortho_group.rvs(
        5, random_state=0
    )
    model = fit(X, rng.random(ROWS) < np.array([0, 0.8, 0.5, 0.2])[kind])
    assert model.prior_ == pytest.approx(0.45, abs=0.03)
    assert model.if_random_.prior < 0.35


@pytest.fixture(scope="module")
def obvious():
    """The clearest positives are four times as likely to be known as the least clear."""
    X, truth, rng = clouds(columns=5, separation=3.5)
    clearness = X.to_numpy() @ (X[truth].mean() - X[~truth].mean())
    known = truth.copy()
    known[truth] = (
        rng.random(truth.sum()) < 0.12 + 0.36 * stats.rankdata(clearness[truth]) / truth.sum()
    )
    return X, known, fit(X, known)


def test_bias_that_the_table_cannot_show_is_allowed_for(obvious):
    X, known, model = obvious
    assert model.if_random_.prior < 0.32
    assert model.prior_interval_[1] > 0.39
    counts = Report(model, X).panels["max_bias"].numbers.set_index("max_bias")
    assert counts["hidden"].is_monotonic_increasing
    assert counts["hidden"][5] == pytest.approx(model.prior_ * ROWS - known.sum(), abs=0.1)


def test_fair_labels_show_no_bias(fitted):
    assert fitted.bias_.p_value > 0.01
    assert fitted.prior_ == pytest.approx(fitted.if_random_.prior, abs=0.015)


def test_known_rows_that_are_just_the_strongest_give_no_ceiling():
    X, truth, rng = clouds(columns=5, separation=3)
    strength = X.to_numpy() @ (X[truth].mean() - X[~truth].mean()) + rng.normal(0, 1.5, ROWS)
    model = fit(X, truth & (strength > np.quantile(strength[truth], 0.7)))
    assert model.if_random_.prior_interval[1] < 0.2
    assert (model.verdict_, model.prior_interval_[1]) == ("upper_bound", 1)
    answer = Report(model, X).summary["answer"][1]
    assert "no ceiling" in answer
    assert "strongest" in answer


def test_a_given_theta11_keeps_its_count_beside_bias(studied):
    X, known, truth, _ = studied
    model = fit(X, known, theta11=known[truth].mean())
    assert model.prior_ == pytest.approx(0.4)
    assert np.square(model.posterior_ - truth)[~known].mean() < 0.02


def test_the_command_writes_and_saves_what_was_found(found, studied, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    studied[0].assign(known=studied[1]).to_csv("t.csv", index=False)
    status, words = rnln("fit t.csv --label=known --bias=Papers --max_bias=2")
    assert status == 0
    assert "depend on 'papers'" in words
    assert "more than 2 times" in words
    summary = json.loads((tmp_path / "t_rnln/summary.json").read_text())
    assert summary["bias"]["columns"] == summary["settings"]["bias"] == ["papers"]
    assert summary["if_random"]["prior"] == pytest.approx(found.if_random_.prior, abs=0.01)
    assert read_tsv("t_rnln/predictions.tsv")["theta11"].std() > 0.1

    found.save("model")
    loaded = RNLNClassifier.load("model")
    assert (loaded.answer_, loaded.assumptions_) == (found.answer_, found.assumptions_)
    assert_array_equal(loaded.predict_proba(studied[0]), found.predict_proba(studied[0]))


@pytest.mark.parametrize("parameters", [{"bias": ["absent"]}, {"bias": [9]}, {"max_bias": np.inf}])
def test_bad_bias_settings_are_named(easy, parameters):
    with pytest.raises(InputError, match="bias"):
        fit(easy.features, easy.known, **parameters)
