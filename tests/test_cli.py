import contextlib
import io
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from absl.testing import flagsaver
from numpy.testing import assert_allclose

from rnln_jax import RNLNClassifier, cli
from rnln_jax.report.page import REPORT_FILES
from tests.forms import save_form

FIT = "fit table.csv --label=known --id=name"
FILES = ["model.safetensors", "predictions.tsv", "profile.tsv", "summary.json", "to_check.tsv"]
FILES += REPORT_FILES


def rnln(command):
    """Run a command line in this process. Returns its exit status and its words."""
    output, status = io.StringIO(), 0
    with (
        flagsaver.flagsaver(),
        contextlib.redirect_stdout(output),
        contextlib.redirect_stderr(output),
    ):
        try:
            cli.main(cli._parse(["rnln", *command.split()]))
        except SystemExit as stop:
            status = stop.code
    return status, " ".join(output.getvalue().split())


def read_tsv(path):
    return pd.read_csv(path, sep="\t", dtype={"name": str})


def contents(folder):
    paths = (path for path in Path(folder).rglob("*") if path != Path(folder, "figures"))
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


@pytest.fixture(autouse=True)
def table(easy, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = ["=SUM(A1)", *(f"{n:04}" for n in range(1, 2000))]
    table = easy.features.assign(name=names, known=easy.known.astype(int))
    table.to_csv("table.csv", index=False)
    return table


def test_fit_writes_what_the_classifier_finds(table, fitted):
    status, words = rnln(FIT)
    assert status == 0
    assert all(assumption in words for assumption in fitted.assumptions_)
    assert sorted(contents("table_rnln")) == sorted(n for n in FILES if "motifs" not in n)

    summary = json.loads(Path("table_rnln/summary.json").read_text())
    assert (summary["rows"], summary["known"], summary["verdict"]) == (2000, 320, "estimated")
    for name in ("theta11", "prior", "hidden_share"):
        low, high = summary[f"{name}_interval"]
        assert low < summary[name] == getattr(fitted, f"{name}_") < high

    predictions = read_tsv("table_rnln/predictions.tsv")
    assert " ".join(predictions) == "name known posterior rank q_value theta11 enrichment recall"
    assert predictions["name"].tolist() == ["'=SUM(A1)", *table["name"][1:]]
    assert_allclose(predictions["posterior"], fitted.posterior_, rtol=1e-8)

    profile = read_tsv("table_rnln/profile.tsv")
    peak = profile.loc[profile["log_likelihood"].idxmax(), "theta11"]
    assert summary["theta11_interval"][0] <= peak <= summary["theta11_interval"][1]


def test_the_same_seed_gives_the_same_files_in_another_process():
    Path("flags").write_text("--label=known\n--id=name\n")
    command = [sys.executable, "-m", "rnln_jax", "fit", "table.csv", "--flagfile=flags", "--out=a"]
    assert subprocess.run(command, capture_output=True, check=True).stderr == b""
    rnln(f"{FIT} --out=b")
    assert contents("a") == contents("b")


def test_other_forms_of_a_table_give_the_same_estimates():
    summaries = []
    for form in "german-excel.csv", "listed-positives.csv":
        flags = " ".join(f"--{k}={v}" for k, v in save_form(form, Path())[1].items())
        if "positives" in flags:
            Path("positives.txt").write_text(Path("positives.txt").read_text() + "\nabsent")
        assert rnln(f"fit {form} {flags} --out=out --overwrite")[0] == 0
        summaries.append(json.loads(Path("out/summary.json").read_text()))
    assert summaries[0]["prior"] == pytest.approx(0.5, abs=0.1)
    first, second = (summary | {"settings": None, "notes": None} for summary in summaries)
    assert first == second
    assert read_tsv("out/unmatched_ids.tsv")["id"].tolist() == ["absent"]


def test_predict_matches_columns_by_name(table, fitted, easy):
    rnln(FIT)
    table.iloc[:, ::-1].rename(columns={"feature_1": " FEATURE_1"}).to_csv("new.csv", index=False)
    assert rnln("predict table_rnln/model.safetensors new.csv")[0] == 0
    scored = read_tsv("new_predictions.tsv")
    assert scored.columns.tolist() == ["name", "probability"]
    assert_allclose(scored["probability"], fitted.predict_proba(easy.features)[:, 1], rtol=1e-6)

    table.drop(columns="feature_2").to_csv("less.csv", index=False)
    status, words = rnln("predict table_rnln less.csv")
    assert status == 1
    assert "'feature_2'" in words


def test_predict_names_odd_columns_and_stops_at_other_units(table, fitted):
    fitted.save("model")
    table.assign(feature_2="off").to_csv("blank.csv", index=False)
    status, words = rnln("predict model blank.csv --missing=off")
    assert status == 0
    assert "Wholly blank, unlike in the fit: 'feature_2'" in words

    table.assign(feature_2=1000 * table["feature_2"]).to_csv("large.csv", index=False)
    status, words = rnln("predict model large.csv")
    assert status == 1
    assert "'feature_2' runs from" in words
    assert not Path("large_predictions.tsv").exists()


def test_no_signal_is_a_result_with_no_estimates(table):
    table["known"] = np.random.default_rng(0).permutation(table["known"])
    table.to_csv("table.csv", index=False)
    status, words = rnln(FIT)
    assert status == 0
    assert "cannot tell" in words
    summary = json.loads(Path("table_rnln/summary.json").read_text())
    assert [summary[name] for name in ("theta11", "prior", "hidden_share")] == [None] * 3
    assert summary["prior_interval"] == [0.16, 1]
    assert read_tsv("table_rnln/predictions.tsv")["rank"].isna().all()
    assert rnln("predict table_rnln table.csv")[0] == 0
    assert read_tsv("table_predictions.tsv")["probability"].isna().all()


def test_group_theta11_and_importance(table):
    table.assign(gene=np.arange(2000) // 4).to_csv("table.csv", index=False)
    assert rnln(f"{FIT} --group=gene --theta11=0.5 --importance")[0] == 0
    summary = json.loads(Path("table_rnln/summary.json").read_text())
    assert (summary["theta11"], summary["prior"]) == (0.5, 0.32)
    assert "gene" not in summary["features"]
    assert read_tsv("table_rnln/importance.tsv")["column"][0] == "feature_1"
    assert read_tsv("table_rnln/columns.tsv").iloc[0, :2].tolist() == ["gene", "group"]


def test_the_papers_method():
    status, words = rnln(f"{FIT} --method=paper")
    assert status == 0
    assert "no interval" in words
    assert RNLNClassifier.load("table_rnln/model.safetensors").method == "paper"
    assert "holds no rows out" in Path("table_rnln/report.html").read_text("utf-8")
    assert not list(Path("table_rnln/figures").glob("importance.*"))


def test_sweep_draws_both_figures():
    assert rnln("sweep table.csv --label=known --id=name --thetas=0.2:1:5")[0] == 0
    assert_allclose(read_tsv("table_sweep/profile.tsv")["theta11"], [0.2, 0.4, 0.6, 0.8, 1])
    for number in (6, 7):
        assert Path(f"table_sweep/figures/figure{number}.png").read_bytes().startswith(b"\x89PNG")


def test_demo_says_that_it_is_simulated_and_comes_near_the_truth():
    status, words = rnln("demo")
    assert status == 0
    assert "simulated" in words
    summary = json.loads(Path("rnln_demo/summary.json").read_text())
    assert (summary["rows"], summary["known"]) == (6423, 243)
    assert summary["theta11"] == pytest.approx(0.11, abs=0.04)
    assert "inside the interval" in words


def test_nothing_is_overwritten_unasked():
    rnln(FIT)
    Path("table_rnln/notes.txt").write_text("mine")
    before = contents("table_rnln")
    assert "--overwrite" in rnln(f"{FIT} --seed=1")[1]
    assert "is an input" in rnln("predict table_rnln table.csv --out=table.csv --overwrite")[1]
    assert contents("table_rnln") == before
    assert rnln(f"{FIT} --seed=1 --overwrite")[0] == 0
    assert contents("table_rnln")["notes.txt"] == b"mine"
    assert contents("table_rnln")["predictions.tsv"] != before["predictions.tsv"]


@pytest.mark.parametrize("failure", [OSError("No space left on device"), KeyboardInterrupt()])
def test_a_failed_run_leaves_earlier_results_whole(monkeypatch, failure):
    Path("table_rnln").mkdir()
    for name in "summary.json", "predictions.tsv", "report.html":
        Path("table_rnln", name).write_text("of an earlier run")
    before = contents("table_rnln")

    def fail(*_):
        raise failure

    monkeypatch.setattr("rnln_jax.commands.fit.save_model", fail)
    assert rnln(f"{FIT} --max_bias=1 --overwrite")[0] != 0
    assert contents("table_rnln") == before


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("", "one of the commands"),
        ("fit", "Usage: rnln fit TABLE"),
        ("fit absent.csv --label=known", "absent.csv"),
        ("fit table.csv --lable=known", "Did you mean: label"),
        (f"{FIT} --theta11=0.01", "theta11 is 0.01"),
        (f"{FIT} --max_bias=0.5", "max_bias must be"),
        (f"{FIT} --bias=feature", "no column 'feature'"),
        (f"{FIT} --bias=name", "another role"),
        (f"{FIT} --bias=feature_1 --method=paper", "no bias columns"),
        (f"{FIT} --network=huge", "no network 'huge'"),
        (f"{FIT} --thetas=0:1:2", "does not apply"),
        (f"{FIT} --out=table.csv", "is a file"),
        (f"{FIT} --out=table.csv/below", "is a file"),
        ("sweep table.csv --label=known --thetas=0:1:5", "START:STOP:COUNT"),
        ("predict table.csv table.csv", "not a model file"),
    ],
)
def test_bad_commands_get_a_message_and_write_nothing(command, message):
    status, words = rnln(command)
    assert status != 0
    assert message in words
    assert list(contents(".")) == ["table.csv"]


def test_help():
    status, words = rnln("--help")
    assert status == 0
    assert "rnln fit TABLE" in words
    assert "--theta11" in words
