"""What one sequence of 10,000 bases adds to ``rnln fit`` of 600 simulated ones of 50."""

import resource
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from absl import app

from experiments.speed.timing import run_process
from rnln_jax.data.simulated import reveal

_MOTIF = "TGACCGTA"


def _cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def main(_: list[str]) -> None:
    rng = np.random.default_rng(0)
    truth = rng.random(600) < 0.4
    long, *dna = ("".join(rng.choice([*"ACGT"], size)) for size in [10_000] + [50] * 600)
    dna = [s[:20] + _MOTIF + s[28:] if own else s for s, own in zip(dna, truth, strict=True)]
    short = pd.DataFrame({"dna": dna, "known": reveal(truth, 0.5, rng)})
    for case, extra in {"without it": [], "unlabeled": [False], "known": [True]}.items():
        with tempfile.TemporaryDirectory() as name:
            table, before = Path(name, "table.csv"), _cpu_seconds()
            added = pd.DataFrame({"dna": long, "known": np.array(extra, bool)})
            pd.concat([short, added]).to_csv(table, index=False)
            command = [sys.executable, "-m", "rnln_jax", "fit", table, "--label=known"]
            command += ["--sequence=dna", f"--out={name}/out"]
            run = run_process(command, JAX_COMPILATION_CACHE_DIR=f"{name}/cache")
        used = _cpu_seconds() - before
        print(f"{case:10} {run.seconds:6.1f} s, {used:6.1f} s of CPU, {run.peak_gigabytes:.2f} GB")


if __name__ == "__main__":
    app.run(main)
