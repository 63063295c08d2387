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
from rnln_jax.commands.fit import FIT_FILES
from rnln_jax.commands.sweep import SWEEP_FILES
from rnln_jax.errors import InputError
from rnln_jax.files.outputs import staged, staged_file, write_tsv

FILES = ("z", "figures/b", "figures/c", "summary.json")
OLD = dict.fromkeys(FILES, "old") | {"mine": "mine"}
NEW = dict.fromkeys(("z", "figures/b", "summary.json"), "new") | {"mine": "mine"}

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
            for name in "z", "figures/b", "summary.json":
                (scratch / name).write_text("new")
        os._exit(0)
    os.wait()
"""


def fill(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def claim(place, files=FILES, overwrite=False, inputs=()):
    with Output(place, overwrite) as out:
        out.claim("", files, *inputs)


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
        claim(folder, overwrite=True)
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


@pytest.mark.parametrize("files", [FILES, ()], ids=["folder", "file"])
def test_a_second_run_is_refused_until_the_first_ends_and_leaves_nothing(tmp_path, files):
    place, link = tmp_path / "deep/out", tmp_path / "link"
    link.symlink_to(place)
    with Output(place, overwrite=False) as first:
        first.claim("", files)
        for same in place, link:
            with pytest.raises(InputError, match="Another run"):
                claim(same, files, overwrite=True)
    claim(place, files)
    assert list(tmp_path.iterdir()) == [link]


def test_a_run_killed_in_training_blocks_no_later_one(tmp_path):
    fill(tmp_path, {".rnln-lock": "", ".rnln-run-1/new/z": "half"})
    claim(tmp_path)
    assert not list(tmp_path.iterdir())


def test_runs_that_write_other_files_in_one_folder_do_not_disturb_each_other(tmp_path):
    with Output(tmp_path / "first", False) as out, staged_file(out.claim("", ())) as scratch:
        scratch.write_text("whole")
        claim(tmp_path / "second", ())
        claim(tmp_path)
    assert contents(tmp_path) == {"first": "whole"}


@pytest.mark.parametrize(("earlier", "later"), [(FIT_FILES, SWEEP_FILES), (SWEEP_FILES, FIT_FILES)])
def test_a_fit_and_a_sweep_never_share_a_folder(tmp_path, earlier, later):
    fill(tmp_path, dict.fromkeys(earlier, "old"))
    claim(tmp_path, earlier, overwrite=True)
    claim(tmp_path, ["other.json"], overwrite=True)
    with pytest.raises(InputError, match="would mix"):
        claim(tmp_path, later, overwrite=True)
    assert contents(tmp_path) == dict.fromkeys(earlier, "old")


@pytest.mark.parametrize("exists", [True, False])
def test_results_go_where_a_link_leads(tmp_path, exists):
    if exists:
        fill(tmp_path / "far", {"file": "old", "folder/z": "old"})
    for name in "file", "folder":
        (tmp_path / name).symlink_to(f"far/{name}")
    with Output(tmp_path / "file", exists) as out, staged_file(out.claim("", ())) as scratch:
        scratch.write_text("new")
    with Output(tmp_path / "folder", exists) as out, staged(out.claim("", FILES), FILES) as scratch:
        fill(scratch, {"z": "new"})
    assert contents(tmp_path / "far") == {"file": "new", "folder/z": "new"}
    assert all((tmp_path / name).is_symlink() for name in ("file", "folder"))


def test_what_is_no_place_for_results_is_refused(tmp_path):
    fill(tmp_path, {"table": "mine"})
    (tmp_path / "link").symlink_to("table")
    (tmp_path / "loop").symlink_to("loop")
    os.mkfifo(tmp_path / "pipe")
    for name, cause in {"link": "an input", "loop": "leads back", "pipe": "a pipe"}.items():
        with pytest.raises(InputError, match=cause):
            claim(tmp_path / name, (), overwrite=True, inputs=[tmp_path / "table"])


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
