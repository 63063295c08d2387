import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import special

from rnln_jax import RNLNClassifier
from rnln_jax.data.simulated import reveal
from rnln_jax.errors import InputWarning
from rnln_jax.report.wording import wording


def fit(x, z, groups=None, **parameters):
    return RNLNClassifier(random_state=0, **parameters).fit(x, z, groups)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_shuffled_labels_give_no_estimate_and_no_list(easy, rng):
    z = rng.permutation(easy.known)
    model = fit(easy.features, z)
    assert model.verdict_ == "no_signal"
    assert np.isnan([model.prior_, model.theta11_, model.hidden_share_]).all()
    assert model.prior_interval_ == (0.16, 1)
    assert np.isfinite(model.posterior_).all()
    assert model.candidates_.loc[~z, ["posterior", "rank", "q_value"]].isna().all(axis=None)
    assert_allclose(model.predict_proba(easy.features)[:, 1].mean(), 0.16, atol=0.02)


def test_no_signal_with_a_given_theta11_still_has_a_prior(easy, rng):
    model = fit(easy.features, rng.permutation(easy.known), theta11=0.4)
    assert model.verdict_ == "no_signal"
    assert model.prior_ == pytest.approx(0.4)
    assert model.candidates_["rank"].isna().all()


def test_groups_of_near_copies_fake_no_signal(rng):
    group = np.repeat(np.arange(100), 20)
    x = rng.standard_normal((100, 5))[group] + 0.02 * rng.standard_normal((2000, 5))
    z = (rng.random(100) < 0.2)[group]
    with pytest.warns(InputWarning, match="near copies"):
        assert fit(x, z).verdict_ == "no_signal"
    assert fit(x, z, group).verdict_ == "no_signal"


@pytest.mark.parametrize("levels", [None, 3])
def test_a_stacked_table_fakes_no_signal(rng, levels):
    x = rng.standard_normal((400, 5)) if levels is None else rng.integers(levels, size=(400, 5))
    z = rng.random(400) < 0.2
    assert fit(np.tile(x, (3, 1)), np.tile(z, 3)).verdict_ == "no_signal"


def test_two_binary_columns_recover_their_prior(rng):
    x = rng.random((4000, 2)) < 0.55
    truth = x.all(axis=1)
    model = fit(x, reveal(truth, 0.3, rng))
    assert model.verdict_ == "estimated"
    assert model.prior_ == pytest.approx(truth.mean(), abs=0.02)


@pytest.mark.parametrize("seed", range(2))
def test_rows_that_are_only_sometimes_positive_are_not_taken_for_bias(seed):
    rng = np.random.default_rng(seed)
    x = rng.random((4000, 2)) < 0.5
    truth = rng.random(4000) < np.array([0, 0.2, 1])[x.sum(axis=1)]
    model = fit(x, reveal(truth, 0.4, rng))
    assert model.prior_ == pytest.approx(truth.mean(), abs=0.03)
    assert model.prior_interval_[0] < truth.mean() < model.prior_interval_[1]


def test_many_small_categories_are_not_mistaken_for_copies(rng):
    kind = rng.integers(80, size=2000)
    truth = kind % 3 == 0
    model = fit(pd.DataFrame({"kind": pd.Categorical(kind)}), reveal(truth, 0.5, rng))
    assert model.prior_ == pytest.approx(truth.mean(), abs=0.03)


def test_a_rate_that_keeps_rising_gives_an_upper_bound(rng):
    x = rng.standard_normal((8000, 5))
    truth = rng.random(8000) < 0.5 * special.ndtr(x[:, 0])
    z = reveal(truth, 0.5, rng)
    model = fit(x, z)
    assert model.verdict_ == "upper_bound"
    assert model.prior_interval_[0] == z.mean() < truth.mean() < model.prior_
    # The same labels would come from twice as many positives, and half the θ₁₁.
    assert model.prior_interval_[1] > 2 * truth.mean() - 0.02
    assert model.posterior_.mean() == pytest.approx(model.prior_)


@pytest.mark.parametrize("known", [1, 2, 8])
def test_a_handful_of_known_rows_says_little(easy, rng, known):
    low, high = fit(easy.features, reveal(easy.truth, known / 800, rng)).prior_interval_
    assert high - low > 0.5


def test_constant_features_give_no_signal():
    assert fit(np.ones((100, 3)), np.arange(100) < 30).verdict_ == "no_signal"


@pytest.mark.parametrize("largest", [2000, 1800])
def test_one_huge_group_is_named_as_the_cause_of_no_signal(easy, largest):
    model = fit(easy.features, easy.known, np.arange(2000).clip(largest))
    assert model.verdict_ == "no_signal"
    assert "groups are too few or too uneven" in wording(model.model_).no_list
