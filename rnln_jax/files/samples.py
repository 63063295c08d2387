"""Stack a file of known rows below a table of unlabeled ones."""

from collections.abc import Collection
from pathlib import Path

import numpy as np
import pandas as pd
from jaxtyping import Bool

from rnln_jax.errors import InputError
from rnln_jax.files.layout import Layout, Table, name_key
from rnln_jax.files.tables import load_table
from rnln_jax.messages import some


def with_known_rows(
    table: Table, path: Path, layout: Layout, unused: Collection[str]
) -> tuple[Table, Bool[np.ndarray, " rows"]]:
    """Both samples as one table, and which rows are the known ones.

    The file must have each column of ``table`` but the ``unused`` ones, in any order.
    """
    known = load_table(path, layout)
    if known.is_fasta != table.is_fasta:
        raise InputError(f"{path} and the table must both be FASTA, or both be tables.")
    ours = {name_key(name): name for name in table.cells}
    names = {name: ours[name_key(name)] for name in known.cells if name_key(name) in ours}
    if absent := [name for name in table.cells if name not in {*names.values(), *unused}]:
        raise InputError(
            f"{path} lacks columns that the table has: {some(absent, 20)}. Add them, or leave "
            "them out with --drop. For a list of ids of the table's own rows, use --positives."
        )
    notes = [*table.notes, *(f"In {path.name}: {note}" for note in known.notes)]
    if extra := [name for name in known.cells if name not in names]:
        notes.append(f"Left out, because only {path.name} has them: {some(extra, 20)}.")
    cells = known.cells[[*names]].rename(columns=names)
    cells.index = [f"{line:,} of {path.name}" for line in cells.index]
    both = pd.concat([table.cells, cells]).fillna("").rename_axis(table.cells.index.name or "row")
    faults = {
        names[name]: f"In {path}: {why}" for name, why in known.faults.items() if name in names
    }
    stacked = Table(both, notes, {**table.faults, **faults}, table.is_fasta)
    return stacked, np.arange(len(both)) >= len(table.cells)
