"""Simulated tables that would fool the estimate, and labels that could be misread."""

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.pipeline import make_pipeline

from experiments.trap_tables import outcome, trap
from rnln_jax import RNLNClassifier
from rnln_jax.data.labels import split_labels
from rnln_jax.data.leaks import find_leaks
from rnln_jax.data.sample import Sample
from rnln_jax.data.simulated import simulate
from rnln_jax.errors import InputError, InputWarning
from rnln_jax.report.wording import on_bias, wording


@pytest.mark.parametrize("kind", ["families", "shifted_batch", "annotated"])
def test_the_interval_holds_the_truth(kind):
    assert outcome(kind, "2000x5", seed=0) == "holds"


@pytest.mark.parametrize("seed", range(3))
def test_near_copies_fall_into_their_families(seed):
    table, z, _ = trap("families", 2000, 12, seed)
    sample = Sample.of(table, z)
    assert np.bincount(sample.groups).tolist() == [10] * 200
    assert pd.Series(z).groupby(sample.groups).nunique().max() == 1


def test_a_column_of_ids_that_share_labels_names_the_families(easy):
    peptide = np.arange(2000) // 4
    z = easy.known[peptide]
    names = pd.DataFrame({"scan": np.arange(2000) % 700, "peptide": peptide.astype(str)})
    sample = Sample.of(easy.features, z, identifiers=names)
    assert np.array_equal(sample.groups, peptide)
    assert "'peptide'" in sample.notes[0]


@pytest.mark.parametrize("seed", range(5))
def test_honest_tables_have_no_families_and_no_leaks(seed):
    table, z, truth = simulate(1500, 4, 1, 0.3, 0.7, separation=12, seed=seed)
    kind = np.random.default_rng(seed).integers(40, size=1500) * 2 + truth
    sample = Sample.of(table.round(1).assign(kind=kind.astype(str), pure=truth), z)
    assert (sample.notes, sample.leaks.copies) == ((), ())


def test_columns_made_from_the_label_are_found(easy):
    z, rng = easy.known, np.random.default_rng(0)
    u, noise = rng.random(2000), rng.standard_normal(2000)
    made = {
        "with blanks": np.where(u < 0.1, np.nan, z),
        "with mistakes": z ^ (u < 0.01),
        "in words": np.where(z, rng.choice(["a", "b"], 2000), "c"),
        "with noise": z + 0.1 * noise,
        "filled if known": np.where(z & (u < 0.8), noise, np.nan),
        "blank if known": np.where(z, np.nan, noise),
    }
    assert find_leaks(easy.features.assign(**made), z).copies == tuple(range(5, 11))


def test_a_copy_of_the_label_gives_a_warning_and_no_ceiling(easy):
    table = easy.features.assign(feature_5=easy.known + 0.01 * easy.features["feature_5"])
    with pytest.warns(InputWarning, match="'feature_5' by itself"):
        model = RNLNClassifier(random_state=0).fit(table, easy.known)
    assert model.prior_interval_ == (0.16, 1)
    assert "Leave 'feature_5' out" in wording(model.model_).advice
    assert not on_bias(model.model_)


def test_a_theta11_below_the_top_label_rate_is_refused(easy):
    with pytest.raises(InputError, match=r"contradict theta11 = 0\.2"):
        RNLNClassifier(theta11=0.2, random_state=0).fit(easy.features, easy.known)


@pytest.mark.parametrize(
    ("unlabeled", "known"),
    [
        ("unlabeled", "known"),
        ("Unlabelled", "Positive"),
        ("unknown", "hit"),
        ("not known", "known"),
    ],
)
def test_the_usual_words_are_understood(unlabeled, known):
    classes, z, guessed = split_labels([known, unlabeled, unlabeled], 3)
    assert (classes.tolist(), z.tolist(), guessed) == ([unlabeled, known], [1, 0, 0], False)


def test_an_ordered_categorical_ends_with_known():
    labels = pd.Series(["a", "b", "b"], dtype=pd.CategoricalDtype(["b", "a"], ordered=True))
    assert split_labels(labels, 3)[1].tolist() == [1, 0, 0]


def test_labels_that_look_reversed_give_a_warning(easy):
    model = RNLNClassifier(network="logistic", rounds=100, max_bias=1, random_state=0)
    with pytest.warns(InputWarning, match="label 2 was taken to mean known"):
        model.fit(easy.features, 2 - easy.known)


def test_routing_takes_groups_to_the_inner_folds(easy, monkeypatch):
    seen, of = [], Sample.of
    monkeypatch.setattr(Sample, "of", lambda *a, **k: seen.append(a[2]) or of(*a, **k))
    with sklearn.config_context(enable_metadata_routing=True):
        model = RNLNClassifier(network="logistic", rounds=100, max_bias=1, random_state=0)
        steps = make_pipeline(model.set_fit_request(groups=True))
        search = GridSearchCV(steps, {}, cv=GroupKFold(2), refit=False)
        search.fit(easy.features, easy.known, groups=np.arange(2000) // 2)
    assert [len(groups) for groups in seen] == [1000, 1000]
    assert search.best_score_ > 0.8
