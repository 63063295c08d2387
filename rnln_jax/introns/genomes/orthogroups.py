"""Read OrthoFinder's table of gene families."""

import io
from pathlib import Path

import pandas as pd

from rnln_jax.errors import InputError
from rnln_jax.files.text import read_text

_NOT_SPECIES = ["OG", "Gene Tree Parent Clade"]  # in the hierarchical orthogroups, N0.tsv


def _members(cell: str) -> list[str]:
    return [name.strip() for name in cell.split(",") if name.strip()]


def read_orthogroups(path: Path) -> pd.DataFrame:
    """A row for each family, under its name, and a list of members for each species."""
    text = io.StringIO(read_text(path))
    layout = "Orthogroups.tsv has a family's name and then a column for each species, with tabs."
    try:
        cells = pd.read_csv(text, sep="\t", header=None, dtype=str, na_filter=False)
    except ValueError as error:
        raise InputError(f"The rows of {path} do not fit its header. {layout}") from error
    if len(cells) < 2 or len(cells.columns) < 3:
        raise InputError(f"{path} must have a family and at least two species. {layout}")
    cells = cells.fillna("").map(str.strip)
    table = cells.iloc[1:, 1:].set_axis(cells.iloc[0, 1:], axis=1).set_axis(cells.iloc[1:, 0])
    if table.columns.has_duplicates:
        raise InputError(f"{path} has two columns for one species.")
    return table.drop(columns=[*_NOT_SPECIES, ""], errors="ignore").map(_members)
