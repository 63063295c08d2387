import json
import re
from pathlib import Path

import pytest

from rnln_jax.report.panels import PANELS
from tests.test_cli import rnln

ROOT = Path(__file__).parent.parent
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run_examples(page):
    """Run a page's Python and its rnln commands in order. Returns the names that they set."""
    names, text = {}, (ROOT / "docs" / page).read_text("utf-8")
    for language, block in re.findall(r"```(python|sh)\n(.*?)```", text, re.S):
        if language == "python":
            exec(block, names)
        else:
            status, words = rnln(block.removeprefix("rnln "))
            assert status == 0, words
    return names


def test_the_tutorial_ends_as_it_says():
    names = run_examples("tutorial.md")
    summary = json.loads(Path("genes_rnln/summary.json").read_text())
    low, high = summary["hidden_share_interval"]
    assert (summary["verdict"], summary["known"], names["truth"].sum()) == ("estimated", 280, 700)
    assert low < 420 / 1720 < high
    assert len(names["shortlist"]) > 200
    assert names["truth"][names["shortlist"].index].mean() == pytest.approx(0.95, abs=0.04)
    checked = json.loads(Path("genes_checked/summary.json").read_text())
    assert sum(checked["checked"].values()) == 100
    assert checked["hidden_share"] == pytest.approx(420 / 1720, abs=0.03)
    assert len(Path("scores.tsv").read_text().splitlines()) == 2001


def test_the_report_example_runs():
    run_examples("report.md")
    assert "simulated" in Path("my_report/report.html").read_text("utf-8")
    assert Path("roc.svg").exists()
    manual = (ROOT / "docs/report.md").read_text("utf-8")
    assert all(f"`{name}`" in manual for name in PANELS)


def test_the_python_examples_run():
    names = run_examples("python.md")
    assert names["model"].prior_ == pytest.approx(names["truth"].mean(), abs=0.05)
    assert not names["trained"].status.any()
    assert names["own"].verdict_ != "no_signal"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]+))?\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text().lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]
