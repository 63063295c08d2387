"""How many of the unlabeled rows are positive, which ones, and how sure that is."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rnln_jax.classifier import RNLNClassifier
    from rnln_jax.estimation.explain.metrics import evaluate
    from rnln_jax.introns.features import intron_features
    from rnln_jax.introns.genomes.presence import intron_patterns
    from rnln_jax.introns.simulator import simulate_introns
    from rnln_jax.likelihood import profile_likelihood

__version__ = "0.5.0"
__all__ = [
    "RNLNClassifier",
    "evaluate",
    "intron_features",
    "intron_patterns",
    "profile_likelihood",
    "simulate_introns",
]

_HOMES = {
    "RNLNClassifier": "classifier",
    "evaluate": "estimation.explain.metrics",
    "intron_features": "introns.features",
    "intron_patterns": "introns.genomes.presence",
    "profile_likelihood": "likelihood",
    "simulate_introns": "introns.simulator",
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that ``rnln --help`` does not wait for JAX."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
