"""Check `intron_patterns` against GenePainter on one gene, and against a table on whole genomes."""

import shutil
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from absl import app, flags

from rnln_jax import intron_patterns
from rnln_jax.introns.genomes.families import gather
from rnln_jax.introns.genomes.folder import find_species, records
from rnln_jax.introns.genomes.genes import read_genes
from rnln_jax.introns.genomes.orthogroups import read_orthogroups
from rnln_jax.introns.genomes.sites import NO_CALL, NO_INTRON, Member, align, call_sites

GENE = flags.DEFINE_string(
    "gene", None, "A folder of one family, with alignment.faa and expected_genepainter.fas."
)
GENOMES = flags.DEFINE_string("genomes", None, "A folder of genomes, with Orthogroups.tsv.gz.")
SPECIES = flags.DEFINE_list("species", "human,fly,worm,arabidopsis", "The reference, then others.")
FOUND = flags.DEFINE_string("found", None, "The patterns.tsv that rnln patterns wrote.")
EXPECTED = flags.DEFINE_string("expected", None, "Patterns to compare it with.")

_SHIFTS = (-5, -4, -3, -2, 2, 3, 4, 5)  # codons


def _against_genepainter(folder: Path, suffix: str) -> None:
    orthogroups = read_orthogroups(folder / "Orthogroups.tsv")
    painted = dict(records(folder / "expected_genepainter.fas"))
    expected = pd.DataFrame({s: [*map(int, painted[g])] for s, (g,) in orthogroups.iloc[0].items()})
    equal = []
    with tempfile.TemporaryDirectory() as scratch:
        for name in (species + end for species in expected for end in (".gff3", suffix)):
            shutil.copy(folder / name, scratch)
        shutil.copy(folder / "alignment.faa", Path(scratch, f"{orthogroups.index[0]}.faa"))
        for species in expected:
            found, _ = intron_patterns(
                scratch, folder / "Orthogroups.tsv", species, alignments=scratch
            )
            own = expected[expected[species] == 1].drop(columns=species).reset_index(drop=True)
            equal.append((found[own.columns] == own).melt()["value"])
    calls = pd.concat(equal)
    print(
        f"From {suffix}: {calls.count()} of {len(calls)} cells are calls, {calls.sum()} are equal"
    )


def _against_a_table(found: str, expected: str) -> None:
    ours, theirs = (
        pd.read_csv(path, sep="\t", index_col="intron", na_values="?") for path in (found, expected)
    )
    print(f"{len(ours):,} introns, against {len(theirs):,}")
    ours, theirs = ours.align(theirs, "inner", axis=0)
    differing = (ours["functional"] != theirs["hosts_rna_gene"]).sum()
    print(f"{len(ours):,} are in both, and {differing} of their labels differ")
    for species in SPECIES.value[1:]:
        both = pd.concat([ours[species], theirs[species]], axis=1).dropna()
        print(
            f"{species}: {both.iloc[:, 0].eq(both.iloc[:, 1]).mean():.2%} of {len(both):,} agree, "
            f"with {ours[species].count() / theirs[species].count():.0%} as many calls"
        )


def _positions(family: list[Member], shift: int | None = None) -> np.ndarray:
    """The other species' calls, after the reference's sites have moved by some codons."""
    own = family[0]
    last = 3 * len(own.letters.replace("-", ""))
    sites = [moved for site in own.introns if 0 < (moved := site + 3 * (shift or 0)) < last]
    moved_family = [own._replace(introns=sites), *family[1:]]
    return call_sites(moved_family, shift is not None, len(SPECIES.value))[0].positions[:, 1:]


def _by_chance(folder: Path) -> None:
    """Sites that were moved should not be shared, and unrelated proteins should get no call."""
    orthogroups = read_orthogroups(folder / "Orthogroups.tsv.gz")[SPECIES.value]
    genes = [
        read_genes(files, orthogroups[name].explode().dropna().unique().tolist())[0]
        for name, files in find_species(folder, SPECIES.value).items()
    ]
    families = [own.members for own in gather(orthogroups, genes) if len(own.members) > 1]
    real, moved = [], []
    for family in families:
        rows = align([member.letters for member in family])
        aligned = [member._replace(letters=row) for member, row in zip(family, rows, strict=True)]
        real.append(_positions(aligned, 0))
        moved += [_positions(aligned, shift) for shift in _SHIFTS]
    for name, parts in {"Real sites": real, "Moved sites": moved}.items():
        calls = np.concatenate(parts)
        shared = (calls > NO_INTRON).sum(axis=0) / (calls != NO_CALL).sum(axis=0)
        print(name, "shared:", *map("{} {:.2%}".format, SPECIES.value[1:], shared))
    others = np.random.default_rng(0).permutation(len(families))
    for name, order in {"Orthologues": range(len(families)), "Random pairs": others}.items():
        pairs = [[own[0], families[i][-1]] for own, i in zip(families, order, strict=True)]
        called = np.concatenate([(_positions(pair) != NO_CALL).any(axis=1) for pair in pairs])
        print(f"{name}: {called.mean():.0%} of sites get a call")


def main(_: list[str]) -> None:
    if GENE.value:
        for suffix in ".faa", ".fna":
            _against_genepainter(Path(GENE.value), suffix)
    if FOUND.value and EXPECTED.value:
        _against_a_table(FOUND.value, EXPECTED.value)
    if GENOMES.value:
        _by_chance(Path(GENOMES.value))


if __name__ == "__main__":
    app.run(main)
