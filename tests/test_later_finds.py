import numpy as np
import pandas as pd
import pytest
from scipy import stats

from rnln_jax.errors import InputError
from rnln_jax.estimation.later_finds import validate


@pytest.fixture
def rows():
    rank = np.r_[np.random.default_rng(0).permutation(700) + 1, [np.nan] * 50]
    return pd.DataFrame({"known": np.isnan(rank).astype(int), "rank": rank})


def test_against_brute_force(rows):
    rank = rows["rank"].to_numpy()
    found = np.random.default_rng(1).random(750) < np.nan_to_num(0.4 - rank / 2000, nan=0.1)
    judged = validate(rows, found, 0.1)
    finds, others = rank[:700][found[:700]], rank[:700][~found[:700]]
    assert (judged.found, judged.not_candidates) == (len(finds), found[700:].sum())
    assert (judged.ceiling, judged.breaks_ceiling) == (70, True)
    assert not validate(rows, found, 0.5).breaks_ceiling

    wins = finds[:, None] < others
    error = np.hypot(stats.sem(wins.mean(axis=0)), stats.sem(wins.mean(axis=1)))
    assert judged.auc == pytest.approx(wins.mean())
    assert judged.auc_interval == pytest.approx(wins.mean() + np.array([-1.96, 1.96]) * error)

    assert judged.top["top"].tolist() == [100, 500, 700]
    for line in judged.top.iloc[:2].itertuples():
        hits = int((finds <= line.top).sum())
        assert line.enrichment == pytest.approx(hits / line.top / (len(finds) / 700))
        exact = stats.binomtest(hits, len(finds)).proportion_ci()
        assert (line.low, line.high) == pytest.approx(np.array(exact) * 700 / line.top)
    shares = [(finds <= step).mean() for step in judged.recovery["rank"]]
    assert judged.recovery["share_found"].tolist() == pytest.approx(shares)


def test_finds_that_cannot_judge_get_a_message(rows):
    for found, message in [
        (rows["known"], "No candidate is among"),
        (np.ones(750), "Every candidate"),
        ([3, 17], "for each of the 750 rows"),
    ]:
        with pytest.raises(InputError, match=message):
            validate(rows, found, 0.1)
