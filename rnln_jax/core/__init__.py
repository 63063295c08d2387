"""RNLN as pure JAX functions: the channel, networks, the EM step and the sweep."""

import importlib
from typing import Any

from rnln_jax.core.batches import Noise
from rnln_jax.core.channel import (
    e_step,
    log_likelihood,
    restricted_channel,
    update_theta,
    weighted_cross_entropy,
)
from rnln_jax.core.deepbind import DeepBind
from rnln_jax.core.em import Batch, Info, Penalty, State, em_step, init_state, m_step
from rnln_jax.core.networks import MLP, forward, init_variables
from rnln_jax.core.sweeps import Models, Schedule, Status, Trained, grid

__all__ = [
    "MLP",
    "Batch",
    "DeepBind",
    "Info",
    "Models",
    "Noise",
    "Penalty",
    "Schedule",
    "State",
    "Status",
    "Trained",
    "e_step",
    "em_step",
    "forward",
    "grid",
    "init_state",
    "init_variables",
    "log_likelihood",
    "m_step",
    "restricted_channel",
    "sweep",
    "update_theta",
    "weighted_cross_entropy",
]


def __getattr__(name: str) -> Any:
    """`sweep` is offered here, but it deals out work, which nothing in this package may do."""
    if name != "sweep":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return importlib.import_module("rnln_jax.scheduling.sweeps").sweep
