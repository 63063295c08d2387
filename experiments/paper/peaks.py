"""How far the peak of the paper's in-sample curve is from the planted θ₁₁.

Its ``fall`` is how much lower the log-likelihood is at the right end, where θ₁₁ is nearly 1.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from absl import flags

from experiments.paper.likelihood import NETWORKS, in_sample, peak
from experiments.paper.study import OVERLAP, SEEDS, Study, run
from rnln_jax.data.simulated import reveal

OTHERS = flags.DEFINE_integer("other_seeds", 20, "Seeds for the peak in other conditions.", 0)


def _conditions(first: Study) -> Iterator[tuple[str, Study, np.ndarray]]:
    """Each one's name, simulation and known rows. The first is the paper's own."""
    for step in range(SEEDS.value):
        study = Study(first.seed + step, OVERLAP.value) if step else first
        assert study.truth is not None
        yield "the paper's shares", study, study.known
        if step < OTHERS.value:
            rng = np.random.default_rng(study.seed)
            yield "half are known", study, reveal(study.truth, 0.5, rng)
            old = study.features["lca_age"].to_numpy() > study.features["lca_age"].median()
            biased = reveal(study.truth & old, 0.2, rng) | reveal(study.truth & ~old, 0.05, rng)
            yield "the oldest are 4 times as often known", study, biased
            for overlap in 0.4, 1:
                blurred = Study(study.seed, overlap)
                yield f"overlap {overlap}", blurred, blurred.known


def _peaks(study: Study, known: np.ndarray) -> Iterator[dict[str, Any]]:
    planted = known[study.truth].mean()
    for network in NETWORKS.value:
        curve = in_sample(study, known, network)
        found, top = peak(curve)[["theta11", "log_likelihood"]]
        yield {
            "network": network,
            "planted": planted,
            "peak": found,
            "error": abs(found - planted),
            "fall": top - curve["log_likelihood"].iloc[-1],
        }


def peaks(study: Study) -> None:
    if study.truth is None:
        return
    results = pd.DataFrame(
        {"condition": name, "seed": own.seed, **line}
        for name, own, known in _conditions(study)
        for line in _peaks(own, known)
    )
    study.write("peaks", results, show=False)
    summary = results.groupby(["condition", "network"], sort=False, as_index=False).agg(
        seeds=("seed", "size"),
        planted=("planted", "mean"),
        lowest=("peak", "min"),
        median=("peak", "median"),
        highest=("peak", "max"),
        mean_error=("error", "mean"),
        median_fall=("fall", "median"),
    )
    study.write("peak_errors", summary)


if __name__ == "__main__":
    run(peaks)
