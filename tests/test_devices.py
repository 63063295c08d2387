"""Several devices, and the sizes of an accelerator's work, all on the CPU."""

import subprocess
import sys
from pathlib import Path

import jax
import numpy as np
import pytest
from numpy.testing import assert_allclose

from experiments.speed import agreement
from rnln_jax import core
from rnln_jax.scheduling import scoring, sizes


@pytest.fixture(scope="module")
def on_one_device():
    return agreement.here()


@pytest.fixture
def as_accelerator(monkeypatch):
    monkeypatch.setattr(sizes, "_on_cpu", lambda: False)


def test_four_devices_share_a_grid_that_does_not_divide_evenly(on_one_device):
    four = agreement.on_cpu(devices=4)
    assert four["places"].tolist() == [0, 1, 2, 3, 0, 1, 2]
    assert np.ptp(four["theta"][:, 1, 1]) > 0.05
    assert agreement.difference(four, on_one_device) <= 1e-6


def test_an_accelerators_sizes_give_the_same_results(on_one_device, as_accelerator):
    assert agreement.difference(agreement.here(), on_one_device) < 1e-5


@pytest.mark.parametrize("shape", [(6423, 13), (1000, 20_000), (10**7, 13), (10**5, 10**5)])
def test_an_accelerators_work_follows_the_tables_length_and_width(as_accelerator, shape):
    x, network = np.broadcast_to(np.float32(0), shape), core.MLP((32, 16))
    rows = sizes.rows_at_once(network, x)
    assert 256 <= rows < 2 * len(x)
    assert x[:1].nbytes * rows < 0.3e9
    assert x[:256].nbytes * sizes.models_at_once(network, x, 256, 160) < 0.6e9


def test_held_out_scoring_on_an_accelerator_pads_little(as_accelerator, monkeypatch):
    def first_input(network, variables, x):
        rows.append(x[..., 0].size)
        return x[..., 0].T

    rows, x = [], np.random.default_rng(0).random((6423, 13), np.float32)
    monkeypatch.setattr(scoring, "_each_its_own", first_input)
    variables = {"params": {"input": {"kernel": np.zeros((5, 8, 13))}}}
    logits = scoring.held_out_logits(core.MLP(), variables, x, np.arange(len(x)) % 5)
    assert_allclose(logits, x[:, 0])
    assert sum(rows) < 2 * len(x)


def test_the_accelerator_check_runs_small_and_names_the_cpu(monkeypatch):
    monkeypatch.setenv("JAX_PLATFORMS", "cpu")
    command = [sys.executable, "-m", "experiments.speed.accelerator", "--small"]
    printed = subprocess.check_output(command, cwd=Path(__file__).parent.parent, text=True)
    assert printed.startswith("JAX found no accelerator")
    assert f"1 × cpu, JAX {jax.__version__}" in printed
    assert len([line for line in printed.splitlines() if line.startswith("| ")]) == 8
