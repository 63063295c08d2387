"""Simulated genomes with planted introns, and their files as three databases write them."""

import gzip
import itertools
from typing import NamedTuple

import numpy as np
import pandas as pd
from Bio.Data.CodonTable import standard_dna_table
from Bio.Seq import reverse_complement

SPECIES = ["human", "chicken", "fly", "yeast"]
TREE = "(((human:320,chicken:320):360,fly:680):420,yeast:1100);"
CLADES = "species\tclade\nhuman\tmammal\nchicken\tbird\nfly\tinsect\nyeast\tfungus\n"

_CODE = standard_dna_table.forward_table
_RESIDUES = sorted(set(_CODE.values()))
_SITES = 5  # in each family, 30 residues apart, with any indel midway between two


class Gene(NamedTuple):
    """``isoforms`` are each a protein and its exons. The first is the longest."""

    number: int
    chromosome: str
    strand: str
    isoforms: list[tuple[str, list[tuple[int, int]]]]


class Genomes(NamedTuple):
    """``families`` list the members' numbers. The tables are what `intron_patterns` must give."""

    chromosomes: dict[str, dict[str, str]]
    genes: dict[str, list[Gene]]
    families: list[dict[str, list[int]]]
    patterns: pd.DataFrame
    positions: pd.DataFrame
    elements: list[tuple[str, int, int, str]]


def _protein(rng, length):
    return "".join(rng.choice(_RESIDUES, length))


def _descendant(rng, ancestor, sites, divergence):
    """The protein after substitutions and one indel, and where the sites then are."""
    changed = zip(ancestor, _protein(rng, len(ancestor)), rng.random(len(ancestor)), strict=True)
    protein = "".join(new if draw < divergence else old for old, new, draw in changed)
    at, size = 30 * rng.integers(1, _SITES) + 15, rng.integers(-5, 6)
    protein = protein[:at] + _protein(rng, max(size, 0)) + protein[at + max(-size, 0) :]
    return protein, sites + 3 * size * (sites > 3 * at)


def _place(rng, chromosomes, number, protein, cuts):
    """Add a gene to a chromosome. Its second isoform ends early, inside its first intron."""
    name, strand = str(rng.integers(1, 3)), rng.choice(["+", "-"]).item()
    codon_of = {_CODE[codon]: codon for codon in rng.permutation([*_CODE])}
    coding = "".join(codon_of[residue] for residue in protein) + "TAA"
    locus, exons = "", []
    for start, end in itertools.pairwise([0, *cuts, len(coding)]):
        exons.append((len(locus) + 1, len(locus) + end - start))
        locus += coding[start:end] + "C" * (-end % 3) + "TAA" + "t" * rng.integers(30, 90)
    isoforms = [(protein, exons)]
    if len(cuts):
        codons = -(-cuts[0] // 3)
        short = "".join(_CODE[locus[3 * at : 3 * at + 3]] for at in range(codons))
        isoforms.append((short, [(1, 3 * codons + 3)]))
    before = len(chromosomes[name])
    chromosomes[name] += locus if strand == "+" else reverse_complement(locus)

    def on_genome(exon):
        return tuple(sorted(before + (at if strand == "+" else len(locus) + 1 - at) for at in exon))

    placed = [(letters, [*map(on_genome, parts)]) for letters, parts in isoforms]
    return Gene(number, name, strand, placed)


def simulate_genomes(families=12, seed=0):
    """Introns are gained and lost, some genes are missing, and some have a distant paralogue.

    A third of the sites are never lost, and half of the human introns there hold an element.
    """
    rng = np.random.default_rng(seed)
    chromosomes = {species: {"1": "", "2": ""} for species in SPECIES}
    genes, groups = {species: [] for species in SPECIES}, []
    rows, lines, elements = [], [], []
    numbers = itertools.count(1)
    for _ in range(families):
        ancestor = _protein(rng, 30 * _SITES + 30)
        sites = 90 * np.arange(1, _SITES + 1) + rng.integers(3, size=_SITES)
        kept, members, planted = rng.random(_SITES) < 1 / 3, {}, {}
        for distance, species in enumerate(SPECIES):
            if distance and rng.random() < 0.15:
                continue
            protein, own = _descendant(rng, ancestor, sites, 0.08 * distance)
            present = kept | (rng.random(_SITES) < 0.8 - 0.2 * distance)
            # An intron gained one base or one codon away is at another site.
            gained = (own + rng.choice([1, 3]))[
                ~present & (rng.random(_SITES) < 0.3 * bool(distance))
            ]
            copies = [(protein, sorted([*own[present], *gained]))]
            if distance and rng.random() < 0.3:
                paralogue, other = _descendant(rng, ancestor, sites, 0.55)
                copies.insert(0, (paralogue, other[~present]))
            made = [_place(rng, chromosomes[species], next(numbers), *copy) for copy in copies]
            genes[species] += made
            members[species] = [gene.number for gene in made]
            planted[species] = present, own, 3 * len(protein)
        groups.append(members)

        gene = genes["human"][-1]
        gaps = map(sorted, itertools.pairwise(gene.isoforms[0][1]))
        for site, (left, right) in zip(np.flatnonzero(planted["human"][0]), gaps, strict=True):
            start, end = left[1] + 1, right[0] - 1
            intron = f"{gene.chromosome}:{start}-{end}({gene.strand})"
            functional = int(kept[site] and rng.random() < 0.5)
            # Each other intron has a near miss: one base too long, or on the other strand.
            misses = [(start - 1, end, gene.strand), (start, end + 1, gene.strand)]
            misses.append((start, end, "+-".replace(gene.strand, "")))
            element = (start, end, gene.strand) if functional else misses[rng.integers(3)]
            elements.append((gene.chromosome, *element))
            states = {species: int(own[0][site]) for species, own in planted.items()}
            about = {"length": end - start + 1, "species_seen": len(states)}
            rows.append(
                {"intron": intron, "gene": f"ENSG{gene.number:06}", **about}
                | {"functional": functional, **dict.fromkeys(SPECIES), **states}
            )
            lines += [
                (intron, species, own[site], length)
                for species, (present, own, length) in planted.items()
                if present[site]
            ]
    patterns = pd.DataFrame(rows).astype(dict.fromkeys(SPECIES, "Int8"))
    positions = pd.DataFrame(lines, columns=["intron", "species", "position", "cds_length"])
    return Genomes(chromosomes, genes, groups, patterns, positions, elements)


# For each dialect: the attributes of a gene, a transcript and a CDS, the header of a protein,
# and what the orthogroups call a gene. G, T and P are the gene, the transcript and the protein.
DIALECTS = {
    "ensembl": (
        "ID=gene:{G};Name=abc;gene_id={G}",
        "ID=transcript:{T};Parent=gene:{G};transcript_id={T};version=2",
        "ID=CDS:{P};Parent=transcript:{T};protein_id={P}",
        "{P}.3 pep gene:{G}.1 transcript:{T}.2",
        "{G}.1",
    ),
    "ncbi": (
        "ID=gene-{G};Name={G};gene={G}",
        "ID=rna-{T}.2;Parent=gene-{G};product=5' %3B x#1;transcript_id={T}.2",
        "ID=cds-{P}.3;Parent=rna-{T}.2;Name={P}.3;gene={G};protein_id={P}.3",
        "{P}.3 like ENSG000001 [Homo sapiens]",
        "{P}.3",
    ),
    "gencode": (
        'gene_id "{G}.1"; gene_name "abc";',
        'gene_id "{G}.1"; transcript_id "{T}.2"; gene_name "abc";',
        'gene_id "{G}.1"; transcript_id "{T}.2"; gene_name "abc"; protein_id "{P}.3";',
        "{P}.3|{T}.2|{G}.1|-|-|abc-201|abc|180",
        "{P}.3|{T}.2|{G}.1|-|-|abc-201|abc|180",
    ),
    "by gene": ("ID=gene:{G}", "ID=mRNA:{T};Parent=gene:{G}", "Parent=mRNA:{T}", "{G}", "gene_{G}"),
}


def _ids(number, isoform=0):
    return {"G": f"ENSG{number:06}"} | {kind: f"ENS{kind}{number:06}{isoform}" for kind in "TP"}


def _annotation(gene, dialect):
    """Its lines, shorter isoform first. GTF leaves the stop codon out of the CDS."""
    of_gene, of_transcript, of_cds, *_ = DIALECTS[dialect]

    def line(kind, parts, attributes, phase="."):
        span = f"{min(min(parts))}\t{max(max(parts))}"
        return f"{gene.chromosome}\t.\t{kind}\t{span}\t.\t{gene.strand}\t{phase}\t{attributes}\n"

    yield line("gene", gene.isoforms[0][1], of_gene.format(**_ids(gene.number)))
    for isoform, (_, (*exons, (start, end))) in reversed([*enumerate(gene.isoforms)]):
        stop = 3 * (dialect == "gencode")
        exons.append((start, end - stop) if gene.strand == "+" else (start + stop, end))
        ids, done = _ids(gene.number, isoform), 0
        yield line("mRNA", exons, of_transcript.format(**ids))
        for exon in exons:
            yield line("exon", [exon], of_cds.format(**ids))
            yield line("CDS", [exon], of_cds.format(**ids), -done % 3)
            done += exon[1] - exon[0] + 1


def write_genomes(genomes, folder, dialect="ensembl", sequences="faa", compressed=False):
    """Each species' two files, ``Orthogroups.tsv`` and ``rna_genes.bed``."""
    *_, header, member = DIALECTS[dialect]
    files = {}
    for species, genes in genomes.genes.items():
        lines = (line for gene in genes for line in _annotation(gene, dialect))
        files[f"{species}.{'gtf' if dialect == 'gencode' else 'gff3'}"] = "#!x\n" + "".join(lines)
        if sequences == "fna":
            records = [(f"chr{n} dna", bases) for n, bases in genomes.chromosomes[species].items()]
        else:
            records = [
                (header.format(**_ids(gene.number, isoform)), protein)
                for gene in genes
                for isoform, (protein, _) in enumerate(gene.isoforms[: 1 if header == "{G}" else 2])
            ]
        files[f"{species}.{sequences}"] = "".join(f">{name}\n{text}\n" for name, text in records)
    folder.mkdir(exist_ok=True)
    for name, text in files.items():
        content = gzip.compress(text.encode()) if compressed else text.encode()
        (folder / (name + ".gz" * compressed)).write_bytes(content)

    cells = [
        {name: ", ".join(member.format(**_ids(n)) for n in own) for name, own in family.items()}
        for family in genomes.families
    ]
    table = pd.DataFrame(cells, columns=SPECIES).rename(index="OG{}".format)
    table.to_csv(folder / "Orthogroups.tsv", sep="\t", index_label="Orthogroup")
    bed = (f"chr{c}\t{start - 1}\t{end}\tx\t0\t{way}\n" for c, start, end, way in genomes.elements)
    (folder / "rna_genes.bed").write_text("track name=rna\n" + "".join(bed))
