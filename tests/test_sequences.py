import gzip
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from Bio import motifs
from numpy.testing import assert_allclose, assert_array_equal

from rnln_jax import RNLNClassifier, core, profile_likelihood
from rnln_jax.encoding.sequences import word_shares
from rnln_jax.errors import InputError
from rnln_jax.estimation.explain.metrics import auc
from rnln_jax.files.dataset import Roles, read_dataset
from tests.planted import MOTIF, other_strand, planted
from tests.test_cli import read_tsv, rnln

DNA, KNOWN, TRUTH = planted()
NAMES = [f"{number:04}" for number in range(len(DNA))]
FASTA = "".join(f">{name} about it\n{dna}\n" for name, dna in zip(NAMES, DNA, strict=True))
LISTED = np.array(NAMES)[KNOWN].tolist()
RECORDS = [f">{name}\n{DNA[int(name)]}" for name in LISTED]


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("sites.fa").write_text(FASTA)
    Path("known.txt").write_text("\n".join(LISTED))


def test_from_fasta_to_an_estimate_motifs_and_predictions():
    assert rnln("fit sites.fa --positives=known.txt")[0] == 0
    summary = json.loads(Path("sites_rnln/summary.json").read_text())
    assert summary["prior"] == pytest.approx(TRUTH.mean(), abs=0.05)
    predictions = pd.read_csv("sites_rnln/predictions.tsv", sep="\t", dtype={"id": str})
    assert predictions["id"].tolist() == NAMES
    assert auc(predictions["posterior"][~KNOWN], TRUTH[~KNOWN]) > 0.97

    with Path("sites_rnln/motifs.meme").open() as file:
        best = str(motifs.parse(file, "minimal")[0].consensus)
    assert MOTIF in best or other_strand(MOTIF) in best
    assert 'id="motifs"' in Path("sites_rnln/report.html").read_text()
    shares = read_tsv("sites_rnln/figures/motifs.tsv")[list("ACGT")]
    assert_allclose(shares.sum(axis=1), 1, atol=1e-5)

    # Another file format, the other strand, lower case, U, and longer company change nothing.
    assert rnln("predict sites_rnln sites.fa")[0] == 0
    expected = read_tsv("sites_predictions.tsv")["probability"][:50]
    rna = [other_strand(dna).replace("T", "U").lower() for dna in DNA[:50]]
    pd.DataFrame({"rna": [*rna, "ACGTN" * 30], "x": 0}).to_csv("new.csv", index=False)
    assert rnln("predict sites_rnln new.csv --sequence=rna")[0] == 0
    assert_allclose(read_tsv("new_predictions.tsv")["probability"][:50], expected, atol=1e-5)
    assert "no column 'sequence'" in rnln("predict sites_rnln new.csv --overwrite")[1]


def test_sequences_beside_other_columns():
    rng = np.random.default_rng(1)
    table = pd.DataFrame({"noise": rng.random(len(DNA)), "dna": DNA})
    table["hint"] = 2 * TRUTH + rng.standard_normal(len(DNA))
    network = core.DeepBind((4,), width=12)
    model = RNLNClassifier(network=network, sequence="dna", strands="forward", random_state=0)
    model.set_params(rounds=150).fit(table, KNOWN)
    assert not model.network_.both_strands
    importances = model.importances(table).set_index("column")["importance"]
    assert min(importances["dna"], importances["hint"]) > 0.01 > abs(importances["noise"])
    model.save("model")
    loaded = RNLNClassifier.load("model")
    assert loaded.network_ == model.network_
    assert_array_equal(loaded.predict_proba(table), model.predict_proba(table))


def test_the_likelihood_of_a_list_of_sequences_falls_below_the_true_theta11():
    network = core.DeepBind((2,), width=10, both_strands=False)
    curve = profile_likelihood(DNA, KNOWN, [0.1, 0.5], network=network, sequence=0, restarts=1)
    assert curve["log_likelihood"].diff()[1] > 50


def wrapped(text):
    lines = text.splitlines()
    return "\n".join(line if ">" in line else f"{line[:9]}\n{line[9:]} \n" for line in lines)


@pytest.mark.parametrize(
    ("name", "content", "listed"),
    [
        ("a.fa.gz", gzip.compress(FASTA.encode()), LISTED),
        ("a.txt", FASTA.replace("\n", "\r\n").encode("utf-8-sig"), LISTED),
        ("a.FASTA", ("\n" + wrapped(FASTA.lower())).encode(), [f">{n} about it" for n in LISTED]),
        ("a.fna", FASTA.replace("T", "U").encode("utf-16"), RECORDS),
    ],
    ids=["gzip", "Windows", "wrapped", "RNA"],
)
def test_fasta_as_people_save_it(name, content, listed):
    Path(name).write_bytes(content)
    Path("known.txt").write_text("\n".join(listed))
    data = read_dataset(Path(name), Roles(positives="known.txt"))
    assert (data.ids.tolist(), data.features[data.sequence].tolist()) == (NAMES, DNA)
    assert_array_equal(data.known, KNOWN)
    assert not data.notes


@pytest.mark.parametrize(
    ("more", "flags", "message"),
    [
        (">odd\nACG-T\n", "", "Record 'odd' has '-' at position 4"),
        (">protein\nMKLV\n", "", "Record 'protein' has 'L'"),
        (">\nACGT\n", "", "has no name"),
        (">long\n" + "A" * 10_001, "", "Record 'long' has 10,001 bases"),
        ("", "--network=8-5", "1layer_64motif"),
        ("", "--method=paper", "plain tables"),
        ("", "--drop=sequence", "another role"),
    ],
    ids=range(7),
)
def test_bad_sequences_get_a_message(more, flags, message):
    Path("sites.fa").write_text(FASTA + more)
    status, words = rnln(f"fit sites.fa --positives=known.txt {flags}")
    assert status == 1
    assert message in words


def test_a_preset_needs_sequences(easy):
    with pytest.raises(InputError, match="reads DNA"):
        RNLNClassifier(network="2layer").fit(easy.features, easy.known)


def test_word_shares_skip_ambiguous_bases_and_padding():
    shares = word_shares(np.array([[1, 1, 1, 2, 15, 8, 8, 8, 0, 0]], np.uint8))[0]
    assert np.flatnonzero(shares).tolist() == [0, 1, 63]
    assert_allclose(shares[[0, 1, 63]], 1 / 3)
