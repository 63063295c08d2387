"""Which columns matter: out-of-fold permutation importance."""

from functools import partial

import flax.linen as nn
import jax
import numpy as np
import pandas as pd
from jaxtyping import Array, Bool, Float, Int

from rnln_jax.core.chunks import map_chunks
from rnln_jax.core.networks import Inputs, Variables
from rnln_jax.core.scoring import weighted_mean
from rnln_jax.data.encoding import Encoder, NumberColumn
from rnln_jax.estimation.answer import Scorer
from rnln_jax.estimation.metrics import auc
from rnln_jax.estimation.settings import FOLDS

_ROWS_PER_LABEL = 1000
_REPEATS = 5
_RESCORED_CELLS = 40_000
"""Columns × inputs for which the networks are run again. The rest get a linear estimate."""


_Block = tuple[Float[Array, "rows networks"], Inputs]


def _held_out(network: nn.Module, variables: Variables, block: _Block) -> Float[Array, " rows"]:
    return weighted_mean(network, variables, block[0].T, block[1])


@partial(jax.jit, static_argnums=0)
def _slopes(network: nn.Module, variables: Variables, block: _Block) -> Inputs:
    return jax.grad(lambda x: _held_out(network, variables, (block[0], x)).sum())(block[1])


def permutation_importance(
    network: nn.Module,
    scorer: Scorer,
    folds: Int[np.ndarray, "splits rows"],
    encoder: Encoder,
    table: pd.DataFrame,
    z: Bool[np.ndarray, " rows"],
    rng: np.random.Generator,
) -> pd.DataFrame:
    """For each column, what shuffling it costs in AUC of known against unlabeled rows.

    Each row is scored only by the networks that did not see it. The result has
    ``importance``, its ``spread`` (the standard deviation over shuffles) and
    ``direction``: the correlation between a number's change and the score's, or NaN
    for text. In a wide table, only the columns that the score's gradient marks as the
    most important are rescored; the others keep that first-order estimate.
    """
    rows = np.concatenate(
        [rng.permutation(np.flatnonzero(z == label))[:_ROWS_PER_LABEL] for label in (False, True)]
    )
    z = z[rows]
    unseen = (folds[:, rows].T[..., None] == np.arange(FOLDS)).reshape(len(rows), -1)
    weights = (unseen * scorer.weights * FOLDS).astype(np.float32)
    plain = Encoder(encoder.columns, []).encode(table.iloc[rows])
    x = plain.copy()
    encoder.whiten(x)
    on_device = jax.device_put(scorer.variables)

    def score(x: Float[np.ndarray, "rows inputs"]) -> Float[np.ndarray, " rows"]:
        return map_chunks(partial(_held_out, network, on_device), (weights, x), 256)

    base = score(x)
    base_auc = auc(base, z)
    slopes = map_chunks(partial(_slopes, network, on_device), (weights, x), 256)
    encoder.whiten(slopes)  # the matrix is symmetric, so this is the chain rule
    # The sample over-represents known rows, so the unlabeled ones supply the new values.
    donors = rng.choice(np.flatnonzero(~z), (_REPEATS, len(rows)))

    def measure(column: int, exact: bool) -> tuple[float, float, float]:
        span = encoder.spans[column]
        changes = plain[:, span][donors] - plain[:, span]
        shifts = (changes * slopes[:, span]).sum(axis=2)
        for repeat in range(_REPEATS * exact):
            changed = plain.copy()
            changed[:, span] += changes[repeat]
            encoder.whiten(changed)
            shifts[repeat] = score(changed) - base
        losses = [base_auc - auc(base + shift, z) for shift in shifts]
        kind, direction = encoder.columns[column], np.nan
        if isinstance(kind, NumberColumn) and kind.knots and shifts.std() * changes[..., 0].std():
            direction = np.corrcoef(changes[..., 0].ravel(), shifts.ravel())[0, 1]
        return float(np.mean(losses)), float(np.std(losses, ddof=1)), direction

    result = np.tile([0, 0, np.nan], (len(encoder.columns), 1))
    used = np.array(encoder.used, int)
    for column in used:
        result[column] = measure(column, exact=False)
    for column in used[np.argsort(-result[used, 0])][: max(_RESCORED_CELLS // x.shape[1], 10)]:
        result[column] = measure(column, exact=True)
    return pd.DataFrame(result, columns=["importance", "spread", "direction"])
