"""The same answer from several devices and from an accelerator."""

import os
import subprocess
import sys

import jax
import numpy as np
import pytest
from numpy.testing import assert_allclose

SCRIPT = """
import sys, jax, numpy as np, optax
from rnln_jax import core
from rnln_jax.scheduling.chunks import map_chunks
from rnln_jax.scheduling.scoring import mean_logits
from rnln_jax.data.simulated import simulate

X, z, _ = simulate(rows=20_000, columns=5, theta11=0.4)
x, network = X.to_numpy("float32"), core.MLP((8, 5), "tanh")
models = core.grid(np.linspace(0.1, 0.9, 23), restarts=3)._replace(learn_theta=True)
trained = core.sweep(network, optax.sgd(0.3), x, z, models, core.Schedule(rounds=50))
places = map_chunks(lambda _: np.array([jax.numpy.zeros(1).device.id]), np.arange(7), 1)
logits = mean_logits(network, trained.variables, x)
np.savez(sys.argv[1], theta=trained.theta, logits=logits, places=places)
"""


def run_script(path, **environment):
    subprocess.run([sys.executable, "-c", SCRIPT, path], env=os.environ | environment, check=True)
    with np.load(path) as saved:
        return dict(saved)


def assert_agree(first, second, tolerance):
    assert np.ptp(first["theta"][:, 1, 1]) > 0.05
    for name in ("theta", "logits"):
        assert_allclose(first[name], second[name], atol=tolerance)


@pytest.fixture(scope="module")
def on_one_cpu(tmp_path_factory):
    return run_script(tmp_path_factory.mktemp("cpu") / "one.npz", JAX_PLATFORMS="cpu")


def test_four_devices_share_a_grid_that_does_not_divide_evenly(on_one_cpu, tmp_path):
    four = run_script(tmp_path / "four.npz", JAX_PLATFORMS="cpu", JAX_NUM_CPU_DEVICES="4")
    assert four["places"].tolist() == [0, 1, 2, 3, 0, 1, 2]
    assert_agree(four, on_one_cpu, 1e-6)


@pytest.mark.skipif(jax.default_backend() == "cpu", reason="needs a GPU or a TPU")
def test_an_accelerator_agrees_with_the_cpu(on_one_cpu, tmp_path):
    fast = run_script(tmp_path / "fast.npz", XLA_PYTHON_CLIENT_PREALLOCATE="false")
    assert_agree(fast, on_one_cpu, 1e-4)
