"""The content of ``summary.json``, with the answer in plain sentences."""

import math
import platform
from importlib import metadata
from typing import Any

from rnln_jax import __version__
from rnln_jax.report.numbers import Numbers
from rnln_jax.report.wording import assumed, on_bias, on_checks
from rnln_jax.results.answer import Estimate
from rnln_jax.results.candidates import false_leads
from rnln_jax.words import percent

TOP = 100


def _which(fit: Numbers, leads: dict[str, Any] | None) -> str:
    if leads is None:
        return f"There is no ranked list: {fit.words.no_list}."
    top, expected, rows = leads["top"], round(leads["expected"]), fit.result.candidates
    enrichment, recall = rows[["enrichment", "recall"]].iloc[fit.result.order[top - 1]]
    gain = (
        f"The top {top} candidates are {enrichment:.1f} times as rich in positives as a "
        f"random pick, and hold {percent(recall)} of the hidden ones. "
    ) * bool(recall >= 0 and not fit.answer.bias.leaks)
    spread = "" if fit.words.caveat else " ({:.0f} to {:.0f} over the interval)"
    false = f"{expected} false lead{'s' * (expected != 1)}{spread.format(*leads['interval'])}"
    return f"{gain}Among the top {top}, expect about {false}. {fit.words.caveat}".rstrip()


def _without_nan(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_nan(item) for key, item in value.items()}
    if isinstance(value, tuple) and any(_without_nan(item) is None for item in value):
        return None
    return None if isinstance(value, float) and math.isnan(value) else value


def summarise(fit: Numbers, settings: dict[str, Any]) -> dict[str, Any]:
    """Describe a fresh fit. There are no times or paths, so equal runs give equal files."""
    result, model, answer = fit.result, fit.model, fit.answer
    leads = evaluation = None
    if not fit.words.no_list and result.unknown.any():
        top = min(TOP, int(result.unknown.sum()))
        expected, interval = false_leads(answer, result.posterior[result.unknown], top)
        leads = {"top": top, "expected": expected, "interval": interval}
    if fit.evaluation:
        evaluation = fit.evaluation._asdict()
        del evaluation["roc"]
    estimates = {
        key: getattr(answer, key)
        for name in ("theta11", "prior", "hidden_share")
        for key in (name, f"{name}_interval")
    }
    parameters = dict(vars(model.settings))
    parameters["seed"] = parameters.pop("random_state")
    apart = ", as a sample of their own" * answer.two_samples
    verdict = (
        f"Verdict: {answer.verdict}. {answer.known:,} of {answer.rows:,} rows are known{apart}."
    )
    how_many = f"{fit.words.headline}. {fit.words.basis}"
    which = _which(fit, leads), fit.warning
    paragraphs = verdict, how_many, *which, on_bias(model), on_checks(result), assumed(model)
    names = model.schema.names or range(fit.table.shape[1])
    libraries = ("jax", "jaxlib", "flax", "optax", "numpy", "pandas", "scipy")
    return _without_nan(
        {
            "rows": answer.rows,
            "known": answer.known,
            "verdict": answer.verdict,
            **estimates,
            "p_value": answer.p_value,
            "if_random": {key: getattr(model.if_random, key) for key in Estimate._fields},
            "bias": answer.bias.summary(),
            "checked": dict(zip(("yes", "no"), answer.checked, strict=True)),
            "width_after_checks": {str(count): round(w) for count, w in result.widths.items()},
            "best_case": answer.verdict == "upper_bound",
            "false_leads": leads,
            "evaluation": evaluation,
            "answer": [text for text in paragraphs if text],
            "assumptions": model.assumptions,
            "simulated": result.simulated,
            "notes": list(result.notes),
            "features": [names[index] for index in model.encoder.used],
            "settings": parameters | settings,
            "versions": {"rnln-jax": __version__, "python": platform.python_version()}
            | {name: metadata.version(name) for name in libraries},
        }
    )
