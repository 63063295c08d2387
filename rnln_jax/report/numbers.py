"""The numbers behind the figures of a fit."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from jaxtyping import Int
from scipy import special

from rnln_jax.core import DeepBind
from rnln_jax.estimation.curve.posterior import Limits, fit_curves
from rnln_jax.estimation.curve.reading import read_estimate
from rnln_jax.estimation.explain.importance import permutation_importance
from rnln_jax.estimation.explain.metrics import Evaluation, evaluate
from rnln_jax.estimation.explain.motifs import Motif, find_motifs
from rnln_jax.report.components import Components, principal_components
from rnln_jax.report.reasons import Reason, Reasons
from rnln_jax.report.wording import wording
from rnln_jax.results.answer import hidden_share_of
from rnln_jax.results.result import Result
from rnln_jax.scheduling.chunks import in_threads, one_blas_thread

_RATIOS = 1, 2, 5, 10
_SHOWN_ROWS = 10_000
_SHOWN_KNOWN = 500
_SHOWN_CELLS = 20_000_000


class Numbers:
    """A fresh fit and the table that it saw. What is slow to compute is computed once."""

    def __init__(self, result: Result, X: Any) -> None:
        self.result, self.model, self.answer = result, result.model, result.model.answer
        self.table, self.known, self.words = result.table(X), result.z, wording(result.model)
        self.held_out = result.model.ensemble.folds is not None

    @cached_property
    def importances(self) -> pd.DataFrame:
        return permutation_importance(self.result, self.table)

    @cached_property
    def evaluation(self) -> Evaluation | None:
        """None without a list, or if the estimate leaves no negative rows."""
        result, answer = self.result, self.answer
        if self.words.no_list or not 0 < answer.prior < 1:
            return None
        rows = result.probability, self.known
        return evaluate(*rows, answer.prior, theta11=result.favour, two_samples=answer.two_samples)

    @cached_property
    def by_max_bias(self) -> pd.DataFrame | None:
        """The count under other values of ``max_bias``, if it came from the curve."""
        if (bins := self.result.bins) is None:
            return None
        answer, own = self.answer, self.model.settings.max_bias
        ratios, known_share = sorted({*_RATIOS, own}), answer.known / answer.rows
        answers = ({} if bins.offset.any() else {1: self.model.if_random}) | {own: answer}

        def line(index: int) -> list[float]:
            if at_hand := answers.get(ratios[index]):
                shares = np.array([at_hand.hidden_share, *at_hand.hidden_share_interval])
            else:
                rng = np.random.default_rng(0)
                limits = Limits(known_share, 1, ratios[index], answer.two_samples)
                _, prior, interval = read_estimate(fit_curves(bins, limits, rng), rng)
                shares = hidden_share_of(np.array([prior, *interval]), known_share)
            return [ratios[index], *shares * (answer.rows - answer.known)]

        with one_blas_thread(), in_threads(line, range(len(ratios))) as lines:
            return pd.DataFrame(list(lines), columns=["max_bias", "hidden", "low", "high"]).round(1)

    @cached_property
    def motifs(self) -> list[Motif] | None:
        """None for a network that has none to show. Without signal, any would be chance."""
        if not isinstance(self.model.ensemble.network, DeepBind):
            return None
        return [] if self.words.no_list else find_motifs(self.result, self.table)

    @cached_property
    def _reasons(self) -> Reasons | None:
        """For 1,000 candidates, or 100 where a row has many inputs."""
        leaders = self.result.order[: 1000 if self.model.encoder.row_shape[0] <= 200 else 100]
        return Reasons(self.result, self.table, leaders) if len(leaders) else None

    @cached_property
    def reasons_by_row(self) -> list[list[Reason]]:
        both_strands = getattr(self.model.ensemble.network, "both_strands", False)
        return self._reasons.by_row(self.motifs or [], both_strands) if self._reasons else []

    @cached_property
    def warning(self) -> str:
        """A sentence, if the top of the list is little more than the extreme of one column."""
        return self._reasons.warning() if self._reasons else ""

    @cached_property
    def shown(self) -> Int[np.ndarray, " shown"]:
        """The rows of a scatter plot: all, or a random sample with extra known rows."""
        order = np.random.default_rng(0).permutation(len(self.known))
        count = np.clip(_SHOWN_CELLS // self.model.encoder.row_shape[0], 1000, _SHOWN_ROWS)
        return np.union1d(order[:count], order[self.known[order]][:_SHOWN_KNOWN])

    @cached_property
    def components(self) -> Components:
        encoder = self.model.encoder.by_column()
        return principal_components(encoder.overview(self.table.iloc[self.shown]))

    @cached_property
    def label_rates(self) -> pd.DataFrame:
        """The share of known rows in bands of the ranking, with Wilson's 95% interval.

        Bands are narrow where positives are expected. Tied rows share a band, or the order
        of the table would show through.
        """
        probability = self.result.probability
        negated, tie, sizes = np.unique(-probability, return_inverse=True, return_counts=True)
        weights = sizes * (-3 * negated + probability.mean() + 1e-12)
        bands = np.clip(self.answer.known // 15, 4, 24)
        middles = (weights.cumsum() - weights / 2) / weights.sum()
        band = np.unique((middles * bands).astype(int), return_inverse=True)[1][tie]
        rows, known = np.bincount(band), np.bincount(band, self.known).astype(int)

        square = special.ndtri(0.975) ** 2
        centre = (known + square / 2) / (rows + square)
        margin = np.sqrt(square * (known * (rows - known) / rows + square / 4)) / (rows + square)
        return pd.DataFrame(
            {
                "top_share": (rows.cumsum() - rows / 2) / rows.sum(),
                "rows": rows,
                "known": known,
                "label_rate": known / rows,
                "low": np.where(known == 0, 0, centre - margin),
                "high": np.where(known == rows, 1, centre + margin),
                "fitted": np.bincount(band, self.result.label_rate) / rows,
            }
        )
