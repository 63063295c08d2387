"""Which rows of a table file are known: from a label column, or from a list of ids."""

from pathlib import Path

import numpy as np
import pandas as pd
from jaxtyping import Bool

from rnln_jax.errors import InputError
from rnln_jax.files.cells import NO_NUMBER, plain_spelling
from rnln_jax.files.fasta import record_id
from rnln_jax.files.tables import read_text
from rnln_jax.messages import some

_KNOWN = ("1", "yes", "true")
_UNLABELED = ("0", "-1", "no", "false", *NO_NUMBER)


def _spelling(cells: pd.Series) -> pd.Series:
    return plain_spelling(cells).str.replace(r"^\+?(-?\d+)([.,]0+)?$", r"\1", regex=True)


def known_by_label(cells: pd.Series, positive: str | None) -> Bool[np.ndarray, " rows"]:
    """Known rows have the value ``positive`` or, without one, a usual spelling of yes."""
    words = _spelling(cells)
    if positive is not None:
        known = (words == _spelling(pd.Series([positive])).iloc[0]).to_numpy()
        if not known.any():
            raise InputError(
                f"No row has {positive!r} in column {cells.name!r}. "
                f"Its values are {some(cells.drop_duplicates())}."
            )
        return known
    other = (~words.isin(_KNOWN + _UNLABELED)).to_numpy()
    if other.any():
        row = int(other.argmax())
        raise InputError(
            f"The label column {cells.name!r} has {cells.iloc[row]!r} in data row {row + 1}. "
            "Use 1/0, yes/no or TRUE/FALSE, or name the value that marks a known positive "
            f"with --positive=VALUE. Its values are {some(cells.drop_duplicates())}."
        )
    if words.isin(("0",)).any() and words.isin(("-1",)).any():
        raise InputError(
            f"The label column {cells.name!r} has both 0 and -1, as if some rows were known "
            "negatives. To treat every row but the 1s as unlabeled, pass --positive=1."
        )
    return words.isin(_KNOWN).to_numpy()


def known_by_list(
    ids: pd.Series, path: Path, fasta: bool = False
) -> tuple[Bool[np.ndarray, " rows"], list[str]]:
    """Known rows have an id that is a line of the file. Also returns notes for the user.

    For the ids of a FASTA file, the lines can be whole headers, or a FASTA file themselves.
    """
    lines = pd.Series(read_text(path).splitlines(), dtype="str").str.strip().str.strip('"')
    if fasta:
        is_header = lines.str.startswith(">")
        lines = (lines[is_header] if is_header.any() else lines).map(record_id)
    listed, ids = lines[lines != ""], ids.str.strip()
    known = ids.isin(listed).to_numpy()
    if not known.any():
        raise InputError(f"No line of {path} is an id in column {ids.name!r}.")
    oddities = {
        "are not in the table": listed[~listed.isin(ids)],
        "are listed more than once": listed[listed.duplicated()],
        "mark more than one row": ids[known][ids[known].duplicated()],
    }
    return known, [
        f"{found.nunique():,} of the positive ids {what}: {some(found.drop_duplicates())}."
        for what, found in oddities.items()
        if len(found)
    ]
