"""Read columns of text as numbers or categories, the way people write them."""

import shlex
from collections.abc import Collection, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from rnln_jax.errors import InputError
from rnln_jax.messages import some

MISSING = ("", "na", "n/a", "n.a.", "nan", "null", "#n/a", "<na>", "\\n")
"""Missing in any column."""

_EXCEL_ERRORS = ("#div/0!", "#value!", "#num!", "#ref!", "#name?", "#null!")

NO_NUMBER = (*MISSING, *_EXCEL_ERRORS, "none", "nd", "n.d.", "missing", "--", *"-–—.?")
"""Missing among numbers. Among words these can be categories, such as the strand "-"."""

_BLANK = pa.array(["", "NA"])
_TRUTH = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}
_FEW_WORDS, _MANY_NUMBERS = 3, 20
_WITH_UNIT = r"^-?(\d+[.,]\d+ ?([a-zµ°/]{1,6})|\d+ ([a-zµ°/]{1,6}))$"
_ASCII = {code + 0xFEE0: chr(code) for code in range(0x21, 0x7F)}
_ASCII |= dict.fromkeys(map(ord, "−–‐‑"), "-") | {0x200B: "", 0xFEFF: ""}

Plain = Mapping[str, np.ndarray]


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
    def strays(self) -> np.ndarray:
        """Which words are neither numbers nor missing."""
        return self.present & np.isnan(self.with_point) & np.isnan(self.with_comma)

    @property
    def are_spoilt_numbers(self) -> bool:
        """Many distinct numbers, beside a few words or each with a unit: no categories."""
        strays = self.words[self.strays]
        if len(strays) > _FEW_WORDS:
            strays = strays.head(1000).str.replace(_WITH_UNIT, r"\2\3", regex=True)
        return self.present.sum() > _MANY_NUMBERS and strays.nunique() <= _FEW_WORDS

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
    words = cells
    if not words.str.isascii().all():
        words = words.str.translate(_ASCII).str.normalize("NFC")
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


def plain_numbers(cells: pd.Series) -> np.ndarray | None:
    """The quick way, for a column in which no cell needs interpreting."""
    text = pa.array(cells.array)
    if pc.any(blank := pc.is_in(text, _BLANK)).as_py():
        text = pc.if_else(blank, None, text)
    try:
        text[:50].cast(pa.float64())  # a cast takes longer to fail than to succeed
        return text.cast(pa.float64()).to_numpy(False)
    except pa.ArrowInvalid:
        return None


def plain_columns(table: pd.DataFrame) -> Plain:
    """The `plain_numbers` of the columns that have them. Those need no closer look."""
    found = ((str(name), plain_numbers(cells)) for name, cells in table.items())
    return {name: values for name, values in found if values is not None}


def place(cells: pd.Series, position: int) -> str:
    """Where a cell is, for a message."""
    unit, where = cells.index.name, cells.index[position]
    if unit is None:
        return f"data row {position + 1:,}"
    return f"{unit} {where}" if isinstance(where, str) else f"{unit} {where:,}"


def _describe(cells: pd.Series, marked: np.ndarray) -> str:
    row = int(marked.argmax())
    return f"Column {cells.name!r} has {cells.iloc[row].strip()[:60]!r} in {place(cells, row)}"


def _flag(name: str, values: Collection[str]) -> str:
    """A flag that takes a list, ready to paste."""
    fields = (f'"{value}"' if "," in value else value for value in values)
    return f"--{name}={shlex.quote(','.join(fields))}"


def _refusal(problems: Mapping[str, str], words: Collection[str], in_fit: bool) -> InputError:
    ways = [f"pass {_flag('missing', words)} if that stands for no value"] * bool(words)
    if in_fit:
        ways += [f"pass {_flag('drop', problems)} to do without", "name categories in --categories"]
    advice = ", or ".join(["Correct the file", *ways])
    sentences = [*problems.values()]
    if len(sentences) > 30:
        sentences[30:] = [f"So do {len(sentences) - 30:,} more: {some([*problems][30:], 20)}."]
    return InputError("\n".join([*sentences, f"{advice}."]))


def _numbers(cells: pd.Series, reading: _Readings, marks: set[str]) -> np.ndarray:
    """Choose the decimal mark from the column itself, or else from the file's ``marks``."""
    codes, words, present, with_point, with_comma = reading
    not_point, not_comma = present & np.isnan(with_point), present & np.isnan(with_comma)
    if not_point.any() and not_comma.any():
        stray = not_point & not_comma
        if not stray.any():
            stray = min(not_point, not_comma, key=lambda failed: failed[codes].sum())
        raise InputError(f"{_describe(cells, stray[codes])}, which is not a number like the rest.")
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
    problems: Mapping[str, str] | None = None,
    ready: Plain | None = None,
) -> pd.DataFrame:
    """Make each column float or text, with NaN for a missing cell.

    A column is numbers if most of its cells are, and then a stray word is an error. One
    error names all such columns.

    Args:
        table: Columns of text.
        numbers, text: Columns whose kind is already known.
        lenient: Columns that a stray word turns into text.
        problems: What is already known to be wrong, by column.
        ready: Any `plain_columns` that were already found.
    """
    plain = {
        name: ready[name] if ready and name in ready else plain_numbers(table[name])
        for name in table
        if name not in text
    }
    readings = {name: _read(table[name]) for name, values in plain.items() if values is None}
    readings = {
        name: reading
        for name, reading in readings.items()
        if name in numbers
        or reading.readable_share >= (1 if name in lenient else 0.5)
        or (name not in lenient and reading.are_spoilt_numbers)
    }
    if any(reading.words.str.contains(",").any() for reading in readings.values()):
        # Beside commas, even a plain "1.234" may be a thousand and more.
        readings |= {name: _read(table[name]) for name, v in plain.items() if v is not None}
    marks = {mark for reading in readings.values() for mark in reading.marks}

    columns, problems, words = {}, dict(problems or {}), []
    for name in table:
        if name not in readings:
            values = plain.get(name)
            columns[name] = as_categories(table[name]) if values is None else values
            continue
        try:
            columns[name] = _numbers(table[name], readings[name], marks)
        except InputError as error:
            problems[name] = str(error)
            strays = table[name][readings[name].strays[readings[name].codes]].str.strip().unique()
            if len(strays) <= _FEW_WORDS:
                words += [word for word in strays if not any(map(str.isdigit, word))]
    if problems:
        raise _refusal(problems, dict.fromkeys(words), in_fit=not numbers)
    return pd.DataFrame(columns, index=table.index)
