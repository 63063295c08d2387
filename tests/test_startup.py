import os
import subprocess
import sys

import jax
import numpy as np
import pyarrow as pa
import pytest

from rnln_jax.commands.startup import CACHE_BYTES, configure_jax, private_cache
from tests.test_cli import rnln

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses XDG_CACHE_HOME")


def test_the_cache_is_used_only_while_it_is_private(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    folder = private_cache()
    assert (folder.parent, folder.stat().st_mode & 0o777) == (tmp_path, 0o700)
    folder.chmod(0o770)
    assert private_cache() is None
    (tmp_path / "file").touch()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "file"))
    assert private_cache() is None


def test_the_cache_works_under_a_setgid_home(tmp_path, monkeypatch):
    tmp_path.chmod(0o2775)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    assert private_cache().stat().st_mode & 0o7777 == 0o2700


def test_a_full_cache_loses_what_was_used_longest_ago(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "environ", {"XDG_CACHE_HOME": str(tmp_path)})
    folder = private_cache()
    for used, name in enumerate(("b-cache", "c-cache", "a-cache")):
        (folder / name).touch()
        os.truncate(folder / name, CACHE_BYTES // 2)
        os.utime(folder / name, (used, 0))
    configure_jax()
    assert sorted(path.name for path in folder.iterdir()) == ["a-cache", "c-cache"]


@pytest.mark.parametrize(
    ("given", "flags"),
    [
        ("", "--xla_gpu_deterministic_ops=true"),
        ("--xla_dump_to=a", "--xla_gpu_deterministic_ops=true --xla_dump_to=a"),
        ("--xla_gpu_deterministic_ops=false",) * 2,
        ("flags.txt",) * 2,
    ],
)
def test_a_gpu_is_asked_to_share_its_memory_and_repeat_its_results(monkeypatch, given, flags):
    monkeypatch.setattr(os, "environ", {"JAX_COMPILATION_CACHE_DIR": "own", "XLA_FLAGS": given})
    configure_jax()
    assert (os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"], os.environ["XLA_FLAGS"]) == (
        "false",
        flags,
    )


def test_a_second_run_loads_compiled_code_in_silence(fitted, easy, tmp_path):
    fitted.save(tmp_path / "model")
    easy.features.to_csv(tmp_path / "table.csv", index=False)
    environment = os.environ | {"XDG_CACHE_HOME": str(tmp_path)}
    environment.pop("JAX_COMPILATION_CACHE_DIR", None)
    seen = []
    for out in ("a", "b"):
        command = [
            sys.executable,
            "-m",
            "rnln_jax",
            "predict",
            "model",
            "table.csv",
            f"--out={out}",
        ]
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True)
        assert (done.returncode, done.stderr) == (0, b"")
        seen.append((sorted((tmp_path / "rnln-jax").iterdir()), (tmp_path / out).read_bytes()))
    assert seen[0][0]
    assert seen[0] == seen[1]


def test_help_imports_no_heavy_library():
    script = "import sys, rnln_jax.cli; print({'jax', 'pandas', 'numpy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


@pytest.mark.parametrize(
    "too_much",
    [
        lambda: np.empty(1 << 60, bool),
        lambda: pa.allocate_buffer(1 << 60),
        lambda: jax.numpy.zeros((1 << 28, 1 << 28)).block_until_ready(),
    ],
    ids=["NumPy", "Arrow", "XLA"],
)
def test_running_out_of_memory_gives_one_line_and_leaves_nothing(too_much, tmp_path, monkeypatch):
    monkeypatch.setattr("rnln_jax.commands.demo.simulate_introns", lambda seed: too_much())
    status, words = rnln(f"demo --out={tmp_path}/new/out")
    assert (status, words[:20], list(tmp_path.iterdir())) == (1, "rnln: Out of memory.", [])


def test_a_fault_of_the_programs_own_keeps_its_traceback(tmp_path, monkeypatch):
    monkeypatch.setattr("rnln_jax.commands.demo.simulate_introns", lambda seed: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        rnln(f"demo --out={tmp_path}")


def test_a_run_goes_on_when_its_reader_has_gone(tmp_path):
    script = """
import sys
from rnln_jax import cli
def main(_, own_process):
    for stream in sys.stdout, sys.stderr:
        print("θ" * 100_000, file=stream, flush=True)
    open("results", "w").close()
cli.main = main
cli.run()
"""
    reader, writer = os.pipe()
    os.close(reader)
    environment = os.environ | {"PYTHONIOENCODING": "ascii"}
    with os.fdopen(writer, "w") as pipe:
        command = [sys.executable, "-c", script]
        done = subprocess.run(command, cwd=tmp_path, env=environment, stdout=pipe, stderr=pipe)
    assert (done.returncode, (tmp_path / "results").exists()) == (0, True)
