import gzip

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

from rnln_jax.data.cells import parse_columns
from rnln_jax.data.dataset import Roles, read_dataset
from rnln_jax.errors import InputError

ROWS = 40
rng = np.random.default_rng(0)
TABLE = pd.DataFrame(
    {
        "name": ["007", "1-Mar", "NA", "Müller", *(f"i{n}" for n in range(ROWS - 4))],
        "known": (np.arange(ROWS) % 4 == 0).astype(int),
        "size": np.r_[np.nan, rng.normal(1000, 500, ROWS - 1).round(2)],
        "strand": rng.choice(["+", "-"], ROWS),
        "count": rng.integers(5, size=ROWS).astype(float),
    }
)
ROLES = Roles(label="known", id="name")
CSV = TABLE.to_csv(index=False)


def read(tmp_path, content, roles=ROLES, name="table.csv"):
    path = tmp_path / name
    content = content.to_csv(index=False) if isinstance(content, pd.DataFrame) else content
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return read_dataset(path, roles)


def assert_is_the_table(data):
    assert data.ids.tolist() == TABLE["name"].tolist()
    assert data.known.tolist() == (TABLE["known"] == 1).tolist()
    assert_frame_equal(data.features, TABLE[["size", "strand", "count"]])


GERMAN = TABLE.to_csv(index=False, sep=";", decimal=",")
FORMS = {
    "plain": CSV,
    "tabs and NA": TABLE.to_csv(index=False, sep="\t", na_rep="NA"),
    "spaces": TABLE.to_csv(index=False, sep=" ", na_rep="NA"),
    "German Excel": ("sep=;\n" + GERMAN).replace("\n", "\r\n").encode("cp1252"),
    "BOM": CSV.encode("utf-8-sig"),
    "UTF-16": CSV.encode("utf-16"),
    "old Mac": CSV.replace("\n", "\r"),
    "title": "Table S1, all introns\n\n" + CSV,
    "padded title": "Table S1,,,,\n,,,,\n" + CSV,
    "empty rows": CSV.replace("\ni3,", "\n\n,,,,\n  \ni3,") + ",,,,\n",
    "loose header": CSV.replace("name,known,size", " Name ,KNOWN, size"),
    "dash for missing": TABLE.to_csv(index=False, na_rep="-"),
    "thousands": TABLE.assign(size=TABLE["size"].map("{:,.2f}".format)),
    "trailing separator": CSV.replace("\n", ",\n"),
    "rule under the header": CSV.replace("\n", "\n,-,-,,-\n", 1),
    "pandas index": TABLE.to_csv(),
    "R row names": TABLE.to_csv(index_label=False, sep="\t"),
    "yes and blank": TABLE.assign(known=TABLE["known"].map({1: "Yes", 0: ""})),
    "booleans": TABLE.assign(known=TABLE["known"] == 1),
    "signs": TABLE.assign(known=2.0 * TABLE["known"] - 1),
}


@pytest.mark.parametrize("form", FORMS)
def test_forms_of_text_give_the_same_table(tmp_path, form):
    assert_is_the_table(read(tmp_path, FORMS[form]))


def test_gzip_parquet_and_xlsx(tmp_path):
    assert_is_the_table(read(tmp_path, gzip.compress(CSV.encode()), name="table.csv.gz"))
    TABLE.set_index("name").to_parquet(tmp_path / "table.parquet")
    with pd.ExcelWriter(tmp_path / "table.xlsx") as workbook:
        pd.Series(["Some notes"]).to_excel(workbook, sheet_name="Read me", index=False)
        TABLE.to_excel(workbook, index=False, startrow=2, startcol=1, na_rep="#DIV/0!")
    for name in ("table.parquet", "table.xlsx"):
        assert_is_the_table(read_dataset(tmp_path / name, ROLES))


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
        (CSV + 'x,1,2,+,"3\ny,0,2,+,3\n', ROLES, "data row 41 that is never closed"),
        (CSV.replace("count", "size"), ROLES, "two columns named 'size'"),
        (CSV, Roles(label="knwon"), "Did you mean 'known'"),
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


def test_a_named_positive(tmp_path):
    table = TABLE.assign(known=TABLE["known"].map({1: "Functional", 0: "unknown"}))
    assert_is_the_table(read(tmp_path, table, ROLES._replace(positive="functional")))


def test_a_list_of_positives(tmp_path):
    listed = tmp_path / "positives.txt"
    listed.write_text("\n".join([*TABLE["name"][::4], "007", "absent", ""]))
    data = read(tmp_path, TABLE.drop(columns="known"), Roles(positives=str(listed), id="name"))
    assert_is_the_table(data)
    assert ["'absent'" in data.notes[0], "'007'" in data.notes[1]] == [True, True]
