from functools import partial

import flax.linen as nn
import jax
import numpy as np
import optax
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from rnln_jax import RNLNClassifier, core
from rnln_jax.core.batches import arrange, draw_rows, every_row
from rnln_jax.core.networks import init_variables
from rnln_jax.data.simulated import simulate
from rnln_jax.estimation.explain.metrics import auc
from rnln_jax.estimation.rank.plans import TABLES, adam
from rnln_jax.report.page import Report
from rnln_jax.scheduling.chunks import map_chunks, take
from rnln_jax.scheduling.scoring import held_out_logits, mean_logits
from rnln_jax.scheduling.sweeps import _blocks

NETWORK, SGD = core.MLP((8, 5), "tanh", dropout=0.1), optax.sgd(0.1)
SHORT = core.Schedule(rounds=20)


@pytest.fixture(scope="module")
def table(easy):
    folds = np.random.default_rng(0).integers(3, size=(1, len(easy.known)))
    return easy.features.to_numpy(np.float32), easy.known, folds


def test_grid_has_every_combination():
    models = core.grid([0.1, 0.9], restarts=3, folds=2)
    assert_allclose(models.theta[:, 1, 1], np.repeat([0.1, 0.9], 6))
    assert models.fold.tolist() == [0, 1] * 6
    assert len(set(models.seed[:6])) == 6
    assert_array_equal(models.seed[:6], models.seed[6:])


@pytest.mark.parametrize("schedule", [SHORT, core.Schedule(3, None, epochs=2, minibatch=300)])
def test_a_vmapped_model_equals_the_same_model_alone(table, schedule):
    x, z, folds = table
    models = core.grid([0.2, 0.6], restarts=2, folds=3)._replace(
        learn_theta=np.arange(12) % 2 == 0,
        split=np.zeros(12, int),
        penalty=core.Penalty(np.linspace(0, 5, 12), np.linspace(5, 0, 12)),
        noise=core.Noise(np.linspace(0, 1, 12), np.full(12, 0.1)) if schedule.sample else None,
    )
    together = core.sweep(NETWORK, SGD, x, z, models, schedule, folds)
    for index in ([0], [7], [11]):
        alone = core.sweep(NETWORK, SGD, x, z, take(models, index), schedule, folds)
        jax.tree.map(lambda a, b: assert_allclose(a, b, atol=1e-5), alone, take(together, index))
    assert (together.theta[1] == models.theta[1]).all()
    assert (together.theta[0] != models.theta[0]).any()


def test_a_diverging_model_is_marked_and_harms_no_other(table):
    x, z, _ = table
    models = core.grid([0.5], restarts=3)
    calm, wild = (
        core.sweep(NETWORK, SGD, x, z, models._replace(penalty=core.Penalty(l2)), SHORT)
        for l2 in (np.zeros(3), np.array([0, 1e30, 0]))
    )
    assert wild.status.tolist() == [core.Status.OK, core.Status.DIVERGED, core.Status.OK]
    jax.tree.map(assert_array_equal, take(wild, [0, 2]), take(calm, [0, 2]))


def test_a_fit_with_64_bit_jax_finds_the_prior_with_float32_networks(easy, monkeypatch):
    few = TABLES._replace(theta_powers=(0.5,), regularisers=TABLES.regularisers[3:4], chosen=1)
    monkeypatch.setattr("rnln_jax.estimation.rank.plans.TABLES", few)
    jax.config.update("jax_enable_x64", True)
    try:
        model = RNLNClassifier(random_state=0, max_bias=1).fit(easy.features, easy.known)
        chance = model.predict_proba(easy.features)[:, 1]
        for network in core.MLP(), core.DeepBind((4, 4)):
            start = partial(init_variables, network, jax.random.key(0))
            shapes = jax.eval_shape(start, np.ones((1, 8), "f4"))
            assert {leaf.dtype.name for leaf in jax.tree.leaves(shapes)} == {"float32"}
    finally:
        jax.config.update("jax_enable_x64", False)
    assert_allclose([model.prior_, chance.mean()], easy.truth.mean(), atol=0.04)


def test_padded_inputs_change_nothing(table):
    """A subclass is a module of the user's own, whose inputs are left as they are."""

    class Unpadded(core.MLP): ...

    x, z, _ = table
    models = core.grid([0.2, 0.6])._replace(
        penalty=core.Penalty(1.0, 2.0), noise=core.Noise(0.3, 0.1)
    )
    start = core.sweep(core.MLP(), SGD, x, z, models, SHORT).variables
    padded, plain = (
        core.sweep(network, SGD, x, z, models, SHORT, start=start)
        for network in (core.MLP(), Unpadded())
    )
    jax.tree.map(lambda a, b: assert_allclose(a, b, atol=1e-5), padded, plain)


def test_tables_of_about_one_width_share_code_and_start_with_their_own_spread(compilations):
    rng, still, models = np.random.default_rng(0), optax.sgd(0.0), core.grid([0.5], restarts=64)

    def first_layer(inputs):
        x, z = rng.standard_normal((100, inputs), np.float32), np.arange(100) < 20
        trained = core.sweep(core.MLP(), still, x, z, models, SHORT)
        return trained.variables["params"]["input"]["kernel"]

    assert first_layer(16).var() == pytest.approx(4 / 16, rel=0.1)
    with compilations() as seen:
        narrow = first_layer(3)
    assert (narrow.shape, seen) == ((64, 8, 3), [])
    assert narrow.var() == pytest.approx(4 / 3, rel=0.1)


def test_a_new_table_of_about_one_size_compiles_nothing(fitted, easy, compilations):
    Report(fitted, easy.features)
    features, known, _ = simulate(rows=2500, columns=7, prior=0.4, theta11=0.4, separation=4.5)
    with compilations() as seen:
        Report(RNLNClassifier(random_state=0, max_bias=1).fit(features, known), features)
    assert not seen


def test_a_shortened_sweep_equals_a_short_one_and_compiles_nothing(table, compilations):
    x, z, _ = table
    models = core.grid([0.2, 0.6])
    long = partial(core.sweep, core.MLP(), adam(0.03, 50), x, z, models, core.Schedule(50))
    long(rounds=50)
    with compilations() as seen:
        shortened = long(rounds=20)
    usual = optax.adam(optax.cosine_decay_schedule(0.03 * 50 / 20, 20), b2=0.99)
    short = core.sweep(core.MLP(), usual, x, z, models, SHORT)
    jax.tree.map(lambda a, b: assert_allclose(a, b, atol=1e-4), shortened, short)
    assert not seen


@pytest.mark.parametrize(("shuffled", "passes"), [(False, [200]), (True, [200, 400])])
def test_no_signal_is_never_said_after_short_training(easy, shuffled, passes, monkeypatch):
    lengths, known = [], np.random.default_rng(0).permutation(easy.known)

    def sweep(*args, rounds, **more):
        lengths.append(rounds)
        return core.sweep(*args, rounds=rounds, **more)

    monkeypatch.setattr("rnln_jax.estimation.rank.ranking.sweep", sweep)
    model = RNLNClassifier(random_state=0, max_bias=1)
    model.fit(easy.features, known if shuffled else easy.known)
    assert (lengths, model.verdict_ == "no_signal") == ([*passes, 400], shuffled)


def test_held_out_rows_play_no_part(table):
    x, z, folds = table
    models = core.grid([0.5], folds=3)
    spoilt = np.where(folds[0, :, None] == 1, np.nan, x)
    status = core.sweep(NETWORK, SGD, spoilt, z, models, SHORT, folds).status
    assert status.tolist() == [core.Status.DIVERGED, core.Status.OK, core.Status.DIVERGED]


@given(seed=st.integers(0, 1000), fold=st.integers(-1, 2))
def test_batches_hold_exactly_the_training_rows(seed, fold):
    rng = np.random.default_rng(seed)
    z, folds = rng.permutation(30) < 12, rng.permuted(np.tile(np.arange(30) % 3, (2, 1)), axis=1)
    orders, rows = arrange(z, folds, np.array([1]), np.array([fold]))
    order, rows = jax.device_put((orders[1], take(rows, 0)))
    training = np.flatnonzero(folds[1] != fold)

    every, labels, weights = every_row(order, rows)
    assert sorted(every[weights > 0].tolist()) == training.tolist()
    assert_array_equal(labels[weights > 0], z[every[weights > 0]])

    drawn, labels, weights = draw_rows(order, rows, jax.random.key(seed), 100, 4, 8)
    assert np.unique(drawn).tolist() == training.tolist()
    assert (z[drawn] == labels).all()
    assert_allclose([weights.sum(), weights @ labels], [1, z[training].mean()], rtol=1e-5)


class OwnNetwork(nn.Module):
    @nn.compact
    def __call__(self, x, training):
        h = nn.BatchNorm(use_running_average=not training, momentum=0.9)(nn.Dense(8)(x[:, 0]))
        return nn.Dense(1)(nn.Dropout(0.1)(nn.gelu(h), deterministic=not training))


def test_any_module_input_shape_and_optimiser(easy):
    x = easy.features.to_numpy(np.float32)[:, None, :]
    optimizer = optax.chain(optax.clip_by_global_norm(1), optax.adamw(0.02))
    trained = core.sweep(OwnNetwork(), optimizer, x, easy.known, core.grid([0.4], restarts=2))
    assert auc(mean_logits(OwnNetwork(), trained.variables, x), easy.truth) > 0.98
    assert (trained.variables["batch_stats"]["BatchNorm_0"]["mean"] != 0).all()


@given(total=st.integers(1, 40), size=st.integers(1, 12))
def test_chunks_have_one_shape_and_keep_the_order(total, size):
    lengths, reports = set(), []

    def double(chunk):
        lengths.add(len(chunk["a"]))
        return {"b": 2 * chunk["a"]}

    result = map_chunks(double, {"a": np.arange(total)}, size, lambda *done: reports.append(done))
    assert result["b"].tolist() == list(range(0, 2 * total, 2))
    assert lengths == {size}
    assert reports[-1] == (total, total)


class Tokens(nn.Module):
    @nn.compact
    def __call__(self, x):
        return nn.Embed(4, 1)(x).sum(axis=1)


def test_whole_number_inputs_reach_the_module_as_they_are():
    x = np.random.default_rng(0).integers(4, size=(200, 1))
    z = x[:, 0] == 3
    trained = core.sweep(Tokens(), SGD, x, z, core.grid([1.0]))
    assert auc(mean_logits(Tokens(), trained.variables, x), z) == 1


@given(sizes=st.lists(st.integers(1, 20), min_size=1, max_size=5), most=st.integers(1, 16))
def test_blocks_hold_every_model_and_only_those_that_draw_alike(sizes, most):
    seed = np.random.default_rng(0).permutation(np.repeat(np.arange(len(sizes)), sizes))
    blocks = _blocks(core.Models(None, seed, split=0 * seed, fold=0 * seed), most)
    assert np.unique(blocks).tolist() == list(range(len(seed)))
    assert not np.ptp(seed[blocks], axis=1).any()
    assert blocks.shape[1] <= most


@given(seed=st.integers(0, 100), rows=st.integers(1, 1500))
def test_each_row_is_scored_by_the_network_of_its_fold(seed, rows):
    rng = np.random.default_rng(seed)
    x, fold = rng.standard_normal((rows, 2), np.float32), rng.choice([0, 2, 2], rows)
    kernel, bias = rng.standard_normal((3, 1, 2)), rng.standard_normal((3, 1))
    variables = {"params": {"input": {"kernel": kernel, "bias": bias}}}
    expected = (kernel[fold, 0] * x).sum(axis=1) + bias[fold, 0]
    assert_allclose(held_out_logits(core.MLP(()), variables, x, fold), expected, atol=1e-5)
