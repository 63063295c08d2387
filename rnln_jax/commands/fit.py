"""``rnln fit``."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from rnln_jax.commands.console import Output, kill_as_interrupt, note, progress_bar, say, stem
from rnln_jax.data.sample import Sample
from rnln_jax.errors import InputError
from rnln_jax.estimation.methods import estimate
from rnln_jax.files.dataset import ID_FILES, Dataset, Roles, read_dataset
from rnln_jax.files.model_file import save_model
from rnln_jax.files.outputs import staged, write_tsv
from rnln_jax.report.page import REPORT_FILES, Report
from rnln_jax.results.result import Result
from rnln_jax.results.settings import Settings

FIT_FILES = (
    "summary.json",
    "predictions.tsv",
    "profile.tsv",
    "model.safetensors",
    "importance.tsv",
    *ID_FILES,
    *REPORT_FILES,
)


def fit_and_write(
    data: Dataset, folder: Path, roles: dict[str, Any], importance: bool, **parameters: Any
) -> Result:
    """Fit, write every file and print the answer. ``roles`` are the flags that named columns."""
    given = {name: value for name, value in parameters.items() if value is not None}
    settings = Settings(sequence=data.sequence, bias=data.bias or None, **given)
    if importance and settings.method == "paper":
        raise InputError("--importance needs held-out rows, which --method=paper does not have.")
    id_column = str(data.ids.name) if roles.get("id") or data.ids.name != "row" else None
    sample = Sample.of(data.features, data.known, data.groups, data.sequence, id_column=id_column)
    with progress_bar() as progress:
        result = estimate(sample, settings, progress)
    del sample  # the encoded rows are as large as the table
    result = replace(result, notes=(*data.notes, *result.notes), simulated=data.simulated)
    report = Report(result, data.features, data.ids, settings=roles, set_aside=data.set_aside)
    with kill_as_interrupt(), staged(folder, FIT_FILES) as scratch:
        (scratch / "summary.json").write_text(json.dumps(report.summary, indent=2) + "\n")
        write_tsv(pd.concat([data.ids, result.candidates], axis=1), scratch / "predictions.tsv")
        write_tsv(result.model.profile, scratch / "profile.tsv")
        save_model(result.model, scratch / "model.safetensors")
        report.save(scratch)
        for name, listed in data.id_lists.items():
            write_tsv(listed, scratch / name)
        if importance:
            write_tsv(report.panels["importance"].numbers, scratch / "importance.tsv")
    say(report.summary["answer"])
    return result


def fit(table: Path, *, out: Output, seed: int, **flags: Any) -> None:
    """Estimate the prior and rank the unlabeled rows."""
    roles = {name: flags.pop(name) for name in Roles._fields}
    folder = out.claim(f"{stem(table)}_rnln", FIT_FILES, table, roles["positives"])
    data = read_dataset(table, Roles(**roles))
    note(data.notes)
    del (
        roles["positives"],
        roles["sequence"],
        roles["bias"],
    )  # a path, and settings of the model's own
    fit_and_write(data, folder, roles, random_state=seed, **flags)
    print(f"\nResults are in {folder}. Start with report.html.")
