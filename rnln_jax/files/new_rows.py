"""Read a file of rows for a fitted model to score."""

from pathlib import Path

import pandas as pd

from rnln_jax.encoding.sequences import clean_sequences
from rnln_jax.errors import InputError
from rnln_jax.files import fasta
from rnln_jax.files.cells import parse_columns
from rnln_jax.files.dataset import row_numbers
from rnln_jax.files.labels import some
from rnln_jax.files.tables import find_column, name_key, read_table
from rnln_jax.results.model import Model


def _unseen(cells: pd.Series, categories: list[str]) -> list[str]:
    unseen = cells[cells.notna() & ~cells.isin(categories)]
    if not len(unseen):
        return []
    return [
        f"Column {cells.name!r} has categories that were rare or absent in the fit, in "
        f"{len(unseen):,} rows: {some(unseen.drop_duplicates())}."
    ]


def read_rows_to_score(
    path: Path, model: Model, id_column: str | None, sequence: str | None = None
) -> tuple[pd.Series, pd.DataFrame, list[str]]:
    """The ids, the model's columns by name, and notes.

    The ids come from ``id_column``, or else from the fit's own if the table has it.
    ``sequence`` is the table's name for the model's column of sequences.
    """
    if (names := model.schema.names) is None:
        raise InputError(
            "The model was fitted on an array, so it has no column names to look up. "
            "Fit it on a DataFrame, or predict in Python."
        )
    table, usual_id, encoder = read_table(path), model.schema.id_column, model.encoder.by_column()
    spelt = {name_key(name): name for name in table.columns}
    if "fasta" in table.attrs:
        usual_id, sequence = fasta.ID, fasta.SEQUENCE
    if id_column is None and usual_id is not None:
        id_column = spelt.get(name_key(usual_id))
    ids = row_numbers(len(table)) if id_column is None else table[find_column(table, id_column)]

    needed = {names[index]: encoder.columns[index] for index in encoder.used}
    bases = {}
    if model.settings.sequence is not None:
        name = str(model.settings.sequence)
        bases[name] = clean_sequences(table[find_column(table, sequence or name)], ids)
        del needed[name]
    elif sequence is not None:
        raise InputError("This model was not fitted on sequences.")
    absent = [name for name in needed if name_key(name) not in spelt]
    if absent:
        raise InputError(f"{path} lacks columns that the model needs: {some(absent, 20)}.")

    text = {name: c.categories for name, c in needed.items() if hasattr(c, "categories")}
    chosen = pd.DataFrame({name: table[find_column(table, name)] for name in needed}, table.index)
    features = parse_columns(chosen, needed.keys() - text, text)
    notes = [note for name in text for note in _unseen(features[name], text[name])]
    return ids, features.assign(**bases).reindex(columns=names), notes
