"""Accuracy where the known rows and the unlabeled ones are two separate draws from a table."""

from pathlib import Path

import numpy as np
import pandas as pd
from absl import app, flags, logging
from tqdm import tqdm

from experiments.scoring import calibration_error
from experiments.tasks import draw, features_of, tables
from rnln_jax import RNLNClassifier

TASKS = flags.DEFINE_string("tasks", None, "The folder of NAME.csv.gz tables.", required=True)
SEED = flags.DEFINE_integer("seed", 0, "For the draws and the fits.")

RATIOS = {"1:20": 0.05, "1:5": 0.2, "1:1": 1.0, "2:1": 2.0}
_FRESH_SHARE, _UNLABELED = 0.25, 4000


def score(table: pd.DataFrame, ratio: float, rng: np.random.Generator) -> dict[str, float]:
    """A row can be in both samples. The fresh draw has none of either."""
    is_fresh, prior = rng.random(len(table)) < _FRESH_SHARE, rng.uniform(0.1, 0.6)
    positives = table[~is_fresh & (table["truth"] == 1)]
    unlabeled, truth = draw(
        table[~is_fresh], prior, rng, min(_UNLABELED, int(len(positives) / ratio))
    )
    known = features_of(positives.sample(int(ratio * len(truth)), random_state=rng))
    model = RNLNClassifier(two_samples=True, max_bias=1, random_state=SEED.value)
    model.fit(pd.concat([known, unlabeled]), np.arange(len(known) + len(truth)) < len(known))
    fresh, fresh_truth = draw(table[is_fresh], prior, rng)
    low, high = model.prior_interval_
    return {
        "prior_error": abs(np.nan_to_num(model.prior_) - truth.mean()),
        "coverage": low <= truth.mean() <= high,
        "width": high - low,
        "calibration_error": calibration_error(model.predict_proba(fresh)[:, 1], fresh_truth),
    }


def main(_: list[str]) -> None:
    logging.set_verbosity(logging.WARNING)
    rng = np.random.default_rng(SEED.value)
    results = pd.DataFrame(
        {"table": name, "ratio": label, **score(table, ratio, rng)}
        for name, table in tqdm(list(tables(Path(TASKS.value))), leave=False, disable=None)
        for label, ratio in RATIOS.items()
    ).assign(all="all")
    for by in "table", "ratio", "all":
        means = results.groupby(by, sort=False).mean(numeric_only=True)
        print(means.to_string(float_format="{:.4f}".format), end="\n\n")


if __name__ == "__main__":
    app.run(main)
