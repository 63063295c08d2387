"""Simulated wide tables: time against the peers, accuracy, and a sparse matrix's memory."""

import multiprocessing
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
from absl import app, flags, logging
from jaxtyping import Bool, Float
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_predict

from experiments.speed.timing import peak_gigabytes, race, seconds
from rnln_jax import RNLNClassifier
from rnln_jax.core import MLP
from rnln_jax.data.simulated import reveal
from rnln_jax.estimation.explain.metrics import auc

PARTS = flags.DEFINE_list("parts", ["time", "sparse"], "Any of time, sparse and accuracy.")
REPEATS = flags.DEFINE_integer("repeats", 2, "Timed runs of each contender.")

Rows = Bool[np.ndarray, " rows"]

_SHIFTS = {"ten": (10, 1.2), "thin": (300, 0.2)}
"""How many columns are shifted in the positives, and how far."""


class Unprojected(MLP):
    """As a module of the user's own, it is trained on every input."""


def table(signal: str, rows: int, columns: int) -> tuple[Float[np.ndarray, "_ _"], Rows, Rows]:
    """Gaussian noise with a signal, its known rows and its positives. 40% of those are known."""
    rng = np.random.default_rng(0)
    x, truth = rng.standard_normal((rows, columns), np.float32), rng.random(rows) < 0.3
    if signal == "pair":
        truth = x[:, 0] * x[:, 1] > 0.25
    else:
        x[truth, : _SHIFTS[signal][0]] += _SHIFTS[signal][1]
    return x, reveal(truth, 0.4, rng), truth


def ours(x: np.ndarray, known: Rows, network: MLP | None = None) -> Float[np.ndarray, " rows"]:
    return RNLNClassifier(network=network, random_state=0).fit(x, known).probability_


def lasso(x: np.ndarray, known: Rows) -> Float[np.ndarray, " rows"]:
    """The out-of-fold scores of L1 logistic regression, at the best of three penalties.

    It needs scikit-learn 1.8: earlier versions ignore ``l1_ratio`` here, with a warning.
    """
    models = (LogisticRegression(C=c, l1_ratio=1, solver="liblinear") for c in (0.03, 0.1, 0.3))
    scores = (cross_val_predict(m, x, known, cv=5, method="decision_function") for m in models)
    return max(scores, key=lambda score: auc(score, known))


def catboost(x: np.ndarray, known: Rows) -> Float[np.ndarray, " rows"]:
    """A light one. The stage in `catboost_stage` takes minutes on 2,000 columns."""
    from catboost import CatBoostClassifier

    scores, quiet = np.empty(len(known)), {"verbose": False, "allow_writing_files": False}
    for train, test in StratifiedKFold(5).split(x, known):
        model = CatBoostClassifier(100, 0.05, depth=4, border_count=32, **quiet)
        scores[test] = model.fit(x[train], known[train].astype(int)).predict_proba(x[test])[:, 1]
    return scores


def against(peer: Callable[[np.ndarray, Rows], np.ndarray], rows: int, columns: int) -> None:
    (x, known, truth), areas = table("ten", rows, columns), {}

    def run(fit: Callable[[np.ndarray, Rows], np.ndarray]) -> None:
        areas[fit.__name__] = auc(fit(x, known)[~known], truth[~known])

    times = race({fit.__name__: partial(run, fit) for fit in (ours, peer)}, REPEATS.value)
    each = "; ".join(f"{name} {times[name]:.1f} s, AUC {areas[name]:.3f}" for name in times)
    print(f"{rows:,} × {columns:,}: {each}: {times[peer.__name__] / times['ours']:.2f}×")


def against_peers() -> None:
    against(lasso, 600, 10_000)
    against(catboost, 2000, 2000)


def accuracy() -> None:
    for signal in "ten", "thin", "pair":
        x, known, truth = table(signal, 2000, 600)
        scores = ours(x, known), ours(x, known, Unprojected((32, 16))), lasso(x, known)
        areas = (auc(score[~known], truth[~known]) for score in scores)
        print("{}: AUC {:.3f}, on every input {:.3f}, the lasso {:.3f}".format(signal, *areas))


def fit_sparse(rows: int, columns: int) -> str:
    """1% of cells are filled, and in the positives another 5% of the first 200 columns."""
    rng = np.random.default_rng(0)
    draw = partial(sparse.random_array, format="csr", dtype=np.float32, rng=rng)
    truth = rng.random(rows) < 0.3
    extra = sparse.csr_array(draw((rows, 200), density=0.05) * truth[:, None])
    extra.resize((rows, columns))
    x, known = draw((rows, columns), density=0.01) + extra, reveal(truth, 0.4, rng)
    model = RNLNClassifier(random_state=0)
    fit, predict = seconds(partial(model.fit, x, known)), seconds(partial(model.predict_proba, x))
    return (
        f"Sparse {rows:,} × {columns:,}: fit {fit:.0f} s, predict {predict:.1f} s, peak "
        f"{peak_gigabytes():.2f} GB, AUC {auc(model.posterior_[~known], truth[~known]):.3f}"
    )


def memory() -> None:
    """In a process of its own, so that the peak is this table's."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        print(pool.submit(fit_sparse, 50_000, 20_000).result())


def main(_: list[str]) -> None:
    logging.set_verbosity(logging.WARNING)
    print("Simulated tables")
    for name, part in {"sparse": memory, "time": against_peers, "accuracy": accuracy}.items():
        if name in PARTS.value:
            part()


if __name__ == "__main__":
    app.run(main)
