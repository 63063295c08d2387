"""Read a file of rows for a fitted model to score."""

from pathlib import Path

import pandas as pd

from rnln_jax.encoding.columns import TextColumn
from rnln_jax.encoding.sequences import clean_sequences
from rnln_jax.errors import InputError
from rnln_jax.files import fasta
from rnln_jax.files.dataset import row_numbers
from rnln_jax.files.kinds import blank_out, read_features, respell, with_sequence
from rnln_jax.files.layout import Layout, name_key
from rnln_jax.files.tables import find_column, load_table
from rnln_jax.messages import some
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
    path: Path, model: Model, layout: Layout, sequence: str | None = None
) -> tuple[pd.Series, pd.DataFrame, list[str]]:
    """The ids, the model's columns by name, and notes.

    The ids come from ``layout.id``, or else from the fit's own column if the table has it.
    ``sequence`` is the table's name for the model's column of sequences.
    """
    if (names := model.schema.names) is None:
        raise InputError(
            "The model was fitted on an array, so it has no column names to look up. "
            "Fit it on a DataFrame, or predict in Python."
        )
    id_column, usual_id, encoder = layout.id, model.schema.id_column, model.encoder.by_column()
    needed = {names[index]: encoder.columns[index] for index in encoder.used}
    named = [name for name in (id_column or usual_id, sequence, *needed) if name]
    file = load_table(path, layout._replace(named=named, id=id_column or usual_id))
    table, notes = file.cells, [*file.notes]
    spelt = {name_key(name): name for name in table.columns}
    if file.is_fasta:
        usual_id, sequence = fasta.ID, fasta.SEQUENCE
    if id_column is None and usual_id is not None:
        id_column = spelt.get(name_key(usual_id))
    ids = (
        row_numbers(len(table))
        if id_column is None
        else table[find_column(table, id_column)].str.strip()
    )

    bases = {}
    if model.settings.sequence is not None:
        name = str(model.settings.sequence)
        column = find_column(table, sequence or name)
        whole, more = with_sequence(table[column], ids)
        table, ids, notes = table[whole], ids[whole], notes + more
        bases[name] = clean_sequences(table[column], ids)
        del needed[name]
    elif sequence is not None:
        raise InputError("This model was not fitted on sequences.")
    absent = [name for name in needed if name_key(name) not in spelt]
    if absent:
        raise InputError(f"{path} lacks columns that the model needs: {some(absent, 20)}.")

    found = {name: find_column(table, name) for name in needed}
    file.check([*found.values(), str(ids.name)])
    chosen = blank_out(table[[*found.values()]].set_axis([*found], axis=1), layout.missing)
    text, spans = {}, {}
    for name, fitted in needed.items():
        if isinstance(fitted, TextColumn):
            text[name] = fitted.categories
        else:
            spans[name] = (fitted.knots[0], fitted.knots[-1]) if fitted.knots else None
    features, more, _ = read_features(chosen, text, fitted=spans)
    for name, categories in text.items():
        features[name] = respell(features[name], categories)
    notes += more + [note for name in text for note in _unseen(features[name], text[name])]
    features = features.assign(**bases).reindex(columns=names)
    return ids.reset_index(drop=True), features.reset_index(drop=True), notes
