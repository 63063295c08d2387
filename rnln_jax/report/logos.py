"""Draw motifs as sequence logos."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from jaxtyping import Float

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_COLOURS = {"A": "#009E73", "C": "#0072B2", "G": "#E69F00", "T": "#D55E00"}
_PITCH = 2.5
"""Bits from one logo's baseline to the next."""


def draw_logos(
    axes: Axes, logos: Sequence[Float[np.ndarray, "positions 4"]], importances: Sequence[float]
) -> None:
    """One logo a line, from each base's height in bits."""
    from matplotlib.font_manager import FontProperties
    from matplotlib.patches import PathPatch
    from matplotlib.path import Path
    from matplotlib.textpath import TextPath
    from matplotlib.transforms import Bbox, BboxTransform

    font = FontProperties(weight="bold")
    for base, (letter, colour) in enumerate(_COLOURS.items()):
        glyph = TextPath((0, 0), letter, prop=font)
        outline, copies = glyph.get_extents(), []
        for line, logo in enumerate(logos):
            for place, stack in enumerate(logo):
                rank = stack.argsort().argsort()  # the commonest base goes on top
                bottom, height = stack[rank < rank[base]].sum(), stack[base]
                box = Bbox.from_bounds(place + 0.04, bottom - line * _PITCH, 0.92, height)
                copies.append(glyph.transformed(BboxTransform(outline, box)))
        axes.add_artist(PathPatch(Path.make_compound_path(*copies), color=colour, linewidth=0))
    baselines = -_PITCH * np.arange(len(logos))
    lengths = [len(logo) for logo in logos]
    axes.hlines(baselines, 0, lengths, color="black", linewidth=0.5)
    names = [f"Motif {n}\nAUC −{lost:.3f}" for n, lost in enumerate(importances, 1)]
    axes.set_yticks(baselines + 1, names, fontsize=8)
    axes.set(xlim=(-0.2, max(*lengths, 12)), ylim=(baselines[-1] - 0.3, 2.1), xlabel="Bases")
    axes.locator_params(axis="x", integer=True)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
