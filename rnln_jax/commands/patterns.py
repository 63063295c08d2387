"""``rnln patterns``."""

from pathlib import Path

from rnln_jax.commands.console import Output, kill_as_interrupt, note
from rnln_jax.errors import InputError
from rnln_jax.files.outputs import staged, write_tsv
from rnln_jax.introns.genomes.presence import intron_patterns

_FILES = ("patterns.tsv", "positions.tsv")


def patterns(
    folder: Path,
    *,
    out: Output,
    seed: int,
    orthogroups: str | None,
    reference: str | None,
    alignments: str | None,
    elements: str | None,
) -> None:
    """Write the two files that ``rnln features`` reads. Nothing here is drawn at random."""
    if not orthogroups or not reference:
        raise InputError("rnln patterns needs both --orthogroups=FILE and --reference=SPECIES.")
    target = out.claim(f"{folder.resolve().name}_patterns", _FILES, orthogroups, elements)
    with kill_as_interrupt():
        table, positions = intron_patterns(
            folder,
            orthogroups,
            reference,
            alignments=alignments,
            elements=elements,
            note=note,
            progress=True,
        )
        states = table.select_dtypes("Int8")
        with staged(target, _FILES) as scratch:
            write_tsv(table.assign(**states.astype("str").fillna("?")), scratch / _FILES[0])
            write_tsv(positions, scratch / _FILES[1])

    print(f"Found {len(table):,} introns in {table['gene'].nunique():,} genes of {reference}.")
    if elements:
        print(f"{table['functional'].sum():,} of them contain an element.")
    counts = states.agg(["sum", "count"]).T.set_axis(["present", "absent"], axis=1)
    counts["?"] = len(table) - counts["absent"]
    counts["absent"] -= counts["present"]
    print(f"\n{counts.map('{:,}'.format).to_string()}\n\nResults are in {target}")
