import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from experiments.labelling import MECHANISMS, label


def run(script, *flags):
    command = [sys.executable, "-m", f"experiments.{script}", *flags]
    root = Path(__file__).parent.parent
    return subprocess.run(command, cwd=root, capture_output=True, text=True, check=True).stdout


def test_accuracy_scores_tasks_beside_peers(easy, tmp_path):
    table = easy.features.set_axis([f"x{index}" for index in range(5)], axis=1)
    table["truth"] = easy.truth.astype(int)
    table["known_half"] = np.where(np.arange(2000) < 1000, easy.known, np.nan)
    table["known_shuffled"] = np.random.default_rng(0).permutation(easy.known).astype(int)
    table.to_csv(tmp_path / "clouds.csv.gz", index=False)
    (tmp_path / "peers.csv").write_text(
        "table,scenario,peer,true_prior,prior,auc,brier\nclouds,half,rival,0.4,0.3,,\n"
    )
    printed = run("accuracy", f"--tasks={tmp_path}", "--methods=crossfit", f"--out={tmp_path}/out")
    half, shuffled, peer = pd.read_csv(tmp_path / "out").itertuples()
    assert half.true_prior == pytest.approx(easy.truth[:1000].mean())
    assert half.prior_error < 0.05
    assert (shuffled.prior, shuffled.auc, shuffled.width) == pytest.approx((0.16, 0.5, 0.84))
    assert peer.prior_error == pytest.approx(0.1)
    assert "rival" in printed


@pytest.mark.parametrize("mechanism", MECHANISMS)
def test_each_simulated_labelling_marks_only_positives(easy, mechanism):
    table, known, cause = label(easy.features, easy.truth, mechanism, 0.3, np.random.default_rng(0))
    assert not known[~easy.truth].any()
    assert known[easy.truth].mean() == pytest.approx(0.3, abs=0.06)
    assert set(cause or ()) <= set(table.columns)


def test_simulated():
    assert "no_signal" in run("simulated", "--runs=1", "--rows=500", "--kinds=eight-known")


def test_false_alarms():
    assert run("false_alarms", "--runs=1", "--rows=300").count("no_signal in 1 of 1") == 4


def test_stability(easy, tmp_path):
    easy.features.assign(z=easy.known).to_csv(tmp_path / "table.csv", index=False)
    printed = run("stability", f"--table={tmp_path}/table.csv", "--label=z", "--seeds=2")
    assert printed.count("estimated") == 3
