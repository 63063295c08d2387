"""Blank figures and their files. Without pyplot, they need no screen and set no global state.

Matplotlib is imported on use, because a command leaves its drawing to another process.
"""

from __future__ import annotations

import io
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# From Okabe and Ito's colour-blind-safe palette.
BLUE, ORANGE, GREY = "#0072B2", "#D55E00", "#A0A0A0"

_WIDTH, _HEIGHT, _LEFT = 5.4, 3.8, 0.85
"""In inches. Margins are fixed, because a layout engine draws everything once more at each save."""


def _box(left: float) -> tuple[float, float, float, float]:
    return left / _WIDTH, 0.6 / _HEIGHT, 1 - (left + 0.2) / _WIDTH, 1 - 1.0 / _HEIGHT


class Plot(NamedTuple):
    """What to draw on one axes. It can be pickled if ``draw`` can.

    Attributes:
        left: The room for the y labels, in inches.
        remark: Written in the corner, so that it stays with the figure wherever that goes.
    """

    draw: Callable[[Axes], None]
    left: float = _LEFT
    title: str = ""
    remark: str = ""

    def figure(self) -> Figure:
        from matplotlib.figure import Figure

        figure = Figure(figsize=(_WIDTH, _HEIGHT))
        axes = figure.add_axes(_box(self.left))
        axes.spines[["top", "right"]].set_visible(False)
        self.draw(axes)
        # At a given height, a title is not measured against all the labels at each save.
        axes.set_title(self.title, y=1)
        if self.remark:
            figure.text(0.99, 0.99, self.remark, ha="right", va="top", fontsize=7, color="dimgrey")
        return figure


class Images(NamedTuple):
    """The files of a figure. Equal figures give equal files."""

    png: bytes
    pdf: bytes

    @classmethod
    def of(cls, figure: Figure) -> Images:
        png, pdf = io.BytesIO(), io.BytesIO()
        figure.savefig(png, format="png", dpi=200, pil_kwargs={"compress_level": 1})
        figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
        return cls(png.getvalue(), pdf.getvalue())

    def save(self, stem: Path) -> None:
        stem.parent.mkdir(parents=True, exist_ok=True)
        for kind, content in self._asdict().items():
            Path(f"{stem}.{kind}").write_bytes(content)


def legend_above(axes: Axes, right: bool = False) -> None:
    """Put the legend in one row over the axes, where it hides no data."""
    handles, labels = axes.get_legend_handles_labels()
    if handles:
        axes.legend(
            handles,
            labels,
            loc="lower right" if right else "lower left",
            bbox_to_anchor=(float(right), 1.01),
            ncols=len(handles),
            frameon=False,
            fontsize=9,
            borderaxespad=0,
            borderpad=0.2,
            columnspacing=1.2,
            handlelength=1.4,
            handletextpad=0.5,
        )


def use_log_x(axes: Axes) -> None:
    """A logarithmic x axis with plain numbers, such as 0.01."""
    axes.set_xscale("log")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.xaxis.minorticks_off()


def can_draw(text: str) -> bool:
    """Whether the figures' font has every character."""
    if text.isascii() and text.isprintable():
        return True
    from matplotlib import font_manager

    font = font_manager.get_font(font_manager.findfont(font_manager.FontProperties()))
    return all(font.get_char_index(ord(character)) for character in text)


def make_room_for(axes: Axes, labels: Sequence[str], size: float) -> None:
    """Fit the left margin of a `Plot` to y labels of this ``size``, in points."""
    from matplotlib import font_manager, textpath

    font = font_manager.FontProperties(size=size)
    measure = textpath.text_to_path.get_text_width_height_descent
    widest = max(measure(label, font, ismath=False)[0] for label in labels) / 72
    axes.set_position(_box(min(widest + 0.25, 2.9)))
