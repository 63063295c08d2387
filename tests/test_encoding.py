import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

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


def test_dates_and_changed_kinds_are_named():
    with pytest.raises(InputError, match="'when'"):
        encode({"when": pd.date_range("2020-01-01", periods=3)})
    with pytest.raises(InputError, match="'a' held numbers"):
        TableEncoder.fit(pd.DataFrame({"a": [1, 2]})).encode(pd.DataFrame({"a": ["x"]}))
