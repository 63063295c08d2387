"""What each column of a table file is, where its cells alone would mislead."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from rnln_jax.encoding.sequences import plain_bases
from rnln_jax.errors import InputError
from rnln_jax.files.cells import (
    NO_NUMBER,
    Plain,
    parse_columns,
    plain_columns,
    plain_numbers,
    plain_spelling,
)
from rnln_jax.files.dates import dates_as_seconds, holds_dates
from rnln_jax.messages import some

_CHROMOSOME_COLUMN = r"(?i)(.*[ _.])?(chr|chrom|chromosome|seqnames?)([ _./](scaffold )?name)?"
_CHROMOSOME = r"[1-9]\d?"
_NAMED_CHROMOSOME = r"(chr_?)?([xyzwm]|xy|mt|mito|pt|un|[1-9]\d?[lrab])"
_SCAFFOLD = r"[a-z]{2,}[\w.]*\d[\w.]*"
_LIST = r"([-+]?[\d.]+(e[-+]?\d+)?|nan)(; ?([-+]?[\d.]+(e[-+]?\d+)?|nan))*;?"
_DNA = r"\s*(?i:[ACGTUN]{15})[A-Za-z\s]*"

_NINES = [10.0**digits - end for digits in range(2, 10) for end in (1, 0.1, 0.01)]
_CODES = np.array(
    [*_NINES, 2**15 - 1, 2**15, 2**16 - 1, 2**31 - 1, 2**31, 1e20, 1e30, 3.4028235e38]
)
"""With either sign, what instruments and programs write where there is no value."""

Span = tuple[float, float]


class Features(NamedTuple):
    """Columns of floats or text, with NaN for a missing cell.

    Attributes:
        settled: The columns that are known to be categories or dates, and so are no ids.
    """

    table: pd.DataFrame
    notes: list[str]
    settled: list[str]


def _samples(table: pd.DataFrame, names: Iterable[str]) -> dict[str, pd.Series]:
    """Some values of each of these columns that has anything in them but plain numbers."""
    found, step = {}, max(len(table) // 200, 1)
    for name in names:
        if plain_numbers(sample := table[name].iloc[::step]) is None:
            words = sample.str.strip()
            found[str(name)] = words[~words.str.lower().isin(NO_NUMBER)]
    return found


def dna_columns(table: pd.DataFrame, names: Iterable[str]) -> dict[str, float]:
    """Those of these columns that hold DNA or RNA, and the usual length of each."""
    return {
        name: words.str.len().median()
        for name, words in _samples(table, names).items()
        if words.str.fullmatch(_DNA).mean() > 0.8
    }


def with_sequence(cells: pd.Series, ids: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Which rows have a sequence, and a note on the others."""
    whole = (plain_bases(cells) != "").to_numpy()
    if not whole.any():
        raise InputError(f"No row has a sequence in column {cells.name!r}.")
    empty = ids[~whole].astype("str")
    note = f"Left out, since they have no sequence: {len(empty):,} records, {some(empty, 20)}."
    return whole, [note] * bool(len(empty))


def _holds_chromosomes(cells: pd.Series) -> bool:
    if re.fullmatch(_CHROMOSOME_COLUMN, str(cells.name)):
        return not cells.head(1000).str.contains(r"^[-\d]*[.,]\d*[1-9]").any()
    if not all(re.fullmatch(r"\s*([1-9]\d?[A-Za-z]?|\D.*|)\s*", cell) for cell in cells.array[:5]):
        return False
    words = plain_spelling(cells.drop_duplicates())
    words = words[~words.isin(NO_NUMBER)]
    numbered = words.str.fullmatch(_CHROMOSOME)
    named = words.str.fullmatch(f"{_NAMED_CHROMOSOME}|{_SCAFFOLD}")
    return bool(numbered.sum() > 1 and named.any() and (numbered | named).all())


def _holds_lists(cells: pd.Series) -> bool:
    words = cells.head(1000).dropna().str.lower()
    return bool(words.str.contains(";").any() and words.str.fullmatch(_LIST).all())


def blank_out(table: pd.DataFrame, missing: Sequence[str]) -> pd.DataFrame:
    """The table with the words of ``--missing`` cleared. -1 also stands for -1.0."""
    if not missing:
        return table
    words = map(re.escape, plain_spelling(pd.Series(missing, dtype="str")))
    pattern = "|".join(rf"{w}([.,]0+)?" if re.fullmatch(r"(\\-)?\d+", w) else w for w in words)
    return table.apply(lambda cells: cells.mask(plain_spelling(cells).str.fullmatch(pattern), ""))


def _without_codes(values: np.ndarray, fitted: Span | None) -> tuple[np.ndarray, list[float]]:
    """Make a code such as -9999 missing, if it lies far from the other values or the fit's."""
    codes: list[float] = []
    for end in np.fmin, np.fmax, np.fmin, np.fmax:
        code = end.reduce(values)
        if not (np.abs(abs(code) - _CODES) < 1e-7 * _CODES).any():
            continue
        rest = np.where(values == code, np.nan, values)
        others = rest[np.isfinite(rest) & ~np.isin(np.abs(rest), _CODES[_CODES > 900])]
        if fitted is None and not len(others):
            continue
        low, high = fitted or (others.min(), others.max())
        gap = max(low - code, code - high)
        if gap > (high - low) * (1 if code < -900 else 10) or code < 0 <= low:
            values, codes = rest, [*codes, code]
    return values, codes


def read_features(
    table: pd.DataFrame,
    categories: Collection[str] = (),
    keep: Collection[str] = (),
    fitted: Mapping[str, Span | None] | None = None,
    problems: Mapping[str, str] | None = None,
    plain: Plain | None = None,
) -> Features:
    """Read each column as what it is. One error names all the columns that cannot be read.

    Args:
        categories, keep: The flags of those names.
        fitted: For new rows, the range that each column of numbers had in the fit.
        problems: What is already known to be wrong, by column.
        plain: The table's `plain_columns`, if they were already found.
    """
    numbers, problems, table = fitted or {}, dict(problems or {}), table.copy(deep=False)
    free = [name for name in table if name not in categories]
    plain = plain_columns(table) if plain is None else plain
    unclear = [name for name in free if name not in plain or re.fullmatch(_CHROMOSOME_COLUMN, name)]
    chromosomes = [name for name in unclear if fitted is None and _holds_chromosomes(table[name])]
    dates = [name for name, words in _samples(table, unclear).items() if holds_dates(words)]
    for name in dates:
        try:
            table[name] = dates_as_seconds(table[name])
        except InputError as error:
            problems |= {} if name in keep else {name: str(error)}
    coded = [*categories, *chromosomes]
    for name in coded if fitted is None else ():  # one missing cell turns the code 2 into 2.0
        table[name] = table[name].str.replace(r"^\s*(-?\d+)[.,]0\s*$", r"\1", regex=True)
    features = parse_columns(table, numbers, coded, keep, problems, plain)

    found: dict[float, list[str]] = {}
    respelt, lists = [], []
    for name, read in features.copy(deep=False).items():
        if name in keep:
            continue
        if read.dtype != float:
            if fitted is None and name not in coded and _holds_lists(read):
                lists.append(name)
            elif fitted is None and (cells := _without_slips(read)) is not read:
                features[name] = cells
                respelt.append(name)
        else:
            values, codes = _without_codes(read.to_numpy(), numbers.get(name))
            for code in codes:
                features[name] = values
                found.setdefault(code, []).append(name)
    if fitted is None:  # or the encoder would take text that is all digits for numbers
        features = features.astype(dict.fromkeys(coded, "category"))
    features.attrs["dates"] = dates
    notes = [
        f"{code:.10g} was read as missing, since it lies far from all other values, in: "
        f"{some(names, 20)}.{' --keep leaves it a number.' * (fitted is None)}"
        for code, names in found.items()
    ]
    if respelt:
        notes.append(
            f"Rare spellings of a category were read as its usual one in: {some(respelt)}."
        )
    if chromosomes:
        notes.append(f"Read as categories, since they name chromosomes: {some(chromosomes)}.")
    if lists:
        notes.append(
            f"Left out, since they hold lists of numbers such as 3;8: {some(lists, 20)}. "
            "--keep makes them categories."
        )
    return Features(features.drop(columns=lists), notes, [*coded, *dates])


def _folded(words: pd.Series) -> pd.Series:
    """Without letter case, a closing period, or the .0 that one missing cell adds to codes."""
    return plain_spelling(words).str.replace(r"^(?:(-?\d+)[.,]0|(.*\w)\.)$", r"\1\2", regex=True)


def respell(cells: pd.Series, usual: Sequence[str]) -> pd.Series:
    """Read each category that is not ``usual`` as the one of those that it is a slip for."""
    words = pd.Series(usual, dtype="str")
    words = words.set_axis(_folded(words))
    odd = pd.Series(cells.dropna().unique()).loc[lambda found: ~found.isin(usual)]
    meant = _folded(odd).map(words[~words.index.duplicated(keep=False)]).set_axis(odd).dropna()
    return cells.map(meant).fillna(cells).astype("str") if len(meant) else cells


def _without_slips(cells: pd.Series) -> pd.Series:
    """A spelling with under a tenth of the rows of another, such as Liver for liver, is a slip."""
    if cells.head(1000).nunique() > 500:
        return cells
    counts = cells.value_counts()
    most = counts.groupby(_folded(pd.Series(counts.index)).array).transform("max")
    slips = 10 * counts < most
    return respell(cells, counts.index[~slips].tolist()) if slips.any() else cells
