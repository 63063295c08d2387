"""Motifs as a table, and in MEME's format."""

from collections.abc import Sequence

import pandas as pd

from rnln_jax.estimation.explain.motifs import Motif


def motif_table(motifs: Sequence[Motif]) -> pd.DataFrame:
    """One row for each position of each motif."""
    rows = [
        (number, motif.consensus, motif.importance, motif.sites, position, *shares)
        for number, motif in enumerate(motifs, 1)
        for position, shares in enumerate(motif.shares.to_numpy(), 1)
    ]
    return pd.DataFrame(
        rows, columns=["motif", "consensus", "importance", "sites", "position", *"ACGT"]
    )


def as_meme(motifs: Sequence[Motif], both_strands: bool) -> str:
    """MEME's minimal motif format, which Tomtom and FIMO read."""
    blocks = [
        "MEME version 4",
        "ALPHABET= ACGT",
        "strands: + -" if both_strands else "strands: +",
        "Background letter frequencies\nA 0.25 C 0.25 G 0.25 T 0.25",
    ]
    for number, motif in enumerate(motifs, 1):
        lines = [
            f"MOTIF motif_{number} {motif.consensus.upper()}",
            f"letter-probability matrix: alength= 4 w= {len(motif.shares)} "
            f"nsites= {motif.sites} E= 0",
            *(" ".join(f"{share:.6f}" for share in row) for row in motif.shares.to_numpy()),
        ]
        blocks.append("\n".join(lines))
    return "\n\n".join(blocks) + "\n"
