"""Read columns of text as numbers or categories, the way people write them."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from rnln_jax.errors import InputError

MISSING = ("", "na", "n/a", "n.a.", "nan", "null", "#n/a", "<na>", "\\n")
"""Missing in any column."""

_EXCEL_ERRORS = ("#div/0!", "#value!", "#num!", "#ref!", "#name?", "#null!")

NO_NUMBER = (*MISSING, *_EXCEL_ERRORS, "none", "nd", "n.d.", "missing", "--", *"-–—.?")
"""Missing among numbers. Among words these can be categories, such as the strand "-"."""

_TRUTH = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}
_NARROW = {code + 0xFEE0: code for code in range(0x21, 0x7F)}


class _Readings(NamedTuple):
    """A column's distinct words, read with each decimal mark. NaN where that fails."""

    codes: np.ndarray
    words: pd.Series
    present: np.ndarray
    with_point: np.ndarray
    with_comma: np.ndarray

    @property
    def readable_share(self) -> float:
        """The share of the cells, missing ones aside, that are numbers."""
        readable = ~np.isnan(self.with_point) | ~np.isnan(self.with_comma)
        present = self.present[self.codes].sum()
        return readable[self.codes].sum() / present if present else 0.0

    @property
    def marks(self) -> list[str]:
        """The decimal marks that some cell cannot be read without."""
        point, comma = ~np.isnan(self.with_point), ~np.isnan(self.with_comma)
        return [
            mark for mark, only in {".": point > comma, ",": comma > point}.items() if only.any()
        ]


def _read_with(words: pd.Series, mark: str, grouping: str) -> np.ndarray:
    groups = f"[{grouping} '\u00a0\u202f]"
    digits = rf"(([1-9]\d?\d?({groups}\d\d\d)+|\d+)([{mark}]\d*)?|[{mark}]\d+)"
    valid = words.str.fullmatch(rf"[+-]?({digits}(e[+-]?\d+)? ?%?|inf|infinity)")
    plain = words.where(valid).str.replace(f"{groups}|%", "", regex=True).str.replace(mark, ".")
    numbers = pa.array(plain).cast(pa.float64()).to_numpy(zero_copy_only=False)
    return np.where(words.str.endswith("%"), numbers / 100, numbers)


def plain_spelling(cells: pd.Series) -> pd.Series:
    """Trimmed and in lower case, with ASCII for full-width characters and the minus sign."""
    words = cells.str.replace("−", "-")
    if words.str.contains("[！-～]").any():
        words = words.str.translate(_NARROW)
    return words.str.strip().str.lower()


def _minus_in_front(words: pd.Series) -> pd.Series:
    """Read "(1.5)" and "1.5-" as negative, unless other cells write signs another way."""
    marked = words.str.fullmatch(r"\([\d.,][^()]*\)|[\d.,][^-]*-")
    if not marked.any() or words.str.contains(r"^-[.,]?\d|\+$").any():
        return words
    return words.mask(marked, "-" + words.str.strip("()-"))


def _read(cells: pd.Series) -> _Readings:
    codes, distinct = pd.factorize(cells)
    words = _minus_in_front(plain_spelling(pd.Series(distinct)))
    present = ~words.isin(NO_NUMBER).to_numpy()
    if words[present].isin(_TRUTH).all():
        numbers = words.map(_TRUTH).to_numpy(float)
        return _Readings(codes, words, present, numbers, numbers)
    return _Readings(
        codes, words, present, _read_with(words, ".", ","), _read_with(words, ",", ".")
    )


def _plain_numbers(cells: pd.Series) -> np.ndarray | None:
    """The quick way, for a column in which no cell needs interpreting."""
    try:
        return pa.array(cells.mask(cells.isin(["", "NA"]))).cast(pa.float64()).to_numpy(False)
    except pa.ArrowInvalid:
        return None


def _describe(cells: pd.Series, marked: np.ndarray) -> str:
    row = int(marked.argmax())
    return f"Column {cells.name!r} has {cells.iloc[row].strip()!r} in data row {row + 1}"


def _numbers(cells: pd.Series, reading: _Readings, marks: set[str]) -> np.ndarray:
    """Choose the decimal mark from the column itself, or else from the file's ``marks``."""
    codes, words, present, with_point, with_comma = reading
    not_point, not_comma = present & np.isnan(with_point), present & np.isnan(with_comma)
    if not_point.any() and not_comma.any():
        stray = not_point & not_comma
        if not stray.any():
            stray = min(not_point, not_comma, key=lambda failed: failed[codes].sum())
        raise InputError(
            f"{_describe(cells, stray[codes])}, which is not a number like the rest. Correct or "
            "clear the cell. In a fit, --keep uses such a column as categories, and --drop "
            "leaves it out."
        )
    if not_point.any() or not_comma.any():
        return (with_comma if not_point.any() else with_point)[codes]
    unclear = present & words.str.contains(",").to_numpy()
    if unclear.any() and len(marks) != 1:
        raise InputError(
            f"{_describe(cells, unclear[codes])}, where the comma could mark decimals or "
            "thousands. Save the table with decimal points and no thousands separators."
        )
    return (with_comma if marks == {","} else with_point)[codes]


def as_categories(cells: pd.Series) -> pd.Series:
    """Trimmed text, with NaN for a missing cell."""
    words = cells.str.replace("\u00a0", " ").str.strip()
    return words.mask(words.str.lower().isin(MISSING))


def parse_columns(
    table: pd.DataFrame,
    numbers: Collection[str] = (),
    text: Collection[str] = (),
    lenient: Collection[str] = (),
) -> pd.DataFrame:
    """Make each column float or text, with NaN for a missing cell.

    A column is numbers if most of its cells are, and then a stray word is an error.

    Args:
        table: Columns of text.
        numbers, text: Columns whose kind is already known.
        lenient: Columns that a stray word turns into text.
    """
    plain = {name: _plain_numbers(table[name]) for name in table if name not in text}
    readings = {name: _read(table[name]) for name, values in plain.items() if values is None}
    readings = {
        name: reading
        for name, reading in readings.items()
        if name in numbers or reading.readable_share >= (1 if name in lenient else 0.5)
    }
    if any(reading.words.str.contains(",").any() for reading in readings.values()):
        # Beside commas, even a plain "1.234" may be a thousand and more.
        readings |= {name: _read(table[name]) for name, v in plain.items() if v is not None}
    marks = {mark for reading in readings.values() for mark in reading.marks}

    def parse(name: str) -> np.ndarray | pd.Series:
        if name in readings:
            return _numbers(table[name], readings[name], marks)
        values = plain.get(name)
        return as_categories(table[name]) if values is None else values

    return pd.DataFrame({name: parse(name) for name in table}, index=table.index)
