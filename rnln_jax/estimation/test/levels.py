"""Whether a few discrete columns make the whole ranking.

Elsewhere, a flat stretch of the label rate below the top suggests a kind of positive that is
little known. But equal rows have one label rate whatever share of them is positive, so among a
few levels flatness is no evidence of bias.
"""

import numpy as np
import pandas as pd
from jaxtyping import Int

from rnln_jax.data.groups import sample_of_each_label
from rnln_jax.data.sample import Sample
from rnln_jax.encoding.columns import NumberColumn
from rnln_jax.estimation.curve.bins import PerRow
from rnln_jax.estimation.test.search import ties
from rnln_jax.estimation.test.signal import p_value_within

_MOST_VALUES, _MOST_LEVELS, _MOST_COLUMNS, _ROWS = 6, 16, 100, 5000
_CLEAR, _NOTHING_MORE = 1e-9, 0.02


def _discrete_inputs(sample: Sample, rows: Int[np.ndarray, " some"]) -> np.ndarray:
    """Indicators, flags and numbers with few values, each as whole numbers from 0."""
    encoder = sample.encoder.by_column()
    x, inputs = sample.x[rows, : encoder.width], []
    encoder.whiten(x, -1)
    parts = list(zip(encoder.columns, encoder.spans, strict=True))
    if encoder.is_wide:
        tie = ties(x, sample.z[rows])
        parts = sorted(parts, key=lambda part: -tie[part[1]].max(initial=0))[:_MOST_COLUMNS]
    for column, span in parts:
        own = np.asarray(x[:, span])
        if isinstance(column, NumberColumn) and len(column.knots) > 2:
            if len(column.knots) <= _MOST_VALUES:
                inputs.append(abs(own[:, :1] - column.outputs).argmin(axis=1))
        elif own.size:
            inputs += list(own.T > 0)
    return np.array(inputs, np.int8).reshape(-1, len(rows)).T


def has_few_levels(sample: Sample, score: PerRow) -> bool:
    """The score clearly tells the label, but not among rows that agree in a few columns."""
    rows = sample_of_each_label(sample.z, _ROWS, np.random.default_rng(0))
    inputs, z, level = _discrete_inputs(sample, rows), sample.z[rows], np.zeros(len(rows), int)
    if not inputs.size:
        return False
    groups = pd.factorize(sample.groups[rows])[0]
    if p_value_within(score[rows], level, z, groups) > _CLEAR:
        return False
    for best in np.argsort(-ties(inputs, z))[:_MOST_LEVELS]:
        finer = pd.factorize(level * _MOST_VALUES + inputs[:, best])[0]
        if finer.max() >= _MOST_LEVELS:
            break
        level = finer
    return p_value_within(score[rows], level, z, groups) > _NOTHING_MORE
