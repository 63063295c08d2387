"""Draw numbers on a given Matplotlib axes. Nothing here needs JAX or SciPy."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd
from jaxtyping import Bool

from rnln_jax.report.components import Components
from rnln_jax.report.figures import BLUE, GREY, ORANGE, legend_above, make_room_for, use_log_x

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Share = Literal["theta11", "hidden_share"]

PROFILE_MARGIN = 1.1
"""The room, in inches, that a log-likelihood of millions of rows needs on the left."""

_CLEAR_DIRECTION = 0.3
_SHARES = {
    "theta11": "θ₁₁: the share of positives that are known",
    "hidden_share": "Hidden share: P(y = 1 | z = 0)",
}


def draw_profile(
    axes: Axes,
    profile: pd.DataFrame,
    against: Share,
    estimate: float = np.nan,
    interval: tuple[float, float] | None = None,
    estimate_name: str = "Estimate",
    log_x: bool = False,
) -> None:
    """The paper's Figure 6 (against ``theta11``) or Figure 7 (against ``hidden_share``).

    Args:
        profile: The columns of ``profile.tsv``.
        estimate, interval: Values of ``against`` to mark with a line and a band.
        estimate_name: What the legend calls the line.
    """
    points = profile.dropna().sort_values(against)
    style = ".-" if len(points) < 100 else "-"
    axes.plot(points[against], points["log_likelihood"], style, color=BLUE)
    if not np.isnan(estimate):
        axes.axvline(estimate, color=ORANGE, ls="--", label=f"{estimate_name}: {estimate:.3g}")
        if interval is not None and interval[0] < interval[1]:
            axes.axvspan(*interval, color=ORANGE, alpha=0.15, linewidth=0, label="95% interval")
    axes.set(xlabel=_SHARES[against], ylabel="Log-likelihood")
    axes.ticklabel_format(axis="y", style="plain", useOffset=False)
    if log_x:
        use_log_x(axes)
    legend_above(axes)


def draw_components(
    axes: Axes,
    components: Components,
    marked: Bool[np.ndarray, " rows"],
    names: tuple[str, str] = ("Known", "Unlabeled"),
) -> None:
    """The paper's Figures 4 and 5: rows on two principal components, some of them marked.

    ``names`` are what the legend calls the marked rows and the others.
    """
    across, up = components.points.T
    labels = [f"PC{n + 1} ({share:.0%} of variance)" for n, share in enumerate(components.shares)]
    if not components.shares[1]:
        up, labels[1] = np.random.default_rng(0).random(len(up)), "Random spread (there is no PC2)"
        axes.set_yticks([])
    for rows, name, colour, layer in (marked, names[0], BLUE, 3), (~marked, names[1], GREY, 2):
        dots: dict[str, Any] = {"color": colour, "markeredgewidth": 0, "zorder": layer}
        size = np.clip(60 / np.sqrt(rows.sum() + 1), 2, 4)
        axes.plot(across[rows], up[rows], "o", markersize=size, alpha=0.7, **dots)
        axes.plot([], [], "o", label=f"{name} ({rows.sum():,})", **dots)
    axes.set(xlabel=labels[0], ylabel=labels[1])
    axes.locator_params(axis="x", nbins=7)
    legend_above(axes)


def draw_label_rates(axes: Axes, rates: pd.DataFrame, line: float, line_name: str) -> None:
    """The label rate along the ranking, and a ``line`` to compare it with."""
    place = 100 * rates["top_share"]
    axes.vlines(place, rates["low"], rates["high"], color=BLUE, linewidth=1, alpha=0.6)
    axes.plot(place, rates["label_rate"], "o", color=BLUE, ms=4, label="Observed", clip_on=False)
    if rates["fitted"].notna().any():
        axes.plot(place, rates["fitted"], color="black", linewidth=1, label="Fitted")
    if not np.isnan(line):
        axes.axhline(line, color=ORANGE, ls="--", label=f"{line_name}: {line:.3g}")
    if place.min() < 0.5:
        use_log_x(axes)
    else:
        axes.set_xlim(0, 100)
    axes.set(xlabel="Place in the ranking (% from the top)", ylabel="Share of rows that are known")
    axes.set_ylim(bottom=0)
    legend_above(axes)


def draw_by_max_bias(axes: Axes, counts: pd.DataFrame, own: float) -> None:
    """The number of hidden positives against ``max_bias``, with the fit's ``own`` marked."""
    ratios = counts["max_bias"]
    axes.fill_between(
        ratios,
        counts["low"],
        counts["high"],
        color=BLUE,
        alpha=0.15,
        linewidth=0,
        label="95% interval",
    )
    axes.plot(ratios, counts["hidden"], "o-", color=BLUE, ms=4, label="Estimate")
    axes.axvline(own, color=ORANGE, ls="--", label=f"This fit: {own:g}")
    use_log_x(axes)
    axes.set(
        xticks=ratios,
        xlabel="Largest bias allowed for (max_bias)",
        ylabel="Unlabeled rows that are positive",
    )
    axes.set_ylim(bottom=0)
    legend_above(axes)


def draw_roc(axes: Axes, roc: pd.DataFrame, point: tuple[float, float], label: str) -> None:
    """The corrected ROC curve, with the ``point`` at which rows are called positive."""
    axes.plot([0, 1], [0, 1], ":", color=GREY)
    axes.plot(roc["false_positive_rate"], roc["sensitivity"], color=BLUE, label=label)
    axes.plot(*point, "o", color=ORANGE, label="Cut at probability ½")
    axes.set(xlabel="False positive rate", ylabel="Sensitivity")
    legend_above(axes)


def draw_importances(axes: Axes, importances: pd.DataFrame, names: Sequence[str]) -> None:
    """A bar for each row of `RNLNClassifier.importances`, filled by its direction."""
    places, direction = np.arange(len(importances)), importances["direction"].to_numpy()
    importance, spread = importances["importance"].to_numpy(), importances["spread"].to_numpy()
    up, down = direction >= _CLEAR_DIRECTION, direction <= -_CLEAR_DIRECTION
    up |= importances["category"].notna().to_numpy()
    fills: list[dict[str, Any]] = [
        {"label": "Raises the score", "facecolor": BLUE, "edgecolor": BLUE},
        {"label": "Lowers the score", "facecolor": "white", "edgecolor": ORANGE, "hatch": "/////"},
        {"label": "Mixed", "facecolor": "white", "edgecolor": "dimgrey"},
    ]
    for rows, fill in zip((up, down, ~up & ~down), fills, strict=True):
        if rows.any():
            axes.barh(places[rows], importance[rows], 0.7, **fill)
    axes.hlines(places, importance - spread, importance + spread, color="black", linewidth=1)
    axes.set_yticks(places, names, parse_math=False, fontsize=8)
    make_room_for(axes, names, 8)
    axes.tick_params(axis="y", length=0)
    axes.locator_params(axis="x", nbins=5)
    spare = max(5 - len(places), 0) / 2  # or a lone bar would fill the figure
    axes.set(xlabel="AUC lost when shuffled", ylim=(len(places) - 0.4 + spare, -0.6 - spare))
    legend_above(axes, right=True)


def draw_recovery(
    axes: Axes, recovery: pd.DataFrame, candidates: int, found: int, auc: float
) -> None:
    """How many of the later finds the top of the ranking holds."""
    rank, share = recovery["rank"], recovery["share_found"]
    axes.step(rank, share, where="post", color=BLUE, label=f"This ranking (AUC {auc:.3f})")
    axes.plot(rank, rank / candidates, ":", color=GREY, label="Chance")
    use_log_x(axes)
    axes.set(xlabel="Candidates followed up", ylabel=f"Share of the {found:,} later finds")
    legend_above(axes)
