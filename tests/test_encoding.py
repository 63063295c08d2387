import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from rnln_jax.data.inputs import as_table
from rnln_jax.encoding.novelty import NewRowsWarning, check_new_rows
from rnln_jax.encoding.tables import TableEncoder
from rnln_jax.errors import InputError


def encode(table):
    table = pd.DataFrame(table)
    return TableEncoder.fit(table).encode(table)


@given(st.lists(st.floats(), min_size=1, max_size=30))
def test_any_numbers_give_bounded_inputs_in_the_same_order(values):
    values = np.array(values)
    x = encode({"a": values})
    assert (np.abs(x) <= 6).all()
    present = ~np.isnan(values)
    assert (np.diff(x[present, 0][np.argsort(values[present])]) >= 0).all()


@given(scale=st.floats(1e-30, 1e30), shift=st.floats(-1e3, 1e3))
def test_units_do_not_matter(scale, shift):
    values = np.random.default_rng(0).lognormal(size=200)
    assert_allclose(encode({"a": (values + shift) * scale}), encode({"a": values}), atol=1e-4)


def test_one_wild_cell_does_not_flatten_the_rest():
    values = np.random.default_rng(0).standard_normal(2000)
    assert_allclose(encode({"a": np.r_[values, 1e15]})[:-1], encode({"a": values}), atol=0.1)


def test_missing_cells_are_flagged_and_constants_left_out():
    x = encode({"a": [1.0, 3.0, np.nan, np.nan], "b": 7, "c": "same", "d": np.nan})
    assert x.tolist() == [[-1, -1], [1, -1], [0, 1], [0, 1]]


def test_an_unseen_category_is_none_of_the_known_ones():
    encoder = TableEncoder.fit(pd.DataFrame({"a": list("xxyyzz")}))
    x = encoder.encode(pd.DataFrame({"a": ["y", "new", None]}))
    assert (x > 0).sum(axis=1).tolist() == [1, 0, 0]


def test_an_unseen_category_is_not_taken_for_one_of_two():
    encoder = TableEncoder.fit(pd.DataFrame({"a": list("xxyy")}))
    assert encoder.encode(pd.DataFrame({"a": ["x", "y", "new"]})).tolist() == [[1], [-1], [0]]


def test_whitening_widens_the_difference_of_twin_columns():
    rng = np.random.default_rng(0)
    twins = rng.standard_normal((1000, 1)) + 0.1 * rng.standard_normal((1000, 2))
    x = encode(twins)
    assert np.diff(x).std() > 2 * np.diff(twins).std()
    assert_allclose(x.var(axis=0), 1, atol=0.02)


def test_dates_are_numbers():
    days = np.random.default_rng(0).integers(0, 900, 50)
    dates = pd.Series(pd.Timestamp("2020-01-01") + pd.to_timedelta(days, "D")).mask(days < 99)
    expected = encode({"a": np.where(days < 99, np.nan, days)})
    for form in dates, dates.dt.date, dates.dt.tz_localize("Etc/GMT+5"), dates - dates.min():
        assert_allclose(encode({"a": form}), expected, atol=1e-5)


def test_subnormal_numbers_keep_their_order():
    values = 10.0 ** np.linspace(-323, 0, 400)
    x = encode({"p": values, "all": values * 1e-300})
    assert np.isfinite(x).all()
    assert (np.diff(encode({"p": values})[:, 0]) >= 0).all()


def test_polars_keeps_its_names_and_vectors_are_expanded():
    columns = {"v": [[1.0, 2.0], None, [3.0, None]], "tags": [["a"], ["b"], []], "n": [1, 2, 3]}
    for frame in pl.DataFrame(columns), pd.DataFrame(columns):
        table, shape = as_table(frame)
        assert (table.columns.tolist(), shape) == (["v[0]", "v[1]", "tags", "n"], (4,))
        assert_allclose(table[["v[0]", "v[1]"]], [[1, 2], [np.nan] * 2, [3, np.nan]])


@pytest.mark.parametrize("X", [np.ones((3, 2)), np.ones((3, 2, 4)), pl.DataFrame({"v": [[1, 2]]})])
def test_a_table_is_made_only_once(X):
    table, shape = as_table(X)
    again, same = as_table(table)
    assert again is table
    assert same == shape


def new_rows(seed, rows=300):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "score": rng.standard_normal(rows),
            "length": 30 + rng.lognormal(7, 2, rows),
            "p": np.minimum(10 ** rng.normal(5, 30, rows), 1),
            "count": rng.poisson(0.2, rows) * rng.integers(1, 900, rows),
            "kind": rng.choice(["a", "b"], rows),
        }
    )


FITTED = TableEncoder.fit(new_rows(0, 2000))


@pytest.mark.parametrize("rows", [1, 12, 300])
def test_rows_like_those_of_the_fit_pass_in_silence(rows):
    with warnings.catch_warnings(record=True, action="always") as seen:
        for seed in range(20):
            check_new_rows(FITTED, new_rows(seed, rows))
    assert not seen


@pytest.mark.parametrize(("name", "factor"), [("score", 1e3), ("length", 1e3), ("length", 1e-3)])
def test_other_units_stop_a_prediction(name, factor):
    table = new_rows(1)
    with pytest.raises(InputError, match=f"Most rows lie outside.*'{name}' runs from"):
        check_new_rows(FITTED, table.assign(**{name: table[name] * factor}))


@pytest.mark.parametrize(
    "change",
    [
        {"score": np.nan},
        {"kind": None},
        {"kind": "A"},
        {"score": lambda table: table["score"] / 1000},
        {"count": lambda table: table["count"] * 1000},
    ],
)
def test_odd_columns_are_named(change):
    with pytest.warns(NewRowsWarning, match=repr(*change)):
        check_new_rows(FITTED, new_rows(1).assign(**change))


def test_a_changed_kind_is_named():
    with pytest.raises(InputError, match="'a' held numbers"):
        TableEncoder.fit(pd.DataFrame({"a": [1, 2]})).encode(pd.DataFrame({"a": ["x"]}))
