"""The commands of ``rnln``: files in, files out. Keyword arguments are the flags."""

import contextlib
import json
import sys
import textwrap
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from tqdm import tqdm

from rnln_jax.classifier import RNLNClassifier, profile_likelihood
from rnln_jax.core.chunks import Progress
from rnln_jax.data.dataset import Dataset, Roles, read_dataset, read_rows_to_score, row_numbers
from rnln_jax.data.outputs import check_free, staged, write_tsv
from rnln_jax.data.simulated import simulate
from rnln_jax.errors import InputError
from rnln_jax.report import summary

_FIT_FILES = (
    "summary.json",
    "predictions.tsv",
    "profile.tsv",
    "model.safetensors",
    "importance.tsv",
)
_SWEEP_FILES = (
    "profile.tsv",
    *(f"figures/figure{n}.{kind}" for n in "67" for kind in ("png", "pdf")),
)
_MAX_THETAS = 100_000


class Output(NamedTuple):
    """The --out and --overwrite flags."""

    path: Path | None
    overwrite: bool

    def claim(self, default: str, files: Iterable[str], *inputs: Path | str | None) -> Path:
        """The place to write, checked before any work. With no ``files`` it is itself a file."""
        out = self.path or Path(default)
        targets = [out / name for name in files] or [out]
        check_free(out, targets, [Path(path) for path in inputs if path], self.overwrite)
        return out


def _stem(table: Path) -> str:
    return Path(table.name.removesuffix(".gz")).stem


def _say(paragraphs: Iterable[str]) -> None:
    print(
        *(
            textwrap.fill(text, 88, break_long_words=False, break_on_hyphens=False)
            for text in paragraphs
        ),
        sep="\n\n",
    )


def _note(notes: Iterable[str]) -> None:
    for note in notes:
        print(f"Note: {note}", file=sys.stderr)


@contextlib.contextmanager
def _progress_bar() -> Iterator[Progress]:
    with tqdm(desc="Training", unit=" networks", leave=False, disable=None) as bar:

        def advance(done: int, total: int) -> None:
            bar.total = total
            bar.update(done - bar.n)

        yield advance


def _fit(
    data: Dataset, folder: Path, settings: dict[str, Any], importance: bool, **parameters: Any
) -> None:
    if importance and parameters["method"] == "paper":
        raise InputError("--importance needs held-out rows, which --method=paper does not have.")
    model = RNLNClassifier(**parameters)
    with _progress_bar() as progress:
        model.fit(data.features, data.known, data.groups, progress)
    model.id_column_ = settings.get("id") and str(data.ids.name)
    description = summary.summarise(model, settings, data.notes)
    with staged(folder) as scratch:
        (scratch / "summary.json").write_text(json.dumps(description, indent=2) + "\n")
        write_tsv(pd.concat([data.ids, model.candidates_], axis=1), scratch / "predictions.tsv")
        write_tsv(model.profile_, scratch / "profile.tsv")
        model.save(scratch / "model.safetensors")
        if importance:
            write_tsv(model.importances(data.features), scratch / "importance.tsv")
    if not importance:
        (folder / "importance.tsv").unlink(missing_ok=True)  # it described the replaced run
    _say(description["answer"])


def fit(
    table: Path,
    *,
    out: Output,
    seed: int,
    theta11: float | None,
    method: str,
    network: str | None,
    importance: bool,
    **columns: Any,
) -> None:
    """Estimate the prior and rank the unlabeled rows."""
    folder = out.claim(f"{_stem(table)}_rnln", _FIT_FILES, table, columns["positives"])
    data = read_dataset(table, Roles(**columns))
    _note(data.notes)
    settings = {name: value for name, value in columns.items() if name != "positives"}
    parameters = {"theta11": theta11, "method": method, "network": network, "random_state": seed}
    _fit(data, folder, settings, importance, **parameters)
    print(f"\nResults are in {folder}")


def demo(*, out: Output, seed: int, **options: Any) -> None:
    """Fit a simulated table of the paper's size, and show the truth beside the estimate."""
    folder = out.claim("rnln_demo", _FIT_FILES)
    features, known, truth = simulate(seed=seed)
    print("This demo runs on a simulated table.\n")
    data = Dataset(row_numbers(len(known)), features, known, notes=["The table is simulated."])
    _fit(data, folder, {}, random_state=seed, **options)
    print(
        f"\nThe simulation's truth: {truth[~known].sum():,} unlabeled rows are positive "
        f"({truth[~known].mean():.1%}), and theta11 is {known[truth].mean():.3f}."
        f"\n\nResults are in {folder}"
    )


def _theta_grid(text: str) -> np.ndarray:
    try:
        start, stop, count = text.split(":")
        if 0 < float(start) <= float(stop) <= 1 and 0 < int(count) <= _MAX_THETAS:
            return np.linspace(float(start), float(stop), int(count))
    except ValueError:
        pass
    raise InputError(
        f"--thetas={text} must be START:STOP:COUNT, with 0 < START <= STOP <= 1 "
        f"and a COUNT from 1 to {_MAX_THETAS:,}."
    )


def sweep(
    table: Path, *, out: Output, seed: int, network: str | None, thetas: str, **columns: Any
) -> None:
    """Draw the paper's in-sample likelihood against θ₁₁ and against the hidden share."""
    from rnln_jax.report import figures  # Matplotlib is slow to import

    grid = _theta_grid(thetas)
    folder = out.claim(f"{_stem(table)}_sweep", _SWEEP_FILES, table, columns["positives"])
    data = read_dataset(table, Roles(**columns))
    _note(data.notes)
    with _progress_bar() as progress:
        profile = profile_likelihood(
            data.features, data.known, grid, network=network, random_state=seed, progress=progress
        )
    with staged(folder) as scratch:
        write_tsv(profile, scratch / "profile.tsv")
        figures.save(figures.likelihood_figure(profile, "theta11"), scratch / "figures/figure6")
        figures.save(
            figures.likelihood_figure(profile, "hidden_share"), scratch / "figures/figure7"
        )
    _say([summary.IN_SAMPLE_CAUTION, summary.ASSUMED])
    print(f"\nResults are in {folder}")


def predict(model_file: Path, table: Path, *, out: Output, seed: int, id: str | None) -> None:
    """Write P(y=1 | x) for each row. Nothing here is random, so the seed has no effect."""
    if model_file.is_dir():
        model_file /= "model.safetensors"
    file = out.claim(f"{_stem(table)}_predictions.tsv", (), model_file, table)
    model = RNLNClassifier.load(model_file)
    if not hasattr(model, "feature_names_in_"):
        raise InputError(
            f"{model_file} was fitted on an array, so it has no column names to look up. "
            "Fit it on a DataFrame, or predict in Python."
        )
    names = model.feature_names_in_.tolist()
    ids, features, notes = read_rows_to_score(table, names, model.encoder_, id, model.id_column_)
    _note(notes)
    probability = np.nan if np.isnan(model.prior_) else model.predict_proba(features)[:, 1]
    scored = pd.concat([ids, pd.Series(probability, ids.index, name="probability")], axis=1)
    with staged(file.parent) as scratch:
        write_tsv(scored, scratch / file.name)
    _say(
        [
            f"Scored {len(ids):,} rows. {summary.PREDICTION_CAUTIONS[model.verdict_]}",
            summary.ASSUMED,
        ]
    )
    print(f"\nResults are in {file}")
