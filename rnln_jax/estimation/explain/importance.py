"""Which columns matter: out-of-fold permutation importance."""

import dataclasses

import numpy as np
import pandas as pd
from jaxtyping import Float, Int

from rnln_jax.data.groups import sample_of_each_label
from rnln_jax.encoding.columns import NumberColumn, TextColumn
from rnln_jax.estimation.explain.metrics import auc, auc_slopes
from rnln_jax.estimation.rank.projection import is_projected
from rnln_jax.estimation.rank.rescoring import Rescorer
from rnln_jax.results.result import Result
from rnln_jax.scheduling.chunks import one_blas_thread

ROWS_PER_LABEL = 1000
_REPEATS = 5
_RESCORED_CELLS = 40_000
"""Columns × inputs for which the networks are run again. The rest get a linear estimate."""

_RESCORED_IF_WIDE = 20
_BATCH_CELLS = 1 << 22


def _raising_category(
    kind: TextColumn, changes: Float[np.ndarray, "rows span"], shifts: Float[np.ndarray, " rows"]
) -> str:
    """The category whose indicator correlates best with the score's change."""
    if kind.width < len(kind.categories):  # two share one input, of which the first has the top
        changes = np.hstack([changes, -changes])
    best = (shifts @ changes / (np.linalg.norm(changes, axis=0) + 1e-12)).argmax()
    return kind.categories[best] or "(blank)"


def _is_one_number(kind: NumberColumn | TextColumn) -> bool:
    return isinstance(kind, NumberColumn) and bool(kind.knots) and kind.width == 1


def _first_order(
    x: Float[np.ndarray, "rows inputs"],
    slopes: Float[np.ndarray, "rows inputs"],
    inputs: list[int],
    pulls: Float[np.ndarray, " rows"],
    donors: Int[np.ndarray, "repeats rows"],
) -> Float[np.ndarray, "some 3"]:
    """The importance, spread and direction of thousands of inputs, taking the AUC as linear too."""
    result, step = np.empty((len(inputs), 3)), max(_BATCH_CELLS // 16 // donors.size, 1)
    for start in range(0, len(inputs), step):
        own, slope = (part.take(inputs[start : start + step], axis=1) for part in (x, slopes))
        change = own[donors] - own
        shifts = change * slope
        losses = -pulls.astype("f4") @ shifts
        both, first, second = (
            np.einsum("kri,kri->i", *pair, dtype="f4").astype(float)
            for pair in ((change, shifts), (change, change), (shifts, shifts))
        )
        direction = both / np.sqrt(np.where(first * second > 0, first * second, np.nan))
        result[start : start + step] = np.c_[losses.mean(0), losses.std(0, ddof=1), direction]
    return result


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
    x = plain = np.asarray(dataclasses.replace(encoder, whitening=[]).encode(table.iloc[rows]))
    if encoder.whitening:
        encoder.whiten(x := plain.copy())
    rescorer = Rescorer(ensemble, x) if is_projected(ensemble.network, encoder) else None
    base = rescorer(np.zeros(0, int), x[:, :0]) if rescorer else ensemble.out_of_fold(x)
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

    def scores(columns: list[int]) -> Float[np.ndarray, "columns repeats rows"]:
        if rescorer:
            return np.stack([rescorer(np.r_[encoder.spans[c]], changes(c)) for c in columns])
        versions = np.stack(list(map(shuffled, columns)))
        return ensemble.out_of_fold(versions.reshape(-1, x.shape[1])).reshape(versions.shape[:3])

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
    most = _RESCORED_IF_WIDE if rescorer else max(_RESCORED_CELLS // encoder.width, 10)
    if len(rescored) > most:
        slopes, one_by_one = rescorer.slopes() if rescorer else ensemble.slopes(x), rescored
        encoder.whiten(slopes)  # the matrix is symmetric, so this is the chain rule
        if rescorer:
            simple = {c for c in rescored if _is_one_number(encoder.columns[c])}
            inputs = [encoder.spans[column].start for column in sorted(simple)]
            pulls = auc_slopes(base, z, weights)
            result[sorted(simple)] = _first_order(plain, slopes, inputs, pulls, donors)
            one_by_one = [column for column in rescored if column not in simple]
        for column in one_by_one:
            linear = changes(column) * slopes[:, encoder.inputs_of(column)]
            result[column] = measure(column, linear.sum(axis=2))
        # Bases have no gradient, so their column is always rescored.
        rescored.sort(key=lambda column: (encoder.columns[column].width > 0, -result[column, 0]))
        del rescored[most:]
    step = max(_BATCH_CELLS // (_REPEATS * x.size), 1)
    for start in range(0, len(rescored), step):
        batch = rescored[start : start + step]
        result[batch] = list(map(measure, batch, scores(batch) - base))
    numbers = pd.DataFrame(result, columns=["importance", "spread", "direction"])
    numbers.insert(0, "column", table.columns)
    ratios = dict(zip(fit.model.answer.bias.columns, fit.model.answer.bias.ratios, strict=True))
    numbers["bias_ratio"] = [ratios.get(name, np.nan) for name in table.columns]
    numbers["category"] = pd.array(categories, "str")
    return numbers.sort_values("importance", ascending=False, kind="stable", ignore_index=True)
