"""Tiny runs of the speed and sequence benchmarks. No test looks at a time."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from tests import reference
from tests.planted import MOTIF, other_strand, planted
from tests.test_experiments import run


@pytest.fixture
def peaks(tmp_path):
    dna, _, truth = planted()
    lines = pd.DataFrame({"name": ">x", "dna": dna, "label": truth.astype(int)})
    for part, rows in {"train": lines[:800], "test": lines[800:]}.items():
        rows.to_csv(tmp_path / f"helas3_{part}.data.gz", sep=" ", header=False, index=False)
    return f"--data={tmp_path}"


def test_presets(peaks):
    printed = run("sequences.presets", peaks, "--cells=helas3", "--presets=2layer", "--rounds=80")
    best = printed.split()[4]
    assert MOTIF in best or other_strand(MOTIF) in best
    assert float(printed.split()[-1]) > 0.95


def test_hidden_labels(peaks):
    printed = run("sequences.hidden_labels", peaks, "--seeds=1", "--theta11=0.6", "--rounds=80")
    true_prior, prior = map(float, printed.split()[-6:-4])
    assert prior == pytest.approx(true_prior, abs=0.06)


def test_a_narrow_alexnet_learns_from_positive_and_unlabeled_digits():
    assert float(run("alexnet", "--rounds=40").split()[-1]) > 0.8


def test_growth():
    assert "3,000 × 5" in run("speed.growth", "--shapes=3000x5")


@pytest.mark.parametrize("blocks", [1, 2])
def test_the_pytorch_baseline_does_the_same_mathematics(easy, blocks):
    torch = pytest.importorskip("torch")
    from experiments.speed.torch_sweep import TorchSweep

    x, z, thetas = easy.features.to_numpy(), easy.known, np.array([0.2, 0.4, 0.6, 0.8])
    gradients = []
    for way in ("autograd", "by hand"):
        baseline = TorchSweep(x, z, thetas, learning_rate=0)
        baseline.sampled_step(way, (8, 24), np.zeros(len(z)), np.full(blocks, -1))()
        gradients.append(torch.cat([param.grad.ravel() for param in baseline.params]).cpu())
    assert_allclose(*gradients, atol=1e-6)

    logits = baseline.activations(baseline.x.T[None])[-1][:, 0].detach().cpu().numpy()
    each = [
        reference.log_likelihood(own, z, np.array([[1, 0], [1 - theta, theta]]), np.ones(len(z)))
        for own, theta in zip(logits, thetas, strict=True)
    ]
    assert baseline.mean_log_likelihood() == pytest.approx(np.mean(each), rel=1e-4)
