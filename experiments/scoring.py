"""Fit a task whose truth is known, and score the fit against that truth."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from jaxtyping import Bool
from tqdm import tqdm

from rnln_jax import RNLNClassifier
from rnln_jax.estimation.explain.metrics import auc
from rnln_jax.estimation.test.signal import SIGNIFICANCE

PROMISED_FALSE_SHARE = 0.1
_MEASURES = ["prior_error", "hidden_share_error", "auc", "brier", "coverage", "width"]
_MEASURES += ["false_at_q10", "listed", "test_fires", "cause_named"]


class Task(NamedTuple):
    """A table with its labels. ``truth`` is for scoring, and never reaches a fit.

    ``bias`` has the columns that a user could name. A fit gets them only if that is asked for.
    """

    table: str
    scenario: str
    features: pd.DataFrame
    known: Bool[np.ndarray, " rows"]
    truth: Bool[np.ndarray, " rows"]
    bias: list[str] | None = None


def calibration_error(probability: np.ndarray, truth: np.ndarray) -> float:
    """The mean gap between the predicted and the true share, in bands of 0.1."""
    band = np.minimum(probability * 10, 9).astype(int)
    return float(np.abs(np.bincount(band, probability - truth)).sum() / len(truth))


def score_task(task: Task, named: bool = False, **parameters: Any) -> dict[str, Any]:
    """Under ``no_signal`` the estimate counts as the known share, and the AUC as 0.5."""
    model = RNLNClassifier(bias=task.bias if named else None, **parameters).fit(
        task.features, task.known
    )
    unlabeled, true_prior = ~task.known, task.truth.mean()
    posterior, truth = model.posterior_[unlabeled], task.truth[unlabeled]
    blind = model.verdict_ == "no_signal"
    prior = task.known.mean() if blind else model.prior_
    low, high = model.prior_interval_
    listed = (model.candidates_["q_value"] <= PROMISED_FALSE_SHARE).to_numpy()
    return {
        "table": task.table,
        "scenario": task.scenario,
        "verdict": model.verdict_,
        "true_prior": true_prior,
        "prior": prior,
        "low": low,
        "high": high,
        "prior_error": abs(prior - true_prior),
        "hidden_share_error": abs(prior - true_prior) / unlabeled.mean(),
        "auc": 0.5 if blind else auc(posterior, truth),
        "brier": np.square(posterior - truth).mean(),
        "coverage": low <= true_prior <= high,
        "width": high - low,
        "false_at_q10": 1 - task.truth[listed].mean() if listed.any() else np.nan,
        "listed": listed.sum(),
        "test_fires": model.bias_.p_value < SIGNIFICANCE,
        "cause_named": bool({*model.bias_.columns} & {*task.bias}) if task.bias else np.nan,
    }


def score_tasks(tasks: Iterable[Task], **parameters: Any) -> pd.DataFrame:
    """One row for each task."""
    shown = tqdm(tasks, unit=" tasks", leave=False, disable=None)
    return pd.DataFrame([score_task(task, **parameters) for task in shown])


def show(results: pd.DataFrame, by: str) -> None:
    """Print the mean of each measure for each value of a column."""
    groups = results.groupby(by, sort=False)
    table = groups[_MEASURES].agg(lambda values: values.astype(float).mean())
    table.insert(0, "tasks", groups.size())
    print(table.to_string(float_format="{:.4f}".format, na_rep=""), end="\n\n")
