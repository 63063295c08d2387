"""Which rows of a table file are known: from a label column, or from a list of ids."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from jaxtyping import Bool

from rnln_jax.encoding.sequences import plain_bases
from rnln_jax.errors import InputError
from rnln_jax.files.cells import NO_NUMBER, place, plain_spelling
from rnln_jax.files.ids import Match
from rnln_jax.files.lists import Listed, read_list, require_match
from rnln_jax.messages import some

YES_WORDS = ("1", "yes", "y", "true", "t", "+", "x", "✓", "✔", "known", "positive")
NO_WORDS = ("0", "-1", "no", "n", "false", "f")
_UNLABELED = (*NO_WORDS, "unknown", "unlabeled", "unlabelled", *NO_NUMBER)


def label_spelling(cells: pd.Series) -> pd.Series:
    codes, distinct = pd.factorize(cells)
    words = plain_spelling(pd.Series(distinct)).str.replace(r"^([a-z]{2,})\.$", r"\1", regex=True)
    return words.str.replace(r"^\+?(-?\d+)([.,]0+)?(e\+?0+)?$", r"\1", regex=True).take(codes)


def known_by_label(
    cells: pd.Series, positive: str | None, missing: Sequence[str] = ()
) -> Bool[np.ndarray, " rows"]:
    """Known rows have the value ``positive`` or, without one, a usual spelling of yes."""
    words = label_spelling(cells)
    if positive is not None:
        known = (words == label_spelling(pd.Series([positive])).iloc[0]).to_numpy()
        if not known.any():
            raise InputError(
                f"No row has {positive!r} in column {cells.name!r}. "
                f"Its values are {some(cells.drop_duplicates())}."
            )
        return known
    other = ~words.isin([*YES_WORDS, *_UNLABELED, *label_spelling(pd.Series(missing, dtype="str"))])
    if not other.any() and words.isin(["x"]).any():  # beside a tick, a cross means no
        other = words.isin(YES_WORDS) & (words != "x")
    if other.any():
        row = int(other.argmax())
        raise InputError(
            f"The label column {cells.name!r} has {cells.iloc[row]!r} in {place(cells, row)}. "
            "Use 1/0, yes/no or TRUE/FALSE, or name the value that marks a known positive "
            f"with --positive=VALUE. Its values are {some(cells.drop_duplicates())}."
        )
    if words.isin(("0",)).any() and words.isin(("-1",)).any():
        raise InputError(
            f"The label column {cells.name!r} has both 0 and -1, as if some rows were known "
            "negatives. To treat every row but the 1s as unlabeled, pass --positive=1."
        )
    return words.isin(YES_WORDS).to_numpy()


def _refuse_other_records(path: Path, listed: Listed, sequences: pd.Series) -> None:
    """FASTA can list records of the table, but cannot add any."""
    if listed.sequences is None:
        return
    entries, rows = listed.match.entries, listed.match.rows
    theirs, ours = plain_bases(listed.sequences.take(entries)), plain_bases(sequences.take(rows))
    same = np.unique(entries[theirs.array == ours.array])
    if len(other := np.setdiff1d(entries, same)):
        cause = f"Record {listed.ids.iloc[other[0]]!r} of {path} has another sequence in the table"
    elif len(same) < len(listed.ids) / 2:
        cause = f"Most records of {path} are not in the table"
    else:
        return
    raise InputError(
        f"{cause}. --positives lists rows that the table already has. If this file holds "
        f"further rows, which are the known ones, pass it as --known={path}."
    )


def match_positives(ids: pd.Series, path: Path, sequences: pd.Series | None = None) -> Match:
    """The rows that a list of known ids names. ``sequences`` are the table's, if it has any."""
    listed = read_list(path, ids)
    if sequences is not None:
        _refuse_other_records(path, listed, sequences)
    require_match(path, listed, ids)
    for _, cells in listed.others.items():
        words = label_spelling(cells.iloc[1:])
        if (
            words.isin(YES_WORDS).any()
            and words.isin(NO_WORDS).any()
            and words.isin([*YES_WORDS, *NO_WORDS, ""]).all()
        ):
            raise InputError(
                f"{path} has a column of {some(cells.iloc[1:].drop_duplicates())}, as if only some "
                "of its ids were known positives. Keep only the ids of those."
            )
    return listed.match
