"""Simulated ways for positives to become known, most of them unfair."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from jaxtyping import Bool, Float
from scipy import special, stats
from sklearn.cluster import KMeans
from sklearn.linear_model import LogisticRegression

from rnln_jax.encoding.tables import TableEncoder

Favour = tuple[Float[np.ndarray, " positives"], list[str] | None]
"""From 0 to 1 for each positive, and the columns that a user could name as the cause."""

Truth = Bool[np.ndarray, " rows"]


def _encoded(table: pd.DataFrame) -> np.ndarray:
    return TableEncoder.fit(table).encode(table)


def _fair(table: pd.DataFrame, truth: Truth, rng: np.random.Generator) -> Favour:
    return np.ones(truth.sum()), None


def _papers(table: pd.DataFrame, truth: Truth, rng: np.random.Generator) -> Favour:
    """Adds a skewed count with blanks, which is a little higher among positives."""
    fame = rng.standard_normal(len(table)) + 0.4 * truth
    table["papers"] = np.where(rng.random(len(table)) < 0.1, np.nan, rng.poisson(np.exp(1 + fame)))
    return special.ndtr(1.3 * (fame[truth] - 0.4)), ["papers"]


def _laboratory(table: pd.DataFrame, truth: Truth, rng: np.random.Generator) -> Favour:
    """Adds a text column, whose five values are favoured unequally."""
    laboratory = rng.choice(5, len(table), p=rng.dirichlet(np.full(5, 5)))
    table["laboratory"] = np.array(list("ABCDE"))[laboratory]
    return laboratory[truth] / 4, ["laboratory"]


def _threshold(table: pd.DataFrame, truth: Truth, rng: np.random.Generator) -> Favour:
    """Positives above the median of one real column are favoured."""
    name = str(rng.choice(table.columns))
    ranks = stats.rankdata(table[name][truth].astype("category").cat.codes)
    return 1.0 * (ranks > truth.sum() / 2), [name]


def _obvious(table: pd.DataFrame, truth: Truth, rng: np.random.Generator) -> Favour:
    """By the rank that a logistic regression on the truth gives."""
    x = _encoded(table)
    score = LogisticRegression(C=0.1, max_iter=500).fit(x, truth).decision_function(x[truth])
    return stats.rankdata(score) / len(score), None


def _families(table: pd.DataFrame, truth: Truth, rng: np.random.Generator) -> Favour:
    """Three to seven clusters of positives, favoured unequally."""
    count = int(rng.integers(3, 8))
    family = KMeans(count, random_state=int(rng.integers(2**31))).fit_predict(
        _encoded(table)[truth]
    )
    return family / (count - 1), None


MECHANISMS: dict[str, Callable[[pd.DataFrame, Truth, np.random.Generator], Favour]] = {
    way.__name__[1:]: way for way in (_fair, _papers, _laboratory, _threshold, _obvious, _families)
}


def label(
    table: pd.DataFrame, truth: Truth, mechanism: str, theta11: float, rng: np.random.Generator
) -> tuple[pd.DataFrame, Truth, list[str] | None]:
    """The table, the known rows and the cause. The favoured are 2 to 8 times as likely known."""
    table, known = table.copy(), truth.copy()
    favour, cause = MECHANISMS[mechanism](table, truth, rng)
    chance = (2 * 4 ** rng.random()) ** favour
    known[truth] = rng.random(len(chance)) < theta11 * chance / chance.mean()
    return table, known, cause
