import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest
from numpy.testing import assert_allclose

from rnln_jax import core
from tests import reference

KEY = jax.random.key(0)


def mean_batch(x, z):
    return core.Batch(jnp.asarray(x, jnp.float32), jnp.asarray(z), jnp.full(len(z), 1 / len(z)))


def start(network, optimizer, batch, theta):
    variables = core.init_variables(network, KEY, batch.x)
    return core.init_state(optimizer, variables, jnp.asarray(theta, jnp.float32))


@pytest.mark.parametrize("rows", [200, 40_000])
def test_one_step_matches_finite_differences_in_float64(rows):
    rng = np.random.default_rng(0)
    x, z = rng.standard_normal((rows, 3)).astype(np.float32), rng.random(rows) < 0.2
    network, optimizer, batch = core.MLP((4, 3), "tanh"), optax.sgd(1.0), mean_batch(x, z)
    state = start(network, optimizer, batch, core.restricted_channel(0.3))
    after, info = core.em_step(
        network, optimizer, state, batch, KEY, penalty=core.Penalty(0.01, 0.02)
    )

    params = jax.tree.map(lambda leaf: np.array(leaf, np.float64), state.variables["params"])
    weights, logits = np.full(rows, 1 / rows), reference.mlp(params, x, "tanh")
    c = reference.posterior(logits, z, state.theta)
    assert_allclose(info.posterior, c, atol=1e-5)
    assert_allclose(
        info.log_likelihood, reference.log_likelihood(logits, z, state.theta, weights), rtol=1e-4
    )
    assert_allclose(after.theta, reference.theta_update(c, z, weights), atol=1e-4)

    def loss():
        l2 = sum(np.square(layer["kernel"]).sum() for layer in params.values())
        lasso = np.linalg.norm(params["input"]["kernel"], axis=0).sum()
        fit = reference.cross_entropy(reference.mlp(params, x, "tanh"), c, weights)
        return fit + 0.01 * l2 + 0.02 * lasso

    moved = jax.tree.leaves(after.variables["params"])
    for leaf, new in zip(jax.tree.leaves(params), moved, strict=True):
        for index in np.ndindex(leaf.shape):
            value = leaf[index]
            leaf[index] = value + 1e-5
            above = loss()
            leaf[index] = value - 1e-5
            below = loss()
            leaf[index] = value
            assert value - new[index] == pytest.approx((above - below) / 2e-5, abs=2e-5)


@pytest.mark.parametrize("theta", [[[1, 0], [0.2, 0.8]], [[0.8, 0.2], [0.4, 0.6]]])
def test_em_with_a_converged_m_step_never_lowers_the_likelihood(easy, theta):
    network, optimizer = core.MLP(()), optax.sgd(0.5)
    batch = mean_batch(easy.features.to_numpy(), easy.known)
    state, history = start(network, optimizer, batch, theta), []
    for _ in range(25):
        state, info = core.em_step(network, optimizer, state, batch, KEY, epochs=500)
        history.append(float(info.log_likelihood))
    assert np.diff(history).min() > -1e-6
    assert history[-1] > history[1] + 0.005


def test_the_general_channel_recovers_a_planted_noise_matrix():
    rng = np.random.default_rng(0)
    planted = np.array([[0.85, 0.15], [0.3, 0.7]])
    x = rng.standard_normal((20_000, 2))
    y = rng.random(len(x)) < reference.sigmoid(x @ [5, -4])
    z = rng.random(len(x)) < planted[y.astype(int), 1]
    models = core.Models(np.array([[[0.95, 0.05], [0.05, 0.95]]]), learn_theta=True)
    schedule = core.Schedule(rounds=600, sample=None)
    trained = core.sweep(core.MLP(()), optax.adam(0.1), x, z, models, schedule)
    assert_allclose(trained.theta[0], planted, atol=0.02)


def test_theta_stays_when_told_to(easy):
    network, optimizer = core.MLP(()), optax.sgd(0.1)
    batch = mean_batch(easy.features.to_numpy(), easy.known)
    state = start(network, optimizer, batch, core.restricted_channel(0.7))
    after, _ = core.em_step(network, optimizer, state, batch, KEY, learn_theta=False)
    assert (after.theta == state.theta).all()


def test_an_epoch_of_minibatches_uses_each_row_once(easy):
    """With a tiny step, the minibatches' changes add up to the full batch's, times their number."""
    network, optimizer = core.MLP(()), optax.sgd(1e-3)
    batch = mean_batch(easy.features.to_numpy()[:100], easy.known[:100])
    state = start(network, optimizer, batch, core.restricted_channel(0.5))
    state = state._replace(variables=jax.tree.map(jnp.zeros_like, state.variables))
    whole, parts = (
        core.em_step(network, optimizer, state, batch, KEY, minibatch=size)[0].variables["params"]
        for size in (None, 32)
    )
    assert_allclose(parts["input"]["kernel"], 4 * whole["input"]["kernel"], rtol=0.01, atol=1e-6)


def test_an_offset_gives_each_row_its_own_theta11():
    rng = np.random.default_rng(0)
    x, z, offset = rng.standard_normal((50, 3)), rng.random(50) < 0.3, rng.standard_normal(50)
    network, optimizer = core.MLP((4,), "tanh"), optax.sgd(1.0)
    batch = mean_batch(x, z)._replace(offset=jnp.asarray(offset, jnp.float32))
    state = start(network, optimizer, batch, core.restricted_channel(0.25))
    after, info = core.em_step(network, optimizer, state, batch, KEY)

    logits = reference.mlp(state.variables["params"], x, "tanh")
    channels = [[[1, 0], [1 - own, own]] for own in 1 / (1 + 3 * np.exp(-offset))]
    joint = np.vstack([reference.joint(logits[[n]], z[[n]], channels[n]) for n in range(50)])
    assert_allclose(info.posterior, joint[:, 1] / joint.sum(axis=1), atol=1e-5)
    assert_allclose(info.log_likelihood, np.log(joint.sum(axis=1)).mean(), rtol=1e-5)
    assert_allclose(after.theta, state.theta)
