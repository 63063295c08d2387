"""The answer and the first candidates as plain HTML, for notebooks and where scripts are off."""

from collections.abc import Sequence

import pandas as pd
from markupsafe import Markup

from rnln_jax.report.rows import as_text, row_names
from rnln_jax.report.templating import TEMPLATES
from rnln_jax.report.wording import assumed, wording
from rnln_jax.results.model import Model
from rnln_jax.results.result import Result

_ROWS = 10


def first_candidates(result: Result, names: pd.DataFrame) -> Markup:
    """A table, or nothing if there is no list."""
    rows = result.order[:_ROWS]
    numbers = result.candidates.iloc[rows].itertuples()
    lines = zip(zip(*as_text(names.iloc[rows]), strict=True), numbers, strict=True)
    template = TEMPLATES.get_template("first.html")
    return Markup(template.render(headings=names.columns, lines=list(lines)))


def brief(fit: Result | Model, names: pd.DataFrame | None = None, notes: Sequence[str] = ()) -> str:
    """What a notebook shows. A model from a file has the answer, and no candidates."""
    model, table, simulated = fit, "", False
    if isinstance(fit, Result):
        names = row_names(fit, fit.index) if names is None else names
        model, table, simulated = fit.model, first_candidates(fit, names), fit.simulated
    assert isinstance(model, Model)
    return TEMPLATES.get_template("brief.html").render(
        words=wording(model), assumed=assumed(model), table=table, simulated=simulated, notes=notes
    )
