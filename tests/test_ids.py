import pandas as pd
import pytest

from rnln_jax.files.ids import match_ids


def match(listed, ids):
    return match_ids(pd.Series(listed), pd.Series(ids))


@pytest.mark.parametrize(
    ("listed", "ids", "rows", "how"),
    [
        ([" b", "a"], ["a", "b ", "c"], [0, 1], None),
        (["dl"], ["Dl", "dl"], [1], None),
        (["tp53"], ["TP53", "MYC"], [0], "letter case"),
        (["7157.0", "42"], ["7157", "0042", "71570"], [0, 1], "number format"),
        (["ENSG1"], ["ENSG1.4", "ENSG11.2"], [0], "version"),
        (["ENSG1.3"], ["ENSG1", "ENSG2"], [0], "version"),
        (["ENSG1.3"], ["ENSG1.4", "ENSG2.1"], [0], "version"),
        (["P2"], ["P1;P2", "P3", "P22"], [0], "part"),
        (["P1;P2"], ["P2", "P3", "P1"], [0, 2], "part"),
        (["P1;P2"], ["P2;P9", "P3"], [0], "part"),
        (["G1"], ["G1.2|T1.1", "G2.1|T2.1", "G1.2|T3.1"], [0, 2], "part"),
        (["sp|P1|A_HUMAN"], ["P1", "P2"], [0], "part"),
        (["s1"], ["s1::chr1:5-9", "s2::chr1:7-9"], [0], "part"),
        (["s1"], ["s1 left", "s2 left", "s2 right"], [0], "part"),
    ],
)
def test_listed_ids_find_their_rows_and_say_how(listed, ids, rows, how):
    found = match(listed, ids)
    assert found.found.nonzero()[0].tolist() == rows
    assert found.unmatched.empty
    assert how in found.notes[0] if how else not found.notes


@pytest.mark.parametrize(
    ("listed", "ids", "reason"),
    [
        ("DL", ["Dl", "dl"], "could mean several rows"),
        ("F52C9", ["F52C9.1", "F52C9.8"], "could mean several rows"),
        ("s2", ["s2 left", "s2 right"], "could mean several rows"),
        ("AC0045.3", ["AC0045.1", "TP53"], "not in the table"),
        ("G1|T1", ["G1|T2", "G2|T3"], "not in the table"),
        ("1.5", ["1", "2"], "not in the table"),
        ("a;", ["", "b;"], "not in the table"),
    ],
)
def test_a_doubtful_match_is_no_match(listed, ids, reason):
    found = match([listed], ids)
    assert not found.found.any()
    assert found.unmatched.to_numpy().tolist() == [[listed, reason]]


def test_each_pair_points_into_the_list_and_the_table():
    found = match(["C", "", "absent", "a"], ["a", "b", "c", "a"])
    assert sorted(zip(found.entries, found.rows, strict=True)) == [(0, 2), (3, 0), (3, 3)]
    assert "more than one row: 'a'" in found.notes[-1]
