"""``rnln features`` and `intron_features`, on files as people save them."""

import io
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from rnln_jax import intron_features
from rnln_jax.files.dataset import Roles, read_dataset
from rnln_jax.introns.features import NAMES
from tests.test_cli import rnln

TREE = "(((Homo_sapiens:320,Gallus:320):110,Danio:430):1170,(Yeast:600,Mould:600):1000,Rice:1600);"
DATES = TREE.replace("):", ") [&95%HPD={1, 2}]: ")
CLADES = "species,clade\nHomo_sapiens,mammal\nGallus,bird\nDanio,fish\nYeast,fungus\nMould,fungus\nRice,plant\n"  # noqa: E501
PATTERNS = """intron,Homo_sapiens,Gallus,Danio,Yeast,Mould,Rice,functional
007,1,1,1,0,0,0,1
008,1,0,0,0,?,0,0
1e3,1,?,0,1,0,1,0
b c,0,0,0,1,1,?,1
none,0,0,?,0,0,0,0
"""
POSITIONS = "intron,position,cds_length\n007,30,300\n008,5,50\n007,90,300\n007,40,100\n1e3,9,90\n"
MALIN = (
    "Homo_sapiens\t11100\nGallus\t10*00\nDanio\t1000?\nYeast\t00110\nMould\t0*010\nRice\t001-0\n"
)
FILES = {"tree": TREE, "clades": CLADES, "patterns": PATTERNS, "positions": POSITIONS}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def features(**changed):
    """The exit status, the words and the table. A file that is ``None`` is not given."""
    files = {name: text for name, text in (FILES | changed).items() if text is not None}
    for name, text in files.items():
        Path(name).write_bytes(text.encode())
    flags = " ".join(f"--{name}={name}" for name in files if name != "patterns")
    status, words = rnln(f"features patterns {flags} --overwrite")
    if status:
        return status, words, None
    return status, words, pd.read_csv("patterns_features.tsv", sep="\t", dtype={"intron": str})


def test_the_features_of_a_worked_example():
    _, words, table = features()
    assert table.columns.tolist() == ["intron", "functional", *NAMES, "in_mammal"]
    expected = {
        "intron": ["007", "008", "1e3", "b c", "none"],
        "functional": [1, 0, 0, 1, 0],
        "in_amphibians": [0, 0, 0, 0, 0],
        "in_fish": [1, 0, 0, 0, 0],
        "in_birds": [1, 0, 0, 0, 0],
        "in_fungi": [0, 0, 1, 1, 0],
        "in_plants": [0, 0, 1, 0, 0],
        "in_mammal": [1, 1, 1, 0, 0],
        "sankoff_g3l1": [2, 3, 2, 1, 0],
        "sankoff_g1l3": [1, 1, 3, 1, 0],
        "lca_age": [430, 0, 1600, 600, 0],
        "med_rel_position": [0.3, 0.1, 0.1, np.nan, np.nan],
        "med_position": [40, 5, 9, np.nan, np.nan],
        "ones_ratio_known": [0.5, 0.2, 0.6, 0.4, 0],
    }
    assert_frame_equal(table[[*expected]], pd.DataFrame(expected))
    assert (table["loglike"] < 0).tolist() == [True, True, True, True, False]
    for note in "all 0: 'in_amphibians', 'in_protist'", "2 of 5":
        assert note in words
    assert "does not have: 'in_mammal'." in words
    assert "copied as labels" not in words
    data = read_dataset(Path("patterns_features.tsv"), Roles("functional", id="intron"))
    assert data.features.columns.tolist() == [*NAMES, "in_mammal"]


def test_a_column_that_could_be_a_species_is_named():
    assert (
        "copied as labels: 'Frog'" in features(patterns=PATTERNS.replace("functional", "Frog"))[1]
    )


def test_python_gives_the_same_and_keeps_the_index():
    patterns, positions, clades = (
        pd.read_csv(io.StringIO(text), dtype={"intron": str}, na_values="?")
        for text in (PATTERNS, POSITIONS, CLADES)
    )
    patterns.index = [5, 5, 3, 2, 1]
    table = intron_features(patterns, TREE, dict(clades.to_numpy()), positions)
    assert_frame_equal(table, features()[2].set_axis(patterns.index), check_dtype=False)


def test_malins_format_gives_numbered_sites():
    expected = features()[2].drop(columns=["intron", "functional"])
    numbered = POSITIONS.replace("intron", "site").replace("007", "1").replace("008", "2")
    table = features(patterns=f"# by Malin\n{MALIN}\n", positions=numbered.replace("1e3", "3"))[2]
    assert table.pop("site").tolist() == [1, 2, 3, 4, 5]
    assert_frame_equal(table, expected)


def test_malins_map_lines_give_the_gene():
    genes = ["K1", "K1", "K 2", "K3", "K3"]
    lines = "".join(f"#MAP\t{site}\t{genes[site]}\t{3 * site}\n" for site in (1, 0, 2, 3, 4))
    phased = MALIN.replace("11100", "32100")
    table = features(patterns=f"#MAP\tsite\tgene\tplace\n{lines}{phased}", positions=None)[2]
    assert table.pop("gene").tolist() == genes
    assert_frame_equal(table, features(patterns=MALIN, positions=None)[2])


@pytest.mark.parametrize(
    ("tree", "reason"),
    [
        (re.sub(r":\d+", "", TREE), "has no length"),
        (TREE.replace(":1000", ":-4"), "'Yeast' and 'Mould' has length -4"),
        (TREE.replace("Rice:1600", "Rice:900"), "'Rice' is 900 from the root"),
    ],
)
def test_an_undated_tree_leaves_out_only_the_age(tree, reason):
    _, words, table = features(tree=tree)
    assert reason in words
    assert "lca_age is left out" in words
    assert (table.pop("loglike")[:4] < 0).all()
    assert_frame_equal(table, features()[2].drop(columns=["loglike", "lca_age"]))


def test_species_that_the_patterns_lack_are_cut_from_the_tree():
    larger = TREE.replace("Gallus:320", "(Gallus:90,(Duck:30,Goose:30):60):230")
    _, words, table = features(tree=f"({larger[:-1]}:400,Giardia:2000);")
    assert "cut from the tree: 'Duck', 'Goose', 'Giardia'" in words
    assert_frame_equal(table, features()[2])


def test_flags_follow_the_users_clades():
    own = re.sub("mammal|bird|fish", "Jawed vertebrates", CLADES)
    table = features(clades=re.sub("fungus|plant", "walled", own))[2]
    assert table.filter(like="in_").to_dict("list") == {
        "in_jawed_vertebrates": [1, 1, 1, 0, 0],
        "in_walled": [0, 0, 1, 1, 0],
    }


def test_without_positions_two_features_are_left_out():
    _, words, table = features(positions=None)
    assert set(NAMES) - set(table) == {"med_position", "med_rel_position"}
    assert "left out" in words


@pytest.mark.parametrize(
    "changed",
    [
        {name: "\ufeff" + text.replace("\n", "\r\n") for name, text in FILES.items()},
        *({"patterns": PATTERNS.replace("?", mark)} for mark in ("", "NA", "*", "-")),
        {"patterns": PATTERNS.replace(",1,", ",1.0,").replace(",0,", ", 0.000e+00,")},
        {"patterns": PATTERNS.replace("Homo_sapiens", '"homo sapiens"')},
        {
            "patterns": pd.read_csv(io.StringIO(PATTERNS), dtype=str)
            .iloc[:, [3, 0, 6, 5, 4, 2, 1, 7]]
            .to_csv(sep="\t", index=False)
        },
        {"tree": "[&R] " + TREE.replace("Homo_sapiens", "'Homo sapiens'[a note]")},
        {"tree": TREE.replace("):110", ")95:110").replace("):1000", ")95:1000\n")[:-1] + ":7"},
        {"tree": f"#NEXUS\nbegin trees; translate r Rice; tree t={TREE.replace('Rice', 'r')} end;"},
        {"tree": f" 6  1\n\nDated (in Myr) by a clock\n{TREE}\n\n//end of file\n"},
        {"tree": f"Species tree = {TREE[:-1]}"},
        {"tree": f"[a clock]\n#NEXUS\nBEGIN TREES;\n\tUTREE 1 = {DATES}\nEND;\n"},
        {"tree": f"#nexus\nbegin trees;\nutree * t = [&R] {DATES[:-1]}\nend"},
        {"tree": f"#NEXUS\nbegin trees;\ntree t = {DATES[:-1]}\n"},
        {"clades": CLADES.replace("fungus", "Fungi").replace("species", "Species") + "Frog,x\n"},
        {
            "positions": POSITIONS.replace("intron", "Intron").replace("cds_l", "CDS l")
            + "008,NA,\n"
        },
    ],
)
def test_messy_files_give_the_same_table(changed):
    assert_frame_equal(features(**changed)[2], features()[2])


def test_rounded_and_zero_branch_lengths_are_dates():
    rounded = features(tree=TREE.replace("Gallus:320", "Gallus:319.7"))[2]
    assert_frame_equal(rounded, features()[2])
    twins = features(tree=TREE.replace("600,Mould:600):1000", "0,Mould:0):1600"))[2]
    assert np.isfinite(twins["loglike"][:4]).all()


@pytest.mark.parametrize(
    ("changed", "message"),
    [
        ({"tree": None}, "--tree"),
        ({"tree": ""}, "tree"),
        ({"tree": TREE[1:]}, "not valid Newick"),
        ({"tree": TREE + TREE}, "there are 2"),
        ({"tree": TREE.replace("Mould", "yeast")}, "'Yeast' more than once"),
        ({"tree": TREE.replace(",Rice:1600", "")}, "the tree lacks: 'Rice'"),
        ({"patterns": PATTERNS.replace("Danio", "Dannio")}, "'Danio'. Is 'Dannio' a misspelling"),
        ({"patterns": PATTERNS.replace("functional", "homo sapiens")}, "more than once"),
        ({"patterns": PATTERNS.replace("functional", "lca_age")}, "named like features"),
        (
            {"patterns": PATTERNS.replace("008,1,0", "008,1,2")},
            "'Gallus' has the unknown symbol '2' at site 2",
        ),
        ({"patterns": PATTERNS.replace(",1", ",0")}, "No species has an intron"),
        ({"patterns": PATTERNS.replace("008", "007")}, "'007' more than once"),
        ({"patterns": MALIN.replace("11100", "11x00")}, "unknown symbol 'x' at site 3"),
        ({"patterns": MALIN.replace("00110", "0011")}, "'Yeast' has 4 sites"),
        ({"patterns": MALIN + "Frog\t00000\n"}, "'Frog', which the tree lacks"),
        ({"patterns": MALIN + "#MAP\t0\tK1\t3\n"}, "5 sites, but #MAP lines for 1"),
        ({"patterns": PATTERNS.replace("functional", "in_mammal")}, "named like features"),
        ({"patterns": MALIN}, "same header as in the patterns: 'site'"),
        ({"clades": CLADES.replace("Danio", "Dannio")}, "no clade: 'Danio'"),
        ({"clades": CLADES + "Rice,fish\n"}, "'Rice' in more than one clade"),
        ({"clades": CLADES.replace("species,clade\n", "")}, "needs a header"),
        ({"positions": POSITIONS + "009,1,3\n"}, "the patterns lack: '009'"),
        ({"positions": POSITIONS + "008,70,50\n"}, "row 6 of the positions has position 70"),
        ({"positions": POSITIONS + "008,1.200,2.400\n"}, "whole nucleotides"),
        ({"positions": POSITIONS.replace("cds_", "")}, "cds_length"),
    ],
)
def test_bad_input_is_named(changed, message):
    status, words, _ = features(**changed)
    assert status == 1
    assert message in words
    assert not Path("patterns_features.tsv").exists()


def test_the_manuals_example_runs():
    page = (Path(__file__).parent.parent / "docs/features.md").read_text()
    names = {}
    exec(page.split("```python")[1].split("```")[0], names)
    assert names["features"]["lca_age"].tolist() == [320, 0, 1100]
