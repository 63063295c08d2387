"""Several hosts, as processes on this machine."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import pytest
from numpy.testing import assert_allclose

from tests.test_cli import rnln

FIT = "fit table.csv --label=known --out=out"

# Joining takes seconds, so one pair of hosts meets each fault in turn.
FAULTS = """
import json, sys
from absl.testing import flagsaver
from rnln_jax import RNLNClassifier, cli
from rnln_jax.commands import hosts
from rnln_jax.data.simulated import simulate

host = int(sys.argv[-1][-1])
hosts._QUIET_SECONDS = 50
for commands in json.loads(sys.argv[1]):
    try:
        with flagsaver.flagsaver():
            cli.main(cli._parse(["rnln", *commands[host].split(), *sys.argv[2:]]))
    except SystemExit as stop:
        print("status", stop.code, file=sys.stderr)
    hosts._join = hosts._check_address = lambda *_: None

X, known, _ = simulate(rows=100, columns=2, theta11=0.5)
for rows, rounds in (X[::-1] if host else X, 1), (X, 1 + host):
    try:
        RNLNClassifier(rounds=rounds).fit(rows, known)
    except ValueError as error:
        print(error, file=sys.stderr)
"""


@pytest.fixture
def start(easy, tmp_path, monkeypatch):
    """Starts Python as one of two hosts."""
    monkeypatch.chdir(tmp_path)
    table = easy.features.assign(known=easy.known)
    table.to_csv("table.csv", index=False)
    table[::-1].to_csv("reversed.csv", index=False)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        shared = [f"--coordinator=127.0.0.1:{probe.getsockname()[1]}", "--hosts=2"]
    environment = {"JAX_PLATFORMS": "cpu", "PYTHONPATH": str(Path(__file__).parent.parent)}
    runs = []

    def start(host, *arguments):
        command = [sys.executable, *arguments, *shared, f"--host={host}"]
        pipes = dict.fromkeys(("stdout", "stderr"), subprocess.PIPE)
        runs.append(subprocess.Popen(command, env=os.environ | environment, text=True, **pipes))
        return runs[-1]

    yield start
    for run in runs:
        with run:
            run.kill()


def test_two_hosts_give_one_hosts_answer_and_only_the_first_writes(start, fitted):
    runs = [start(host, "-m", "rnln_jax", *FIT.split(), f"--out=out{host}") for host in (0, 1)]
    assert ["Verdict" in run.communicate(timeout=240)[0] for run in runs] == [True, False]
    assert [run.returncode for run in runs] == [0, 0]
    assert list(Path().glob("out*")) == [Path("out0")]
    written = pd.read_csv("out0/predictions.tsv", sep="\t")
    assert_allclose(written["posterior"], fitted.posterior_, atol=1e-6)


def test_a_difference_or_a_refusal_stops_every_host_with_its_cause(start):
    faults = {
        "differ in the input files": (FIT, FIT.replace("table", "reversed")),
        "differ in --seed": (FIT, f"{FIT} --seed=1"),
        "differ in the command": (FIT, FIT.replace("fit", "sweep")),
        "is a file, where a folder": (f"{FIT} --out=table.csv", FIT),
        "absent.csv": (FIT, FIT.replace("table", "absent")),
    }
    runs = [start(host, "-c", FAULTS, json.dumps([*faults.values()])) for host in (0, 1)]
    for run in runs:
        *refusals, in_python = run.communicate(timeout=240)[1].split("status 1\n")
        assert all(cause in words for cause, words in zip(faults, refusals, strict=True))
        assert "differ in the rows" in in_python
        assert "differ in rounds" in in_python
    assert not Path("out").exists()


def test_a_plain_kill_of_one_host_stops_both(start):
    first, second = (start(host, "-m", "rnln_jax", *FIT.split()) for host in (0, 1))
    while not Path("out").exists() and first.poll() is None:
        time.sleep(0.02)
    second.send_signal(signal.SIGTERM)
    assert "host" in first.communicate(timeout=240)[1]
    assert second.communicate(timeout=240)[1].endswith("rnln: Stopped.\n")
    assert (first.returncode, second.returncode, Path("out").exists()) == (1, 130, False)


def test_a_host_that_nobody_joins_gives_up(start):
    impatient = "from rnln_jax import cli; from rnln_jax.commands import hosts\n"
    run = start(0, "-c", f"{impatient}hosts.JOIN_SECONDS = 0.2; cli.run()", *FIT.split())
    waiting, refusal = run.communicate(timeout=240)[1].splitlines()[-2:]
    assert (run.returncode, waiting[:7]) == (1, "Waiting")
    assert "Not all 2 hosts joined" in refusal


def test_the_flags_for_hosts_are_checked_before_joining():
    assert "together" in rnln("demo --hosts=2")[1]
    assert "ADDRESS:PORT" in rnln("demo --hosts=2 --host=0 --coordinator=127.0.0.1")[1]
    with socket.create_server(("127.0.0.1", 0)) as taken:
        flags = f"--hosts=2 --host=0 --coordinator=127.0.0.1:{taken.getsockname()[1]}"
        assert "cannot listen" in rnln(f"demo {flags}")[1]
