import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from rnln_jax import RNLNClassifier, profile_likelihood
from rnln_jax.core import sweep
from rnln_jax.data.simulated import simulate
from rnln_jax.errors import InputError
from rnln_jax.estimation.explain.metrics import auc
from rnln_jax.estimation.rank import ranking


def test_recovers_the_prior_and_the_positives(fitted, easy):
    assert fitted.verdict_ == "estimated"
    assert fitted.prior_interval_ == pytest.approx((0.4, 0.4), abs=0.07)
    assert fitted.prior_ == pytest.approx(0.4, abs=0.02)
    assert fitted.theta11_ == pytest.approx(0.4, abs=0.02)
    assert fitted.hidden_share_ == pytest.approx(easy.truth[~easy.known].mean(), abs=0.025)
    assert np.square(fitted.posterior_ - easy.truth).mean() < 0.02


def test_posteriors_agree_with_the_estimate(fitted, easy):
    assert (fitted.posterior_[easy.known] == 1).all()
    assert fitted.posterior_.mean() == pytest.approx(fitted.prior_, abs=1e-6)
    assert fitted.posterior_[~easy.known].mean() == pytest.approx(fitted.hidden_share_, abs=1e-6)


def test_predicts_the_class_and_not_the_label(fitted):
    new = simulate(rows=3000, columns=5, prior=0.4, separation=4.5, seed=2)
    assert (fitted.predict(new.features) == new.truth).mean() > 0.97
    assert fitted.predict_proba(new.features)[:, 1].mean() == pytest.approx(0.4, abs=0.025)


def test_wild_inputs_give_valid_probabilities(fitted, easy):
    wild = pd.DataFrame(
        [[value] * 5 for value in (np.nan, np.inf, -1e300)], columns=easy.features.columns
    )
    with pytest.warns(UserWarning, match="Unlike the fit"):
        probability = fitted.predict_proba(wild)
    assert ((probability >= 0) & (probability <= 1)).all()


@pytest.mark.parametrize("labels", [(0, 1), (-1, 1), ("no", "yes")])
def test_any_two_labels(fitted, easy, labels):
    model = RNLNClassifier(random_state=0).fit(easy.features, np.where(easy.known, *labels[::-1]))
    assert tuple(model.classes_) == labels
    assert_array_equal(model.posterior_, fitted.posterior_)


@pytest.mark.parametrize("form", [np.asarray, sparse.coo_array, lambda t: t.to_numpy().astype(str)])
def test_other_containers(fitted, easy, form):
    model = RNLNClassifier(random_state=0).fit(form(easy.features), easy.known)
    assert_array_equal(model.posterior_, fitted.posterior_)


def test_text_columns_and_missing_cells(easy):
    rng = np.random.default_rng(0)
    kind = np.where(easy.truth, "a", rng.choice(["b", "c"], 2000))
    table = pd.DataFrame({"kind": kind, "noise": pd.array(rng.random(2000), "Float64"), "flat": 1})
    table.loc[::7, "noise"] = pd.NA
    model = RNLNClassifier(random_state=0).fit(table, easy.known)
    assert model.prior_ == pytest.approx(0.4, abs=0.03)
    assert (model.predict(table) == easy.truth).mean() > 0.97


def test_a_given_theta11(easy):
    model = RNLNClassifier(theta11=0.4, random_state=0).fit(easy.features, easy.known)
    assert (model.theta11_, model.theta11_interval_) == (0.4, (0.4, 0.4))
    assert model.prior_ == pytest.approx(0.4)
    assert model.prior_interval_ == pytest.approx((0.367, 0.435), abs=0.003)
    assert model.posterior_.mean() == pytest.approx(0.4)


def test_clean_labels(easy):
    model = RNLNClassifier(theta11=1, random_state=0).fit(easy.features, easy.truth)
    assert model.hidden_share_ == 0
    assert_array_equal(model.posterior_, easy.truth)
    assert (model.predict(easy.features) == easy.truth).mean() > 0.97


def test_a_second_fit_of_about_the_same_shape_compiles_nothing(fitted, compilations):
    other = simulate(rows=1900, columns=5, seed=3)
    with compilations() as seen:
        RNLNClassifier(random_state=1).fit(other.features, other.known)
    assert seen == []
    with compilations() as seen:
        RNLNClassifier(network="3", rounds=2).fit(other.features, other.known)
    assert seen != []


def test_a_diverged_setting_cannot_spoil_the_answer(easy, monkeypatch):
    def spoil(network, optimizer, x, z, models, *arguments, **options):
        l2 = np.where(models.split % 3 == 0, np.nan, models.penalty.l2)
        models = models._replace(penalty=models.penalty._replace(l2=l2))
        return sweep(network, optimizer, x, z, models, *arguments, **options)

    monkeypatch.setattr(ranking, "sweep", spoil)
    model = RNLNClassifier(random_state=0).fit(easy.features, easy.known)
    assert model.prior_ == pytest.approx(0.4, abs=0.03)
    assert np.isfinite(model.predict_proba(easy.features)).all()


def test_pickles(fitted, easy):
    copy = pickle.loads(pickle.dumps(fitted))
    assert_array_equal(copy.predict_proba(easy.features), fitted.predict_proba(easy.features))


def test_grid_search_in_a_pipeline(easy):
    pipeline = make_pipeline(StandardScaler(), RNLNClassifier(random_state=0))
    search = GridSearchCV(pipeline, {"rnlnclassifier__theta11": [None, 0.4]}, cv=2)
    search.fit(easy.features, easy.known)
    # A perfect ranking ties with the hidden positives: 1 − hidden share / 2.
    assert search.best_score_ == pytest.approx(1 - easy.truth[~easy.known].mean() / 2, abs=0.02)


def test_the_papers_recipe(easy):
    model = RNLNClassifier(method="paper", random_state=0).fit(easy.features, easy.known)
    assert model.network_.widths == (8, 5)
    assert model.posterior_.mean() == pytest.approx(model.prior_)
    assert easy.known.mean() < model.prior_ < 0.45
    assert auc(model.posterior_[~easy.known], easy.truth[~easy.known]) > 0.9
    assert model.profile_["log_likelihood"].notna().all()


def test_profile_likelihood_rises_to_a_plateau(easy):
    profile = profile_likelihood(easy.features, easy.known, [0.05, 0.2, 0.4, 0.7, 1.0])
    assert profile.columns.tolist() == ["theta11", "hidden_share", "log_likelihood"]
    likelihood = profile["log_likelihood"]
    assert likelihood[0] + 50 < likelihood[1] < likelihood[2] - 50
    ideal = 800 * (0.4 * np.log(0.4) + 0.6 * np.log(0.6))
    assert_allclose(likelihood[2:], ideal, atol=45)
    assert profile["hidden_share"][2] == pytest.approx(easy.truth[~easy.known].mean(), abs=0.03)
    assert profile["hidden_share"][4] == 0


def test_profile_likelihood_reaches_the_maximum_when_few_rows_are_known():
    rng = np.random.default_rng(0)
    x = rng.uniform(-2, 2, (50_000, 2))
    known = rng.random(len(x)) < 0.001 * np.exp(0.5 * x[:, 0])
    exact = LogisticRegression(C=1e9, tol=1e-9).fit(x, known)
    best = -log_loss(known, exact.predict_proba(x), normalize=False)
    profile = profile_likelihood(x, known, [0.5, 1.0], network="logistic", restarts=1)
    assert_allclose(profile["log_likelihood"], best, atol=1)


@pytest.mark.parametrize("thetas", [[], [0], [1.2], [np.nan], 0.5])
def test_profile_likelihood_refuses_bad_thetas(easy, thetas):
    with pytest.raises(InputError, match="theta11"):
        profile_likelihood(easy.features, easy.known, thetas)


@pytest.mark.parametrize(
    "parameters",
    [{"theta11": 0.01}, {"theta11": 2}, {"method": "x"}, {"network": "x"}, {"rounds": 0}],
)
def test_bad_parameters_are_named(easy, parameters):
    with pytest.raises(InputError, match=next(iter(parameters))):
        RNLNClassifier(**parameters).fit(easy.features, easy.known)


@pytest.mark.parametrize("label", [0, 1])
def test_one_class_is_an_error(easy, label):
    with pytest.raises(InputError, match="both known and unlabeled"):
        RNLNClassifier().fit(easy.features, np.full(2000, label))


def test_importing_changes_no_jax_setting():
    program = (
        "import os, jax\n"
        "before = dict(jax.config.values), dict(os.environ)\n"
        "import rnln_jax.cli, rnln_jax.commands, rnln_jax.core\n"
        "assert before[0].items() <= jax.config.values.items()\n"
        "assert not [k for k in os.environ.keys() - before[1] if k.startswith(('JAX', 'XLA'))]\n"
        "jax.config.update('jax_num_cpu_devices', 2)  # fails once a back end has started\n"
    )
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0


def test_importances_refuse_rows_in_another_order(fitted, easy):
    with pytest.raises(InputError, match="same order"):
        fitted.importances(easy.features.sort_values("feature_1"))


def test_a_long_table_shares_splits_and_is_judged_on_a_sample(easy, monkeypatch):
    monkeypatch.setattr(ranking, "_JUDGED_ROWS", 800)
    monkeypatch.setattr(ranking, "_SPLIT_CELLS", 3 * len(easy.known))
    model = RNLNClassifier(random_state=0).fit(easy.features, easy.known)
    assert model.prior_ == pytest.approx(easy.truth.mean(), abs=0.02)
    shuffled = np.random.default_rng(0).permutation(easy.known)
    assert model.fit(easy.features, shuffled).verdict_ == "no_signal"


@pytest.mark.parametrize("kind", ["text", "sequences", "two rows"])
def test_any_reordering_is_refused(easy, kind):
    rng = np.random.default_rng(0)
    tables = {
        "text": pd.DataFrame({"kind": np.tile(list("abcde"), 400)}),
        "sequences": pd.DataFrame(
            {0: ["".join(rng.choice(list("ACGT"), 12)) for _ in range(2000)]}
        ),
        "two rows": easy.features,
    }
    table, sequence = tables[kind], 0 if kind == "sequences" else None
    model = RNLNClassifier(rounds=2, sequence=sequence, random_state=0).fit(table, easy.known)
    order = np.r_[0, 2, 1, 3:2000] if kind == "two rows" else np.roll(np.arange(2000), 1)
    assert len(model.result_.table(table.copy())) == 2000
    with pytest.raises(InputError, match="same order"):
        model.importances(table.iloc[order])


def test_a_failed_refit_leaves_the_earlier_model_whole(fitted, easy):
    model, swapped = pickle.loads(pickle.dumps(fitted)), easy.features.iloc[:, ::-1]
    with pytest.raises(InputError, match="one class"):
        model.fit(swapped, np.zeros(2000))
    with pytest.raises(ValueError, match="same order"):
        model.predict_proba(swapped)
    assert_array_equal(model.predict_proba(easy.features), fitted.predict_proba(easy.features))


def test_a_fit_cannot_be_changed_through_its_attributes(fitted):
    for name in ("prior_", "posterior_", "candidates_"):
        with pytest.raises(AttributeError):
            setattr(fitted, name, 0)
    with pytest.raises(ValueError, match="read-only"):
        fitted.posterior_[0] = 0
    candidates = fitted.candidates_
    candidates.loc[:, "posterior"] = 0.0
    assert fitted.candidates_["posterior"].max() == 1


def test_only_the_classifier_needs_scikit_learn_and_the_core_needs_nothing_of_ours():
    program = (
        "import sys, rnln_jax.core\n"
        "assert all(m.startswith('rnln_jax.core') for m in sys.modules if 'rnln_jax.' in m)\n"
        "from rnln_jax.commands import demo, fit, predict, sweep\n"
        "assert not {'sklearn', 'rnln_jax.classifier'} & set(sys.modules)\n"
    )
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0
