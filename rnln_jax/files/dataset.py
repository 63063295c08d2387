"""Give each column of a table file its role, and keep out those that would mislead."""

import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from jaxtyping import Bool

from rnln_jax.data.leaks import find_leaks, leak_message
from rnln_jax.data.vectors import vector_columns
from rnln_jax.encoding.columns import MAX_CATEGORIES
from rnln_jax.encoding.sequences import clean_sequences
from rnln_jax.errors import InputError
from rnln_jax.files import fasta
from rnln_jax.files.cells import as_categories, plain_columns
from rnln_jax.files.kinds import Features, blank_out, dna_columns, read_features, with_sequence
from rnln_jax.files.labels import known_by_label, match_positives
from rnln_jax.files.layout import Layout
from rnln_jax.files.samples import with_known_rows
from rnln_jax.files.tables import find_column, load_table
from rnln_jax.messages import some

ID_FILES = UNMATCHED_IDS, REPEATED_IDS = "unmatched_ids.tsv", "repeated_ids.tsv"

_LONG_DNA = 30
"""Shorter sequences beside other features are often tags, such as barcodes, guides or primers."""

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
    categories: Sequence[str] = ()
    missing: Sequence[str] = ()
    skip: int | None = None
    sheet: str | None = None
    known: str | None = None

    @property
    def layout(self) -> Layout:
        named = [name for name in (self.id, self.label, self.group, self.sequence) if name]
        return Layout(self.skip, self.sheet, self.missing, named, self.id)


class Dataset(NamedTuple):
    """A table that is ready to fit.

    Attributes:
        notes: Tell the user what was left out or odd.
        set_aside: The use and the treatment of each column that is not a feature.
        sequence: The feature that holds DNA or RNA.
        bias: The features that sway which positives become known.
        identifiers: The columns that were left out as such. They may name families of rows.
        id_lists: The ids that were unmatched or repeated, by the name of their file.
    """

    ids: pd.Series
    features: pd.DataFrame
    known: Bool[np.ndarray, " rows"]
    groups: pd.Series | None = None
    notes: Sequence[str] = ()
    set_aside: Mapping[str, tuple[str, str]] = {}
    sequence: str | None = None
    bias: Sequence[str] = ()
    simulated: bool = False
    id_lists: Mapping[str, pd.DataFrame] = {}
    identifiers: pd.DataFrame | None = None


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


def _doubts(features: pd.DataFrame, keep: Collection[str]) -> list[str]:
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


def _find_all(table: pd.DataFrame, names: Sequence[str]) -> list[str]:
    """The name of a column of vectors stands for all of its parts."""
    found = (vector_columns(table.columns, name) or [find_column(table, name)] for name in names)
    return [name for names in found for name in names]


def _repeated(ids: pd.Series) -> tuple[dict[str, pd.DataFrame], list[str]]:
    """The list of the ids that several rows have, and a note."""
    if ids.is_unique:
        return {}, []
    counts = ids[ids.duplicated(keep=False)].value_counts(sort=False)
    note = (
        f"{len(counts):,} ids stand in more than one row: {some(counts.index)}. If such rows are "
        f"related, pass --group. A fit lists them all in {REPEATED_IDS}."
    )
    return {REPEATED_IDS: pd.DataFrame({"id": counts.index, "rows": counts.array})}, [note]


def _read_features(
    table: pd.DataFrame, categories: list[str], keep: list[str], has_sequence: bool
) -> Features:
    """As `read_features`, but a column of DNA must not be passed over in silence."""
    plain = plain_columns(table)
    dna = dna_columns(table, table.columns.difference([*categories, *keep, *plain], sort=False))
    advice = {name: f"Column {name!r} holds DNA or RNA. Pass --sequence={name}" for name in dna}
    alone = dna and all(table[name].nunique() < 2 for name in table if name not in dna)
    problems = {
        name: f"{advice[name]} to learn from it."
        for name, length in dna.items()
        if not has_sequence and (alone or length >= _LONG_DNA)
    }
    features = read_features(table, categories, keep, problems=problems, plain=plain)
    notes = [f"{text} to learn from its bases." for text in advice.values() if not has_sequence]
    return features._replace(notes=features.notes + notes)


def read_dataset(path: Path, roles: Roles) -> Dataset:
    """Read a table to fit on. Every column without another role is a feature."""
    if [roles.label, roles.positives, roles.known].count(None) != 2:
        raise InputError(
            "Say which rows are known, with either --label=COLUMN or --positives=FILE. If they "
            "are a separate sample in a file of their own, use --known=FILE instead."
        )
    if roles.positive is not None and roles.label is None:
        raise InputError("--positive names a value of the --label column, and needs that flag.")
    file = load_table(path, roles.layout)
    if roles.known is not None:
        unused = _find_all(file.cells, roles.drop)
        file, known = with_known_rows(file, Path(roles.known), roles.layout, unused)
    table, notes, id_lists = file.cells, [*file.notes], {}
    if file.is_fasta:
        if roles.label:
            raise InputError("FASTA has no label column. List the known ids in --positives=FILE.")
        roles = roles._replace(id=roles.id or fasta.ID, sequence=roles.sequence or fasta.SEQUENCE)
    label, id_column, group, sequence = (
        None if name is None else find_column(table, name)
        for name in (roles.label, roles.id, roles.group, roles.sequence)
    )
    drop, keep, bias, categories = (
        _find_all(table, names) for names in (roles.drop, roles.keep, roles.bias, roles.categories)
    )
    file.check(name for name in table if name not in drop or name in (label, id_column, group))
    ids = row_numbers(len(table)) if id_column is None else table[id_column].str.strip()

    if label is not None:
        known = known_by_label(table[label], roles.positive, roles.missing)
    elif roles.positives is not None:
        if id_column is None:
            raise InputError(
                "--positives needs --id=COLUMN, the column in which to look its ids up."
            )
        match = match_positives(ids, Path(roles.positives), table.get(sequence))
        known, notes = match.found, notes + match.notes
        if len(match.unmatched):
            id_lists[UNMATCHED_IDS] = match.unmatched
            notes.append(f"A fit lists all the ids that mark no row in {UNMATCHED_IDS}.")
    if sequence is not None:
        whole, more = with_sequence(table[sequence], ids)
        table, ids, known, notes = table[whole], ids[whole], known[whole], notes + more
    repeated, more = _repeated(ids[~known] if roles.known else ids)
    id_lists, notes = id_lists | repeated, notes + more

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
    for flag, names in ("bias", bias), ("categories", categories):
        if clash := [name for name in names if name in set_aside or name == sequence]:
            raise InputError(f"Column {clash[0]!r} is in --{flag}, and cannot have another role.")
    others = [name for name in table if name not in set_aside and name != sequence]
    read = _read_features(blank_out(table[others], roles.missing), categories, keep, bool(sequence))
    features, settled = read.table.reset_index(drop=True), {*keep, *bias, *read.settled}
    table, ids, notes = table.reset_index(drop=True), ids.reset_index(drop=True), notes + read.notes
    lists = pd.Index(others).difference(features.columns, sort=False)
    set_aside |= dict.fromkeys(lists, ("left out", "It holds lists of numbers."))
    id_like = [name for name in features if name not in settled and _is_id_like(features[name])]
    identifiers = features[id_like].assign(**{id_column: ids} if id_column else {})
    if id_like:
        notes.append(f"Left out as identifiers: {some(id_like, 20)}. --keep makes them features.")
        features = features.drop(columns=id_like)
        set_aside |= dict.fromkeys(id_like, ("left out", "It looks like an identifier."))
    kept = np.flatnonzero(features.columns.isin(keep)).tolist()
    if copies := find_leaks(features, known, kept).copies:
        cause = leak_message(features.columns[list(copies)].tolist())
        raise InputError(f"{cause} Leave it out with --drop, or allow it with --keep.")
    notes += _doubts(features, settled)
    if sequence is not None:
        features[sequence] = clean_sequences(table[sequence], ids)
    if not any(cells.nunique(dropna=False) > 1 for _, cells in features.items()):
        hint = "If a column holds DNA, name it in --sequence."
        raise InputError(
            " ".join([f"{path} has no column left that varies, to use as a feature.", *notes, hint])
        )

    groups = None if group is None else as_categories(table[group]).astype(object).rename(group)
    read_in = ids, features, known, groups, notes, set_aside, sequence, bias
    return Dataset(*read_in, id_lists=id_lists, identifiers=identifiers)
