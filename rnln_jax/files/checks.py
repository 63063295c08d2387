"""Read the outcomes of checked rows from a file of ids and yes or no."""

from pathlib import Path

import numpy as np
import pandas as pd
from jaxtyping import Bool

from rnln_jax.data.checks import Outcomes, as_outcomes
from rnln_jax.errors import InputError
from rnln_jax.files.cells import NO_NUMBER
from rnln_jax.files.labels import NO_WORDS, YES_WORDS, label_spelling
from rnln_jax.files.lists import read_list
from rnln_jax.messages import some

OUTCOME = "checked"
"""The column of ``to_check.tsv`` that is left for the user to fill in."""

_YES = {*YES_WORDS, "pos", "confirmed"} - {"x"}  # a cross can mean either
_NO = {*NO_WORDS, "negative", "neg"}
_MINUS = {*"-–—"}


def _read_outcomes(cells: pd.Series) -> tuple[pd.Series, pd.Series]:
    """1, 0 or NaN for each cell, and whether the cell was understood."""
    words = label_spelling(cells).set_axis(cells.index)
    no = _NO | _MINUS if (words == "+").any() else _NO
    outcomes = words.map(dict.fromkeys(_YES, 1.0) | dict.fromkeys(no, 0.0)).astype(float)
    return outcomes, outcomes.notna() | words.isin(["", *NO_NUMBER])


def _outcome_column(path: Path, columns: pd.DataFrame, headings: pd.Series) -> pd.Series:
    named = columns.loc[:, (headings.reindex(columns.columns).str.lower() == OUTCOME).to_numpy()]
    read = [
        (cells, *_read_outcomes(cells)) for _, cells in (columns if named.empty else named).items()
    ]
    likely = [column for column in read if column[1].notna().any()]
    whole = [outcomes for _, outcomes, understood in likely if understood.all()]
    if len(whole) == 1:
        return whole[0]
    if whole:
        raise InputError(
            f"{path} has several columns of yes and no. Head the right one {OUTCOME!r}."
        )
    if likely:
        cells, _, understood = max(likely, key=lambda column: column[2].sum())
        raise InputError(
            f"{path} has {some(cells[~understood].drop_duplicates())} among its outcomes. Write "
            "yes or no, and leave the cell blank where the check gave no answer."
        )
    raise InputError(f"{path} has no outcomes. Beside each id that was checked, write yes or no.")


def read_checks(
    path: Path, ids: pd.Series, known: Bool[np.ndarray, " rows"]
) -> tuple[Outcomes | None, list[str]]:
    """The outcome of each row of the table, and notes. A line with no outcome is passed over."""
    listed = read_list(path, ids, annotated=True)
    match, others, headings = listed.match, listed.others, listed.headings
    headless = headings.empty and others.size and 0 not in match.entries
    if headless and others.iloc[0].pipe(_read_outcomes)[0].isna().all():
        headings, others = others.iloc[0], others.iloc[1:]
    outcomes = _outcome_column(path, others, headings).dropna()
    if outcomes.all() and np.ptp(outcomes.index) >= len(outcomes):
        raise InputError(
            f"{path} has yes for some ids, blanks between them, and never no. Write no for each "
            "row that proved negative. If none did, take out the lines that were not checked."
        )
    if len(lost := listed.ids[outcomes.index.difference(match.entries)]):
        raise InputError(
            f"{path} has outcomes for ids that name no single row of the table: {some(lost)}. "
            f"Write them as column {ids.name!r} does, or take them out."
        )
    # An id that a known row and an unlabeled one share, as two samples can, means the latter.
    meant = ~known[match.rows] | ~np.isin(match.entries, match.entries[~known[match.rows]])
    by_row = outcomes.reindex(match.entries[meant]).groupby(match.rows[meant]).agg(["min", "max"])
    if len(torn := by_row.index[by_row["min"] < by_row["max"]]):
        which = some(ids.iloc[torn].tolist())
        raise InputError(f"{path} has both yes and no for {which}. Keep one outcome for each.")
    checked = by_row["min"].reindex(range(len(ids))).to_numpy()
    notes = [note for note in match.notes if "were matched" in note or "more than one row" in note]
    if confirmed := int((known & (checked == 1)).sum()):
        notes.append(f"{confirmed:,} of the checked rows were already known, and tell nothing new.")
    return as_outcomes(checked, known, pd.Index(ids)), notes
