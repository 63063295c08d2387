"""Notice new rows that are unlike those of the fit. The encoding would clip them unseen."""

import warnings

import numpy as np
import pandas as pd
from jaxtyping import Bool

from rnln_jax.encoding.columns import NumberColumn, TextColumn, as_numbers, as_words
from rnln_jax.encoding.encoder import Encoder
from rnln_jax.encoding.tables import TableEncoder
from rnln_jax.errors import InputError
from rnln_jax.messages import some

_SAMPLE_ROWS = 20_000
_ENOUGH_ROWS = 10
"""Fewer can all be odd by chance."""

_OTHER_SCALE = 30


class NewRowsWarning(UserWarning):
    """Some columns of the rows to score are unlike those of the fit."""


def _far(column: NumberColumn, values: np.ndarray) -> Bool[np.ndarray, " rows"]:
    """Beyond the fit's range by as much again. All values, if they are plainly in other units."""
    knots, low, high = np.array(column.knots), column.knots[0], column.knots[-1]
    with np.errstate(over="ignore"):
        far = np.isfinite(values) & (np.maximum(low - values, values - high) > high - low)
    sizes = np.abs(values[np.isfinite(values) & (values != 0)])
    if len(sizes) >= _ENOUGH_ROWS:
        usual = np.median(np.abs(knots[knots != 0]))
        grown = np.median(sizes) / _OTHER_SCALE > usual and (sizes > max(high, -low)).mean() > 0.05
        shrunk = np.median(sizes) < usual / _OTHER_SCALE and (values < low).mean() > 0.5
        if grown or shrunk:
            return np.isfinite(values) & (values != 0)
    return far


def _is_squeezed(column: NumberColumn, values: np.ndarray) -> bool:
    """Whether many values are all far nearer to 0 than the fit's usually were."""
    sizes, knots = np.abs(values[np.isfinite(values) & (values != 0)]), np.abs(column.knots)
    return len(sizes) >= _ENOUGH_ROWS and sizes.max() < np.median(knots[knots != 0]) / _OTHER_SCALE


def _span(values: np.ndarray) -> str:
    finite = values[np.isfinite(values)]
    return f"{finite.min():.3g} to {finite.max():.3g}"


def check_new_rows(encoder: Encoder, table: pd.DataFrame) -> None:
    """Warn of columns that are blank or far outside the fit, and stop if most rows are."""
    if not isinstance(encoder, TableEncoder):
        return
    table = table.iloc[:: -(-len(table) // _SAMPLE_ROWS)]
    enough = len(table) >= _ENOUGH_ROWS
    outside, odd, blank = np.zeros(len(table), bool), [], []
    for column, (name, cells) in zip(encoder.columns, table.items(), strict=True):
        if not column.width:
            continue
        if cells.isna().all():
            if enough and column.missing_share ** len(table) < 1e-3:
                blank.append(name)
        elif isinstance(column, TextColumn):
            codes, words = as_words(cells)
            seen = np.isin(words, column.categories)[codes[cells.notna()]]
            if enough and not seen.any() and sum(column.shares) - column.missing_share > 0.5:
                odd.append(f"{name!r} has only new categories, such as {words[0]!r}")
        elif column.knots:
            far = _far(column, values := as_numbers(cells))
            outside |= far
            if far.mean() >= 0.1 or _is_squeezed(column, values):
                fitted = _span(np.array(column.knots))
                odd.append(f"{name!r} runs from {_span(values)}, and in the fit from {fitted}")
    findings = [
        f"Unlike the fit: {'; '.join(odd[:10])}{'; and more' * (len(odd) > 10)}." * bool(odd),
        f"Wholly blank, unlike in the fit: {some(blank, 20)}." * bool(blank),
    ]
    if not (text := " ".join(findings).strip()):
        return
    if enough and (outside.mean() > 0.5 or len(blank) == len(encoder.used)):
        raise InputError(
            f"Most rows lie outside anything that was fitted, so they cannot be scored. {text} "
            "Give the columns the units and the order of the fit, or fit again without them."
        )
    warnings.warn(f"{text} The probabilities may be wrong.", NewRowsWarning, stacklevel=2)
