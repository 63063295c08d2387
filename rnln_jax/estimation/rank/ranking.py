"""Rank the rows out of fold, with an ensemble of networks from the sweep."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from jaxtyping import Float

from rnln_jax.core import Schedule, Status
from rnln_jax.data.groups import draw_folds, sample_of_each_label
from rnln_jax.data.sample import Sample
from rnln_jax.errors import InputError
from rnln_jax.estimation.explain.metrics import auc
from rnln_jax.estimation.networks import choose_network
from rnln_jax.estimation.rank.plans import adam, choose_plan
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
        self.done, self.total = 0, (len(self.trials) + self.plan.chosen * self.repeats) * FOLDS

    def _train(
        self, wanted: list[Trial], rows: np.ndarray | slice, offset: np.ndarray | None = None
    ) -> Iterator[tuple[Trial, Ranking]]:
        """Each trial on a new split, with the scores of ``rows``, unless a network diverged."""
        sample, plan, step = self.sample, self.plan, len(self.trials)
        training = self.network, adam(plan.learning_rate, plan.rounds), sample.x, sample.z
        splits, x, sound = int(np.clip(_SPLIT_CELLS // sample.rows, 1, step)), sample.x[rows], 0
        for start in range(0, len(wanted), step):
            part = wanted[start : start + step]
            folds = draw_folds(sample.groups, sample.z, min(len(part), splits), FOLDS, self.rng)
            trained = sweep(
                *training,
                models_for(part, splits, self.rng),
                Schedule(plan.rounds, plan.batch),
                pad(folds, splits),  # so that every sweep runs the same code
                progress=lambda count, _: self.progress(self.done + count, self.total),
                offset=offset,
            )
            self.done += len(part) * FOLDS
            for index, trial in enumerate(part):
                variables, _, status = take(trained, slice(index * FOLDS, (index + 1) * FOLDS))
                one = Ensemble(self.network, variables, np.ones(FOLDS), folds[[index % splits]])
                score = one.for_rows(rows).out_of_fold(x)
                if (status == Status.OK).all() and np.isfinite(score).all():
                    sound += 1
                    yield trial, Ranking(score, one)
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
