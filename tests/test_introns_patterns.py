"""``rnln patterns`` and `intron_patterns`, on simulated genomes and on small worked examples."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from Bio.Seq import reverse_complement
from pandas.testing import assert_frame_equal

from rnln_jax import intron_patterns
from rnln_jax.errors import InputError
from rnln_jax.introns.genomes import presence
from rnln_jax.introns.genomes.elements import contain_an_element
from rnln_jax.introns.genomes.folder import SpeciesFiles
from rnln_jax.introns.genomes.genes import read_genes
from rnln_jax.introns.genomes.names import Names
from rnln_jax.introns.genomes.sites import NO_CALL, NO_INTRON, Member, align, call_sites
from tests.genomes import CLADES, DIALECTS, TREE, simulate_genomes, write_genomes
from tests.test_cli import rnln
from tests.test_docs import run_examples

GENOMES = simulate_genomes()
FOLDER = Path("genomes")
COMMAND = (
    "patterns genomes --orthogroups=genomes/Orthogroups.tsv --reference=human "
    "--elements=genomes/rna_genes.bed"
)


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def found(**options):
    """The two tables, and the notes as one text."""
    notes, options = [], {"elements": FOLDER / "rna_genes.bed"} | options
    tables = intron_patterns(
        FOLDER, FOLDER / "Orthogroups.tsv", "Human", note=notes.extend, **options
    )
    return *tables, " ".join(notes)


def assert_as_planted(genomes=GENOMES, **options):
    patterns, positions, notes = found(**options)
    assert_frame_equal(patterns, genomes.patterns)
    assert_frame_equal(positions, genomes.positions)
    return notes


def edit(name, pattern, replacement):
    text, changes = re.subn(pattern, replacement, (FOLDER / name).read_text())
    assert changes
    (FOLDER / name).write_text(text)


@pytest.mark.parametrize("sequences", ["faa", "fna"])
@pytest.mark.parametrize(("seed", "dialect"), [*enumerate(DIALECTS)])
def test_planted_patterns_are_recovered(seed, dialect, sequences):
    genomes = simulate_genomes(seed=seed)
    write_genomes(genomes, FOLDER, dialect, sequences, compressed=seed % 2)
    assert assert_as_planted(genomes) == ""


def test_worker_processes_give_the_same(monkeypatch):
    monkeypatch.setattr(presence, "_FEW_FAMILIES", 0)
    write_genomes(GENOMES, FOLDER)
    assert_as_planted()


def test_the_command_writes_both_files():
    write_genomes(GENOMES, FOLDER)
    status, words = rnln(COMMAND)
    assert status == 0
    fly = GENOMES.patterns["fly"]
    assert f"fly {fly.sum()} {(fly == 0).sum()} {fly.isna().sum()}" in words
    for name, table in {"patterns": GENOMES.patterns, "positions": GENOMES.positions}.items():
        expected = table.to_csv(sep="\t", index=False, na_rep="?", lineterminator="\n")
        assert Path(f"genomes_patterns/{name}.tsv").read_text() == expected
    assert "already exists" in rnln(COMMAND)[1]


def test_the_tutorial_goes_from_genomes_to_a_report():
    genomes = simulate_genomes(families=150)
    write_genomes(genomes, FOLDER)
    for name in "Orthogroups.tsv", "rna_genes.bed":
        (FOLDER / name).rename(name)
    Path("species.nwk").write_text(TREE)
    Path("clades.tsv").write_text(CLADES)
    names = run_examples("genomes.md")
    assert_frame_equal(names["patterns"], genomes.patterns)
    summary = json.loads(Path("introns_rnln/summary.json").read_text())
    assert summary["known"] == genomes.patterns["functional"].sum()
    assert summary["verdict"] != "no_signal"
    assert Path("introns_rnln/report.html").exists()


def test_files_as_people_save_them_give_the_same():
    write_genomes(GENOMES, FOLDER)
    edit("fly.faa", r"(?m)^([A-Z]{60})(.*)", lambda line: f"{line[1].lower()}\n{line[2]}*")
    edit("fly.gff3", r"(?m)^(.*\tCDS\t.*\n)", r"\1\1")
    edit("yeast.gff3", r"\Z", "##FASTA\n>1\nACGT\n")
    edit("Orthogroups.tsv", r"(?m)\t+$", "")
    edit("Orthogroups.tsv", r"(?m)^Orthogroup", "HOG\tOG\tGene Tree Parent Clade")
    edit("Orthogroups.tsv", r"(?m)^(OG\d+)", r"N0.H\1\t\1\tn0")
    edit("rna_genes.bed", "\t", " ")
    lines = (FOLDER / "human.gff3").read_text().splitlines(keepends=True)
    (FOLDER / "human.gff3").write_text("".join(np.random.default_rng(0).permutation(lines)))
    for path in FOLDER.iterdir():
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    (FOLDER / "fly.faa").rename(FOLDER / "Fly.FASTA")
    (FOLDER / "fly.fa").write_text(">1\nACGTNacgt\n")
    assert assert_as_planted() == ""


def test_the_orthogroups_choose_the_isoform_and_a_gene_counts_once():
    write_genomes(GENOMES, FOLDER, "ncbi")
    edit("Orthogroups.tsv", "ENSP0000010", "ENSP0000011")  # which has no intron
    assert set(GENOMES.patterns["gene"]) - set(found()[0]["gene"]) == {"ENSG000001"}
    edit("Orthogroups.tsv", "ENSP0000011.3", "ENSP0000011.3, ENSP0000010.3")
    edit("Orthogroups.tsv", r"\Z", "again\tENSP0000010.3\n")
    assert "another gene or family has the same intron" in assert_as_planted()


def test_a_protein_that_disagrees_is_left_out_and_counted():
    write_genomes(GENOMES, FOLDER, "by gene")
    family = next(own for own in GENOMES.families if len(own.get("chicken", ())) == 1)
    edit("chicken.faa", f"(0{family['chicken'][0]:05}\n)", r"\1MAAAAA")
    patterns, _, notes = found()
    assert f"chicken: 1 of {len(GENOMES.genes['chicken'])} genes have a protein that" in notes
    expected = GENOMES.patterns["chicken"].mask(patterns["gene"] == f"ENSG{family['human'][0]:06}")
    assert patterns["chicken"].equals(expected)


def test_a_species_with_no_files_is_left_out():
    write_genomes(GENOMES, FOLDER)
    for path in FOLDER.glob("fly.*"):
        path.unlink()
    patterns, _, notes = found(elements=None)
    assert patterns.columns[3:].tolist() == ["species_seen", "human", "chicken", "yeast"]
    assert "left out: 'fly'" in notes


@pytest.mark.parametrize(
    ("sequences", "change", "message"),
    [
        ("faa", ("fly.faa", r"\n(?=[A-Z])", "\nMAAAAA"), "fly.faa does not match genomes/fly.gff3"),
        ("faa", ("fly.faa", ">.*", ">x"), "no sequence in fly.faa"),
        ("fna", ("fly.fna", "dna\n", "dna\nA\n"), "fly.fna does not match genomes/fly.gff3"),
        ("fna", ("fly.fna", ">chr", ">NC_"), "no sequence in fly.fna"),
        ("faa", ("fly.gff3", "ENS", "FB"), "fly.gff3 has none of them"),
        ("faa", ("fly.gff3", "\t", " "), "fly.gff3 has no CDS lines"),
        ("faa", ("fly.gff3", "CDS\t", "CDS\t<"), "Line 5 of genomes/fly.gff3"),
        ("faa", ("Orthogroups.tsv", "human", "man"), "not a species of the orthogroups: 'man'"),
        ("faa", ("Orthogroups.tsv", "fly", "yeast"), "two columns for one species"),
        ("faa", ("Orthogroups.tsv", "\t", " "), "at least two species"),
        ("faa", ("Orthogroups.tsv", "OG3", "OG3\t\t"), "do not fit its header"),
        ("faa", ("rna_genes.bed", "chr", "scaffold"), "Both must be of one assembly"),
        ("faa", ("rna_genes.bed", r"\Z", "chr1\t5\n"), "neither BED nor GFF3"),
    ],
)
def test_bad_input_is_named(sequences, change, message):
    write_genomes(GENOMES, FOLDER, sequences=sequences)
    edit(*change)
    status, words = rnln(COMMAND)
    assert status == 1
    assert message in words
    assert not Path("genomes_patterns").exists()


def test_a_missing_or_cut_file_is_named():
    write_genomes(GENOMES, FOLDER, compressed=True)
    (FOLDER / "fly.faa.gz").write_bytes((FOLDER / "fly.faa.gz").read_bytes()[:-50])
    assert "Cannot read genomes/fly.faa.gz" in rnln(COMMAND)[1]
    (FOLDER / "fly.faa.gz").unlink()
    assert "fly.gff3.gz needs fly.faa or fly.fna" in rnln(COMMAND)[1]


def test_the_users_alignment_is_used():
    write_genomes(GENOMES, FOLDER)
    genes = {gene.number: gene for own in GENOMES.genes.values() for gene in own}
    rows = align([genes[n].isoforms[0][0] for own in GENOMES.families[0].values() for n in own])
    Path("mine").mkdir()

    def with_rows(*rows):
        Path("mine/OG0.faa").write_text("".join(f">any name\n{row}\n" for row in rows))
        patterns, _, notes = found(alignments="mine")
        return set(patterns.query("gene == 'ENSG000001'")["species_seen"]), notes

    assert with_rows(*(row.lower() + "*" for row in rows))[0] == {len(GENOMES.families[0])}
    assert "families with no file" in assert_as_planted(alignments="mine")
    assert with_rows(rows[0] + "-" * 200, *("-" * 200 + row for row in rows[1:]))[0] == {1}
    assert f"1 of {len(rows)} proteins are not whole" in with_rows(*rows[:-1])[1]
    with pytest.raises(InputError, match="no columns trimmed"):
        with_rows(*(row[20:] for row in rows))
    with pytest.raises(InputError, match="not an alignment"):
        with_rows(rows[0][1:], *rows[1:])


@pytest.mark.parametrize("strand", "+-")
@pytest.mark.parametrize(
    ("name", "letters"), [("a.faa", "XMKWF"), ("a.faa", "MKWF*"), ("a.fna", None)]
)
def test_a_partial_cds_with_a_frameshift_and_a_split_stop(strand, name, letters):
    bases = "GCATGA" + "n" * 20 + "AATGG" + "n" + "TTTT" + "n" * 20 + "AA"
    parts = [(1, 6), (27, 31), (33, 36), (57, 58)]
    if strand == "-":
        bases, parts = reverse_complement(bases), [(59 - end, 59 - start) for start, end in parts]
    lines = (
        f"M\t.\tCDS\t{start}\t{end}\t.\t{strand}\t{phase}\tParent=t,other\n"
        for (start, end), phase in zip(parts, (2, 2, 0, 2), strict=True)
    )
    Path("a.gff3").write_text("".join(lines))
    Path(name).write_text(f">t\n{letters}\n" if letters else f">chrMT\n{bases}\n")
    gene = read_genes(SpeciesFiles(Path("a.gff3"), Path(name), not letters), ["t"])[0]["t"]
    assert gene.protein == "MKWF"
    assert gene.introns == [(4, 7, 26) if strand == "+" else (4, 33, 52)]


@pytest.mark.parametrize("stop", [0, 3])
def test_a_protein_named_by_its_gene_finds_its_isoform_to_the_codon(stop):
    cds = '1\t.\tCDS\t{}\t{}\t.\t+\t0\tgene_id "{}"; transcript_id "{}";\n'.format
    starts = {"long": 47, "right": 50, "short": 53}
    lines = [cds(1, 6, "g", t) + cds(start, 58 + stop, "g", t) for t, start in starts.items()]
    Path("a.gtf").write_text("".join(lines) + cds(101, 109 + stop, "h", "only"))
    Path("a.faa").write_text(">g\nMKWFA\n>h\nMKW\n")
    genes, _ = read_genes(SpeciesFiles(Path("a.gtf"), Path("a.faa"), False), ["g"])
    assert genes["g"].introns == [(6, 7, 49)]


def test_only_an_accession_has_a_version():
    names = Names((name, name) for name in ["SPAC23C11.09", "NP_001005.2", "gene_1", "rna-a:b"])
    asked = ["SPAC23C11.10", "NP_001005.1", "NP_001005", "rna_1", "a_b"]
    assert [*map(names.find, asked)] == [[], ["NP_001005.2"], ["NP_001005.2"], [], ["rna-a:b"]]


PROTEIN = "MSFRVVRSSKFRHVYGQALKREQCYDNIRVSKSSWDSTFC"


@pytest.mark.parametrize(
    ("site", "theirs", "introns", "call"),
    [
        (60, PROTEIN, [60], 60),
        (60, PROTEIN, [59, 61, 63], NO_INTRON),
        (1, PROTEIN, [1], 1),
        (60, PROTEIN[:17] + "-" + PROTEIN[18:], [57], 57),
        (60, PROTEIN[:18] + "-" + PROTEIN[19:], [57], NO_CALL),
        (60, PROTEIN[:22] + "-" + PROTEIN[23:], [60], 60),
        (61, PROTEIN[:22] + "-" + PROTEIN[23:], [61], NO_CALL),
        (60, PROTEIN[::-1], [60], NO_CALL),
        (60, "X" * 40, [], NO_CALL),
    ],
)
def test_the_rule_for_a_call(site, theirs, introns, call):
    ours, theirs = (row[:20] + "--" + row[20:] for row in (PROTEIN, theirs))  # a third's insert
    (calls,) = call_sites([Member(0, ours, [site]), Member(1, theirs, introns)], True, 3)
    assert calls.positions.tolist() == [[site, call, NO_CALL]]


def test_each_paralogue_of_the_reference_gets_its_nearest():
    other = PROTEIN[:30] + "A" * 10
    family = [(0, PROTEIN, [30]), (0, other, [30]), (1, other, []), (1, PROTEIN, [30])]
    calls = call_sites([Member(*member) for member in family], False, 2)
    assert [own.positions.tolist() for own in calls] == [[[30, 30]], [[30, NO_INTRON]]]


def test_elements_in_gff3_find_a_chromosome_by_its_accession_or_its_name():
    write_genomes(GENOMES, FOLDER, "ncbi")
    edit("human.gff3", r"(?m)^(\d)\t", r"NC_00000\1.9\t")
    region = "NC_00000{0}.9\t.\tregion\t1\t9\t.\t+\t.\tID=r{0};chromosome={0};genome=chromosome\n"
    edit("human.gff3", r"\Z", region.format(1) + region.format(2))
    lines = (
        f"{'chr1' if on == '1' else 'NC_000002.9'}\t.\tmiRNA\t{start}\t{end}\t.\t{way}\t.\tID=a b\n"
        for on, start, end, way in GENOMES.elements
    )
    Path("rna.gff3").write_text("##gff-version 3\n" + "".join(lines))
    assert found(elements="rna.gff3")[0]["functional"].equals(GENOMES.patterns["functional"])


def test_containment_equals_a_comparison_of_all_pairs():
    rng = np.random.default_rng(0)

    def intervals(count):
        start, (on, strand) = rng.integers(300, size=count), rng.integers(2, size=(2, count))
        table = pd.DataFrame({"start": start, "end": start + rng.integers(40, size=count)})
        return table.assign(chromosome=np.take(["1", "2"], on), strand=np.take(["+", "-"], strand))

    introns, elements = intervals(300), intervals(200)
    pairs = introns.reset_index().merge(elements, on=["chromosome", "strand"])
    expected = introns.index.isin(pairs.query("start_x <= start_y and end_y <= end_x")["index"])
    assert 0.2 < expected.mean() < 0.8
    introns["sequence"] = introns["chromosome"]
    assert (contain_an_element(introns, elements) == expected).all()
