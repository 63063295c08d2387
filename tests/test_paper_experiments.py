"""Tiny runs of the paper's scripts. They need a process, because they define flags."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from experiments.paper.ranks import ranks
from rnln_jax import simulate_introns
from tests.test_experiments import run

FIGURES = ["figure4", "figure5", "figure6", "figure7", "recovery"]
TINY = ["--thetas=3", "--planted=0.5", "--overlaps=0", "--seeds=1", "--rounds=50"]
TINY += ["--networks=logistic", "--other_seeds=0"]
IN_TURN = """
import json, runpy, sys
from absl import flags
for sys.argv[1:] in json.loads(sys.argv[1]):
    flags.FLAGS.unparse_flags()
    try:
        runpy.run_module("experiments.paper")
    except SystemExit as end:
        assert not end.code, end.code
"""


def read(folder):
    return {path.stem: pd.read_csv(path, sep="\t") for path in folder.glob("*.tsv")}


def test_every_experiment_on_simulated_introns_and_on_a_table_file(tmp_path):
    """In one process, so that the second run traces nothing anew."""
    features, known, _ = simulate_introns(rows=750, theta11=0.8, overlap=0)
    features.assign(z=known, gene=np.arange(750) // 2).to_csv(tmp_path / "mine.csv", index=False)
    runs = [
        ["--rows=750", "--overlap=0", f"--out={tmp_path}/a", *TINY],
        [f"--table={tmp_path}/mine.csv", "--label=z", "--group=gene", f"--out={tmp_path}/b", *TINY],
    ]
    command, root = [sys.executable, "-c", IN_TURN, json.dumps(runs)], Path(__file__).parent.parent
    first, second = subprocess.check_output(command, cwd=root, text=True).split(f"{tmp_path}/a")
    assert "simulated" in first
    assert "simulated" not in second
    check_simulated(tmp_path / "a")
    check_table(tmp_path / "b", known)


def check_simulated(folder):
    assert sorted(path.stem for path in folder.glob("*.png")) == FIGURES
    tables = read(folder)
    assert all((table["data"] == "simulated introns").all() for table in tables.values())
    assert tables["table3"]["count"].tolist() == [28, 722, 230]
    assert tables["figures4and5"][["known", "functional"]].sum().tolist() == [28, 258]
    curve = tables["figures6and7"].query("curve == 'logistic'")
    assert curve["theta11"].tolist() == [0.01, 0.5, 0.99]
    peak = curve["theta11"][curve["log_likelihood"].idxmax()]
    assert tables["peak_errors"]["mean_error"].tolist() == pytest.approx([abs(peak - 28 / 258)])

    _, default, everything = (
        tables["validation"].set_index("method").drop(columns="data").to_numpy()
    )
    assert everything == pytest.approx([1, 1, 258 / 750])
    assert default[2] > everything[2]
    recovered = tables["recovery"].set_index("method")["theta11"]
    assert recovered["crossfit"] == pytest.approx(0.5, abs=0.15)

    truth, *_, answer = tables["estimates"]["theta11"]
    means = tables["seeds_mean"].set_index("measure")["mean"]
    assert truth == pytest.approx(28 / 258)
    assert means["theta11_error"] == pytest.approx(abs(answer - truth))
    assert means["supervised_auc"] > 0.9


def check_table(folder, known):
    assert sorted(path.stem for path in folder.glob("*.png")) == FIGURES
    tables = read(folder)
    assert tables["table3"]["count"].tolist() == [known.sum(), (~known).sum()]
    assert tables["validation"]["true_precision"].isna().all()
    halved = tables["recovery"].set_index("method")["theta11"]["crossfit"]
    assert halved == pytest.approx(tables["seeds"]["theta11"][0] / 2, rel=0.3)


def test_ranks_give_the_auc_and_count_a_group_once():
    rng = np.random.default_rng(0)
    sought, groups = rng.random(500) < 0.2, np.arange(500)
    score = (rng.normal(size=500) + sought).round(1)
    baseline = score + rng.normal(size=500)
    once = ranks(score, baseline, sought, ~sought, groups)
    assert once["auc"] == pytest.approx(roc_auc_score(sought, score))
    assert once["gain"] == pytest.approx(once["auc"] - roc_auc_score(sought, baseline))
    twice = ranks(*(np.tile(part, 2) for part in (score, baseline, sought, ~sought, groups)))
    assert twice == pytest.approx(once | {"sought": 2 * sought.sum()})


def test_the_benchmark_of_the_features():
    printed = run("feature_speed", "--sites=400", "--plain=50")
    assert "with equal results" in printed
    assert [line.split()[0] for line in printed.splitlines()[2:5]] == ["100", "200", "400"]
