import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from rnln_jax import core
from tests import reference

CHANNELS = np.array([[[1, 0], [0.89, 0.11]], [[0.9, 0.1], [0.3, 0.7]], [[1, 0], [0, 1]]])


@pytest.mark.parametrize("rows", [50, 32_769, 70_000])
def test_vmapped_equations_match_float64(rows):
    rng = np.random.default_rng(rows)
    logits = rng.normal(0, 2, (len(CHANNELS), rows)).astype(np.float32)
    z, weights = rng.random(rows) < 0.3, rng.random(rows).astype(np.float32)

    @jax.jit
    @jax.vmap
    def everything(logits, theta):
        c = core.e_step(logits, z, theta)
        loss, gradient = jax.value_and_grad(core.weighted_cross_entropy)(logits, c, weights)
        likelihood, slope = jax.value_and_grad(core.log_likelihood)(logits, z, theta, weights)
        return c, loss, gradient, likelihood, -slope, core.update_theta(c, z, weights)

    results = everything(logits, CHANNELS.astype(np.float32))
    for index, theta in enumerate(CHANNELS):
        c = reference.posterior(logits[index], z, theta)
        gradient = weights * (reference.sigmoid(logits[index]) - c)
        expected = (
            c,
            reference.cross_entropy(logits[index], c, weights),
            gradient,
            reference.log_likelihood(logits[index], z, theta, weights),
            gradient,  # Fisher's identity
            reference.theta_update(c, z, weights),
        )
        for result, wanted in zip(results, expected, strict=True):
            assert_allclose(result[index], wanted, rtol=1e-4, atol=2e-6)


@given(
    logits=st.lists(
        st.sampled_from([-1e30, -1e4, -90.0, 0.0, 90.0, 1e4, 1e30]), min_size=4, max_size=4
    ),
    theta11=st.sampled_from([1e-6, 0.5, 1.0]),
)
def test_extremes_give_no_nan(logits, theta11):
    logits, z = jnp.array(logits), jnp.array([0, 1, 0, 1])
    theta = core.restricted_channel(theta11)
    c = core.e_step(logits, z, theta)
    likelihood, slope = jax.value_and_grad(core.log_likelihood)(logits, z, theta)
    loss, gradient = jax.value_and_grad(core.weighted_cross_entropy)(logits, c)
    for value in (c, likelihood, slope, loss, gradient, core.update_theta(c, z)):
        assert np.isfinite(value).all()
    assert (c[z == 1] == 1).all()


@given(seed=st.integers(0, 1000), theta11=st.floats(0.01, 1))
def test_a_restricted_channel_stays_restricted_and_follows_equation_11(seed, theta11):
    rng = np.random.default_rng(seed)
    z = np.arange(20) < 5
    c = core.e_step(rng.normal(0, 3, 20), z, core.restricted_channel(theta11))
    theta = core.update_theta(c, z)
    assert theta[0].tolist() == [1, 0]
    assert_allclose(theta[1, 1], 5 / c.sum(), rtol=1e-5)


def test_a_class_without_mass_gets_the_noise_free_row():
    theta = core.update_theta(jnp.ones(4), jnp.array([1, 0, 0, 0]))
    assert theta.tolist() == [[1, 0], [0.75, 0.25]]
