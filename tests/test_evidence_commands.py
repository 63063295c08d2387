"""Checked rows, later finds and two samples, through the command line on simulated tables."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from experiments.scoring import calibration_error
from rnln_jax import RNLNClassifier
from rnln_jax.data.simulated import simulate
from tests.test_cli import read_tsv, rnln


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_fit_check_fit_again_and_validate(easy):
    names = pd.Series([f"-g{n}" for n in range(2000)])
    easy.features.assign(name=names, z=easy.known).to_csv("table.csv", index=False)
    fit = "fit table.csv --label=z --id=name --max_bias=1"
    assert rnln(f"{fit} --out=first")[0] == 0
    sheet = read_tsv("first/to_check.tsv")
    rows = sheet["name"].str.removeprefix("'-g").astype(int).to_numpy()
    assert len({*rows}) == 200
    sheet["checked"] = pd.Series(np.where(easy.truth[rows[:40]], "yes", "no"))
    sheet.to_csv("filled.csv", index=False)
    assert "of 40 checked rows" in rnln(f"{fit} --checked=filled.csv --out=second")[1]
    checked = read_tsv("second/predictions.tsv").dropna(subset="checked")
    assert checked["posterior"].to_dict() == {row: easy.truth[row] for row in rows[:40]}

    Path("later.txt").write_text("\n".join([*names[easy.truth], "typo"]))
    assert rnln("validate second later.txt --out=judged")[0] == 0
    judged = json.loads(Path("judged/validation.json").read_text())
    assert judged["found"] == 480 - easy.truth[rows[:40]].sum()
    assert judged["auc"] > 0.98
    assert read_tsv("judged/unmatched_finds.tsv")["id"].tolist() == ["typo"]
    assert Path("judged/recovery.png").exists()
    assert "does not hold a whole run" in rnln("validate judged later.txt")[1]


def test_two_samples_give_the_share_of_the_population():
    table, _, truth = simulate(8000, 5, prior=0.27, separation=4.5)
    table["name"] = [f"g{n}" for n in range(8000)]
    table[:1000].to_csv("population.csv", index=False)
    known = table[:4000][truth[:4000]][:1000]  # a quarter of them are in both samples
    known.iloc[:, ::-1].assign(source="a paper").to_csv("known.tsv", sep="\t", index=False)
    status, words = rnln("fit population.csv --known=known.tsv --id=name --max_bias=1 --out=run")
    assert status == 0
    assert "theta11" not in words
    summary = json.loads(Path("run/summary.json").read_text())
    assert summary["prior"] == summary["hidden_share"] == pytest.approx(0.27, abs=0.03)
    assert summary["theta11"] is summary["theta11_interval"] is None
    assert summary["evaluation"]["auc"] > 0.97
    assert read_tsv("run/predictions.tsv")["theta11"].isna().all()
    rates = read_tsv("run/figures/label_rate.tsv")
    assert (rates["fitted"] - rates["label_rate"]).abs().mean() < 0.05
    model = RNLNClassifier.load("run/model.safetensors")
    fresh = model.predict_proba(table[4000:].drop(columns="name"))[:, 1]
    assert calibration_error(fresh, truth[4000:]) < 0.03

    known.drop(columns="feature_2").to_csv("less.csv", index=False)
    assert (
        "lacks columns that the table has: 'feature_2'"
        in rnln("fit population.csv --known=less.csv")[1]
    )
    known.astype(object).assign(feature_1=["1.2.3", *known["feature_1"][1:]]).to_csv(
        "typo.csv", index=False
    )
    assert "line 2 of typo.csv" in rnln("fit population.csv --known=typo.csv --id=name")[1]
