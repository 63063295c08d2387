"""A short sweep on a simulated table, whose results should be the same on any device."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import jax
import numpy as np
import optax

from rnln_jax import core
from rnln_jax.data.simulated import simulate
from rnln_jax.scheduling.chunks import map_chunks
from rnln_jax.scheduling.scoring import mean_logits

Outcome = dict[str, Any]

_SGD = optax.sgd(0.3)
"""With tanh and plain steps, a difference in rounding stays small."""


def here() -> Outcome:
    """The learnt ``theta``, the rows' ``logits``, and the ``places`` that seven chunks go to."""
    features, z, _truth = simulate(rows=20_000, columns=5, theta11=0.4)
    x, network = features.to_numpy("float32"), core.MLP((8, 5), "tanh")
    models = core.grid(np.linspace(0.1, 0.9, 23), restarts=3)._replace(learn_theta=True)
    trained = core.sweep(network, _SGD, x, z, models, core.Schedule(rounds=50))
    places = map_chunks(
        lambda _: np.array([d.id for d in jax.numpy.zeros(1).devices()]), np.arange(7), 1
    )
    logits = mean_logits(network, trained.variables, x)
    return {"theta": trained.theta, "logits": logits, "places": places}


def on_cpu(devices: int = 1) -> Outcome:
    """The same in a child that stays off the accelerator: only one process can hold a TPU."""
    environment = os.environ | {"JAX_PLATFORMS": "cpu", "JAX_NUM_CPU_DEVICES": str(devices)}
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", __name__, file := f"{folder}/outcome.npz"]
        subprocess.run(command, cwd=Path(__file__).parents[2], env=environment, check=True)
        with np.load(file) as saved:
            return dict(saved)


def difference(first: Outcome, second: Outcome) -> float:
    """The largest, in any θ or logit. A NaN in either makes it NaN."""
    return np.max([np.abs(first[name] - second[name]).max() for name in ("theta", "logits")])


if __name__ == "__main__":
    np.savez(sys.argv[1], **here())
