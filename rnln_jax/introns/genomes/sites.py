"""Align a family's proteins, and say which species have each intron of the reference.

A site is a column of the alignment and a phase. Worker processes import this module, so it
imports little.
"""

import functools
import re
from typing import NamedTuple

import kalign
import numpy as np
from Bio.Align import substitution_matrices
from jaxtyping import Int, UInt8

FLANK = 2
"""On each side of a site, this many columns must have a residue in both proteins."""

WINDOW, MIN_SCORE = 40, 10
"""This many columns around a site must score above this, by BLOSUM62 with −1 for each gap."""

NO_INTRON, NO_CALL = 0, -1

_GAP = ord("-")

Row = UInt8[np.ndarray, " columns"]


class Member(NamedTuple):
    """A protein of a family.

    Attributes:
        species: Its number. The reference is 0.
        letters: The protein, with gaps if the family is already aligned.
        introns: The number of coding bases before each.
    """

    species: int
    letters: str
    introns: list[int]


class Calls(NamedTuple):
    """What each species has at the introns of the reference.

    Attributes:
        positions: That of the species' own intron, or `NO_INTRON`, or `NO_CALL`.
        cds_lengths: Of the gene that stands for each species, or 0.
    """

    positions: Int[np.ndarray, "introns species"]
    cds_lengths: Int[np.ndarray, "introns species"]


@functools.cache
def _scores() -> Int[np.ndarray, "128 128"]:
    """For each pair of ASCII codes."""
    blosum, scores = substitution_matrices.load("BLOSUM62"), np.full((128, 128), -1)
    codes = list(blosum.alphabet.encode())
    scores[np.ix_(codes, codes)] = blosum
    return scores


def align(proteins: list[str]) -> list[str]:
    if len(proteins) == 1:
        return proteins
    # Kalign prints a warning for each family that has a rare letter.
    plain = [re.sub("[^ACDEFGHIKLMNPQRSTVWY]", "X", protein) for protein in proteins]
    return kalign.align(plain, seq_type="protein")


def _compare(ours: Row, theirs: Row, sites: np.ndarray, introns: list[int]) -> np.ndarray:
    """Their intron's position at each of our sites, or `NO_INTRON`, or `NO_CALL`."""
    used = (ours != _GAP) | (theirs != _GAP)  # gaps that only other species cause do not count
    ours, theirs = ours[used], theirs[used]
    codon, phase = np.divmod(sites, 3)
    column = np.flatnonzero(ours != _GAP)[codon]

    def total(values: np.ndarray, start: np.ndarray, stop: np.ndarray) -> np.ndarray:
        sums = np.append(0, values.cumsum())
        return sums.take(stop, mode="clip") - sums.take(start, mode="clip")

    # An intron of phase 0 lies before its column, and any other lies inside it.
    gaps = total((ours == _GAP) | (theirs == _GAP), column - FLANK, column + FLANK + (phase > 0))
    start = np.minimum(column - WINDOW // 2, len(ours) - WINDOW).clip(0)
    score = total(_scores()[ours, theirs], start, start + WINDOW)
    position = 3 * ((theirs != _GAP).cumsum()[column] - 1) + phase
    found = np.where(np.isin(position, introns), position, NO_INTRON)
    return np.where((gaps == 0) & (score > MIN_SCORE), found, NO_CALL)


def call_sites(family: list[Member], aligned: bool, species: int) -> list[Calls]:
    """The calls for each gene of the reference, in order.

    Among a species' paralogues, the one with the most residues identical to that gene
    stands for the species.
    """
    letters = [member.letters for member in family]
    rows = np.array([bytearray(row, "ascii") for row in (letters if aligned else align(letters))])
    owners = np.array([member.species for member in family])
    results = []
    for own in np.flatnonzero(owners == 0):
        sites, residues = np.array(family[own].introns, int), rows[own] != _GAP
        identical = (rows[:, residues] == rows[own, residues]).sum(axis=1)
        calls = Calls(np.full((len(sites), species), NO_CALL), np.zeros((len(sites), species), int))
        calls.positions[:, 0], calls.cds_lengths[:, 0] = sites, 3 * residues.sum()
        for other in set(owners) - {0}:
            best = np.where(owners == other, identical, -1).argmax()
            calls.positions[:, other] = _compare(rows[own], rows[best], sites, family[best].introns)
            calls.cds_lengths[:, other] = 3 * (rows[best] != _GAP).sum()
        results.append(calls)
    return results
