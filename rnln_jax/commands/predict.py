"""``rnln predict``."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from rnln_jax.commands.console import Output, kill_as_interrupt, note, say, stem
from rnln_jax.encoding.novelty import NewRowsWarning
from rnln_jax.files.layout import Layout
from rnln_jax.files.model_file import load_model
from rnln_jax.files.new_rows import read_rows_to_score
from rnln_jax.files.outputs import staged_file, write_tsv
from rnln_jax.report.wording import assumed, wording


def predict(
    model_file: Path, table: Path, *, out: Output, seed: int, sequence: str | None, **layout: Any
) -> None:
    """Write P(y=1 | x) for each row. Nothing here is random, so the seed has no effect."""
    if model_file.is_dir():
        model_file /= "model.safetensors"
    file = out.claim(f"{stem(table)}_predictions.tsv", (), model_file, table)
    model = load_model(model_file)
    ids, features, notes = read_rows_to_score(table, model, Layout(**layout), sequence)
    note(notes)
    with warnings.catch_warnings(record=True, action="always", category=NewRowsWarning) as odd:
        probability = np.nan if np.isnan(model.answer.prior) else model.probability(features)
    note(str(warning.message) for warning in odd)
    scored = pd.concat([ids, pd.Series(probability, ids.index, name="probability")], axis=1)
    with kill_as_interrupt(), staged_file(file) as scratch:
        write_tsv(scored, scratch)
    meaning = "Each probability is the chance that the row is positive, given its features."
    say([f"Scored {len(ids):,} rows. {wording(model).caveat or meaning}", assumed(model)])
    print(f"\nResults are in {file}")
