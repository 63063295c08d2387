"""Read back the folder of a finished fit."""

import json
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from rnln_jax.errors import InputError


class Run(NamedTuple):
    """The ids and the numbers of ``predictions.tsv``, and the content of ``summary.json``."""

    ids: pd.Series
    rows: pd.DataFrame
    summary: dict[str, Any]


def read_run(folder: Path) -> Run:
    try:
        summary = json.loads((folder / "summary.json").read_bytes())
        cells = pd.read_csv(
            folder / "predictions.tsv", sep="\t", header=None, dtype=str, na_filter=False
        )
        header, cells = cells.iloc[0].tolist(), cells.iloc[1:].reset_index(drop=True)
        first = max(place for place, name in enumerate(header) if name == "known")
        rows = cells.iloc[:, first:].set_axis(header[first:], axis=1).apply(pd.to_numeric)
        if len(rows) != summary["rows"] or "rank" not in rows:
            raise ValueError("predictions.tsv has been changed")
    except (OSError, ValueError, KeyError) as error:
        raise InputError(f"{folder} does not hold a whole run of rnln fit: {error}") from error
    ids = cells[0].str.replace(r"^'(\s*[=+\-@])", r"\1", regex=True)  # as `write_tsv` guards them
    return Run(ids.rename(header[0]), rows, summary)
