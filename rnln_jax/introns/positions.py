"""The median position of each site in its coding sequence."""

import numpy as np
import pandas as pd

from rnln_jax.errors import InputError
from rnln_jax.files.cells import parse_columns
from rnln_jax.files.tables import find_column, name_key
from rnln_jax.messages import some


def _ids(sites: pd.DataFrame, positions: pd.DataFrame) -> tuple[pd.Index, pd.Series]:
    """Both tables' ids, from the first column that they share and that tells the sites apart."""
    theirs = {name_key(name): name for name in positions}
    shared = [name for name in sites if name_key(str(name)) in theirs]
    if not shared:
        raise InputError(
            "The positions need a column that names the site, under the same header as in "
            f"the patterns: {some(sites.columns)}."
        )
    for name in shared:
        ours, lines = sites[name], positions[theirs[name_key(str(name))]]
        if not all(map(pd.api.types.is_numeric_dtype, (ours, lines))):
            ours, lines = (cells.astype("str").str.strip() for cells in (ours, lines))
        if ours.is_unique:
            return pd.Index(ours), lines
    raise InputError(
        f"Column {name!r} of the patterns has {ours[ours.duplicated()].tolist()[0]!r} more than "
        "once, so it cannot match positions to sites."
    )


def _numbers(positions: pd.DataFrame) -> pd.DataFrame:
    names = ["position", "cds_length"]
    positions = positions.rename(columns=lambda name: str(name).replace(" ", "_"))
    try:
        table = positions[[find_column(positions, name) for name in names]].set_axis(names, axis=1)
    except InputError as error:
        raise InputError(f"The positions need position and cds_length. {error}") from error
    if not all(map(pd.api.types.is_numeric_dtype, table.dtypes)):
        table = parse_columns(table.astype("str").fillna(""), numbers=names)
    position, length = table.to_numpy(float, na_value=np.nan).T
    wrong = (position < 0) | (position > length) | (length <= 0) | np.isinf(position + length)
    for count in position, length:  # a median may end in a half, but 1.200 stands for 1200
        wrong |= np.abs(np.modf(2 * count)[0]) > 0
    if wrong.any():
        row = wrong.argmax()
        raise InputError(
            f"Data row {row + 1} of the positions has position {position[row]:g} in a CDS of "
            f"length {length[row]:g}. Count whole nucleotides from the start of the CDS."
        )
    return pd.DataFrame({"med_rel_position": position / length, "med_position": position})


def median_positions(sites: pd.DataFrame, positions: pd.DataFrame) -> pd.DataFrame:
    """The two medians for each site, over its lines in ``positions``. NaN if it has none.

    Args:
        sites: A row for each site, with its id in some column.
        positions: That id, ``position`` and ``cds_length``, once for each site or once
            for each species that has its intron.
    """
    numbers = _numbers(positions)
    ids, lines = _ids(sites, positions)
    site = ids.get_indexer(lines)
    if (site < 0).any():
        raise InputError(
            f"The positions have sites that the patterns lack: {some(lines[site < 0].unique())}."
        )
    return numbers.groupby(site).median().reindex(range(len(sites))).set_axis(sites.index)
