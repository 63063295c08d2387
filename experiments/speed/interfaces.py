"""The seconds that each way of calling rnln-jax takes, on a small and a large simulated table."""

import sys
import tempfile
from functools import partial
from pathlib import Path

import pandas as pd
from absl import app, flags, logging

from experiments.speed.timing import Rivals, race, run_process
from rnln_jax import RNLNClassifier, profile_likelihood
from rnln_jax.data.simulated import simulate
from rnln_jax.files.outputs import write_tsv
from rnln_jax.report.page import Report

ROWS = flags.DEFINE_list("rows", ["3000", "1000000"], "The tables' lengths.")
COLUMNS = flags.DEFINE_integer("columns", 13, "Their width.")


def measure(rows: int, folder: Path) -> dict[str, float]:
    """Each call's second run, so with compiled code at hand."""
    features, known, truth = simulate(rows, COLUMNS.value, seed=1)
    table, one = folder / "table.tsv", folder / "one.tsv"
    write_tsv(features.round(5).assign(known=known.astype(int)), table)
    write_tsv(features.head(1), one)
    model = RNLNClassifier(random_state=0).fit(features, known)
    model.save(saved := folder / "model.safetensors")
    names = pd.DataFrame({"row": range(1, rows + 1), "checked": truth.astype(int)})
    write_tsv(names.iloc[model.to_check(100)], checks := folder / "checks.tsv")
    write_tsv(names.loc[truth, ["row"]].iloc[::10], finds := folder / "finds.tsv")
    write_tsv(features[known].round(5), apart := folder / "known.tsv")

    def rnln(command: str, *arguments: object) -> None:
        out = f"--out={folder / command}"
        run_process([sys.executable, "-m", "rnln_jax", command, *arguments, out, "--overwrite"])

    calls: Rivals = {
        "rnln --help": partial(rnln, "--help"),
        "rnln fit": partial(rnln, "fit", table, "--label=known"),
        "rnln fit --checked": partial(rnln, "fit", table, "--label=known", f"--checked={checks}"),
        "rnln validate": partial(rnln, "validate", folder / "fit", finds),
        "rnln fit --known": partial(rnln, "fit", table, "--drop=known", f"--known={apart}"),
        "rnln sweep": partial(rnln, "sweep", table, "--label=known"),
        "rnln predict, one row": partial(rnln, "predict", saved, one),
        "rnln predict, all rows": partial(rnln, "predict", saved, table),
        "fit": partial(model.fit, features, known),
        "profile_likelihood": partial(profile_likelihood, features, known),
        "predict_proba, one row": partial(model.predict_proba, features.head(1)),
        "predict_proba, all rows": partial(model.predict_proba, features),
        "explain, 1,000 rows": partial(model.explain, features.head(1000)),
        "to_check": model.to_check,
        "validate": partial(model.validate, truth),
        "Report.save": lambda: Report(model, features).save(folder / "report"),
    }
    return {name: race({name: call}, 1)[name] for name, call in calls.items()}


def main(_: list[str]) -> None:
    logging.set_verbosity(logging.WARNING)
    with tempfile.TemporaryDirectory() as folder:
        times = {f"{rows:,} rows": measure(rows, Path(folder)) for rows in map(int, ROWS.value)}
    print(pd.DataFrame(times).to_string(float_format="{:.3f}".format))


if __name__ == "__main__":
    app.run(main)
