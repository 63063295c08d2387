"""The report's figures, each with its caption and its numbers.

To add one, write a function from `Numbers` to `Panel` and name it in `PANELS`.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import zip_longest
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from jaxtyping import Bool

from rnln_jax.estimation.explain.motifs import information
from rnln_jax.messages import some
from rnln_jax.report import plots
from rnln_jax.report.figures import Plot, can_draw
from rnln_jax.report.logos import draw_logos
from rnln_jax.report.motifs import motif_table
from rnln_jax.report.numbers import Numbers
from rnln_jax.report.wording import wording
from rnln_jax.words import percent, shorten

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_BARS = 15
_LOGOS = 5
_LABEL = 32


@dataclass(frozen=True, eq=False)
class Panel:
    """A figure and what it shows. Where a fit cannot have it, the caption says why."""

    title: str
    caption: str
    plot: Plot | None = None
    numbers: pd.DataFrame | None = None

    @cached_property
    def figure(self) -> "Figure | None":
        return self.plot.figure() if self.plot else None


def _not_drawn(title: str, reason: str) -> Panel:
    return Panel(title, f"Not drawn, because {reason}.")


def _label_rate(fit: Numbers) -> Panel:
    rates, line, name = fit.label_rates, fit.answer.theta11, f"θ₁₁ ({fit.words.mark.lower()})"
    if fit.words.no_list:
        rates, line, name = rates.assign(fitted=np.nan), fit.known.mean(), "All rows"
    plot = Plot(partial(plots.draw_label_rates, rates=rates, line=line, line_name=name))
    caption = (
        f"The share of known rows in bands of the ranking, best first. {fit.words.rate} "
        "Bars are 95% intervals that treat rows as independent."
    )
    return Panel("Label rate along the ranking", caption, plot, rates)


def _max_bias(fit: Numbers) -> Panel | None:
    if fit.by_max_bias is None:
        return None
    draw = partial(plots.draw_by_max_bias, counts=fit.by_max_bias, own=fit.model.settings.max_bias)
    plot = Plot(draw, plots.PROFILE_MARGIN)
    caption = (
        "The count, if obvious positives may be up to this many times as likely to be known as "
        "others, beyond any bias that was corrected. The flatter the line, the less the answer "
        "leans on that limit."
    )
    return Panel("How far the count leans on bias", caption, plot, fit.by_max_bias)


def _likelihood(fit: Numbers, against: plots.Share) -> Panel | None:
    if against not in fit.model.profile:
        return None
    answer, profile, is_theta = fit.model.if_random, fit.model.profile, against == "theta11"
    estimate, (low, high) = getattr(answer, against), getattr(answer, f"{against}_interval")
    interval = (low, high) if fit.held_out else None
    words = wording(replace(fit.model, answer=answer))
    draw = partial(
        plots.draw_profile,
        profile=profile,
        against=against,
        estimate=estimate,
        interval=interval,
        estimate_name=words.mark,
        log_x=is_theta and answer.theta11 < 0.05,
    )
    plot = Plot(draw, plots.PROFILE_MARGIN)
    share = "θ₁₁" if is_theta else "the hidden share"
    what = (
        "The out-of-fold log-likelihood of the likeliest label-rate curve"
        if fit.held_out
        else "The log-likelihood of the training rows"
    )
    caption = (
        f"{what} at each value of {share}, if the known rows are a random sample. {words.profile}"
    )
    return Panel(f"Likelihood against {share}", caption, plot, profile)


def _scatter(
    fit: Numbers, column: str, marked: Bool[np.ndarray, " rows"], names: tuple[str, str]
) -> tuple[Plot, pd.DataFrame]:
    draw = partial(
        plots.draw_components, components=fit.components, marked=marked[fit.shown], names=names
    )
    first, second = fit.components.points.T
    numbers = {"row": fit.shown + 1, "pc1": first, "pc2": second, column: 1 * marked[fit.shown]}
    return Plot(draw), pd.DataFrame(numbers)


def _pca_before(fit: Numbers) -> Panel:
    caption = "The rows on the first two principal components of the encoded columns."
    if fit.model.settings.sequence is not None:
        caption += " A sequence counts as the shares of its words of three bases."
    if len(fit.shown) < fit.answer.rows:
        caption += (
            f" These are {len(fit.shown):,} of {fit.answer.rows:,} rows: a random sample, "
            "with extra known rows so that they show."
        )
    drawn = _scatter(fit, "known", fit.known, ("Known", "Unlabeled"))
    return Panel("Before: the known rows", caption, *drawn)


def _pca_after(fit: Numbers) -> Panel:
    title = "After: the rows called positive"
    if fit.words.no_list:
        return _not_drawn(title, fit.words.no_list)
    caption = (
        "The same rows. Those called positive are the known ones and those with a chance "
        f"above ½, which need not add up to the estimate. {fit.words.caveat}"
    )
    called = fit.result.posterior > 0.5
    drawn = _scatter(fit, "called_positive", called, ("Called positive", "The rest"))
    return Panel(title, caption, *drawn)


def _roc(fit: Numbers) -> Panel:
    title = "Corrected ROC curve"
    if (evaluation := fit.evaluation) is None:
        return _not_drawn(title, fit.words.no_list or "the estimate leaves no negative rows")
    point = 1 - evaluation.specificity, evaluation.sensitivity
    label = f"AUC ({fit.words.mark.lower()}): {evaluation.auc:.3f}"
    plot = Plot(partial(plots.draw_roc, roc=evaluation.roc, point=point, label=label))
    caption = (
        "Positives against negatives, after allowing for the positives among the unlabeled "
        f"rows. At the cut, sensitivity is {percent(evaluation.sensitivity)} and specificity "
        f"{percent(evaluation.specificity)}. The curve is only as good as the prior. "
        + fit.words.caveat
    )
    return Panel(title, caption, plot, evaluation.roc)


def _label(name: str, names: list[str]) -> str:
    """A short name. Where others would shorten to the same, it shows the part that differs."""
    short = shorten(name, _LABEL)
    twins = {other for other in names if shorten(other, _LABEL) == short}
    if len(twins) == 1:
        return short
    parting = next(n for n, letters in enumerate(zip_longest(*twins)) if len(set(letters)) > 1)
    start = max(parting - 5, 7)
    return f"{name[:7]}…{shorten(name[start:], _LABEL - 8)}"


def _importance(fit: Numbers) -> Panel:
    title = "Which columns matter"
    if not fit.held_out:
        return _not_drawn(title, "the paper's recipe holds no rows out")
    top = fit.importances.head(_BARS)
    caption = (
        "The out-of-fold AUC (known against unlabeled) that is lost when a column is shuffled, "
        "± its standard deviation over shuffles. The fill says whether a larger value raises or "
        "lowers the score, and a text column shows the category that raises it. Columns that "
        "repeat each other look less important than they are."
    )
    if fit.answer.bias.columns:
        named = some([str(name)[:32] for name in fit.answer.bias.columns])
        star = " (starred)" * bool((top["bias_ratio"] > 0).any())
        caption += f" Bars are about being positive. What predicts being known{star}: {named}."
    if len(top) < len(fit.importances):
        caption += f" These are the top {len(top)} of {len(fit.importances):,}."
    if fit.words.no_list:
        caption += f" These differences may all be chance, because {fit.words.no_list}."
    full = [
        f"{name} = {shorten(category, 14)}" if isinstance(category, str) else str(name)
        for name, category in zip(top["column"], top["category"], strict=True)
    ]
    names = [_label(name, full) for name in full]
    for place, name in enumerate(names.copy()):
        if not can_draw(name) or name in names[:place]:
            names[place] = f"No. {place + 1}"
            caption += f" {names[place]} is “{shorten(full[place], 100)}”."
    names = [
        name + " *" * (ratio > 0) for name, ratio in zip(names, top["bias_ratio"], strict=True)
    ]
    plot = Plot(partial(plots.draw_importances, importances=top, names=names))
    return Panel(title, caption, plot, fit.importances)


def _motifs(fit: Numbers) -> Panel | None:
    title = "Which motifs matter"
    if fit.motifs is None:
        return None
    if not fit.motifs:
        return _not_drawn(title, fit.words.no_list or "no single motif stands out")
    shares = [motif.shares.to_numpy() for motif in fit.motifs[:_LOGOS]]
    logos = [each * information(each)[:, None] for each in shares]
    importances = [motif.importance for motif in fit.motifs[:_LOGOS]]
    plot = Plot(partial(draw_logos, logos=logos, importances=importances), 1.0)
    caption = (
        "What the first layer's kernels match in the known rows, and the out-of-fold AUC that is "
        "lost when they are switched off. A full stack is 2 bits. A motif that loses under 0.005 "
        f"may be chance. All {len(fit.motifs)} are in motifs.meme."
    )
    return Panel(title, caption, plot, motif_table(fit.motifs))


PANELS: dict[str, Callable[[Numbers], Panel | None]] = {
    "importance": _importance,
    "motifs": _motifs,
    "label_rate": _label_rate,
    "max_bias": _max_bias,
    "roc": _roc,
    "pca_before": _pca_before,
    "pca_after": _pca_after,
    "likelihood_theta11": partial(_likelihood, against="theta11"),
    "likelihood_hidden_share": partial(_likelihood, against="hidden_share"),
}
"""In the page's order, by file name. A function returns None to leave no trace in the page."""

_SLOW = "importance", "motifs", "max_bias"


def make_panels(fit: Numbers) -> Iterator[tuple[str, Panel]]:
    """The quick ones first, so that they can be drawn while the others are worked out."""
    for name in sorted(PANELS, key=lambda name: name in _SLOW):
        if panel := PANELS[name](fit):
            marked = panel.plot and panel.plot._replace(remark="Simulated data")
            yield name, replace(panel, plot=marked) if fit.result.simulated else panel
