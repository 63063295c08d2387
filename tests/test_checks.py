"""Checked rows, on simulated tables."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import special

from rnln_jax import RNLNClassifier
from rnln_jax.data.simulated import Simulated, reveal
from rnln_jax.errors import InputError
from rnln_jax.files.checks import read_checks
from rnln_jax.report.wording import on_checks, wording
from rnln_jax.results.design import rows_to_check


@pytest.fixture(scope="module")
def unsure():
    """No row is positive more than half the time, so the labels alone give twice the count."""
    rng = np.random.default_rng(0)
    x = rng.standard_normal((2000, 5))
    truth = rng.random(2000) < 0.5 * special.expit(1.5 * x[:, 0] - 0.5)
    return Simulated(x, reveal(truth, 0.5, rng), truth)


def fit(data, rows=(), **parameters):
    checked = np.where(np.isin(np.arange(2000), rows), data.truth, np.nan)
    model = RNLNClassifier(random_state=0, **parameters)
    return model.fit(data.features, data.known, checked=checked)


@pytest.fixture(scope="module")
def first(unsure):
    return fit(unsure)


def test_checks_turn_a_ceiling_into_an_estimate(unsure, first, tmp_path):
    rows = first.to_check(100)
    second = fit(unsure, rows)
    assert (first.verdict_, second.verdict_) == ("upper_bound", "estimated")
    low, high = second.prior_interval_
    assert low < unsure.truth.mean() < high < low + np.ptp(first.prior_interval_) / 2
    assert 0.5 < first.result_.widths[100] / (2000 * (high - low)) < 2
    assert_array_equal(second.posterior_[rows], unsure.truth[rows])
    assert second.posterior_.mean() == pytest.approx(second.prior_)
    assert second.candidates_["rank"].iloc[rows].isna().all()
    assert not np.isin(second.to_check(200), rows).any()
    assert "of 100 checked rows" in wording(second.model_).basis
    second.save(tmp_path / "model")
    assert RNLNClassifier.load(tmp_path / "model").answer_ == second.answer_


def test_checks_of_the_top_mend_its_q_values_but_not_the_verdict(unsure, first):
    second = fit(unsure, first.result_.order[:60])
    for model, close in (first, False), (second, True):
        top = model.result_.order[:100]
        promised = model.candidates_["q_value"].iloc[top[-1]]
        assert (abs(1 - unsure.truth[top].mean() - promised) < 0.12) == close
    assert second.verdict_ == "upper_bound"
    assert second.prior_interval_[0] < unsure.truth.mean() < second.prior_interval_[1]
    assert "too little of it to settle the count" in on_checks(second.result_)


def test_with_no_signal_the_checks_alone_give_the_count(easy):
    data = easy._replace(features=easy.features.sample(frac=1, random_state=0))
    rows = np.flatnonzero(~easy.known)[:100]
    model = fit(data, rows)
    assert model.verdict_ == "no_signal"
    assert model.hidden_share_ == pytest.approx(easy.truth[rows].mean(), abs=0.005)
    assert np.ptp(model.hidden_share_interval_) == pytest.approx(0.17, abs=0.02)


@pytest.mark.parametrize("seed", range(5))
def test_every_leading_part_of_the_design_is_spread_over_the_ranking(seed):
    rng = np.random.default_rng(seed)
    posterior, unknown = rng.beta(0.5, 2, 500), rng.random(500) < 0.8
    rows = rows_to_check(posterior, unknown, 1000)
    assert sorted(rows) == np.flatnonzero(unknown).tolist()
    for count in 25, 100:
        assert_array_equal(rows_to_check(posterior, unknown, count), rows[:count])
        assert np.histogram(posterior[rows[:count]], [0, 0.05, 0.2, 0.5, 1])[0].min() >= count / 12


@pytest.fixture
def read(tmp_path):
    def from_text(text, ids=("a", "b", "c", "d", "K")):
        Path(tmp_path, "checks").write_text(text)
        known = np.arange(5) == 4
        return read_checks(tmp_path / "checks", pd.Series(ids, name="gene"), known)[0]

    return from_text


@pytest.mark.parametrize(
    "text",
    [
        "a\tyes\nc\tno\n",
        "a 1\nc 0\nK 1\n",
        "gene\tchecked\na\tYes\nb\t\nc\tNO\nd\nunheard_of\t\n",
        "result,what\nTRUE,a\nFALSE,c\nNA,d\nTRUE,a\n",
        "gene;plate;checked;note\nA;1;+;clear\nC;0;-;\n",
        "a,positive\nc,negative\n",
    ],
)
def test_outcomes_as_people_write_them(read, text):
    assert_array_equal(read(text), [1, np.nan, 0, np.nan, np.nan])


def test_an_id_of_both_samples_means_the_unlabeled_row(read):
    assert_array_equal(read("a,no\nb,yes\n", [*"abcda"]), [0, 1, np.nan, np.nan, np.nan])


def test_ids_that_are_row_numbers(read):
    text = "gene\tchecked\n1\t1\n2\t0\n3\t1\n4\t1\n"
    assert_array_equal(read(text, [1, 2, 3, 4, 5]), [1, 0, 1, 1, np.nan])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a\tyes\ne\tno\n", "no single row of the table: 'e'"),
        ("e\tyes\na\tno\n", "no single row of the table: 'e'"),
        ("a\tyes\nb\tno\na\tno\n", "both yes and no for 'a'"),
        ("a\tyes\nK\tno\n", "known positives, yet were checked as no: 'K'"),
        ("a\tyes\nb\tmaybe\n", "'maybe' among its outcomes"),
        ("a,yes\nb,\nc,yes\n", "never no"),
        ("a,yes\nb,-\nc,yes\n", "never no"),
        ("a\nb\n", "no outcomes"),
        ("gene\tchecked\na\t\nb\t\n", "no outcomes"),
        ("a\tyes\t1\nb\tno\t1\n", "several columns"),
    ],
)
def test_unclear_outcomes_get_a_message(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)
