"""Tables with more inputs than the networks are trained on. All are simulated."""

import jax
import numpy as np
import pandas as pd
import pytest
from scipy import sparse, special

from rnln_jax import RNLNClassifier
from rnln_jax.core import MLP, forward
from rnln_jax.data import memory
from rnln_jax.data.inputs import as_table
from rnln_jax.data.simulated import reveal, simulate
from rnln_jax.encoding.tables import TableEncoder
from rnln_jax.estimation.explain import importance
from rnln_jax.estimation.explain.metrics import auc
from rnln_jax.estimation.rank import screening
from rnln_jax.estimation.rank.axes import Axes
from rnln_jax.estimation.rank.projection import Projector
from rnln_jax.estimation.rank.rescoring import Rescorer
from rnln_jax.scheduling.chunks import one_blas_thread

ROWS, COLUMNS = 600, 520
FOLD = np.arange(ROWS)[None] % 5


@pytest.fixture(autouse=True)
def _as_in_a_fit():
    with one_blas_thread():
        yield


def noise(seed=0):
    return np.random.default_rng(seed).standard_normal((ROWS, COLUMNS), np.float32)


def shifted(columns, by, seed=0):
    truth, x = np.random.default_rng(seed + 100).random(ROWS) < 0.3, noise(seed)
    x[truth, :columns] += by
    return x, truth


@pytest.fixture(scope="module")
def known():
    return reveal(shifted(0, 0)[1], 0.4, np.random.default_rng(1))


def test_a_folds_networks_see_nothing_of_its_labels(known):
    x, other = shifted(10, 1.2)[0], known ^ (FOLD[0] == 2)
    before, after = (Projector(x, z)(FOLD) for z in (known, other))
    assert before.x.shape[:-1] == after.x.shape[:-1]
    width = before.x.shape[-1]
    np.testing.assert_array_equal(before.x[0, 2], after.x[0, 2, :, :width])
    assert not np.allclose(before.x[0, 1], after.x[0, 1, :, :width])


def test_sums_do_not_separate_the_training_rows_by_chance(known):
    sums = Projector(noise(), known)(FOLD).x[0, 0, FOLD[0] != 0, :8]
    assert max(auc(column, known[FOLD[0] != 0]) for column in sums.T) < 0.62


def test_widened_networks_give_the_same_logits(known):
    x = shifted(10, 1.2)[0] + 2 * noise(1)[:, :3] @ noise(2)[:3]
    projection, network = Projector(x, known)(FOLD), MLP((4,))
    assert len(projection.components) == 3
    assert all(map(len, projection.columns[0]))
    rng, shapes = np.random.default_rng(0), {"input": (4, projection.x.shape[-1]), "output": (1, 4)}
    layers = {
        name: {"kernel": rng.normal(size=(5, *shape)), "bias": rng.normal(size=(5, shape[0]))}
        for name, shape in shapes.items()
    }
    logits = jax.jit(jax.vmap(lambda *args: forward(network, *args), (0, None)))
    narrow = logits({"params": layers}, projection.held_out(0, slice(None)))
    whole = logits(projection.widen(0, {"params": layers}), x)
    own = FOLD[0], np.arange(ROWS)
    np.testing.assert_allclose(whole[own], narrow[own], atol=2e-3)


def test_a_pair_is_found_of_which_neither_column_tells_anything():
    x = noise()
    z = reveal(x[:, 7] * x[:, 400] > 0.3, 0.8, np.random.default_rng(0))
    assert all({7, 400} <= set(kept) for kept in Projector(x, z)(FOLD).columns[0])


@pytest.mark.parametrize("by", [0.8, 2.0])
def test_a_signal_beneath_more_factors_than_there_is_room_for_is_kept(known, by):
    x, truth = shifted(30, by)
    x += noise(1)[:, :30] @ noise(2)[:30] / 2
    sums = Projector(x - x.mean(axis=0), known)(FOLD).held_out(0, slice(None))[:, :8]
    assert max(auc(column, truth) for column in sums.T) > (0.99 if by > 1 else 0.85)


def test_axes_are_the_principal_components_that_stand_out():
    x = noise() + noise(1)[:, :2] @ noise(2)[:2] * np.float32(0.3)
    x -= x.mean(axis=0)
    axes, (_, lengths, exact) = Axes.of(x, x.var(axis=0), 20), np.linalg.svd(x, full_matrices=False)
    np.testing.assert_allclose(axes.variances, lengths[:2] ** 2 / ROWS, rtol=1e-3)
    np.testing.assert_allclose(abs(exact[:2] @ axes.directions), np.eye(2), atol=0.02)
    assert not len(Axes.of(noise(), np.ones(COLUMNS), 20).variances)


def test_rare_values_pass_the_test_no_more_often_than_they_should():
    rng = np.random.default_rng(0)
    x, z = (rng.random((ROWS, 10_000)) < 0.005).astype("f4"), rng.random(ROWS) < 0.05
    contrast = screening.contrasts(z, np.ones_like(z))
    scores = screening.column_moments(x)[0].scores(contrast @ x, contrast)
    assert np.mean(scores > -special.ndtri(0.001)) < 0.002
    assert not len(screening.discoveries(scores, len(scores)))


@pytest.fixture(scope="module")
def thin(known):
    x, truth = shifted(300, 0.3)
    return x, truth, RNLNClassifier(random_state=0).fit(x, known)


def test_a_thinly_spread_signal_ranks_old_and_new_rows(thin, known):
    (_, truth, model), (new, new_truth) = thin, shifted(300, 0.3, seed=5)
    assert auc(model.posterior_[~known], truth[~known]) > 0.95
    probability = model.predict_proba(new)[:, 1]
    assert auc(probability, new_truth) > 0.95
    assert probability.mean() == pytest.approx(new_truth.mean(), abs=0.08)


def test_shuffled_labels_give_no_signal(thin, known):
    """One shuffle in a hundred may pass by chance. A leak would take them all far past that."""
    shuffles = (np.random.default_rng(seed).permutation(known) for seed in range(4))
    fits = [RNLNClassifier(random_state=0).fit(thin[0], shuffled) for shuffled in shuffles]
    assert sum(fit.verdict_ == "no_signal" for fit in fits) >= 3
    assert min(fit.result_.model.answer.p_value for fit in fits) > 0.001


def test_known_rows_noise_does_not_pass_for_kinds_of_positive(thin):
    assert not thin[2].bias_.kinds
    assert thin[2].prior_ == pytest.approx(thin[1].mean(), abs=0.08)


def test_noise_passes_for_no_kinds_where_columns_outnumber_the_known_rows():
    table, known, _ = simulate(600, 400, 10, 0.3, 0.4, 3.8)
    model = RNLNClassifier(network="logistic", rounds=100, random_state=0).fit(table, known)
    assert model.bias_.p_value > 0.1


def test_rescoring_equals_scoring_changed_rows(thin):
    x, ensemble = thin[2].encoder_.encode(pd.DataFrame(thin[0])), thin[2].model_.ensemble
    rescorer, changed = Rescorer(ensemble, x), x.copy()
    changed[:, [3, 510]] += (change := noise(3)[:, :2])
    scores = rescorer(np.array([3, 510]), change)
    np.testing.assert_allclose(scores, ensemble.out_of_fold(changed), atol=1e-4)
    assert np.isclose(rescorer.slopes(), ensemble.slopes(x), atol=1e-5).mean() > 0.99


def test_first_order_importances_follow_the_rescored_ones(thin, monkeypatch):
    def importances(rescored):
        monkeypatch.setattr(importance, "_RESCORED_IF_WIDE", rescored)
        return thin[2].importances(thin[0]).set_index("column")

    exact = importances(20).head(20)
    estimated = importances(0).loc[exact.index]
    assert (exact.index < 300).mean() > 0.8
    assert (estimated["importance"] / exact["importance"]).median() == pytest.approx(1, abs=0.3)
    np.testing.assert_allclose(estimated["direction"], exact["direction"], atol=0.1)


@pytest.fixture(scope="module")
def counts():
    """Sparse, with a blank, an empty column and a full one."""
    rng, truth = np.random.default_rng(0), shifted(0, 0)[1]
    cells = rng.poisson(0.05 + 0.4 * truth[:, None] * (np.arange(COLUMNS) < 30)).astype(float)
    cells[:, -1], cells[:, -2], cells[5, -3] = 0, rng.random(ROWS), np.nan
    return cells, truth


def test_sparse_rows_compute_what_the_dense_encoding_does(counts):
    held, dense = (as_table(form(counts[0]))[0] for form in (sparse.coo_array, np.asarray))
    encoder = TableEncoder.fit(held)
    assert encoder == TableEncoder.fit(dense)
    np.testing.assert_array_equal(encoder.fingerprints(held), encoder.fingerprints(dense))
    x, expected = encoder.encode(held), encoder.encode(dense)
    assert x.size < expected.size / 10
    rows, factors = np.array([[4, 5], [599, 0]]), noise()[:, :3]
    for work in (
        lambda x: x[3:9],
        lambda x: x[FOLD[0] == 1, :7],
        lambda x: x[:, [517, 2]],
        lambda x: x.take(rows, axis=0),
        lambda x: ((x - x.mean(axis=0) / 2) * x * x).sum(axis=0),
        lambda x: x @ factors[: x.shape[1]],
        lambda x: factors.T @ x,
    ):
        np.testing.assert_allclose(np.asarray(work(x)), work(expected), rtol=1e-4, atol=1e-3)


def test_a_sparse_matrix_is_fitted_and_scored_without_being_made_dense(counts, known, monkeypatch):
    (cells, truth), matrix = counts, sparse.csr_array(counts[0])
    with monkeypatch.context() as patch:
        patch.setattr(memory, "memory_limit", lambda: 2 * cells.size)
        model = RNLNClassifier(random_state=0).fit(matrix, known)
        probability = model.predict_proba(matrix)
    assert auc(model.posterior_[~known], truth[~known]) > 0.95
    np.testing.assert_allclose(probability, model.predict_proba(cells), atol=1e-3)
    assert model.explain(matrix[:4]).shape == (4, COLUMNS)
    assert model.importances(matrix)["column"][0] < 30
