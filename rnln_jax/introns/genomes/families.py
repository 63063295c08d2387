"""Gather each family's genes, with the user's own alignment where there is one."""

from pathlib import Path
from typing import NamedTuple

import pandas as pd

from rnln_jax.errors import InputError
from rnln_jax.introns.genomes.alignments import aligned_rows
from rnln_jax.introns.genomes.folder import PROTEINS, files_by_name
from rnln_jax.introns.genomes.genes import Gene
from rnln_jax.introns.genomes.sites import Member
from rnln_jax.introns.trees import species_key
from rnln_jax.messages import some


class Family(NamedTuple):
    """``names`` and ``genes`` are those of the ``members``. The reference's come first."""

    name: str
    names: list[str]
    genes: list[Gene]
    members: list[Member]
    aligned: bool = False

    @property
    def reference_genes(self) -> list[Gene]:
        return self.genes[: sum(member.species == 0 for member in self.members)]


def gather(orthogroups: pd.DataFrame, genes: list[dict[str, Gene]]) -> list[Family]:
    """The families in which the reference, which is the first species, has an intron."""
    families = []
    for family_name, *cells in orthogroups.itertuples():
        family = Family(family_name, [], [], [])
        for species, names in enumerate(cells):
            for name in filter(genes[species].__contains__, names):
                gene = genes[species][name]
                positions = [intron.position for intron in gene.introns]
                family.names.append(name)
                family.genes.append(gene)
                family.members.append(Member(species, gene.protein, positions))
        if any(gene.introns for gene in family.reference_genes):
            families.append(family)
    return families


def with_alignments(families: list[Family], folder: Path) -> tuple[list[Family], list[str]]:
    """The families with the rows of the user's alignments for letters, and notes.

    A protein that its alignment lacks is left out. A family with no file stays unaligned.
    """
    files = files_by_name(folder, PROTEINS)
    results, unaligned, lacking, total = [], [], [], 0
    for family in families:
        if species_key(family.name) not in files:
            results.append(family)
            unaligned += [family.name] * (len(family.members) > 1)
            continue
        proteins = list(zip(family.names, (gene.protein for gene in family.genes), strict=True))
        rows = aligned_rows(files[species_key(family.name)][0], proteins)
        total += len(rows)
        lacking += [name for name, row in zip(family.names, rows, strict=True) if not row]
        if kept := {index: row for index, row in enumerate(rows) if row}:
            members = [family.members[index]._replace(letters=row) for index, row in kept.items()]
            names, genes = [family.names[i] for i in kept], [family.genes[i] for i in kept]
            results.append(Family(family.name, names, genes, members, aligned=True))
    if not total:
        raise InputError(f"{folder} has no alignment named like {families[0].name}.faa.")
    left_out = f"{len(lacking):,} of {total:,} proteins are not whole in their alignment"
    if 2 * len(lacking) > total:
        raise InputError(
            f"In {folder}, {left_out} ({some(lacking, 3)}). "
            "The alignments must be of the same proteins, with no columns trimmed."
        )
    notes = {
        f"{left_out}, and were left out": lacking,
        f"Kalign aligned the {len(unaligned):,} families with no file in {folder}": unaligned,
    }
    return results, [f"{text} ({some(names, 3)})." for text, names in notes.items() if names]
