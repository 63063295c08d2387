"""Figures, drawn without pyplot so that they need no screen and set no global state."""

from pathlib import Path
from typing import Literal

import pandas as pd
from matplotlib.figure import Figure

_BLUE, _ORANGE = "#0072B2", "#D55E00"  # from Okabe and Ito's colour-blind-safe palette

_AXES = {
    "theta11": "θ₁₁: the share of positives that are known",
    "hidden_share": "Hidden share: P(y = 1 | z = 0)",
}


def likelihood_figure(
    profile: pd.DataFrame,
    against: Literal["theta11", "hidden_share"],
    title: str = "In-sample likelihood",
) -> Figure:
    """The paper's Figure 6 (against ``theta11``) or Figure 7 (against ``hidden_share``)."""
    figure = Figure(figsize=(5.5, 3.8), layout="constrained")
    axes = figure.subplots()
    points = profile.dropna().sort_values("theta11")
    axes.plot(points[against], points["log_likelihood"], ".-", color=_BLUE, linewidth=1)
    best = points.nlargest(1, "log_likelihood")
    for x, y in zip(best[against], best["log_likelihood"], strict=True):
        axes.plot(x, y, "o", color=_ORANGE, label=f"Highest at {x:.2f}")
        axes.legend(frameon=False)
    axes.set(xlabel=_AXES[against], ylabel="Log-likelihood")
    axes.set_title(title, parse_math=False)
    axes.spines[["top", "right"]].set_visible(False)
    return figure


def save(figure: Figure, stem: Path) -> None:
    """Write a PNG and a PDF. They carry no date, so equal figures give equal files."""
    stem.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(f"{stem}.png", dpi=200)
    figure.savefig(f"{stem}.pdf", metadata={"CreationDate": None})
