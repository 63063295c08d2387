"""Tiny runs of the paper's scripts. Each needs a process, because it defines flags."""

import numpy as np
import pandas as pd
import pytest

from rnln_jax import simulate_introns
from tests.test_experiments import run

FIGURES = ["figure4", "figure5", "figure6", "figure7", "recovery"]
TINY = ["--thetas=3", "--planted=0.5", "--overlaps=0", "--seeds=1", "--rounds=50"]


def read(folder):
    return {path.stem: pd.read_csv(path, sep="\t") for path in folder.glob("*.tsv")}


def test_every_experiment_on_simulated_introns(tmp_path):
    printed = run("paper", "--rows=750", "--overlap=0", f"--out={tmp_path}", *TINY)
    assert "simulated" in printed
    assert sorted(path.stem for path in tmp_path.glob("*.png")) == FIGURES
    tables = read(tmp_path)
    assert all((table["data"] == "simulated introns").all() for table in tables.values())
    assert tables["table3"]["count"].tolist() == [28, 722, 230]
    assert tables["figures4and5"][["known", "functional"]].sum().tolist() == [28, 258]
    assert tables["figures6and7"].query("curve == 'in sample'")["theta11"].tolist() == [
        0.01,
        0.5,
        0.99,
    ]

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


def test_every_experiment_on_a_table_file(tmp_path):
    features, known, _ = simulate_introns(rows=750, theta11=0.8, overlap=0)
    table = features.assign(z=known, gene=np.arange(750) // 2)
    table.to_csv(tmp_path / "mine.csv", index=False)
    flags = [f"--table={tmp_path}/mine.csv", "--label=z", "--group=gene", f"--out={tmp_path}"]
    assert "simulated" not in run("paper", *flags, *TINY)
    assert sorted(path.stem for path in tmp_path.glob("*.png")) == FIGURES
    tables = read(tmp_path)
    assert tables["table3"]["count"].tolist() == [known.sum(), (~known).sum()]
    assert tables["validation"]["true_precision"].isna().all()
    halved = tables["recovery"].set_index("method")["theta11"]["crossfit"]
    assert halved == pytest.approx(tables["seeds"]["theta11"][0] / 2, rel=0.3)


def test_the_benchmark_of_the_features():
    printed = run("feature_speed", "--sites=400", "--plain=50")
    assert "with equal results" in printed
    assert [line.split()[0] for line in printed.splitlines()[2:5]] == ["100", "200", "400"]
