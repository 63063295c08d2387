"""The content of ``summary.json``, with the answer in plain sentences."""

import math
import platform
from importlib import metadata
from typing import Any

from rnln_jax import __version__
from rnln_jax.report.numbers import Numbers
from rnln_jax.report.wording import ASSUMED
from rnln_jax.results.answer import ASSUMPTIONS
from rnln_jax.results.candidates import false_leads

TOP = 100


def _which(fit: Numbers, leads: dict[str, Any] | None) -> str:
    if leads is None:
        return f"There is no ranked list: {fit.words.no_list}."
    expected = round(leads["expected"])
    spread = " ({:.0f} to {:.0f} over the interval)".format(*leads["interval"]) * fit.held_out
    return (
        f"Among the top {leads['top']} candidates, expect about {expected} false "
        f"lead{'s' * (expected != 1)}{spread}. {fit.words.caveat}"
    ).rstrip()


def _without_nan(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_nan(item) for key, item in value.items()}
    return None if isinstance(value, float) and math.isnan(value) else value


def summarise(fit: Numbers, settings: dict[str, Any]) -> dict[str, Any]:
    """Describe a fresh fit. There are no times or paths, so equal runs give equal files."""
    result, model, answer = fit.result, fit.model, fit.answer
    leads = evaluation = None
    if not fit.words.no_list:
        top = min(TOP, answer.rows - answer.known)
        expected, interval = false_leads(answer, result.posterior, result.z, top)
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
    verdict = f"Verdict: {answer.verdict}. {answer.known:,} of {answer.rows:,} rows are known."
    how_many = f"{fit.words.headline}. {fit.words.basis}"
    names = model.schema.names or range(fit.table.shape[1])
    libraries = ("jax", "jaxlib", "flax", "optax", "numpy", "pandas", "scipy")
    return _without_nan(
        {
            "rows": answer.rows,
            "known": answer.known,
            "verdict": answer.verdict,
            **estimates,
            "p_value": answer.p_value,
            "best_case": answer.verdict == "upper_bound",
            "false_leads": leads,
            "evaluation": evaluation,
            "answer": [verdict, how_many, _which(fit, leads), ASSUMED],
            "assumptions": ASSUMPTIONS,
            "notes": list(result.notes),
            "features": [names[index] for index in model.encoder.used],
            "settings": parameters | settings,
            "versions": {"rnln-jax": __version__, "python": platform.python_version()}
            | {name: metadata.version(name) for name in libraries},
        }
    )
