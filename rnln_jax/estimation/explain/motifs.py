"""The motifs that a DeepBind ensemble relies on, read from its first layer."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from jaxtyping import Array, Float, Int, UInt8
from scipy import special

from rnln_jax.core import DeepBind
from rnln_jax.core.deepbind import as_scanner
from rnln_jax.core.networks import Inputs, Variables
from rnln_jax.core.scanning import best_scores, best_windows
from rnln_jax.data.groups import sample_of_each_label
from rnln_jax.errors import InputError
from rnln_jax.estimation.explain.importance import ROWS_PER_LABEL
from rnln_jax.estimation.explain.metrics import auc
from rnln_jax.results.result import Result
from rnln_jax.scheduling.chunks import map_chunks, take
from rnln_jax.scheduling.programs import program
from rnln_jax.scheduling.scoring import mean_logits
from rnln_jax.scheduling.sizes import rows_at_once

Shares = Float[np.ndarray, "positions 4"]

_MOST = 10
_FEWEST_SITES = 10
_FEWEST_BITS = 0.25
_ALIKE = 0.7
_MATCH = 0.6
"""A window matches a motif if it has this share of the highest possible log-odds."""


class Motif(NamedTuple):
    """A pattern of bases.

    Attributes:
        consensus: The commonest base at each position, or n where none has half.
        importance: The out-of-fold AUC that is lost when its kernels are switched off.
        sites: How many known rows ``shares`` was counted from.
        shares: The share of A, C, G and T at each position.
    """

    consensus: str
    importance: float
    sites: int
    shares: pd.DataFrame


def information(shares: Shares) -> Float[np.ndarray, " positions"]:
    """In bits, from 0 where any base will do to 2 where only one will."""
    return 2 - special.entr(shares).sum(axis=1) / np.log(2)


def best_matches(
    motif: Motif, codes: UInt8[np.ndarray, "rows positions"], both_strands: bool
) -> Int[np.ndarray, " rows"]:
    """Where each sequence's best match to the motif starts, from 0, or −1 if it has none."""
    log_odds = np.log(4 * (motif.shares.to_numpy() + 0.01) / 1.04)
    starts = codes.shape[1] - len(log_odds) + 1
    if starts < 1:
        return np.full(len(codes), -1)
    scores = np.full((len(codes), starts), -np.inf)
    for strand in [log_odds, log_odds[::-1, ::-1]][: 1 + both_strands]:
        by_code = np.zeros((len(strand), 16))
        by_code[:, 0], by_code[:, [1, 2, 4, 8]] = -np.inf, strand
        total = sum(by_code[n, codes[:, n : n + starts]] for n in range(len(strand)))
        scores = np.maximum(scores, total)
    matches = scores.max(axis=1) >= _MATCH * log_odds.max(axis=1).sum()
    return np.where(matches, scores.argmax(axis=1), -1)


@partial(program, static=1)
def _best_sites(
    network: DeepBind, variables: Variables, x: Inputs
) -> tuple[Float[Array, "rows kernels width 4"], Float[Array, "rows kernels"]]:
    """Each first-layer kernel's best window in each row, and its activation there."""
    kernel, bias = as_scanner(**variables["params"]["input"])
    scanned = *network.strands(x), kernel
    return best_windows(*scanned).swapaxes(0, 1) + 0.25, best_scores(*scanned) + bias


def _switched_off(variables: Variables, kernels: list[int]) -> Variables:
    params = variables["params"]
    on = ~np.isin(np.arange(params["input"]["bias"].shape[-1]), kernels)
    return {"params": {**params, "input": {name: v * on for name, v in params["input"].items()}}}


def _of_each_kernel(
    network: DeepBind, variables: Variables, x: Float[np.ndarray, "rows inputs"]
) -> Iterator[tuple[int, Motif]]:
    """Each kernel's motif, from the rows in which it is at least half on."""
    size = min(rows_at_once(network, x), 256)
    windows, activations = map_chunks(partial(_best_sites, network), x, size, shared=(variables,))
    for kernel, activation in enumerate(activations.T):
        sites = windows[activation > max(np.quantile(activation, 0.99) / 2, 0), kernel]
        if len(sites) < _FEWEST_SITES:
            continue
        shares = sites.mean(axis=0, dtype=float)
        # A few sites agree by chance, by this many bits on average.
        telling = np.flatnonzero(information(shares) > _FEWEST_BITS + 4 / len(sites))
        if len(telling):
            shares = shares[telling[0] : telling[-1] + 1]
            letters = np.where(shares.max(axis=1) < 0.5, 4, shares.argmax(axis=1))
            consensus = "".join("ACGTn"[letter] for letter in letters)
            yield kernel, Motif(consensus, 0, len(sites), pd.DataFrame(shares, columns=[*"ACGT"]))


def _clarity(motif: Motif) -> float:
    """Its bits in all, which count for less if they come from few sites."""
    return information(motif.shares.to_numpy()).sum() * np.log(motif.sites)


def _likeness(first: Shares, second: Shares, both_strands: bool) -> float:
    """The cosine of two motifs' departures from even shares, at their best alignment."""
    a, b = first - 0.25, second - 0.25
    overlaps = [
        np.correlate(a.ravel(), strand.ravel(), "full")[3::4]  # whole positions only
        for strand in [b, b[::-1, ::-1]][: 1 + both_strands]
    ]
    return float(np.max(overlaps) / np.linalg.norm(a) / np.linalg.norm(b))


def find_motifs(fit: Result, table: pd.DataFrame) -> list[Motif]:
    """The most important distinct motifs of one split's networks, the best first.

    Kernels that found the same motif are shown by the clearest of them. They are
    switched off together, since each alone would seem to be of no use.
    """
    rows = sample_of_each_label(fit.z, ROWS_PER_LABEL, np.random.default_rng(0))
    ensemble, network = fit.model.ensemble.for_rows(rows), fit.model.ensemble.network
    if not isinstance(network, DeepBind):
        raise InputError("Motifs need a fit to sequences with a DeepBind network.")
    x, z = fit.model.encoder.encode(table.iloc[rows]), fit.z[rows]
    folds = [fold for fold in ensemble.first_split() if len(set(z[fold[1]])) == 2]
    found = [
        (motif, index, kernel)
        for index, (variables, _) in enumerate(folds)
        for kernel, motif in _of_each_kernel(network, variables, x[z])
    ]
    found.sort(key=lambda item: -_clarity(item[0]))
    families: list[tuple[Motif, dict[int, list[int]]]] = []
    for motif, index, kernel in found:
        for head, kernels in families:
            pair = head.shares.to_numpy(), motif.shares.to_numpy()
            if _likeness(*pair, network.both_strands) > _ALIKE:
                kernels.setdefault(index, []).append(kernel)
                break
        else:
            families.append((motif, {index: [kernel]}))

    def judge(index: int, off: list[int]) -> float:
        variables, unseen = folds[index]
        one = take(_switched_off(variables, off), None)
        return auc(mean_logits(network, one, x[unseen]), z[unseen])

    whole = [judge(index, []) for index in range(len(folds))]
    motifs = []
    for head, kernels in families:
        lost = sum(whole[index] - judge(index, off) for index, off in kernels.items())
        motifs.append(head._replace(importance=lost / len(folds)))
    motifs.sort(key=lambda motif: -motif.importance)
    return [motif for motif in motifs[:_MOST] if motif.importance > 0]
