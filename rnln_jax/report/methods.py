"""A methods paragraph, to paste into a paper."""

from typing import Any

import flax.linen as nn

from rnln_jax.core import MLP, DeepBind
from rnln_jax.estimation.test.signal import SIGNIFICANCE
from rnln_jax.results.ensemble import FOLDS
from rnln_jax.words import p_text, shorten

CITATION = (
    "Bekker AJ, Chorev M, Carmel L, Goldberger J (2017). A deep neural network with a restricted "
    "noisy channel for identification of functional introns. IEEE International Workshop on "
    "Machine Learning for Signal Processing (MLSP), 1–6."
)


def _architecture(network: nn.Module) -> str:
    if type(network) is DeepBind:
        pooling = f"max pooling over {network.window}" if network.window else "global max pooling"
        return (
            f"DeepBind with {'-'.join(map(str, network.kernels))} kernels, {pooling}, and "
            f"{'both strands' if network.both_strands else 'the forward strand'}"
        )
    if type(network) is not MLP:
        return type(network).__name__
    if not network.widths:
        return "logistic, with no hidden layer"
    dropout = f", dropout {network.dropout:g}" if network.dropout else ""
    widths = "-".join(map(str, network.widths))
    return f"hidden layers of {widths} {network.activation} units{dropout}"


def _training(summary: dict[str, Any], network: nn.Module) -> str:
    settings, kind = summary["settings"], _architecture(network)
    if settings["method"] == "paper":
        return (
            f"Following the published recipe, one network ({kind}) was trained by "
            "expectation-maximisation and judged on the same rows."
        )
    group = settings.get("group")
    folds = f", keeping rows with the same {shorten(group, 100)} together" if group else ""
    p_value = p_text(summary["p_value"])
    outcome = "ranked" if summary["p_value"] < SIGNIFICANCE else "did not rank"
    return (
        f"An ensemble of regularised networks ({kind}) was trained by expectation-maximisation, "
        f"and each row was scored out of fold ({FOLDS} folds{folds}). Known rows {outcome} above "
        f"unlabeled rows at the {SIGNIFICANCE:.0%} level (one-sided rank-sum test, {p_value})."
    )


def methods_paragraph(
    summary: dict[str, Any], network: nn.Module, simulated: bool, bias: str
) -> str:
    """What was done and found, from the content of ``summary.json``."""
    versions, settings = summary["versions"], summary["settings"]
    features = len(summary["features"])
    chosen = "".join(
        f"; {name} {settings[name]}"
        for name in ("rounds", "seed")
        if isinstance(settings[name], int)
    )
    assumptions = ", and that ".join(text.lower().rstrip(".") for text in summary["assumptions"])
    design = ", drawn separately" * settings["two_samples"]
    text = (
        f"We analysed a {'simulated ' * simulated}table of {summary['rows']:,} rows "
        f"({summary['known']:,} known positives, the rest unlabeled{design}) and {features:,} "
        f"feature{'s' * (features != 1)} with rnln-jax {versions['rnln-jax']} (JAX "
        f"{versions['jax']}; Python {versions['python']}{chosen}). It models the labels as a "
        "restricted noisy channel (Bekker et al., 2017), in which a positive is known with "
        f"probability θ₁₁ and a negative never is. {_training(summary, network)} "
        f"{summary['answer'][1]} {bias} The method assumes that {assumptions}."
    )
    return " ".join(text.split())
