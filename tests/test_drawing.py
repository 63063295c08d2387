"""The second process, which draws a command's figures."""

import subprocess
import sys
from functools import partial

import pandas as pd
import psutil
import pytest

from rnln_jax.report import plots
from rnln_jax.report.drawing import draw_ahead, images_of, second_process
from rnln_jax.report.figures import Images, Plot
from tests.test_cli import contents, rnln

PROFILE = pd.DataFrame({"theta11": [0.1, 0.5], "log_likelihood": [-3.0, -1.0]})
PLOT = Plot(partial(plots.draw_profile, profile=PROFILE, against="theta11"), remark="Simulated")


@pytest.fixture(scope="module")
def expected():
    return Images.of(PLOT.figure())


def drawers(parent):
    return [child for child in parent.children() if "drawing" in " ".join(child.cmdline())]


def test_it_draws_the_same_files_whatever_lies_in_the_folder(expected, tmp_path, monkeypatch):
    (tmp_path / "pickle.py").write_text("raise SystemExit")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [place for place in sys.path if place])
    with second_process():
        assert draw_ahead(PLOT)() == expected
    assert (draw_ahead(PLOT)(), drawers(psutil.Process())) == (None, [])


def test_figures_outlive_its_death(expected):
    with second_process():
        (child,) = drawers(psutil.Process())
        child.kill()
        assert [images_of(PLOT), images_of(PLOT)] == [expected, expected]


def test_figures_are_drawn_if_it_cannot_start(expected, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "executable", str(tmp_path / "missing"))
    with second_process():
        assert images_of(PLOT) == expected


def test_it_ends_in_silence_with_a_command_that_is_killed():
    script = """
import os
from rnln_jax.report.drawing import second_process
with second_process():
    os._exit(9)
"""
    # The output ends only once the child, which shares the pipe, has gone too.
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=60)
    assert (done.returncode, done.stderr) == (9, b"")


def test_the_programs_shortcuts_change_no_file(easy, tmp_path, monkeypatch):
    script = """
import atexit, sys
from rnln_jax.cli import run
atexit.register(lambda: print("matplotlib" in sys.modules))
run()
"""
    monkeypatch.chdir(tmp_path)
    easy.features.assign(known=easy.known).to_csv("table.csv", index=False)
    assert rnln("fit table.csv --label=known --out=plain")[0] == 0
    for out in "first", "second":  # which finds the traces of the first
        command = [sys.executable, "-c", script, "fit", "table.csv", "--label=known", "--out", out]
        assert subprocess.check_output(command).split()[-1] == b"False"
        assert contents(out) == contents("plain")
