import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

from rnln_jax.errors import InputError
from rnln_jax.files import tables
from rnln_jax.files.cells import parse_columns
from rnln_jax.files.dataset import Roles, read_dataset
from tests.forms import CSV, FORMS, ROWS, TABLE, save_form

rng = np.random.default_rng(0)
ROLES = Roles(label="known", id="name")


def read(tmp_path, content, roles=ROLES, name="table.csv"):
    path = tmp_path / name
    content = content.to_csv(index=False) if isinstance(content, pd.DataFrame) else content
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return read_dataset(path, roles)


def assert_is_the_table(data):
    assert data.ids.tolist() == TABLE["name"].tolist()
    assert data.known.tolist() == (TABLE["known"] == 1).tolist()
    assert_frame_equal(data.features, TABLE[["size", "strand", "count"]])


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_table(tmp_path, form):
    path, flags = save_form(form, tmp_path)
    assert_is_the_table(read_dataset(path, Roles(**flags)))


def test_long_ids_keep_their_digits_in_parquet(tmp_path):
    ids = 10**12 + np.arange(ROWS)
    content = TABLE.assign(name=ids.astype(float)).to_parquet()
    assert read(tmp_path, content, name="table.parquet").ids.tolist() == list(map(str, ids))


def test_thousands_of_columns(tmp_path):
    header, row = ",".join(f"expression_of_gene_{n}" for n in range(7000)), ",".join("1" * 7000)
    (tmp_path / "wide.csv").write_text(f"{header}\n{row}\n")
    assert tables.read_table(tmp_path / "wide.csv").shape == (1, 7000)


@pytest.mark.parametrize("form", ["plain.csv", "zipped.csv.gz", "columnar.parquet"])
@pytest.mark.parametrize(("limit", "value"), [("ROWS", 100), ("COLUMNS", 4)])
def test_past_a_limit_the_file_is_not_even_loaded(tmp_path, monkeypatch, form, limit, value):
    monkeypatch.setattr(tables, f"MAX_{limit}", value)
    monkeypatch.delattr(tables, "read_text")
    monkeypatch.delattr(pd, "read_parquet")
    with pytest.raises(InputError, match=f"more than {value} {limit.lower()}"):
        tables.read_table(save_form(form, tmp_path)[0])


@given(
    values=st.lists(st.integers(-(10**9), 10**9).map(lambda n: n / 100), min_size=1, max_size=8),
    marks=st.sampled_from([",.", ".,", " ,", "'."]),
)
def test_numbers_survive_any_style(values, marks):
    cells = [f"{value:,.2f}".translate(str.maketrans(",.", marks)) for value in values]
    assert parse_columns(pd.DataFrame({"a": cells}))["a"].tolist() == values


def test_the_rest_of_the_file_settles_an_unclear_number():
    table = pd.DataFrame({"a": ["1.234", "12"], "b": ["0,5", "1,234"]})
    assert parse_columns(table).to_numpy().tolist() == [[1234, 0.5], [12, 1.234]]
    with pytest.raises(InputError, match="'1,234' in data row 2"):
        parse_columns(pd.DataFrame({"a": ["12", "1,234"]}))


def changed(column, row, value):
    table = TABLE.astype({column: object})
    table.loc[row, column] = value
    return table


@pytest.mark.parametrize(
    ("content", "roles", "message"),
    [
        ("", ROLES, "is empty"),
        (CSV.splitlines()[0], ROLES, "no rows"),
        (bytes(range(256)), ROLES, "not text"),
        (CSV + "x,1\n", ROLES, "Expected 5 columns"),
        (CSV + 'x,1,2,+,"3\ny,0,2,+,3\n', ROLES, "data row 401 that is never closed"),
        (CSV.replace("count", "size"), ROLES, "two columns named 'size'"),
        (CSV, Roles(label="knwon"), "Did you mean 'known'"),
        (CSV, Roles(label="KNWON"), "Did you mean 'known'"),
        ("name,size,known\na,1,1\nb,2\nc,3\nd,4\n", ROLES, "Expected 3 columns, got 2: b,2"),
        (changed("count", 4, "(1)"), ROLES, r"'count' has '\(1\)' in data row 5"),
        (CSV, Roles(), "--label"),
        (CSV, ROLES._replace(drop=["size", "strand", "count"]), "no column left"),
        (CSV, ROLES._replace(positive="maybe"), "No row has 'maybe'"),
        (changed("size", 4, "big"), ROLES, "'size' has 'big' in data row 5"),
        (changed("known", 2, "perhaps"), ROLES, "'perhaps' in data row 3.*--positive"),
        (changed("known", 2, -1), ROLES, "both 0 and -1"),
        (TABLE.assign(known=0), ROLES, "No row is a known positive"),
        (TABLE.assign(known=1), ROLES, "Every row is a known positive"),
        (TABLE.assign(leak=TABLE["known"] + rng.random(ROWS)), ROLES, "'leak' by itself"),
        (TABLE.assign(leak=TABLE["known"].map({1: "cited"})), ROLES, "'leak' by itself"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_bad_input_names_its_cause(tmp_path, content, roles, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content, roles)


def test_ids_do_not_become_features(tmp_path):
    data = read(tmp_path, TABLE.assign(n=range(ROWS)), Roles(label="known"))
    assert data.features.columns.tolist() == ["size", "strand", "count"]
    assert "'name', 'n'" in data.notes[0]


def test_keep_overrides_each_guard(tmp_path):
    table = changed("count", 4, "X").assign(n=range(ROWS), leak=TABLE["known"])
    data = read(tmp_path, table, ROLES._replace(keep=["count", "n", "leak"]))
    assert data.features.columns.tolist() == ["size", "strand", "count", "n", "leak"]
    assert data.features["count"][4] == "X"


def test_doubtful_features_are_named(tmp_path):
    place = rng.choice(10**6, ROWS, replace=False)
    kind = np.r_[["common"] * 250, [f"kind{n}" for n in range(150)]]
    data = read(tmp_path, TABLE.assign(GeneID=place // 9, place=place, kind=rng.permutation(kind)))
    assert data.features.columns.tolist()[3:] == ["place", "kind"]
    assert [note.split("'")[1] for note in data.notes] == ["GeneID", "place", "kind"]
    assert {name: use for name, (use, _) in data.set_aside.items()} == {
        "name": "id",
        "known": "label",
        "GeneID": "left out",
    }


def test_a_list_of_positives(tmp_path):
    listed = tmp_path / "positives.txt"
    listed.write_text("\n".join([*TABLE["name"][::4], "007", "absent", ""]))
    data = read(tmp_path, TABLE.drop(columns="known"), Roles(positives=str(listed), id="name"))
    assert_is_the_table(data)
    assert ["'absent'" in data.notes[0], "'007'" in data.notes[1]] == [True, True]
