"""Motifs as sequence logos, as a table, and in MEME's format."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.font_manager import FontProperties
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from matplotlib.textpath import TextPath
from matplotlib.transforms import Bbox, BboxTransform

from rnln_jax.estimation.explain.motifs import Motif, information

_COLOURS = {"A": "#009E73", "C": "#0072B2", "G": "#E69F00", "T": "#D55E00"}
_PITCH = 2.5
"""Bits from one logo's baseline to the next."""


def draw_logos(axes: Axes, motifs: Sequence[Motif]) -> None:
    """One logo a line. A stack is as tall as its position's information, at most 2 bits."""
    font = FontProperties(weight="bold")
    for base, (letter, colour) in enumerate(_COLOURS.items()):
        glyph = TextPath((0, 0), letter, prop=font)
        outline, copies = glyph.get_extents(), []
        for line, motif in enumerate(motifs):
            shares = motif.shares.to_numpy()
            for place, stack in enumerate(shares * information(shares)[:, None]):
                rank = stack.argsort().argsort()  # the commonest base goes on top
                bottom, height = stack[rank < rank[base]].sum(), stack[base]
                box = Bbox.from_bounds(place + 0.04, bottom - line * _PITCH, 0.92, height)
                copies.append(glyph.transformed(BboxTransform(outline, box)))
        axes.add_artist(PathPatch(Path.make_compound_path(*copies), color=colour, linewidth=0))
    baselines = -_PITCH * np.arange(len(motifs))
    lengths = [len(motif.shares) for motif in motifs]
    axes.hlines(baselines, 0, lengths, color="black", linewidth=0.5)
    names = [f"Motif {n}\nAUC −{motif.importance:.3f}" for n, motif in enumerate(motifs, 1)]
    axes.set_yticks(baselines + 1, names, fontsize=8)
    axes.set(xlim=(-0.2, max(*lengths, 12)), ylim=(baselines[-1] - 0.3, 2.1), xlabel="Bases")
    axes.locator_params(axis="x", integer=True)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)


def motif_table(motifs: Sequence[Motif]) -> pd.DataFrame:
    """One row for each position of each motif."""
    rows = [
        (number, motif.consensus, motif.importance, motif.sites, position, *shares)
        for number, motif in enumerate(motifs, 1)
        for position, shares in enumerate(motif.shares.to_numpy(), 1)
    ]
    return pd.DataFrame(
        rows, columns=["motif", "consensus", "importance", "sites", "position", *"ACGT"]
    )


def as_meme(motifs: Sequence[Motif], both_strands: bool) -> str:
    """MEME's minimal motif format, which Tomtom and FIMO read."""
    blocks = [
        "MEME version 4",
        "ALPHABET= ACGT",
        "strands: + -" if both_strands else "strands: +",
        "Background letter frequencies\nA 0.25 C 0.25 G 0.25 T 0.25",
    ]
    for number, motif in enumerate(motifs, 1):
        lines = [
            f"MOTIF motif_{number} {motif.consensus.upper()}",
            f"letter-probability matrix: alength= 4 w= {len(motif.shares)} "
            f"nsites= {motif.sites} E= 0",
            *(" ".join(f"{share:.6f}" for share in row) for row in motif.shares.to_numpy()),
        ]
        blocks.append("\n".join(lines))
    return "\n\n".join(blocks) + "\n"
