"""``rnln fit``."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from rnln_jax.commands.console import Output, kill_as_interrupt, note, progress_bar, say, stem
from rnln_jax.commands.validate import VALIDATION_FILES
from rnln_jax.data.checks import Outcomes
from rnln_jax.data.sample import Sample
from rnln_jax.errors import InputError
from rnln_jax.estimation.methods import estimate
from rnln_jax.files.checks import OUTCOME, read_checks
from rnln_jax.files.dataset import ID_FILES, Dataset, Roles, read_dataset
from rnln_jax.files.model_file import save_model
from rnln_jax.files.outputs import staged, write_tsv
from rnln_jax.report.page import REPORT_FILES, Report
from rnln_jax.results.design import TO_CHECK
from rnln_jax.results.result import Result
from rnln_jax.results.settings import Settings

FIT_FILES = (
    "summary.json",
    "predictions.tsv",
    "profile.tsv",
    "model.safetensors",
    "importance.tsv",
    "to_check.tsv",
    *ID_FILES,
    *REPORT_FILES,
    *VALIDATION_FILES,  # those of an earlier fit would not hold for this one
)


def fit_and_write(
    data: Dataset,
    folder: Path,
    roles: dict[str, Any],
    importance: bool,
    checked: Outcomes | None = None,
    name: str = "",
    positive: str = "",
    **parameters: Any,
) -> Result:
    """Fit, write every file and print the answer. ``roles`` are the flags that named columns."""
    given = {key: value for key, value in parameters.items() if value is not None}
    settings = Settings(sequence=data.sequence, bias=data.bias or None, **given)
    if importance and settings.method == "paper":
        raise InputError("--importance needs held-out rows, which --method=paper does not have.")
    id_column = str(data.ids.name) if roles.get("id") or data.ids.name != "row" else None
    sample = Sample.of(
        data.features,
        data.known,
        data.groups,
        data.sequence,
        id_column=id_column,
        identifiers=data.identifiers,
        checked=checked,
        two_samples=settings.two_samples,
    )
    note(sample.notes)
    with progress_bar() as progress:
        result = estimate(sample, settings, progress)
    del sample  # the encoded rows are as large as the table
    result = replace(result, notes=(*data.notes, *result.notes), simulated=data.simulated)
    report = Report(
        result,
        data.features,
        data.ids,
        settings=roles,
        set_aside=data.set_aside,
        name=name,
        positive=positive,
        groups=data.groups,
    )
    with kill_as_interrupt(), staged(folder, FIT_FILES) as scratch:
        (scratch / "summary.json").write_text(json.dumps(report.summary, indent=2) + "\n")
        write_tsv(predictions := report.predictions, scratch / "predictions.tsv")
        if result.model.answer.verdict != "no_signal" and settings.method != "paper":
            names = predictions.iloc[result.to_check(TO_CHECK), : -result.candidates.shape[1]]
            names.insert(names.shape[1], OUTCOME, np.nan, allow_duplicates=True)
            write_tsv(names, scratch / "to_check.tsv")
        write_tsv(result.model.profile, scratch / "profile.tsv")
        save_model(result.model, scratch / "model.safetensors")
        report.save(scratch)
        for file, listed in data.id_lists.items():
            write_tsv(listed, scratch / file)
        if importance:
            write_tsv(report.panels["importance"].numbers, scratch / "importance.tsv")
    say(report.summary["answer"])
    return result


def _what_is_positive(roles: Roles) -> str:
    if file := roles.positives or roles.known:
        return f"those in {Path(file).name}"
    return f"{roles.label} is {roles.positive}" if roles.positive else f"marked in {roles.label}"


def fit(table: Path, *, out: Output, seed: int, checked: str | None, **flags: Any) -> None:
    """Estimate the prior and rank the unlabeled rows."""
    roles = Roles(**{name: flags.pop(name) for name in Roles._fields})
    inputs = table, roles.positives, roles.known, checked
    folder = out.claim(f"{stem(table)}_rnln", FIT_FILES, *inputs)
    data, outcomes = read_dataset(table, roles), None
    if checked is not None:
        outcomes, notes = read_checks(Path(checked), data.ids, data.known)
        data = data._replace(notes=[*data.notes, *notes])
    note(data.notes)
    # Paths are not recorded, and the other two are settings of the model's own.
    unlisted = "positives", "known", "sequence", "bias"
    listed = {name: value for name, value in roles._asdict().items() if name not in unlisted}
    flags["two_samples"] |= roles.known is not None
    about: dict[str, Any] = {"name": table.name, "positive": _what_is_positive(roles)}
    fit_and_write(data, folder, listed, checked=outcomes, random_state=seed, **about, **flags)
    print(f"\nResults are in {folder}. Start with report.html.")
