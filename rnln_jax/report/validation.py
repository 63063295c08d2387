"""What is said and drawn of a fit that was judged by later finds."""

from functools import partial
from typing import Any

from rnln_jax.estimation.later_finds import Validation
from rnln_jax.report.figures import Plot
from rnln_jax.report.plots import draw_recovery


def _sentences(judged: Validation) -> list[str]:
    skipped = f" Another {judged.not_candidates:,} were already known or checked, and do not count."
    lines = [
        f"The top {line.top:,} hold {line.found:,}, where chance would give {line.expected:,.1f}: "
        f"{line.enrichment:.1f} times as many (95% interval {line.low:.1f} to {line.high:.1f})."
        for line in judged.top.itertuples()
    ]
    if judged.breaks_ceiling:
        ceiling = f"That breaks the fit's ceiling of {judged.ceiling:,}, so its count was too low."
    elif judged.ceiling >= judged.candidates:
        ceiling = "The fit gave no ceiling to break."
    else:
        ceiling = f"That is within the fit's ceiling of {judged.ceiling:,}."
    low, high = judged.auc_interval
    return [
        f"{judged.found:,} of the {judged.candidates:,} candidates were found later. {ceiling}"
        + skipped * bool(judged.not_candidates),
        " ".join(lines),
        f"The AUC, or the chance that a find outranks another candidate, is {judged.auc:.3f} (95% "
        f"interval {low:.3f} to {high:.3f}). Positives that are still hidden hold it down, and "
        "finds that the fit itself led to push it up.",
    ]


def describe(judged: Validation, notes: list[str]) -> dict[str, Any]:
    """The content of ``validation.json``."""
    tables = {"top": judged.top.to_dict("records"), "recovery": judged.recovery.to_dict("list")}
    return {"answer": _sentences(judged), "notes": notes} | judged._asdict() | tables


def recovery_plot(judged: Validation) -> Plot:
    draw = partial(
        draw_recovery,
        recovery=judged.recovery,
        candidates=judged.candidates,
        found=judged.found,
        auc=judged.auc,
    )
    return Plot(draw)
