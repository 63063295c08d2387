"""Read a column of dates as numbers."""

import pandas as pd

from rnln_jax.errors import InputError

_TIME = r"((?:[ t]\d{1,2}:\d\d.*)?)"
_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_CLEAR = (
    rf"(?:[12]\d{{3}}[-/.]\d\d?[-/.]\d\d?|\d\d?[- ]{_MONTH}[- ,]+\d\d(?:\d\d)?"
    rf"|{_MONTH} \d\d?,? \d{{4}}){_TIME}"
)
_YEAR_LAST = rf"^(\d\d?)[-/.](\d\d?)[-/.]((?:19|20)?\d\d){_TIME}$"
_VERSION = r"\d\.\d+\.\d\d|\d+\.\d\.\d\d"


def _are_dates(words: pd.Series) -> pd.Series:
    dated = words.str.fullmatch(f"{_CLEAR}|{_YEAR_LAST}", case=False)
    return dated & ~words.str.fullmatch(_VERSION)


def holds_dates(words: pd.Series) -> bool:
    """``words`` are some of a column's cells, none of them missing."""
    return bool(_are_dates(words).mean() > 0.5)


def _day_comes_first(words: pd.Series) -> bool:
    parts = words.str.lower().str.extract(_YEAR_LAST).dropna()
    first, second = parts[0].astype(int), parts[1].astype(int)
    if (first > 12).any() != (second > 12).any():
        return bool((first > 12).any())
    dotted = words.str.match(r"\d\d?\.").any()
    if (first > 12).any() or ((first != second).any() and not dotted):
        example = words[parts.index[first != second][0]]
        raise InputError(
            f"Column {words.name!r} has dates such as {example!r}, in which the day or the month "
            "could come first. Write them as 2024-01-31."
        )
    return bool(dotted)


def dates_as_seconds(cells: pd.Series) -> pd.Series:
    """The same column, with each date written as whole seconds since 1970."""
    codes, distinct = pd.factorize(cells)
    words = pd.Series(distinct, name=cells.name).str.strip()
    dates = words[_are_dates(words)]
    last = dates.str.match(_YEAR_LAST, case=False)
    if last.any() and _day_comes_first(dates[last]):
        dates = dates.str.replace(r"^(\d\d?)[-/.](\d\d?)[-/.]", r"\2/\1/", regex=True)
    times = pd.to_datetime(dates, format="mixed", utc=True, errors="coerce").dropna()
    words.loc[times.index] = times.dt.as_unit("s").astype("int64").astype("str")
    return words.take(codes).set_axis(cells.index)
