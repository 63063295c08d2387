"""``rnln features``."""

from pathlib import Path

from rnln_jax.commands.console import Output, kill_as_interrupt, note, stem
from rnln_jax.errors import InputError
from rnln_jax.files.outputs import staged_file, write_tsv
from rnln_jax.files.tables import read_table
from rnln_jax.files.text import read_text
from rnln_jax.introns.clades import read_clades
from rnln_jax.introns.features import intron_features
from rnln_jax.introns.patterns import read_patterns
from rnln_jax.introns.trees import parse_tree


def features(
    patterns: Path,
    *,
    out: Output,
    seed: int,
    tree: str | None,
    clades: str | None,
    positions: str | None,
) -> None:
    """Write the paper's features for each site, as a table that ``rnln fit`` takes."""
    if not tree or not clades:
        raise InputError("rnln features needs both --tree=NEWICK and --clades=FILE.")
    file = out.claim(f"{stem(patterns)}_features.tsv", (), patterns, tree, clades, positions)
    newick = read_text(Path(tree))
    table = intron_features(
        read_patterns(patterns, parse_tree(newick)),
        newick,
        read_clades(Path(clades)),
        read_table(Path(positions)) if positions else None,
        seed=seed,
        note=note,
    )
    with kill_as_interrupt(), staged_file(file) as scratch:
        write_tsv(table, scratch)
    print(f"Computed the features of {len(table):,} sites.")
    print(f"\nResults are in {file}")
