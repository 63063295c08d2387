"""Check and time the device that JAX finds, and print a table for ``docs/performance.md``.

The status is 1 if a result is wrong. A missed speed target is only shown.
"""

import signal
import sys
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import jax
import numpy as np
from absl import app, flags, logging

from experiments.speed import agreement
from experiments.speed.contenders import OURS, sweeps, why_no_baseline
from experiments.speed.timing import race, seconds
from rnln_jax import RNLNClassifier, profile_likelihood
from rnln_jax.commands.startup import configure_gpu
from rnln_jax.data.simulated import simulate

SMALL = flags.DEFINE_bool("small", False, "Tiny sizes, which show only that the script works.")

_LIMIT_SECONDS = 470
_TOLERANCE = 1e-4


class Sizes(NamedTuple):
    thetas: int = 100
    restarts: int = 20
    rounds: int = 1000
    figure_thetas: int = 99
    table: tuple[int, int] = (1_000_000, 13)
    repeats: int = 3


class Line(NamedTuple):
    work: str
    measured: str
    target: str = ""
    wrong: bool = False


def _checks() -> Iterator[Line]:
    first, second = agreement.here(), agreement.here()
    for work, gap, most in (
        (
            "Largest difference from the CPU",
            agreement.difference(first, agreement.on_cpu()),
            _TOLERANCE,
        ),
        ("Largest difference between two runs", agreement.difference(first, second), 0),
    ):
        yield Line(work, f"{gap:.1g}", f"At most {most:g}", wrong=not gap <= most)


def _figure(sizes: Sizes) -> Iterator[Line]:
    features, z, _truth = simulate()
    draw = partial(profile_likelihood, features, z, np.linspace(0.01, 0.99, sizes.figure_thetas))
    time = race({OURS: draw}, sizes.repeats)[OURS]
    work = f"Figure 6 at {sizes.figure_thetas} values, compiled"
    yield Line(work, f"{time:.2f} s", "Under 1 s on an H100")


def _fit(sizes: Sizes) -> Iterator[Line]:
    features, z, truth = simulate(*sizes.table, theta11=0.4, separation=4.5)
    model = RNLNClassifier(random_state=0)
    work = "A whole fit of {:,} × {}, with compiling".format(*sizes.table)
    yield Line(work, f"{seconds(partial(model.fit, features, z)):.1f} s")
    error = abs(model.prior_ - truth.mean())
    yield Line("Its error in the prior", f"{error:.3f}", "At most 0.05", wrong=not error <= 0.05)


def _sweep(sizes: Sizes) -> Iterator[Line]:
    absent = why_no_baseline()
    ways = [] if absent else ["autograd", "by hand"]
    rivals, networks, updates = sweeps(sizes.thetas, sizes.restarts, 5, sizes.rounds, ways)
    times = race(rivals, sizes.repeats)
    ours = times.pop(OURS)
    rate = f"{ours:.2f} s, {updates / ours / 1e6:,.0f} million row updates a second"
    yield Line(f"Training {networks:,} networks for {sizes.rounds:,} steps", rate)
    graphs = " with CUDA graphs" if jax.default_backend() == "gpu" else ""
    ratio = f"Not measured: {absent}" if absent else f"{min(times.values()) / ours:.1f}×"
    yield Line(f"Against the best batched PyTorch{graphs}", ratio, "2× on a GPU")


def main(_: list[str]) -> None:
    logging.set_verbosity(logging.WARNING)
    configure_gpu()
    signal.alarm(_LIMIT_SECONDS)  # lines are printed as they come, so those before it are kept
    sizes = Sizes(2, 1, 5, 2, (2000, 5), 1) if SMALL.value else Sizes()
    devices, wrong = jax.local_devices(), False
    if jax.default_backend() == "cpu":
        print("JAX found no accelerator. These are a CPU's figures.")
    print(f"Simulated tables, on {len(devices)} × {devices[0].device_kind}, JAX {jax.__version__}.")
    print("\n| Work | Measured | Target |\n|---|---|---|")
    for lines in _checks(), _figure(sizes), _fit(sizes), _sweep(sizes):
        for line in lines:
            measured = f"**Wrong: {line.measured}**" if line.wrong else line.measured
            print(f"| {line.work} | {measured} | {line.target} |", flush=True)
            wrong |= line.wrong
    sys.exit(int(wrong))


if __name__ == "__main__":
    app.run(main)
