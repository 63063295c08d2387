"""The paper's stratified 3-fold validation, with the figures that its recall needs beside it."""

import numpy as np
import pandas as pd
from jaxtyping import Bool

from experiments.paper.study import METHODS, Study, run
from rnln_jax.data.groups import draw_folds, number_groups


def _called(study: Study, method: str, folds: np.ndarray) -> Bool[np.ndarray, " rows"]:
    """Which rows are more likely functional than not, to a model that never saw them."""
    called = np.zeros(len(folds), bool)
    for fold in np.unique(folds):
        train = folds != fold
        groups = None if study.groups is None else study.groups[train]
        model = study.classifier(method).fit(study.features[train], study.known[train], groups)
        called[~train] = model.predict(study.features[~train])
    return called


def _scores(
    called: Bool[np.ndarray, " rows"], known: Bool[np.ndarray, " rows"], truth: np.ndarray | None
) -> dict[str, float]:
    return {
        "recall_of_known": called[known].mean(),
        "called_positive": called.mean(),
        "true_precision": truth[called].mean() if truth is not None and called.any() else np.nan,
    }


def validation(study: Study) -> None:
    rows = len(study.known)
    related = np.arange(rows) if study.groups is None else number_groups(study.groups)
    folds = draw_folds(related, study.known, 1, 3, np.random.default_rng(study.seed))[0]
    calls = {name: _called(study, method, folds) for method, name in METHODS.items()}
    calls["Calling every row positive"] = np.ones(rows, bool)
    lines = [
        {"method": name} | _scores(own, study.known, study.truth) for name, own in calls.items()
    ]
    study.write("validation", pd.DataFrame(lines))


if __name__ == "__main__":
    run(validation)
