"""Which introns contain a known element, such as a small RNA gene."""

from pathlib import Path

import numpy as np
import pandas as pd
from jaxtyping import Bool

from rnln_jax.errors import InputError
from rnln_jax.files.text import read_text
from rnln_jax.introns.genomes.names import chromosome_key
from rnln_jax.messages import some


def _element(columns: list[str]) -> tuple[str, int, int, str] | None:
    """A line of BED, which counts from 0, or of GFF3."""
    chromosome, *rest = [column.strip() for column in columns] + [""] * 6
    if rest[0].isdecimal() and rest[1].isdecimal():
        return chromosome_key(chromosome), int(rest[0]) + 1, int(rest[1]), rest[4]
    if rest[2].isdecimal() and rest[3].isdecimal():
        return chromosome_key(chromosome), int(rest[2]), int(rest[3]), rest[5]
    return None


def read_elements(path: Path) -> pd.DataFrame:
    """Each one's chromosome, first and last base and strand. One without a strand is on both."""
    elements = []
    for number, line in enumerate(read_text(path).split("##FASTA")[0].split("\n"), 1):
        if element := _element(line.split("\t" if "\t" in line else None) or [""]):
            if line[0] != "#":
                *place, strand = element
                elements += [(*place, one) for one in (strand if strand in ("+", "-") else "+-")]
        elif elements and line.strip() and not line.startswith(("#", "track", "browser")):
            raise InputError(f"Line {number:,} of {path} is neither BED nor GFF3.")
    if not elements:
        raise InputError(f"{path} has no elements. It must be BED or GFF3.")
    return pd.DataFrame(elements, columns=["chromosome", "start", "end", "strand"])


def contain_an_element(introns: pd.DataFrame, elements: pd.DataFrame) -> Bool[np.ndarray, " rows"]:
    """Whether a whole element lies inside each intron, on its strand.

    Args:
        introns: Their ``start``, ``end`` and ``strand``, and the ``sequence`` and ``chromosome``
            of their `Transcript`. The elements may use either name.
        elements: From `read_elements`.
    """
    theirs = elements["chromosome"].unique().tolist()
    own = introns["sequence"].map(chromosome_key)
    own = own.where(own.isin(theirs), introns["chromosome"])
    if not own.isin(theirs).any():
        raise InputError(
            f"The elements are on {some(theirs, 3)}, but the introns of the reference are on "
            f"{some(introns['sequence'].unique().tolist(), 3)}. Both must be of one assembly."
        )
    # For each intron, find the earliest end among the elements that start in it or after it.
    elements = elements.sort_values("start")
    places = ["chromosome", "strand"]
    elements["first_end"] = elements[::-1].groupby(places)["end"].cummin()
    ordered = introns.assign(chromosome=own).sort_values("start")
    following = pd.merge_asof(
        ordered, elements.drop(columns="end"), on="start", by=places, direction="forward"
    ).set_axis(ordered.index)
    return (following["first_end"] <= following["end"]).loc[introns.index].to_numpy()
