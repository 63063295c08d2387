"""``report.html``, and the files of its figures."""

import base64
import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, cast

import pandas as pd
from numpy.typing import ArrayLike

from rnln_jax.files.outputs import staged, write_tsv
from rnln_jax.report.brief import brief, first_candidates
from rnln_jax.report.drawing import draw_ahead
from rnln_jax.report.figures import Images
from rnln_jax.report.methods import CITATION, methods_paragraph
from rnln_jax.report.motifs import as_meme
from rnln_jax.report.numbers import Numbers
from rnln_jax.report.panels import PANELS, make_panels
from rnln_jax.report.rows import pack, row_names
from rnln_jax.report.summary import summarise
from rnln_jax.report.templating import TEMPLATES
from rnln_jax.report.wording import examples, on_bias, on_checks
from rnln_jax.results.result import Result

if TYPE_CHECKING:
    from matplotlib.figure import Figure

REPORT_FILES = (
    "report.html",
    "columns.tsv",
    "motifs.meme",
    *(f"figures/{name}.{kind}" for name in PANELS for kind in ("png", "pdf", "tsv")),
)

_LISTED_COLUMNS = 1000
_PRINTED_LINES = 50


def _says_simulated(note: str) -> bool:
    """Whether a sentence plainly says so. Names from the user's table stand in quotes."""
    sentences = re.split(r"[.;]", re.sub(r"(?<!\w)(['\"]).*?\1", "", note).lower())
    says = r"\b(is|are|was|were) (\w+ )?simulated|^\s*simulated"
    denies = r"\b(no|not|none|nothing|never|neither|nor|real|if|unlike|than)\b|n['’]t\b|\?"
    return any(re.search(says, text) and not re.search(denies, text) for text in sentences)


class Fitted(Protocol):
    """Whatever holds a `Result`, as a fitted classifier does."""

    @property
    def result_(self) -> Result: ...


class Report:
    """The report on a fit.

    Args:
        model: A `Result`, or a classifier that was fitted, not loaded from a file.
        X: The table that it was fitted on.
        ids: A name for each row. The default is the index of ``X``.
        notes: Sentences to show below the answer.
        settings: Settings to list besides the model's own.
        set_aside: The use and the treatment of each column that was kept out of ``X``.
        simulated: Whether the heading, the figures and the methods call the data simulated.
            By default they do if the result or a note plainly says that they are.
        name: What to call the table, such as its file's name.
        positive: What marks the known rows, such as ``"listed in OMIM"``.
        groups: The group of each row, to show beside its id.

    Attributes:
        panels: Each `Panel` by name: its ``title``, ``caption``, ``figure`` and ``numbers``.
        summary, columns: The content of ``summary.json`` and ``columns.tsv``.
        methods: The methods paragraph.
    """

    def __init__(
        self,
        model: Fitted | Result,
        X: Any,
        ids: ArrayLike | None = None,
        notes: Sequence[str] = (),
        settings: dict[str, Any] | None = None,
        set_aside: Mapping[str, tuple[str, str]] | None = None,
        simulated: bool | None = None,
        name: str = "",
        positive: str = "",
        groups: ArrayLike | None = None,
    ) -> None:
        result = model if isinstance(model, Result) else model.result_
        if simulated is None:
            simulated = result.simulated or any(map(_says_simulated, notes))
        result = replace(result, notes=(*result.notes, *notes), simulated=simulated)
        self._fit = fit = Numbers(result, X)
        self._names = row_names(result, fit.table.index if ids is None else ids, groups)
        self._name, self._positive = name, positive
        panels, self._drawn = {}, {}
        for key, panel in make_panels(fit):
            panels[key] = panel
            if panel.plot:
                self._drawn[key] = draw_ahead(panel.plot)
        self.panels = {key: panels[key] for key in PANELS if key in panels}
        self.summary = summarise(fit, settings or {})
        uses = zip(map(str, fit.table), fit.model.encoder.by_column().describe(), strict=True)
        rows = [(name, *use) for name, use in (*(set_aside or {}).items(), *uses)]
        self.columns = pd.DataFrame(rows, columns=["column", "use", "treatment"])
        self.methods = methods_paragraph(
            self.summary, fit.model.ensemble.network, simulated, on_bias(fit.model)
        )

    @property
    def predictions(self) -> pd.DataFrame:
        """The content of ``predictions.tsv``: each row's id, any group, and its numbers."""
        return pd.concat([self._names, self._fit.result.candidates], axis=1)

    def _repr_html_(self) -> str:
        notes = [*filter(None, [self._fit.warning]), *self.summary["notes"]]
        return brief(self._fit.result, self._names, notes)

    def _page(self) -> Callable[..., str]:
        """It lacks only the ``images``, which may still be being drawn."""
        result, reasons = self._fit.result, self._fit.reasons_by_row
        more = {"reasons": reasons, "best_case": bool(self._fit.words.caveat)}
        return partial(
            TEMPLATES.get_template("report.html").render,
            name=self._name,
            positive=self._positive,
            summary=self.summary,
            simulated=self._fit.result.simulated,
            words=self._fit.words,
            on_bias=on_bias(self._fit.model),
            on_checks=on_checks(result),
            examples=examples(self._fit.model),
            warning=self._fit.warning,
            held_out=self._fit.held_out,
            panels=self.panels,
            headings=list(self._names.columns),
            first_candidates=first_candidates(result, self._names),
            packed=pack(result, self._names, **more),
            explained=len(reasons),
            printed=_PRINTED_LINES,
            columns=list(self.columns.head(_LISTED_COLUMNS).itertuples()),
            column_count=len(self.columns),
            methods=self.methods,
            citation=CITATION,
        )

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write the page, ``columns.tsv``, ``figures/`` and any motifs, replacing earlier ones."""
        with staged(Path(folder), REPORT_FILES) as scratch:
            page, images = self._page(), {}
            for name, panel in self.panels.items():
                if name in self._drawn:
                    drawn = self._drawn[name]() or Images.of(cast("Figure", panel.figure))
                    drawn.save(scratch / "figures" / name)
                    write_tsv(panel.numbers, scratch / "figures" / f"{name}.tsv")
                    images[name] = base64.b64encode(drawn.png).decode()
            write_tsv(self.columns, scratch / "columns.tsv")
            if self._fit.motifs:
                meme = as_meme(self._fit.motifs, self._fit.model.ensemble.network.both_strands)
                (scratch / "motifs.meme").write_text(meme)
            (scratch / "report.html").write_bytes(page(images=images).encode(errors="replace"))
