"""The table of ``predictions.tsv``, and as much of it as a page can hold."""

import base64
import json
import zlib
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rnln_jax.errors import InputError
from rnln_jax.results.result import Result

HELD_ROWS = 200_000
_HELD_CHARACTERS = 30_000_000
"""Ids are never shortened, so a table of very long ones has fewer rows in the page."""


def row_names(result: Result, ids: ArrayLike, groups: ArrayLike | None = None) -> pd.DataFrame:
    """The id of each row, and beside it any group, on the index of the fit."""

    def column(values: ArrayLike, word: str) -> pd.Series:
        cells = pd.Series(values.to_flat_index() if isinstance(values, pd.Index) else values)
        if len(cells) != len(result.z):
            raise InputError(f"There are {len(result.z)} rows but {len(cells)} {word}s.")
        return cells.set_axis(result.index).rename(word if cells.name is None else cells.name)

    names = column(ids, "id").to_frame()
    if groups is not None and (group := column(groups, "group")).name not in names:
        names["group" if group.name in result.candidates else group.name] = group
    return names


def as_text(names: pd.DataFrame) -> list[list[str]]:
    """The cells of each column, with a missing one as nothing."""
    return [cells.astype("str").fillna("").tolist() for _, cells in names.items()]


class Packed(NamedTuple):
    """Rows for the page's script: JSON, deflated, in base64. The ``ranked`` ones come first.

    Then come the known rows, the checked ones, and any others, whose posterior is −1.
    """

    content: str
    rows: int
    ranked: int


def pack(result: Result, names: pd.DataFrame, **more: object) -> Packed:
    """The best candidates, and the unranked rows. If not all fit, each kind gets half the room."""
    candidates, order, known = result.candidates, result.order, result.z
    checked = ~known & np.asarray(pd.notna(candidates.get("checked")))
    rest = candidates["rank"].isna().to_numpy() & ~known & ~checked
    unranked = np.concatenate([np.flatnonzero(kind) for kind in (known, checked, rest)])
    room = HELD_ROWS
    while True:
        ranked = order[: max(room - len(unranked), room // 2)]
        rows = np.r_[ranked, unranked[: room - len(ranked)]]
        texts = as_text(names.iloc[rows])
        if sum(sum(map(len, cells)) for cells in texts) <= _HELD_CHARACTERS:
            break
        room = len(rows) // 2
    posterior = candidates["posterior"].to_numpy()
    content = {
        "headings": list(map(str, names.columns)),
        "names": texts,
        "posteriors": np.where(rest, -1, posterior)[rows].round(9).tolist(),
        "known": int(known[rows].sum()),
        "ranked": len(ranked),
        "candidates": len(order),
        "hidden": float(posterior[order].sum()),
        "whole": len(rows) == len(names),
    }
    text = json.dumps(content | more, separators=(",", ":"))
    deflated = zlib.compress(text.encode(), 3)
    return Packed(base64.b64encode(deflated).decode(), len(rows), len(ranked))
