"""Give each column of a table file its role, and keep out those that would mislead."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from jaxtyping import Bool

from rnln_jax.encoding.columns import MAX_CATEGORIES
from rnln_jax.encoding.sequences import clean_sequences
from rnln_jax.errors import InputError
from rnln_jax.files import fasta
from rnln_jax.files.cells import as_categories, parse_columns
from rnln_jax.files.labels import known_by_label, known_by_list, some
from rnln_jax.files.tables import find_column, read_table

_ID_NAME = re.compile(
    r"(?i:(^|[\W_])(id|idx|index|row|identifier|accession|entrez|pmid|geneid)$)"
    r"|[a-z]I[Dd]$|^(?i:column|unnamed:) \d+$"
)


class Roles(NamedTuple):
    """What the user said about a table's columns. The names are those of the flags."""

    label: str | None = None
    positive: str | None = None
    positives: str | None = None
    id: str | None = None
    group: str | None = None
    drop: Sequence[str] = ()
    keep: Sequence[str] = ()
    bias: Sequence[str] = ()
    sequence: str | None = None


class Dataset(NamedTuple):
    """A table that is ready to fit.

    Attributes:
        notes: Tell the user what was left out or odd.
        set_aside: The use and the treatment of each column that is not a feature.
        sequence: The feature that holds DNA or RNA.
        bias: The features that sway which positives become known.
    """

    ids: pd.Series
    features: pd.DataFrame
    known: Bool[np.ndarray, " rows"]
    groups: np.ndarray | None = None
    notes: Sequence[str] = ()
    set_aside: Mapping[str, tuple[str, str]] = {}
    sequence: str | None = None
    bias: Sequence[str] = ()
    simulated: bool = False


def row_numbers(count: int) -> pd.Series:
    """The ids of a table that has none."""
    return pd.Series(np.arange(1, count + 1), name="row")


def _is_whole(cells: pd.Series) -> bool:
    values = cells.to_numpy()
    return cells.dtype == float and len(values) > 2 and bool((values == np.round(values)).all())


def _is_id_like(cells: pd.Series) -> bool:
    """Text with hardly a repeated value, or whole numbers that count or name the rows."""
    if cells.dtype != float:
        counts = cells.value_counts()
        rare = counts[counts > 1].head(MAX_CATEGORIES).sum() < counts.sum() / 2
        return bool(rare and len(counts) > 2)
    if not _is_whole(cells):
        return False
    if _ID_NAME.search(str(cells.name)):
        return cells.nunique() > min(MAX_CATEGORIES, len(cells) / 2)
    return cells.is_unique and bool(cells.is_monotonic_increasing or np.ptp(cells) < len(cells))


def _gives_label_away(cells: pd.Series, known: Bool[np.ndarray, " rows"]) -> bool:
    """Whether no known row looks like any unlabeled row in this column."""
    if min(known.sum(), (~known).sum()) < 5:  # so few rows can stand apart by chance
        return False
    first, second = cells[known], cells[~known]
    if first.isna().any() and second.isna().any():
        return False
    if first.isna().all() or second.isna().all():
        return True
    if cells.dtype == float:
        if first.min() > second.max() or first.max() < second.min():
            return True
        if first.nunique() > 1 and second.nunique() > 1:
            return False
    return not second.isin(first.unique()).any()


def _doubts(features: pd.DataFrame, keep: Sequence[str]) -> list[str]:
    """Notes on features that may not be used as the user expects."""
    distinct, crowded = [], []
    for name, cells in features.items():
        if name not in keep and _is_whole(cells) and cells.is_unique:
            distinct.append(name)
        if cells.dtype != float and cells.nunique() > MAX_CATEGORIES:
            crowded.append(name)
    doubts = {
        "Used as features, although no whole number in them repeats: {}. "
        "If they are ids, leave them out with --drop.": distinct,
        f"Only the commonest {MAX_CATEGORIES} categories are told apart in: {{}}.": crowded,
    }
    return [text.format(some(names, 20)) for text, names in doubts.items() if names]


def read_dataset(path: Path, roles: Roles) -> Dataset:
    """Read a table to fit on. Every column without another role is a feature."""
    if (roles.label is None) == (roles.positives is None):
        raise InputError(
            "Say which rows are known, with either --label=COLUMN or --positives=FILE."
        )
    if roles.positive is not None and roles.label is None:
        raise InputError("--positive names a value of the --label column, and needs that flag.")
    table = read_table(path)
    if is_fasta := "fasta" in table.attrs:
        if roles.label:
            raise InputError("FASTA has no label column. List the known ids in --positives=FILE.")
        roles = roles._replace(id=roles.id or fasta.ID, sequence=roles.sequence or fasta.SEQUENCE)
    label, id_column, group, sequence = (
        None if name is None else find_column(table, name)
        for name in (roles.label, roles.id, roles.group, roles.sequence)
    )
    drop, keep, bias = (
        [find_column(table, name) for name in names]
        for names in (roles.drop, roles.keep, roles.bias)
    )

    notes: list[str] = []
    if roles.positives is None:
        known = known_by_label(table[label], roles.positive)
    elif id_column is None:
        raise InputError("--positives needs --id=COLUMN, the column in which to look its ids up.")
    else:
        known, notes = known_by_list(table[id_column], Path(roles.positives), is_fasta)

    if not known.any() or known.all():
        which = "Every" if known.any() else "No"
        raise InputError(
            f"{which} row is a known positive. A fit needs both known and unlabeled rows."
        )

    uses = [
        *((name, "left out", "Named in --drop.") for name in drop),
        (group, "group", "Marks related rows."),
        (id_column, "id", "Names the rows."),
        (label, "label", f"Marks {known.sum():,} rows as known."),
    ]
    set_aside = {name: (use, text) for name, use, text in uses if name is not None}
    if sequence in {label, group, *drop} - {None}:
        raise InputError(f"Column {sequence!r} is the sequence, and cannot have another role.")
    if clash := [name for name in bias if name in set_aside]:
        raise InputError(f"Column {clash[0]!r} is in --bias, and cannot have another role.")
    others = [name for name in table if name not in set_aside and name != sequence]
    features = parse_columns(table[others], lenient=keep)
    id_like = [name for name in features if name not in keep + bias and _is_id_like(features[name])]
    if id_like:
        notes.append(f"Left out as identifiers: {some(id_like, 20)}. --keep makes them features.")
        features = features.drop(columns=id_like)
        set_aside |= dict.fromkeys(id_like, ("left out", "It looks like an identifier."))
    for name in features:
        if name not in keep and _gives_label_away(features[name], known):
            raise InputError(
                f"Column {name!r} by itself tells known rows from the rest, so it may have been "
                "made from the label. Leave it out with --drop, or allow it with --keep."
            )
    notes += _doubts(features, keep + bias)
    ids = row_numbers(len(table)) if id_column is None else table[id_column]
    if sequence is not None:
        features[sequence] = clean_sequences(table[sequence], ids)
    if features.shape[1] == 0:
        hint = "If a column holds DNA, name it in --sequence."
        raise InputError(
            " ".join([f"{path} has no column left to use as a feature.", *notes, hint])
        )

    groups = None if group is None else as_categories(table[group]).to_numpy(object)
    return Dataset(ids, features, known, groups, notes, set_aside, sequence, bias)
