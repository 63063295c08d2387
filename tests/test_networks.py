import flax.linen as nn
import jax
import numpy as np
import pytest
from numpy.testing import assert_allclose

from rnln_jax.core import MLP, forward, init_variables
from rnln_jax.core.networks import forward_training, named_network
from tests import reference

X = np.random.default_rng(0).standard_normal((40, 3)).astype(np.float32)
KEY = jax.random.key(0)


@pytest.mark.parametrize("activation", ["relu", "tanh", "sigmoid"])
@pytest.mark.parametrize("widths", [(), (4,), (8, 5, 3)])
def test_forward_matches_float64(widths, activation):
    network = MLP(widths, activation, dropout=0.5)
    variables = init_variables(network, KEY, X)
    expected = reference.mlp(variables["params"], X, activation)
    assert_allclose(forward(network, variables, X), expected, atol=1e-5)


def test_dropout_follows_its_key_in_training():
    network = MLP([16], dropout=0.5)
    variables = init_variables(network, KEY, X)
    first, again, other = (
        forward_training(network, variables, X, jax.random.key(seed))[0] for seed in (1, 1, 2)
    )
    assert (first == again).all()
    assert (first != other).any()


def test_a_network_must_give_one_logit_a_row():
    network = nn.Dense(2)
    with pytest.raises(ValueError, match="one logit a row"):
        forward(network, init_variables(network, KEY, X), X)


def test_names():
    assert named_network("logistic") == MLP(())
    assert named_network("8-5") == MLP((8, 5))
    assert named_network("64-32-tanh-dropout0.2") == MLP((64, 32), "tanh", 0.2)


@pytest.mark.parametrize("name", ["", "wide", "8-0", "8-gelu"])
def test_bad_names(name):
    with pytest.raises(ValueError, match=r"no network|at least one unit"):
        named_network(name)
