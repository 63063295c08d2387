"""Each column's part in a row's score, by integrated gradients (Sundararajan et al. 2017).

The score is the log-odds of P(y=1 | x). A row is compared with the average row, whose
encoded inputs are all 0, and whose sequence, if rows have one, is all N.
"""

import dataclasses
from functools import partial

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
from jaxtyping import Array, Float, Int, UInt64
from scipy import special

from rnln_jax.core.networks import Inputs, Variables, forward
from rnln_jax.data.memory import require_memory
from rnln_jax.encoding.sequences import SequenceEncoder
from rnln_jax.results.ensemble import FOLDS, Ensemble
from rnln_jax.results.model import Model
from rnln_jax.results.result import Result
from rnln_jax.scheduling.chunks import in_threads, map_chunks, one_blas_thread, take
from rnln_jax.scheduling.padding import padded_for_scoring
from rnln_jax.scheduling.programs import program
from rnln_jax.scheduling.sizes import rows_at_once

_STEPS = 16
_ANY_BASE = 15
_BLOCK_CELLS = 1 << 22


@partial(program, static=2)
def _along_path(
    network: nn.Module, width: int, variables: Variables, x: Inputs
) -> tuple[Float[Array, " rows"], Float[Array, "rows width"]]:
    """As the first ``width`` inputs grow from 0: the first logit, and the mean gradient."""
    moving, bases = x[:, :width], x[:, width:]

    def logits(inputs: Array) -> Array:
        return forward(network, variables, jnp.hstack([inputs, bases]))

    def add(step: Array, total: Array) -> Array:
        return total + jax.grad(lambda at: logits(at).sum())(moving * (step + 0.5) / _STEPS)

    zeros = jnp.zeros_like(moving)
    return logits(zeros), jax.lax.fori_loop(0, _STEPS, add, zeros) / _STEPS if width else zeros


def _mean_path(
    ensemble: Ensemble,
    width: int,
    x: Float[np.ndarray, "rows inputs"],
    places: Int[np.ndarray, " rows"],
) -> tuple[Float[np.ndarray, " rows"], Float[np.ndarray, "rows width"]]:
    """`_along_path` for the ensemble. A row of the fit meets only networks that held it out."""
    start, slopes = np.zeros(len(x)), np.zeros((len(x), width), np.float32)
    variables, moving = ensemble.variables, width
    if width == x.shape[1]:
        variables, x = padded_for_scoring(ensemble.network, variables, x)
        moving = x.shape[1]
    voices, size = np.zeros(len(x), np.float32), rows_at_once(ensemble.network, x)
    if len(x) <= 5000:  # a network sees a fifth of them, and a block is padded to its size
        size = min(size, 32 if len(x) <= 200 else 256)
    path = partial(_along_path, ensemble.network, moving)

    def of_network(index: int) -> list[tuple[np.ndarray, ...]]:
        unseen, one = places < 0, (take(variables, index),)
        if ensemble.folds is not None:
            unseen |= ensemble.folds[index // FOLDS, places] == index % FOLDS
        rows = np.flatnonzero(unseen)
        # A block at a time stays on this host. Others may have been given other rows.
        blocks = (rows[first : first + size] for first in range(0, len(rows), size))
        return [(block, *map_chunks(path, x[block], size, shared=one)) for block in blocks]

    with in_threads(of_network, range(len(ensemble.weights))) as networks:
        for weight, blocks in zip(ensemble.weights.tolist(), networks, strict=True):
            for rows, first, gradient in blocks:
                start[rows] += weight * first
                slopes[rows] += weight * gradient[:, :width]
                voices[rows] += 1
    return start / voices, slopes / voices[:, None]


def _network_parts(
    model: Model, table: pd.DataFrame, places: Int[np.ndarray, " rows"], usual: float
) -> Float[np.ndarray, "rows columns"]:
    """The parts on the ensemble's own scale, on which the average row scores ``usual``."""
    encoder, parts = model.encoder.by_column(), np.zeros(table.shape)
    plain = dataclasses.replace(encoder, whitening=[]).encode(table)
    x = plain.copy()
    encoder.whiten(x)
    start, slopes = _mean_path(model.ensemble, encoder.spans[-1].stop, x, places)
    encoder.whiten(slopes)  # the matrix is symmetric, so this is the chain rule
    if filled := [index for index, column in enumerate(encoder.columns) if column.width]:
        firsts = [encoder.spans[index].start for index in filled]
        parts[:, filled] = np.add.reduceat(slopes * plain[:, : slopes.shape[1]], firsts, axis=1)
    if isinstance(encoder, SequenceEncoder):  # bases have no gradient, so they change in one step
        parts[:, encoder.position] = start - usual
    return parts


@one_blas_thread()
def contributions(
    fit: Result | Model, table: pd.DataFrame, places: Int[np.ndarray, " rows"] | None = None
) -> pd.DataFrame:
    """A frame like ``table``, whose rows add up to their scores less ``attrs["baseline"]``.

    Args:
        places: Where each row stood in the fit, or −1 for a new row. By default all are new.
    """
    model = fit.model if isinstance(fit, Result) else fit
    encoder, ensemble, calibration = model.encoder.by_column(), model.ensemble, model.calibration
    require_memory("The explanation of so many rows", 8 * table.size)
    if places is None or ensemble.folds is None:
        places = np.full(len(table), -1)
    average = np.zeros((1, *encoder.row_shape), np.float32)
    average[:, encoder.width :] = _ANY_BASE
    usual = ensemble.score(average).astype(float)
    baseline, score, new = calibration(usual).item(), np.empty(len(table)), places < 0
    if isinstance(fit, Result):
        ends = calibration.log_odds[[0, -1]]
        score[~new] = special.logit(fit.probability[places[~new]]).clip(*ends)
    if new.any():
        score[new] = calibration(ensemble.score(encoder.encode(table.iloc[new])))

    parts, step = np.empty(table.shape), max(_BLOCK_CELLS // average.size, 2000)
    for rows in (slice(start, start + step) for start in range(0, len(table), step)):
        own = _network_parts(model, table.iloc[rows], places[rows], usual.item())
        # The calibration only rises, so its mean slope scales a row's parts and keeps their signs.
        rise = own.sum(axis=1)
        rise = np.copysign(np.maximum(abs(rise), 1e-4), rise)
        own *= ((calibration(usual + rise) - baseline) / rise)[:, None]
        # The steps leave a small gap, and each fold's networks have a baseline of their own.
        sizes = abs(own) + 1e-12 * np.isin(np.arange(table.shape[1]), encoder.used)
        gap = score[rows] - baseline - own.sum(axis=1)
        parts[rows] = own + sizes * (gap / np.maximum(sizes.sum(axis=1), 1e-300))[:, None]
    frame = pd.DataFrame(parts, table.index, table.columns, copy=False)
    frame.attrs["baseline"] = baseline
    return frame


def places_in_fit(
    fitted: pd.Series, hashes: UInt64[np.ndarray, " rows"], index: pd.Index
) -> Int[np.ndarray, " rows"]:
    """Where each row stood among the ``fitted`` fingerprints, or −1. Its index settles a tie."""
    known = fitted.to_numpy()
    if np.array_equal(known, hashes):
        return np.arange(len(hashes))
    distinct, first = np.unique(known, return_index=True)
    places = np.r_[first, -1][pd.Index(distinct).get_indexer(pd.Index(hashes))]
    if fitted.index.is_unique and fitted.index.nlevels == index.nlevels:
        labelled = fitted.index.get_indexer(index)
        return np.where((labelled >= 0) & (known[labelled] == hashes), labelled, places)
    return places
