"""Rank the rows out of fold, with an ensemble of networks from the sweep."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Int

from rnln_jax.core import Schedule, Status
from rnln_jax.data.groups import draw_folds, sample_of_each_label
from rnln_jax.data.sample import Sample
from rnln_jax.errors import InputError
from rnln_jax.estimation.explain.metrics import auc
from rnln_jax.estimation.networks import choose_network
from rnln_jax.estimation.rank.plans import adam, choose_plan
from rnln_jax.estimation.rank.projection import Projector, is_projected
from rnln_jax.estimation.rank.trials import Trial, all_trials, models_for, sound_first
from rnln_jax.results.ensemble import FOLDS, Ensemble
from rnln_jax.results.settings import Settings
from rnln_jax.scheduling.chunks import Progress, pad, take
from rnln_jax.scheduling.sweeps import sweep

_KEPT_SPLITS = 12
_JUDGED_ROWS = 200_000
"""In a longer table, trials are compared and signal is tested on a sample."""

_SPLIT_CELLS = 6_400_000
"""Splits × rows in one sweep. Past it, trials share splits, so memory follows the table."""

_TRIALS_A_PROJECTION = 7
"""In a wide table, so many trials share a split, because each split must be screened."""


class Selection(NamedTuple):
    """The first pass: each trial's out-of-fold logits on some ``rows``, the best first."""

    rows: np.ndarray | slice
    logits: dict[Trial, Float[np.ndarray, " rows"]]
    chosen: list[Trial]


class Ranking(NamedTuple):
    """Each row's score from networks that did not see it, and those that will score new rows."""

    score: Float[np.ndarray, " rows"]
    ensemble: Ensemble


class Ranker:
    """Trains the networks of one fit, and counts them for ``progress``."""

    def __init__(
        self,
        sample: Sample,
        settings: Settings,
        rng: np.random.Generator,
        progress: Progress | None,
    ) -> None:
        self.sample, self.rng, self.progress = sample, rng, progress or (lambda *_: None)
        self.network = choose_network(settings, sample.encoder)
        self.plan = choose_plan(sample, settings)
        self.trials = all_trials(self.plan, sample.known_share, settings.theta11)
        self.repeats = self.plan.repeats(sample.rows)
        wide = is_projected(self.network, sample.encoder)
        self.projector = Projector(sample.x, sample.z) if wide else None
        self.done, self.total = 0, (len(self.trials) + self.plan.chosen * self.repeats) * FOLDS

    def _sweep(
        self,
        trials: list[Trial],
        folds: Int[np.ndarray, "splits rows"],
        rows: np.ndarray | slice,
        offset: np.ndarray | None,
    ) -> Iterator[tuple[Trial, Ranking]]:
        """The trials take the splits in turn. One in which a network diverged is left out."""
        sample, plan, models = self.sample, self.plan, models_for(trials, len(folds), self.rng)
        narrow = self.projector(folds) if self.projector else None
        trained = sweep(
            self.network,
            adam(plan.learning_rate, plan.rounds),
            narrow.x.reshape(-1, narrow.x.shape[-1]) if narrow else sample.x,
            sample.z,
            models,
            Schedule(plan.rounds, plan.batch),
            folds,
            progress=lambda count, _: self.progress(self.done + count, self.total),
            offset=offset,
            version=models.split * FOLDS + models.fold if narrow else None,
        )
        self.done += len(trials) * FOLDS
        x = sample.x[slice(0) if narrow else rows]
        for index, trial in enumerate(trials):
            variables, _, status = take(trained, slice(index * FOLDS, (index + 1) * FOLDS))
            split = index % len(folds)
            one = Ensemble(self.network, variables, np.ones(FOLDS), folds[[split]])
            score = one.for_rows(rows).out_of_fold(narrow.held_out(split, rows) if narrow else x)
            if (status == Status.OK).all() and np.isfinite(score).all():
                whole = replace(one, variables=narrow.widen(split, variables)) if narrow else one
                yield trial, Ranking(score, whole)

    def _train(
        self, wanted: list[Trial], rows: np.ndarray | slice, offset: np.ndarray | None = None
    ) -> Iterator[tuple[Trial, Ranking]]:
        """Each trial on new splits, with the scores of ``rows``, unless a network diverged."""
        sample, step, sound = self.sample, len(self.trials), 0
        splits = int(np.clip(_SPLIT_CELLS // sample.rows, 1, step))
        if self.projector:
            splits, step = self.projector.splits, _TRIALS_A_PROJECTION * self.projector.splits
        for start in range(0, len(wanted), step):
            part = wanted[start : start + step]
            folds = draw_folds(sample.groups, sample.z, min(len(part), splits), FOLDS, self.rng)
            # Padded, so that every sweep runs the same code.
            for trial, ranking in self._sweep(part, pad(folds, splits), rows, offset):
                sound += 1
                yield trial, ranking
        if not sound:
            raise InputError("Training diverged in every trial. Try another network.")

    def select(self) -> Selection:
        """Train every trial once, and choose by the out-of-fold AUC."""
        z, is_long = self.sample.z, self.sample.rows > _JUDGED_ROWS
        rows = sample_of_each_label(z, _JUDGED_ROWS // 2, self.rng) if is_long else slice(None)
        logits = {trial: ranking.score for trial, ranking in self._train(self.trials, rows)}
        order = sorted(logits, key=lambda trial: -auc(logits[trial], z[rows]))
        chosen = sound_first(order, logits[order[0]], z[rows], self.sample.known_share)
        return Selection(rows, {t: logits[t] for t in order}, chosen[: self.plan.chosen])

    def rank(
        self, selection: Selection, offset: Float[np.ndarray, " rows"] | None = None
    ) -> Ranking:
        """Train the chosen trials on new splits, which leave behind the luck of being chosen.

        With an ``offset`` to each row's log-odds of θ₁₁, the networks leave that bias out of g.
        """
        wanted = selection.chosen * self.repeats
        self.total = self.done + len(wanted) * FOLDS
        score, count, kept = np.zeros(self.sample.rows), 0, []
        for trial, (logits, one) in self._train(wanted, slice(None), offset):
            # Each trial counts alike, however widely its logits spread.
            weight = 1 / max(float(selection.logits[trial].std()), 1e-3)
            score, count = score + weight * logits, count + 1
            if count <= _KEPT_SPLITS:
                kept.append(replace(one, weights=weight * one.weights))
        return Ranking(score / count, Ensemble.join(kept))
