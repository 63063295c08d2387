"""Fit one possible cause of bias, to see whether it sways which positives become known.

A column that tells of the class matters less and less as rows become surely positive. One that
sways the labelling multiplies the label rate even there. So, for a column's inputs b,

    P(known) = σ(a + β·b) · g(u₀ + λ(u − u₀) + γ·b)

is fitted with and without β. u ranks the rows with the column and u₀ without it. λ and γ let
the column tell of the class in any way that the networks found, or in a straight line.

One case is settled without λ and γ. If a column's blanks all but rule out being known, yet are
common among rows that look positive in every other way, they are taken for neglect.
"""

import warnings
from functools import cached_property
from typing import NamedTuple

import numpy as np
from jaxtyping import Float
from scipy import special
from scipy.cluster import vq

from rnln_jax.data.sample import Sample
from rnln_jax.estimation.curve.bins import PerRow
from rnln_jax.estimation.curve.peak import Design, maximise, start_at
from rnln_jax.estimation.rank.axes import Axes
from rnln_jax.estimation.rank.projection import is_projected
from rnln_jax.estimation.rank.ranking import Ranking
from rnln_jax.estimation.rank.rescoring import Rescorer
from rnln_jax.estimation.rank.screening import discoveries

Inputs = Float[np.ndarray, "rows inputs"]

_ROWS, _AXES = 4096, 16
_RULED_OUT, _AT_TOP = 0.1, 0.3
"""Neglected rows keep less than this part of their share among known rows, and more at the top."""

# Standard deviations beforehand, and the mean of λ
_INTERCEPT, _BETA, _GAMMA, _LAMBDA, _LAMBDA_MEAN = 1.8, 0.7, 0.25, 0.4, 0.6


class Cause(NamedTuple):
    """Some whole columns, some columns' blanks, and the centres of some kinds of row."""

    columns: tuple[int, ...] = ()
    blanks: tuple[int, ...] = ()
    centres: Inputs | None = None

    def __bool__(self) -> bool:
        return bool(self.columns or self.blanks) or self.centres is not None


class Fit(NamedTuple):
    """The log of the likelihood ratio, β, and the share of all positives that is then known."""

    gain: float
    beta: Float[np.ndarray, " inputs"]
    theta11: float


class Search:
    """Fits the formula to a sample of the rows, in which known ones may be over-represented."""

    def __init__(
        self,
        sample: Sample,
        ranking: Ranking,
        position: PerRow,
        design_effect: float,
        rng: np.random.Generator,
    ) -> None:
        known = min(sample.known, max(_ROWS // 2, _ROWS - sample.rows + sample.known))
        counts = np.array([min(sample.rows - sample.known, _ROWS - known), known])
        pools = np.flatnonzero(~sample.z), np.flatnonzero(sample.z)
        rows = np.concatenate([rng.choice(p, n, False) for p, n in zip(pools, counts, strict=True)])
        self.oversampling = np.diff(np.log(counts / [len(p) for p in pools]))[0]
        self.encoder, self.ensemble = sample.encoder.by_column(), ranking.ensemble.for_rows(rows)
        self.x, self.z, self.weight = sample.x[rows], sample.z[rows], 1 / design_effect
        self.plain = self.x[:, : self.encoder.width].copy()
        self.encoder.whiten(self.plain, -1)
        self.plain -= self.plain[self.z].mean(axis=0)
        self.sample = sample
        self.score, self.position = ranking.score[rows], position[rows]
        self.axis = np.sort(self.score), np.sort(self.position)
        wide = is_projected(self.ensemble.network, self.encoder)
        self.rescorer = Rescorer(self.ensemble, self.x) if wide else None
        self.unaltered = self._lowered(joined({}))

    def _lowered(self, inputs: np.ndarray) -> PerRow:
        """The scores with these inputs at the known rows' mean."""
        if self.rescorer:
            return self.rescorer(inputs, -self.plain[:, inputs])
        change = np.zeros(self.x.shape, "f4")
        change[:, inputs] = self.plain[:, inputs]
        self.encoder.whiten(change)
        return self.ensemble.out_of_fold(self.x - change)

    def inputs(self, cause: Cause) -> dict[int, np.ndarray]:
        """Those of each column. The last input of a number with blanks is their flag."""
        every, spans = np.arange(self.encoder.width), self.encoder.spans
        flags = {column: every[spans[column]][-1:] for column in cause.blanks}
        return flags | {column: every[spans[column]] for column in cause.columns}

    def without(self, inputs: np.ndarray) -> PerRow:
        """The rows' positions if these inputs were all at the known rows' mean."""
        if not len(inputs):
            return self.position
        lost = self.unaltered - self._lowered(inputs)
        return np.interp(self.score - lost, *self.axis)

    def blanks(self) -> list[Cause]:
        """The column whose blanks are most tied to the label, if they look like neglect."""
        columns = enumerate(self.encoder.columns)
        holed = tuple(n for n, column in columns if 0 < getattr(column, "missing_share", 0) < 1)
        if not holed:
            return []
        flags = joined(self.inputs(Cause(blanks=holed)))
        best = ties(self.plain[:, flags], self.z).argmax()
        flag = self.plain[:, flags[best]]
        unlike = flag * np.sign(flag[~self.z].mean()) > 1  # a flag's two values are 2 apart
        if unlike[self.z].mean() >= _RULED_OUT * unlike[~self.z].mean():
            return []
        position = self.without(flags)
        top = ~self.z & (position >= np.quantile(position[self.z], 0.25))
        also_at_top = top.any() and unlike[top].mean() > _AT_TOP * unlike[~self.z].mean()
        return [Cause(blanks=(holed[best],))] * bool(also_at_top)

    def suspects(self) -> list[int]:
        """The columns most tied to the label among the top rows."""
        top = self.position >= np.quantile(self.position[self.z], 0.25)
        tie = ties(self.plain[top], self.z[top])
        if self.encoder.is_wide:  # or chance ties would crowd out a column that tells the label
            overall = ties(self.plain, self.z) / self.z.std()
            tie[discoveries(overall, len(overall))] += tie.max()
        spans = {c: span for c, span in enumerate(self.encoder.spans) if span.stop > span.start}
        return sorted(spans, key=lambda column: -tie[spans[column]].max())

    @cached_property
    def _axes(self) -> Float[np.ndarray, "inputs axes"]:
        x = self.x[:, : self.encoder.width]
        x = x - x.mean(axis=0)
        return Axes.of(x, (x * x).mean(axis=0), _AXES).directions

    def kinds(self, count: int, rng: np.random.Generator) -> Cause:
        """Cluster the known rows, by k-means, on principal components if inputs are many.

        With many inputs for so few rows, each would pull a centre toward its own noise. Only known
        rows would then be near the small clusters, which would pass for bias.
        """
        known = self.x[self.z, : self.encoder.width]
        wide = self.encoder.is_wide or known.shape[1] > max(2 * _AXES, len(known) / 2)
        x = (known @ self._axes if wide else known).astype(float)
        if not x.size:
            return Cause(centres=np.zeros((1, self.encoder.width)))
        count = min(count, len(np.unique(x @ rng.random(x.shape[1]))))
        with warnings.catch_warnings(action="ignore"):  # an empty cluster does no harm
            centres = vq.kmeans2(x, count, minit="++", rng=rng)[0]
        return Cause(centres=centres @ self._axes.T if wide else centres)

    def design(self, cause: Cause) -> Design:
        """Two problems: without β, and with it."""
        own, flags = (joined(self.inputs(part)) for part in (cause, Cause(blanks=cause.blanks)))
        b, without = self.plain[:, own], self.without(own)
        gap = self.without(flags) - without if cause.columns else 0 * without
        if cause.centres is not None:
            kind = np.eye(len(cause.centres))[nearest(self.x, cause.centres)]
            b = np.hstack([b, kind - kind[self.z].mean(axis=0)])
        gamma = np.full(b.shape[1], _GAMMA)
        gamma[: len(own)][np.isin(own, flags)] = 0
        both = np.ones((2, 1), "f4")
        on_log_odds = both[..., None] * np.vstack(
            [np.full_like(gap, _INTERCEPT), _BETA * b.T], dtype="f4"
        )
        on_log_odds[0, 1:] = 0
        # About e times the overall odds of being known
        usual = special.logit((self.z.sum() + 1) / (len(gap) + 2)) - self.oversampling + 1
        return Design(
            both * (without + _LAMBDA_MEAN * gap),
            both * np.full_like(gap, usual),
            both[..., None] * np.vstack([_LAMBDA * gap, gamma[:, None] * b.T], dtype="f4"),
            on_log_odds,
            self.weight * self.z,
            self.weight * ~self.z,
            self.oversampling,
        )

    def fit(self, design: Design) -> Fit:
        middle, early = np.quantile(design.position[0, self.z], [0.2, 0.02])
        values, points = maximise(design, start_at(design, middle), start_at(design, early, 2))
        if abs(values[1] - values[0]) > 2:  # or the other problem may only have missed this peak
            values, points = maximise(design, points, points[::-1])
        scores = points[1, -design.on_log_odds.shape[1] :]
        of_known = (design.log_odds[1] + scores @ design.on_log_odds[1])[self.z]
        return Fit(values[1] - values[0], _BETA * scores[1:], 1 / (1 + np.exp(-of_known).mean()))


def joined(inputs: dict[int, np.ndarray]) -> np.ndarray:
    return np.concatenate([np.zeros(0, int), *inputs.values()])


def ties(x: Inputs, z: np.ndarray) -> Float[np.ndarray, " inputs"]:
    """In proportion to each input's correlation with the label, without its sign."""
    x = x - x.mean(axis=0)
    return np.abs((z - z.mean()) @ x) / np.sqrt((x * x).sum(axis=0) + 1e-6)


def nearest(x: Inputs, centres: Inputs) -> np.ndarray:
    closeness = x[:, : centres.shape[1]] @ centres.T.astype("f4")
    return (closeness - np.square(centres, dtype="f4").sum(axis=1) / 2).argmax(axis=1)
