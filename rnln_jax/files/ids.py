"""Match listed ids to a table's ids, across the ways in which one id is written."""

from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from jaxtyping import Bool, Int

from rnln_jax.files.cells import plain_spelling
from rnln_jax.messages import some

_VERSION = r"^(.*[a-z].*)\.\d{1,3}$"
_SEPARATORS = "[;,|]|///|::"

Keys = Callable[[pd.Series], pd.Series]
"""From ids to the keys that they are looked up by, each under the index of its id."""


class Match(NamedTuple):
    """The pairs of a listed id and a row that it names.

    Attributes:
        entries, rows: For each pair, the position in the list and that in the table.
        found: Whether each row of the table is listed.
        unmatched: The ``id`` and the ``reason`` of each distinct id that names no row.
        notes: Tell the user how the ids were matched, and which were not.
    """

    entries: Int[np.ndarray, " pairs"]
    rows: Int[np.ndarray, " pairs"]
    found: Bool[np.ndarray, " rows"]
    unmatched: pd.DataFrame
    notes: list[str]


def _spelling(ids: pd.Series) -> pd.Series:
    """Without letter case, and without what a spreadsheet does to a number."""
    words = plain_spelling(ids)
    if not words.str.contains(r"^\d").any():
        return words
    return words.str.replace(r"^0*(\d+)(\.0+)?$", r"\1", regex=True)


def _unversioned(ids: pd.Series) -> pd.Series:
    dotted = ids[ids.str.contains(".", regex=False)]
    return _spelling(dotted).str.replace(_VERSION, r"\1", regex=True)


def _first_word(ids: pd.Series) -> pd.Series:
    return _spelling(ids[ids.str.contains(" ", regex=False)].str.replace(" .*", "", regex=True))


def _parts(ids: pd.Series, separator: str = _SEPARATORS) -> pd.Series:
    """Each part, with and without its version."""
    joined = ids[ids.str.contains(separator)].str.replace(separator, "\n", regex=True)
    parts = joined.str.split("\n").explode().astype("str")
    return pd.concat([_spelling(parts), _unversioned(parts)])


def _named_parts(ids: pd.Series) -> pd.Series:
    """A bare number beside an id may be its score or its rank."""
    return _parts(ids).loc[lambda parts: parts.str.contains("[a-z]")]


def _members(ids: pd.Series) -> pd.Series:
    return _parts(ids, ";")


def _steps(ids: pd.Series) -> Iterator[tuple[str, Keys, Keys, bool]]:
    """How to match, the list's keys, the table's keys, and whether a key may name several ids."""
    yield "", pd.Series, pd.Series, False
    yield "without regard to letter case or number format", _spelling, _spelling, False
    version = "without their version suffixes"
    yield version, _spelling, _unversioned, False
    yield version, _unversioned, _spelling, False
    # X.1 and X.2 are one thing only where nearly every id has a suffix, and a stem to itself.
    if (dotted := ids.str.contains(r"\.\d")).mean() > 0.9 and (
        _unversioned(ids[dotted]).nunique() > 0.99 * ids[dotted].nunique()
    ):
        yield version, _unversioned, _unversioned, False
    part = "as one part of a longer id"
    yield part, _spelling, _parts, True
    yield part, _unversioned, _parts, False
    yield part, _named_parts, _spelling, False
    yield part, _members, _members, False
    yield part, _spelling, _first_word, False


def _keyed(keys: pd.Series, position: str) -> pd.DataFrame:
    return pd.DataFrame({"key": keys.array, position: keys.index})


def match_ids(listed: pd.Series, ids: pd.Series) -> Match:
    """Find the rows that a list names. An id is matched loosely only if it has no exact match.

    A loose match that could mean either of two ids is no match. But an id that is written out
    as a part of several, as a gene is in ``GENE|TRANSCRIPT``, names them all.
    """
    listed, ids = (s.astype("str").str.strip().reset_index(drop=True) for s in (listed, ids))
    listed = listed[listed.fillna("") != ""]
    table_keys = cache(lambda keys: keys(ids))
    left, unclear, steps = listed, [], []
    for how, ours, theirs, shared in _steps(ids):
        wanted, keys = ours(left), table_keys(theirs)
        # For many values, Arrow's own test is far faster than that of pandas.
        keys = keys[np.asarray(pc.is_in(pa.array(keys), pa.array(wanted[wanted != ""])))]
        pairs = _keyed(wanted, "entry").merge(_keyed(keys, "row"))
        pairs["id"] = ids.array.take(pairs["row"].to_numpy(int))
        several = (pairs.groupby("key")["id"].transform("nunique") > 1) & (not shared)
        unclear += pairs["entry"][several].unique().tolist()
        steps.append(pairs[~several].assign(how=how))
        left = left[~left.index.isin(steps[-1]["entry"])]
        if left.empty:
            break
    pairs = pd.concat(steps).drop_duplicates(["entry", "row"])
    entries, rows = pairs["entry"].to_numpy(int), pairs["row"].to_numpy(int)
    pairs["listed"] = listed.loc[entries].array

    left = left.drop_duplicates()
    reason = np.where(left.index.isin(unclear), "could mean several rows", "not in the table")
    oddities = {
        "are not in the table": left[reason == "not in the table"],
        "could mean several rows, and mark none": left[reason != "not in the table"],
        "are listed more than once": listed[listed.duplicated()],
        "mark more than one row": pairs["listed"][pairs["entry"].duplicated()],
    }
    notes = [
        f"{loose['listed'].nunique():,} of the listed ids were matched {how}, "
        f"such as {loose['listed'].iloc[0]!r} to {loose['id'].iloc[0]!r}."
        for how, loose in pairs[pairs["how"] != ""].groupby("how", sort=False)
    ] + [
        f"{odd.nunique():,} of the listed ids {what}: {some(odd.drop_duplicates())}."
        for what, odd in oddities.items()
        if len(odd)
    ]
    found = np.zeros(len(ids), bool)
    found[rows] = True
    return Match(entries, rows, found, pd.DataFrame({"id": left.array, "reason": reason}), notes)
