"""Rank the rows out of fold, with an ensemble of networks from the sweep."""

import math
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
from rnln_jax.estimation.test.signal import signal_p_value
from rnln_jax.results.ensemble import FOLDS, Ensemble
from rnln_jax.results.settings import Settings
from rnln_jax.scheduling.chunks import Progress, pad, take
from rnln_jax.scheduling.sweeps import sweep

_KEPT_SPLITS = 12
_JUDGED_ROWS = 200_000
"""In a longer table, trials are compared and signal is tested on a sample."""

_CLEAR_SIGNAL = 1e-5
"""So small a p-value that this second chance to pass adds next to no false alarms."""

_SPLIT_CELLS = 6_400_000
"""Splits × rows in one sweep. Past it, trials share splits, so memory follows the table."""

_TRIALS_A_PROJECTION = 7
"""In a wide table, so many trials share a split, because each split must be screened."""


class Selection(NamedTuple):
    """The first pass: the chosen trials with their logits' spread, and the test for signal."""

    spreads: dict[Trial, float]
    p_value: float


class Correction(NamedTuple):
    """What each row adds to the log-odds of θ₁₁, and the θ₁₁ of a row that adds nothing."""

    offset: Float[np.ndarray, " rows"]
    theta11: float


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
        self.given = settings.theta11
        self.trials = all_trials(self.plan, sample.known_share, self.given)
        self.repeats = self.plan.repeats(sample.rows)
        wide = is_projected(self.network, sample.encoder)
        self.projector = Projector(sample.x, sample.z) if wide else None
        self.done, self.total = 0, 0

    def _sweep(
        self,
        trials: list[Trial],
        folds: Int[np.ndarray, "splits rows"],
        rows: np.ndarray | slice,
        rounds: int,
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
            rounds=rounds,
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
        self,
        wanted: list[Trial],
        rows: np.ndarray | slice,
        rounds: int,
        offset: np.ndarray | None = None,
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
            for trial, ranking in self._sweep(part, pad(folds, splits), rows, rounds, offset):
                sound += 1
                yield trial, ranking
        if not sound:
            raise InputError("Training diverged in every trial. Try another network.")

    def _compare(self, rounds: int) -> Selection:
        """Train every trial once, and choose by the out-of-fold AUC."""
        sample, is_long = self.sample, self.sample.rows > _JUDGED_ROWS
        self.total = self.done + (len(self.trials) + self.plan.chosen * self.repeats) * FOLDS
        rows = (
            sample_of_each_label(sample.z, _JUDGED_ROWS // 2, self.rng) if is_long else slice(None)
        )
        z, trained = sample.z[rows], self._train(self.trials, rows, rounds)
        logits = {trial: ranking.score for trial, ranking in trained}
        order = sorted(logits, key=lambda trial: -auc(logits[trial], z))
        chosen = sound_first(order, logits[order[0]], z, sample.known_share)[: self.plan.chosen]
        p_value = signal_p_value([logits[t] for t in order], z, sample.groups[rows])
        return Selection({trial: float(logits[trial].std()) for trial in chosen}, p_value)

    def select(self) -> Selection:
        """Compare the trials after short training, or after all of it if that leaves any doubt."""
        rounds = math.ceil(self.plan.rounds * self.plan.trial_share)
        selection = self._compare(rounds)
        if rounds < self.plan.rounds and selection.p_value > _CLEAR_SIGNAL:
            return self._compare(self.plan.rounds)
        return selection

    def rank(self, selection: Selection, correction: Correction | None = None) -> Ranking:
        """Train the chosen trials on new splits, which leave behind the luck of being chosen.

        With a ``correction``, the networks leave that bias out of g. No trial's θ₁₁ then stays
        above the correction's: near 1 an offset hardly moves it, and g would follow the bias.
        """
        offset, most = correction or (None, 1.0)
        spreads = {
            trial._replace(theta11=self.given or min(trial.theta11, most)): spread
            for trial, spread in selection.spreads.items()
        }
        wanted = [*spreads] * self.repeats
        self.total = self.done + len(wanted) * FOLDS
        score, count, kept = np.zeros(self.sample.rows), 0, []
        for trial, (logits, one) in self._train(wanted, slice(None), self.plan.rounds, offset):
            # Each trial counts alike, however widely its logits spread, unless this run collapsed.
            weight = 1 / max(float(logits.std()), spreads[trial], 1e-3)
            score, count = score + weight * logits, count + 1
            if count <= _KEPT_SPLITS:
                kept.append(replace(one, weights=weight * one.weights))
        return Ranking(score / count, Ensemble.join(kept))
