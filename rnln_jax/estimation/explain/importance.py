"""Which columns matter: out-of-fold permutation importance."""

import dataclasses

import numpy as np
import pandas as pd
from jaxtyping import Float

from rnln_jax.data.groups import sample_of_each_label
from rnln_jax.encoding.columns import TextColumn
from rnln_jax.estimation.explain.metrics import auc
from rnln_jax.results.result import Result
from rnln_jax.scheduling.chunks import one_blas_thread

ROWS_PER_LABEL = 1000
_REPEATS = 5
_RESCORED_CELLS = 40_000
"""Columns × inputs for which the networks are run again. The rest get a linear estimate."""

_BATCH_CELLS = 1 << 22


def _raising_category(
    kind: TextColumn, changes: Float[np.ndarray, "rows span"], shifts: Float[np.ndarray, " rows"]
) -> str:
    """The category whose indicator correlates best with the score's change."""
    if kind.width < len(kind.categories):  # two share one input, of which the first has the top
        changes = np.hstack([changes, -changes])
    best = (shifts @ changes / (np.linalg.norm(changes, axis=0) + 1e-12)).argmax()
    return kind.categories[best] or "(blank)"


@one_blas_thread()
def permutation_importance(fit: Result, table: pd.DataFrame) -> pd.DataFrame:
    """For each column, what shuffling it costs in AUC of known against unlabeled rows.

    Each row is scored only by the networks that did not see it. The result has
    ``importance``, its ``spread`` (the standard deviation over shuffles) and
    ``direction``: the correlation between a number's change and the score's, or NaN
    for text, which has the ``category`` that raises the score most.
    Known rows are weighted by 1 / θ₁₁, so those are about being positive, where
    ``bias_ratio`` is about being known. In a wide table, only the columns that the score's
    gradient marks as the most important are rescored; the others keep that first-order estimate.
    """
    rng, encoder = np.random.default_rng(0), fit.model.encoder.by_column()
    rows = sample_of_each_label(fit.z, ROWS_PER_LABEL, rng)
    z, ensemble = fit.z[rows], fit.model.ensemble.for_rows(rows)
    plain = dataclasses.replace(encoder, whitening=[]).encode(table.iloc[rows])
    x = plain.copy()
    encoder.whiten(x)
    base = ensemble.out_of_fold(x)
    weights = 1 / fit.favour[rows]
    base_auc = auc(base, z, weights)
    # The sample over-represents known rows, so the unlabeled ones supply the new values.
    donors = rng.choice(np.flatnonzero(~z), (_REPEATS, len(rows)))

    def changes(column: int) -> Float[np.ndarray, "repeats rows span"]:
        own = plain[:, encoder.inputs_of(column)]
        return own[donors] - own

    def shuffled(column: int) -> Float[np.ndarray, "repeats rows inputs"]:
        span, change = encoder.inputs_of(column), changes(column)
        # Whitening is linear, and touches a column's first input at most.
        spill = np.eye(1, x.shape[1], span.start, np.float32)
        encoder.whiten(spill)
        spill[0, span.start] -= 1
        versions = x + change[..., :1] * spill
        versions[..., span] += change
        return versions

    categories: list[str | None] = [None] * len(encoder.columns)

    def measure(column: int, shifts: Float[np.ndarray, "repeats rows"]) -> list[float]:
        losses = [base_auc - auc(base + shift, z, weights) for shift in shifts]
        kind, change, direction = encoder.columns[column], changes(column)[..., 0], np.nan
        if getattr(kind, "knots", None) and shifts.std() * change.std():
            direction = np.corrcoef(change.ravel(), shifts.ravel())[0, 1]
        if isinstance(kind, TextColumn):
            moved = changes(column).reshape(shifts.size, -1)
            categories[column] = _raising_category(kind, moved, shifts.ravel())
        return [float(np.mean(losses)), float(np.std(losses, ddof=1)), direction]

    result, rescored = np.tile([0, 0, np.nan], (len(encoder.columns), 1)), encoder.used
    if len(rescored) > (most := max(_RESCORED_CELLS // encoder.width, 10)):
        slopes = ensemble.slopes(x)
        encoder.whiten(slopes)  # the matrix is symmetric, so this is the chain rule
        for column in rescored:
            linear = changes(column) * slopes[:, encoder.inputs_of(column)]
            result[column] = measure(column, linear.sum(axis=2))
        # Bases have no gradient, so their column is always rescored.
        rescored.sort(key=lambda column: (encoder.columns[column].width > 0, -result[column, 0]))
        del rescored[most:]
    step = max(_BATCH_CELLS // (_REPEATS * x.size), 1)
    for start in range(0, len(rescored), step):
        batch = rescored[start : start + step]
        versions = np.stack(list(map(shuffled, batch)))
        scores = ensemble.out_of_fold(versions.reshape(-1, x.shape[1])).reshape(versions.shape[:3])
        result[batch] = list(map(measure, batch, scores - base))
    numbers = pd.DataFrame(result, columns=["importance", "spread", "direction"])
    numbers.insert(0, "column", table.columns)
    ratios = dict(zip(fit.model.answer.bias.columns, fit.model.answer.bias.ratios, strict=True))
    numbers["bias_ratio"] = [ratios.get(name, np.nan) for name in table.columns]
    numbers["category"] = pd.array(categories, "str")
    return numbers.sort_values("importance", ascending=False, kind="stable", ignore_index=True)
