"""The default's error and coverage over many simulations. On a real table only the fit varies."""

from typing import Any

import numpy as np
import pandas as pd

from experiments.paper.study import OVERLAP, SEEDS, Study, estimates, run
from rnln_jax.estimation.explain.metrics import auc


def _ceiling(study: Study, truth: np.ndarray) -> dict[str, float]:
    """What the features allow, by a ranking that was trained on the true classes, out of fold.

    No label rate can exceed θ₁₁ times the share of functional introns at the top of it.
    """
    supervised = study.classifier(theta11=1).fit(study.features, truth)
    score = supervised.probability_
    guided = study.classifier().fit(score[:, None], study.known)
    return {
        "supervised_auc": auc(score, truth),
        "supervised_top_tenth_functional": truth[score >= np.quantile(score, 0.9)].mean(),
        "supervised_theta11_error": abs(guided.theta11_ - study.planted["theta11"]),
        "supervised_hidden_share_error": abs(guided.hidden_share_ - study.planted["hidden_share"]),
    }


def _measure(study: Study) -> dict[str, Any]:
    model = study.model("crossfit")
    line = {"seed": study.seed, **estimates(model), "estimated": model.verdict_ == "estimated"}
    if study.truth is None:
        return line
    low, high = model.prior_interval_
    return line | {
        **{
            f"{name}_error": abs(getattr(model, f"{name}_") - true)
            for name, true in study.planted.items()
        },
        "covered": low <= study.truth.mean() <= high,
        "auc": auc(model.probability_, study.truth),
        **_ceiling(study, study.truth),
    }


def seeds(study: Study) -> None:
    others = (Study(study.seed + step, OVERLAP.value) for step in range(1, SEEDS.value))
    results = pd.DataFrame([_measure(study), *map(_measure, others)])
    study.write("seeds", results, show=False)
    means = results.drop(columns=["seed", "verdict"]).mean(skipna=False)
    study.write("seeds_mean", means.rename_axis("measure").reset_index(name="mean"))


if __name__ == "__main__":
    run(seeds)
