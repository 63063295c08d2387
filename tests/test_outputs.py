import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from rnln_jax.commands.console import Output, kill_as_interrupt
from rnln_jax.errors import InputError
from rnln_jax.files.outputs import staged, staged_file, write_tsv

FILES = ("a", "figures/b", "figures/c", "summary.json")
OLD = dict.fromkeys(FILES, "old") | {"mine": "mine"}
NEW = dict.fromkeys(("a", "figures/b", "summary.json"), "new") | {"mine": "mine"}

# Writes the new run once for each move that it makes, in a child that is killed at that move.
KILLED_RUNS = """
import itertools, os, signal, sys
from pathlib import Path
from rnln_jax.files.outputs import staged

def die_at(step, moves=itertools.count()):
    def hook(event, _):
        if event == "os.rename" and next(moves) == step:
            os.kill(os.getpid(), signal.SIGKILL)
    sys.addaudithook(hook)

for step, folder in enumerate(sorted(Path().iterdir())):
    if not os.fork():
        die_at(step)
        with staged(folder, sys.argv[1:]) as scratch:
            (scratch / "figures").mkdir()
            for name in "a", "figures/b", "summary.json":
                (scratch / name).write_text("new")
        os._exit(0)
    os.wait()
"""


def fill(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_text() for path in files}


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_kill_at_any_move_never_mixes_two_runs_and_the_next_run_clears_up(tmp_path):
    folders = [tmp_path / str(step) for step in range(9)]
    for folder in folders:
        fill(folder, OLD)
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parent.parent)}
    command = [sys.executable, "-c", KILLED_RUNS, *FILES]
    subprocess.run(command, cwd=tmp_path, env=environment, check=True)
    for folder in folders:
        shown = {name: text for name, text in contents(folder).items() if name[0] != "."}
        assert shown.items() <= OLD.items() or shown.items() <= NEW.items()
        assert "summary.json" not in shown or shown in (OLD, NEW)
        Output(folder, overwrite=True).claim("", FILES)
        assert not list(folder.glob(".*"))
    assert [contents(folder) for folder in folders] == [OLD] * 5 + [NEW] * 4


def test_a_plain_kill_leaves_the_earlier_run_and_no_scratch(tmp_path):
    def run():
        with kill_as_interrupt(), staged(tmp_path, FILES) as scratch:
            fill(scratch, NEW)
            signal.raise_signal(signal.SIGTERM)

    fill(tmp_path, OLD)
    with pytest.raises(KeyboardInterrupt):
        run()
    assert contents(tmp_path) == OLD
    assert not list(tmp_path.glob(".*"))


def test_a_new_folder_appears_only_at_the_end(tmp_path):
    folder = tmp_path / "deep/out"
    with staged(folder, FILES) as scratch:
        fill(scratch, NEW)
        assert not folder.exists()
    assert contents(folder) == NEW
    assert [path.name for path in tmp_path.iterdir()] == ["deep"]


def test_runs_that_write_other_files_in_one_folder_do_not_disturb_each_other(tmp_path):
    with staged_file(tmp_path / "first") as scratch:
        scratch.write_text("whole")
        Output(tmp_path / "second", overwrite=False).claim("", ())
    assert contents(tmp_path) == {"first": "whole"}


def test_of_two_runs_into_one_folder_the_first_gives_way(tmp_path):
    def run():
        with staged(tmp_path, FILES) as scratch:
            Output(tmp_path, overwrite=True).claim("", FILES)
            fill(scratch, {"a": "new"})

    fill(tmp_path, OLD)
    with pytest.raises(InputError, match="Another run"):
        run()
    assert contents(tmp_path) == OLD


def test_a_tsv_keeps_nine_digits_and_its_text(tmp_path):
    values = [1 / 3, -1e-200, 0, np.nan, 123456789012.0, np.inf, 0.1 + 0.2]
    names = ['say "hi"', "a\tb", "two\nlines", "-5", "007", "=1+1", " @x"]
    ranks = pd.array([1, None, 3, 4, 5, 6, 7], "Int64")
    table = pd.DataFrame({"=a": pd.Series(names, dtype=object), "b": values, "rank": ranks})
    write_tsv(table, tmp_path / "out.tsv")
    read = pd.read_csv(tmp_path / "out.tsv", sep="\t", dtype=str, keep_default_na=False)
    assert read["'=a"].tolist() == [*names[:5], "'=1+1", "' @x"]
    assert read["rank"].tolist() == ["1", "", "3", "4", "5", "6", "7"]
    assert read["b"][[0, 3, 6]].tolist() == ["0.333333333", "", "0.3"]
    assert_allclose(pd.to_numeric(read["b"]), values, rtol=1e-8)
