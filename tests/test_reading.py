import io

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

from rnln_jax.data import memory
from rnln_jax.encoding.tables import TableEncoder
from rnln_jax.errors import InputError
from rnln_jax.files import limits, parquet, tables
from rnln_jax.files.cells import parse_columns
from rnln_jax.files.dataset import Roles, read_dataset
from rnln_jax.files.kinds import read_features
from tests.forms import CSV, FORMS, ROWS, TABLE, TSV, save_form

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
    monkeypatch.setattr(limits, f"MAX_{limit}", value)
    monkeypatch.delattr(tables, "read_text")
    monkeypatch.delattr(parquet, "expand_vectors")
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
        (CSV + "x,1\n", ROLES, "Line 402 .* has 2 cells where most have 5"),
        (CSV + 'x,1,2,+,"3\ny,0,2,+,3\n', ROLES, "Line 402 .* starts with a quote"),
        (TSV.replace("\ni3\t", '\n"i3\t').replace("\ni90\t", '\ni90"\t'), ROLES, "Line 9 .* quote"),
        (CSV.replace("\ni3,", '\n"i\n3",') + "x,1,2,+,3,4\n", ROLES, "Line 403 .* has 6 cells"),
        (CSV.split("\n", 1)[1], ROLES, "no header row"),
        (CSV, ROLES._replace(sheet="Data"), "--sheet is for workbooks"),
        (FORMS["workbook.xlsx"][:999], ROLES, "not a workbook, or is damaged"),
        (FORMS["columnar.parquet"][:999], ROLES, "damaged, cut short"),
        ("##gff-version 3\n" + "c\t.\tgene\t1\t9\t.\t+\t.\tID=a\n" * 3, ROLES, "is GFF3"),
        ("track name=a\n" + "chr1\t5\t9\tp\n" * 3, ROLES, "is BED"),
        ("% a\n@RELATION a\n@ATTRIBUTE b NUMERIC\n@DATA\n1\n", ROLES, "is ARFF"),
        ("+1 1:0.5 7:2\n-1 3:1\n", ROLES, "is svmlight"),
        (TABLE.assign(a=["1;2", *"3" * 399], b=["n/d", *"3" * 399]), ROLES, "n/d if.*--drop=a,b"),
        (TABLE.assign(a=[*range(99), *["off"] * 301]), ROLES, "--missing=off"),
        (TABLE.assign(a=[f"{n} kb" for n in range(ROWS)]), ROLES, "'0 kb' in line 2"),
        (TABLE.assign(day="01/02/2024"), ROLES, "day or the month"),
        (TABLE.assign(dna=["ACGT" * 10, "GGCU" * 9] * 200), ROLES, "--sequence=dna"),
        (CSV.replace("count", "size"), ROLES, "two columns named 'size'"),
        (CSV, Roles(label="knwon"), "Did you mean 'known'"),
        (CSV, Roles(label="KNWON"), "Did you mean 'known'"),
        (
            "name,size,known\na,1,1\nb,2\nc,3\nd,4\n",
            ROLES,
            "Line 1 .* has 3 cells where most have 2",
        ),
        (changed("count", 4, "(1)"), ROLES, r"'count' has '\(1\)' in line 6"),
        (TABLE.assign(size=1, strand="+", count=""), ROLES, "no column left that varies"),
        (CSV, Roles(), "--label"),
        (CSV, ROLES._replace(drop=["size", "strand", "count"]), "no column left"),
        (CSV, ROLES._replace(positive="maybe"), "No row has 'maybe'"),
        (changed("size", 4, "big"), ROLES, "'size' has 'big' in line 6"),
        (changed("known", 2, "perhaps"), ROLES, "'perhaps' in line 4.*--positive"),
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


def read_listed(tmp_path, content, table=TABLE):
    listed = tmp_path / "positives.txt"
    listed.write_bytes(content.encode() if isinstance(content, str) else content)
    return read(tmp_path, table.drop(columns="known"), Roles(positives=str(listed), id="name"))


def as_workbook(*tables, header=True):
    file = io.BytesIO()
    with pd.ExcelWriter(file, engine="openpyxl") as workbook:
        for number, table in enumerate(tables):
            table.to_excel(workbook, sheet_name=f"S{number}", index=False, header=header)
    return file.getvalue()


LISTED = TABLE.loc[::4, ["size", "name"]]
LISTS = {
    "scores": LISTED[["name", "size"]].to_csv(sep=" ", index=False, header=False),
    "second column": LISTED.to_csv(sep=";", decimal=",", index=False),
    "from R": LISTED["name"].rename("x").reset_index(drop=True).to_csv(quoting=1),
    "header and comment": "# known\nGene symbol\n" + "\n".join(LISTED["name"]),
    "one line": ", ".join(LISTED["name"]),
    "descriptions": "\n".join(LISTED["name"] + " a kinase, perhaps"),
    "workbook": as_workbook(LISTED),
    "workbook without a header": as_workbook(LISTED[["name"]].assign(a=1, b=1), header=False),
}


@pytest.mark.parametrize("form", LISTS)
def test_every_form_of_a_list_marks_the_same_rows(tmp_path, form):
    data = read_listed(tmp_path, LISTS[form])
    assert_is_the_table(data)
    assert not data.notes


def test_every_unmatched_and_repeated_id_is_listed(tmp_path):
    absent = [f"absent{n}" for n in range(9)]
    table = pd.concat([TABLE, TABLE[10:18]])
    data = read_listed(tmp_path, "\n".join([*LISTED["name"], *absent]), table)
    assert data.id_lists["unmatched_ids.tsv"]["id"].tolist() == absent
    assert data.id_lists["repeated_ids.tsv"]["id"].tolist() == TABLE["name"][10:18].tolist()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a\nb\n", "The list has 'a', 'b', and the column has '007'"),
        ("chr1\t5\t9\ti1\nchr2\t5\t9\ti2\n", "is BED, not a list"),
        ("i1\ti2\ni3\ti4\ni5\ti6\n", "Columns 1 and 2"),
        ("i1,yes\ni2,no\ni3,yes\n", "only some of its ids"),
    ],
)
def test_a_doubtful_list_gets_a_message(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read_listed(tmp_path, content)


@pytest.mark.parametrize(
    "form", ["plain.csv", "zipped.csv.gz", "columnar.parquet", "workbook.xlsx"]
)
def test_a_file_that_cannot_fit_in_memory_is_not_loaded(tmp_path, monkeypatch, form):
    assert memory.memory_limit() > 1e8
    monkeypatch.setattr(memory, "memory_limit", lambda: 20_000)
    monkeypatch.delattr(tables, "read_text")
    with pytest.raises(InputError, match="GB of memory"):
        tables.read_table(save_form(form, tmp_path)[0])


def test_valid_utf8_is_never_taken_for_windows_1252(tmp_path):
    table = TABLE.assign(name=[f"α{n}" for n in range(ROWS)]).to_csv(index=False)
    data = read(tmp_path, table.replace(",-1", ",−1"))
    assert (data.ids[0], data.features["count"].tolist()) == ("α0", TABLE["count"].tolist())


def test_items_that_only_look_like_totals_or_notes_stay(tmp_path):
    table = TABLE.assign(
        name=[*TABLE["name"][:-3], "#N/A", "sd", "MAX"], known=TABLE["known"].map({1: "+"})
    )
    table.loc[[0, 50, 399], ["size", "strand", "count"]] = None
    assert read(tmp_path, table).ids.tolist() == table["name"].tolist()


NUMBERED = TABLE.assign(name=[f"g{n}" for n in range(ROWS)])


@pytest.mark.parametrize(
    "row", ["Weights,-,1,,0", f"All,,{TABLE['size'].sum()},,", "GFP,0,5,+,1", "GFP,,5,+,1"]
)
def test_a_row_with_an_odd_name_is_left_out_only_if_it_is_no_item(tmp_path, row):
    data = read(tmp_path, NUMBERED.to_csv(index=False).replace("\n", f"\n{row}\n", 1) + "END,,,,")
    assert data.ids.tolist() == ["GFP"] * ("GFP" in row) + NUMBERED["name"].tolist()


@pytest.mark.parametrize("delimiter", "\t;, ")
def test_cells_full_of_other_delimiters_are_not_cut(tmp_path, delimiter):
    names = [f"sp|P{n}|X_HUMAN" for n in range(ROWS)]
    table = TABLE.assign(name=names, best=names, exons="1,2,3,", terms="GO:1;GO:2;GO:3")
    content = "Table S1, by name\n" + table.to_csv(sep=delimiter, index=False, na_rep="NA")
    data = read(tmp_path, content, ROLES._replace(drop=["best", "exons", "terms"]))
    assert_is_the_table(data._replace(ids=data.ids.replace(names, TABLE["name"].tolist())))


def test_a_column_that_is_mostly_lists_of_numbers_is_left_out(tmp_path):
    data = read(tmp_path, TABLE.assign(counts=["3;8", "4;1;1", "2;2", "5"] * 100))
    assert_is_the_table(data)
    assert "lists of numbers such as 3;8: 'counts'" in data.notes[0]
    assert data.set_aside["counts"][0] == "left out"


def test_flags_say_what_the_file_does_not(tmp_path):
    content = "name,known,a,b,c\nx,1,2,3,4\n" + CSV.replace(",0,,", ",0,-1.0,").replace(
        ",1,,", ",1,Off,"
    )
    data = read(tmp_path, content, ROLES._replace(skip=2, missing=["off"], categories=["count"]))
    assert_frame_equal(data.features[["size"]], TABLE[["size"]])
    assert data.features["count"].tolist() == TABLE["count"].astype(int).astype(str).tolist()
    assert TableEncoder.fit(data.features).describe()[2][0] == "categories"
    cleared = read(tmp_path, CSV, ROLES._replace(missing=["-2"])).features["count"]
    assert cleared.isna().tolist() == (TABLE["count"] == -2).tolist()


def test_sheets_and_formulas(tmp_path):
    book = openpyxl.load_workbook(io.BytesIO(as_workbook(TABLE[:30], TABLE[:40])))
    book["S1"]["C5"] = "=1+1"
    book["S1"].merge_cells("B2:B3")
    book.save(file := io.BytesIO())
    with pytest.raises(InputError, match=r"'S0', 'S1'.*--sheet"):
        read(tmp_path, file.getvalue())
    with pytest.raises(InputError, match="'size' has a formula with no stored value in row 5"):
        read(tmp_path, file.getvalue(), ROLES._replace(sheet="s1"))
    data = read(tmp_path, file.getvalue(), ROLES._replace(sheet="S1", drop=["size"]))
    assert (len(data.known), data.known[:3].tolist()) == (40, [True, True, False])


def test_two_header_rows_are_joined(tmp_path):
    data = read(tmp_path, "name,known,Own,,Other\n,,1,2,1\n" + CSV.split("\n", 1)[1])
    assert data.features.columns.tolist() == ["Own 1", "Own 2", "Other 1"]
    assert data.ids.tolist() == TABLE["name"].tolist()


def test_names_that_repeat_take_those_of_their_groups(tmp_path):
    table = TABLE.set_index("name")[["known", "size", "count"]]
    table.columns = pd.MultiIndex.from_tuples([("", "known"), ("wt", "mean"), ("ko", "mean")])
    data = read(tmp_path, table.to_csv())
    assert data.features.columns.tolist() == ["wt mean", "ko mean"]
    assert data.ids.tolist() == TABLE["name"].tolist()


def test_scores_and_row_numbers_are_not_taken_for_numeric_ids(tmp_path):
    table = TABLE.assign(name=rng.permutation(ROWS))
    listed = table.loc[::4, ["name"]].assign(score=rng.integers(1, 5, 100)).reset_index(drop=True)
    for content in listed.to_csv(), listed.to_csv(header=False, index=False):
        assert (
            read_listed(tmp_path, content, table).known.tolist() == (TABLE["known"] == 1).tolist()
        )


def test_a_rare_spelling_of_a_category_is_a_slip_and_a_common_one_is_not():
    table = pd.DataFrame({"a": [*["liver"] * 30, "Liver.", "ｌiver"], "b": ["A", "a"] * 16})
    assert read_features(table).table.nunique().tolist() == [1, 2]


def test_chromosomes_are_categories_and_dates_are_numbers(tmp_path):
    days = pd.Series(pd.date_range("2020-01-01", periods=ROWS))
    styles = "%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y %H:%M", "%d-%b-%Y", "%Y-%m-%dT%H:%MZ"
    table = TABLE.assign(
        place=rng.choice([*map(str, range(1, 23)), "X", "MT", "KI270728.1"], ROWS),
        plant=rng.choice([*"12345", "Mt", "Pt"], ROWS),
        chrom=rng.integers(1, 6, ROWS),
        **{style: days.dt.strftime(style) for style in styles},
    )
    features = read(tmp_path, table).features
    named = ["place", "plant", "chrom"]
    assert features[named].equals(table[named].astype("str").astype("category"))
    for style in styles:
        assert features[style].tolist() == (1577836800 + 86400 * np.arange(ROWS)).tolist()


@pytest.mark.parametrize(
    ("values", "missing"),
    [
        ([-9999, 0, 4000], 1),
        ([-999, -9999, -1.5, 2], 2),
        ([999, 0.1, 3], 1),
        ([-3.4028235e38, 0.1, 3], 1),
        ([999, 150, 700], 0),
        ([-9999, -8000, 5000], 0),
        ([99, 1, 60], 0),
    ],
)
def test_a_code_for_no_data_is_missing_only_far_from_the_rest(values, missing):
    found = read_features(pd.DataFrame({"a": values}, dtype="str")).table["a"]
    assert found.isna().tolist() == [n < missing for n in range(len(values))]


def test_parquet_with_vectors_intervals_and_an_unnamed_index(tmp_path):
    vectors = rng.integers(0, 9, (ROWS, 2)) / 4
    table = TABLE.assign(v=[None, *vectors[1:]], band=pd.cut(TABLE["count"], 2).astype("interval"))
    content = table.set_index("name").rename_axis(None).to_parquet()
    data = read(tmp_path, content, ROLES._replace(id="index"))
    assert data.ids.tolist() == TABLE["name"].tolist()
    assert data.features[["v[0]", "v[1]"]][1:].to_numpy().tolist() == vectors[1:].tolist()
    assert data.features["band"].nunique() == 2
    assert "v[1]" not in read(tmp_path, content, Roles("known", drop=["v"])).features


def read_fasta(tmp_path, records, listed):
    (tmp_path / "known").write_text(listed)
    return read(tmp_path, records, Roles(positives=str(tmp_path / "known")), "sites.FA")


def test_fasta_with_comments_masks_and_empty_records(tmp_path):
    records = "; made up\n>a\nACXX\n;more\nGT\n>b\n>c\nSequence unavailable\n>d\nGGGG\n"
    data = read_fasta(tmp_path, records, "a\nb")
    assert (data.ids.tolist(), data.known.tolist()) == (["a", "d"], [True, False])
    assert data.features["sequence"].tolist() == ["ACNNGT", "GGGG"]
    assert "2 records, 'b', 'c'" in data.notes[0]


def test_fasta_records_are_not_confused(tmp_path):
    records = ">s1 1-4\nACGT\n>s1 5-8\nGGGG\n>s2 1-4\nTTTT\n"
    for listed in ">s1 5-8", "s1 5-8", ">s1 5-8\ngggg":
        assert read_fasta(tmp_path, records, listed).known.tolist() == [False, True, False]
    for listed in ">s1 5-8\nCCCC", ">s9\nCCCC":
        with pytest.raises(InputError, match="--known="):
            read_fasta(tmp_path, records, listed)
