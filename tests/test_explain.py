"""Why a row scores as it does, on a simulated table with a planted rule."""

import dataclasses

import jax
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit, logit

from rnln_jax import RNLNClassifier
from rnln_jax.core import DeepBind, init_variables
from rnln_jax.data.simulated import reveal
from rnln_jax.encoding.sequences import SequenceEncoder, base_codes
from rnln_jax.estimation.explain.contributions import contributions, places_in_fit
from rnln_jax.estimation.explain.motifs import Motif, best_matches
from rnln_jax.files.kinds import read_features
from rnln_jax.report.numbers import Numbers
from rnln_jax.report.reasons import Reasons
from rnln_jax.results.ensemble import Ensemble
from rnln_jax.results.model import Calibration
from rnln_jax.scheduling.chunks import take


@pytest.fixture(scope="module")
def X():
    rng = np.random.default_rng(0)
    length, noise = np.round(1000 * rng.lognormal(size=2000)), rng.normal(size=2000)
    tissue = rng.choice(["liver", "lung", "brain"], 2000, p=[0.5, 0.35, 0.15])
    return pd.DataFrame({"length": length, "same": 1, "tissue": tissue, "noise": noise})


@pytest.fixture(scope="module")
def model(X):
    """A row is positive if it is long, or from the brain."""
    truth = ((X["length"] > 2500) | (X["tissue"] == "brain")).to_numpy()
    return RNLNClassifier(random_state=0).fit(X, reveal(truth, 0.5, np.random.default_rng(0)))


@pytest.fixture(scope="module")
def parts(model, X):
    return model.explain(X)


def scores(parts):
    return parts.sum(axis=1) + parts.attrs["baseline"]


def alone(model, network, variables, **changes):
    """The model with one network, and no calibration."""
    one, line = Ensemble(network, take(variables, None), np.ones(1)), np.array([-99.0, 99.0])
    return dataclasses.replace(model, ensemble=one, calibration=Calibration(line, line), **changes)


def test_each_positive_gets_its_own_reason(parts, X):
    long, brain, largest = X["length"] > 3000, X["tissue"] == "brain", parts.idxmax(axis=1)
    assert (largest[long & ~brain] == "length").mean() > 0.98
    assert (largest[brain & (X["length"] < 1500)] == "tissue").mean() > 0.98
    assert (parts["length"][(X["length"] < 500) & ~brain] < 0).mean() > 0.98
    assert parts["noise"].abs().mean() < parts["length"].abs().mean() / 10
    assert not parts["same"].any()


def test_the_parts_of_fitted_rows_add_up_to_their_out_of_fold_score(parts, model, X):
    assert_allclose(expit(scores(parts)), model.probability_, rtol=1e-9)
    assert abs(model.probability_ - model.predict_proba(X)[:, 1]).max() > 0.01


def test_fitted_and_new_rows_can_be_mixed_in_any_order(parts, model, X, tmp_path):
    new = X[:150].assign(noise=0.5, tissue=["kidney", None, "brain"] * 50)
    mixed = model.explain(pd.concat([X[:800:-8], new], ignore_index=True))
    assert_allclose(mixed[:150], parts[:800:-8], atol=1e-3)
    assert_allclose(scores(mixed)[150:], logit(model.predict_proba(new)[:, 1]), atol=1e-6)
    model.save(tmp_path / "model")
    loaded = RNLNClassifier.load(tmp_path / "model").explain(pd.concat([new, new]))
    assert_allclose(loaded[:150], mixed[150:], atol=1e-3)


def test_the_parts_agree_with_integrating_numerically(fitted, easy):
    """In float64, with differences in place of gradients."""
    whole, X = fitted.model_, easy.features[:201]
    variables, _ = next(whole.ensemble.first_split())
    found = contributions(alone(whole, whole.ensemble.network, variables), X)

    plain, whitening = whole.encoder.overview(X), np.array(whole.encoder.whitening)
    layers = [variables["params"][name] for name in ("input", "_Dense_0", "output")]

    def score(x):
        h = x @ whitening
        for layer in layers:
            out = h @ np.float64(layer["kernel"]).T + layer["bias"]
            h = np.maximum(out, 0)
        return out[..., 0]

    path = plain * np.linspace(0.001, 0.999, 500)[:, None, None]
    slopes = [(score(path + 1e-6 * unit) - score(path)).mean(axis=0) / 1e-6 for unit in np.eye(5)]
    expected = np.transpose(slopes) * plain
    assert abs(found.to_numpy() - expected).mean() < 0.02 * abs(expected).mean()


def test_a_sequence_has_one_part_beside_the_other_columns(fitted):
    """With an untrained network, against its own scores."""
    X = pd.DataFrame({"dna": ["ACGTTGCA", "GGGATC", "TTTTACGA", "ACAC"], "hint": [1.0, 2, 4, 9]})
    encoder, network = SequenceEncoder.around(X, 0), DeepBind((2,), 4, hidden=8, features=1)
    x = encoder.encode(X)
    variables = jax.jit(init_variables, static_argnums=0)(network, jax.random.key(1), x)
    variables["params"]["input"]["bias"] += 2
    model = alone(fitted.model_, network, variables, encoder=encoder)
    no_hint, no_bases = x * (np.arange(9) > 0), np.float32([[0] + [15] * 8])
    whole, of_bases, [baseline] = map(model.ensemble.score, (x, no_hint, no_bases))
    parts = contributions(model, X)
    assert parts.abs().mean().min() > 0.05
    assert_allclose(parts["dna"], of_bases - baseline, atol=0.02)
    assert_allclose(parts["hint"], whole - of_bases, atol=0.02)


def test_equal_rows_are_told_apart_by_their_index():
    fitted, hashes = pd.Series(np.uint64([7, 7, 9]), [*"abc"]), np.uint64([7, 9, 7, 8])
    assert places_in_fit(fitted, hashes, pd.Index([*"baxc"])).tolist() == [1, 2, 0, -1]


def test_the_category_that_raises_the_score_is_named(model, X):
    categories = model.importances(X).set_index("column")["category"]
    assert categories.dropna().to_dict() == {"tissue": "brain"}


def test_reasons_give_the_value_and_the_usual_one(model, X):
    fit, usual = Numbers(model.result_, X), f"{X['length'].median():,.0f}"
    leaders, seen = X.iloc[fit.result.order[:250]], set()
    for row, (first, *_) in zip(leaders.itertuples(), fit.reasons_by_row, strict=False):
        texts = {
            "length": f"{row.length:,.0f} (usual: {usual})",
            "tissue": "“brain” (usual: “liver”)",
        }
        assert first.part > 0
        assert first.text == texts[first.column]
        seen.add(first.column)
    assert seen == {"length", "tissue"}


def test_dates_are_given_as_dates(model, X):
    """The lengths as seconds since 1970 are encoded as the lengths were."""
    times = pd.to_datetime(X["length"], unit="s")
    longest = np.argsort(-X["length"].to_numpy())[:100]
    time, usual = times[longest[0]].isoformat(), times.median().round("s").isoformat()
    from_file = read_features(times.astype("str").to_frame()).table.assign(**X.iloc[:, 1:])
    for table in X.assign(length=times), from_file:
        reasons = Reasons(model.result_, table, longest)
        assert reasons.by_row([], False)[0][0].text == f"{time} (usual: {usual})"
        assert "typically 1970-01-01" in reasons.warning()


def test_a_list_that_is_the_extreme_of_one_column_gets_a_warning(model, X):
    longest = np.argsort(-X["length"].to_numpy())[:300]
    ratio = X["length"].iloc[longest[:40]].median() / X["length"].median()
    warning = Reasons(model.result_, X, longest).warning()
    assert "top 40 candidates are little more than the rows with the largest 'length'" in warning
    assert f"{ratio:.2g} times the usual" in warning
    assert not Reasons(model.result_, X, np.flatnonzero(X["length"] > 2500)).warning()
    assert not Reasons(model.result_, X, np.flatnonzero(X["tissue"] == "brain")).warning()


@pytest.mark.parametrize(("both", "starts"), [(True, [2, 1, -1, -1]), (False, [2, -1, -1, -1])])
def test_a_motif_is_found_where_it_lies(both, starts):
    motif = Motif("GGATC", 0, 99, pd.DataFrame(np.eye(4)[[2, 2, 0, 3, 1]]))
    codes = base_codes(pd.Series(["TTGGATCA", "AGATCCTTT", "ACACACAC", "GGAT"]))
    assert best_matches(motif, codes, both).tolist() == starts
