"""DNA and RNA as the codes that `rnln_jax.core.deepbind` reads."""

import re
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
import pandas as pd
from jaxtyping import Float, UInt8, UInt64

from rnln_jax.data.memory import require_memory
from rnln_jax.encoding.tables import TableEncoder
from rnln_jax.errors import InputError

MAX_BASES = 10_000

_LETTERS = "-ACMGRSVTWYHKDBN"
"""IUPAC's letters, each at the index whose bits are its bases (A=1, C=2, G=4, T=8)."""

_CODES = np.zeros(256, np.uint8)
_CODES[list(_LETTERS.encode())] = range(16)
_STRAY = f"[^{_LETTERS[1:]}]"
_NO_SEQUENCE = r"#?N/?AN?|NULL|NONE|[-.?*]|.{0,60}(AVAILABLE|ANNOTATED|NOTFOUND|NOSEQUENCE).{0,60}"
"""What tables and databases write in its place. A lone NA is that, although both are bases."""


def plain_bases(cells: pd.Series) -> pd.Series:
    """Upper case without white space, with T for U and N for a masked X. Blank if there is none."""
    words = cells.astype("str").fillna("").str.replace("[\\s\u00a0]", "", regex=True).str.upper()
    words = words.mask(words.str.fullmatch(_NO_SEQUENCE), "")
    return words.str.replace("U", "T").str.replace("X", "N")


def clean_sequences(cells: pd.Series, names: pd.Series | None = None) -> pd.Series:
    """Plain bases, or an error that names the record at fault."""
    words = plain_bases(cells)
    lengths = words.str.len().to_numpy()
    missing = lengths == 0
    faulty = missing | (lengths > MAX_BASES) | words.str.contains(_STRAY).to_numpy()
    if not faulty.any():
        return words
    row = int(faulty.argmax())
    record = f"Record {str(cells.index[row] if names is None else names.iloc[row])!r}"
    if missing[row]:
        raise InputError(f"{record} has no sequence.")
    if stray := re.search(_STRAY, words.iloc[row]):
        raise InputError(
            f"{record} has {stray.group()!r} at position {stray.end():,} of its sequence. "
            "Only A, C, G, T, U and IUPAC's ambiguity codes are allowed."
        )
    raise InputError(
        f"{record} has {lengths[row]:,} bases, and the limit is {MAX_BASES:,}. "
        "Cut the sequences to a window around each site."
    )


def base_codes(sequences: pd.Series, length: int = 0) -> UInt8[np.ndarray, "rows positions"]:
    """A code for each base of clean sequences, padded with 0 to at least ``length``."""
    longest = max(length, int(sequences.str.len().max()))
    return _CODES[sequences.to_numpy(f"S{longest}").view(np.uint8).reshape(-1, longest)]


def word_shares(codes: UInt8[np.ndarray, "rows positions"]) -> Float[np.ndarray, "rows 64"]:
    """How common each word of three plain bases is in each sequence."""
    base = np.full(16, 64, np.int16)  # a word with any other code lands past the 64
    base[[1, 2, 4, 8]] = range(4)
    digits = base[codes]
    words = 16 * digits[:, :-2] + 4 * digits[:, 1:-1] + digits[:, 2:]
    counts = np.stack([np.bincount(row, minlength=64)[:64] for row in words])
    return counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)


@dataclass(frozen=True)
class SequenceEncoder(TableEncoder):
    """Encodes the other columns as usual, and appends the codes of one column's bases.

    Attributes:
        position: Which column holds the sequences.
        length: The longest one in the fit.
    """

    tag: ClassVar[str] = "sequences"
    position: int
    length: int

    @classmethod
    def around(cls, table: pd.DataFrame, position: int) -> Self:
        """Fit to a table whose column at ``position`` holds sequences."""
        length = int(clean_sequences(table.iloc[:, position]).str.len().max())
        require_memory(f"A table of sequences of up to {length:,} bases", 4 * length * len(table))
        others = table.copy(deep=False)
        others.isetitem(position, 0.0)  # a constant column is left out
        rest = TableEncoder.fit(others)
        return cls(rest.columns, rest.whitening, position, length)

    @property
    def row_shape(self) -> tuple[int, ...]:
        return (self.width + self.length,)

    @property
    def used(self) -> list[int]:
        return sorted([*super().used, self.position])

    def inputs_of(self, column: int) -> slice:
        return slice(self.width, None) if column == self.position else super().inputs_of(column)

    def encode(self, table: pd.DataFrame) -> Float[np.ndarray, "rows inputs"]:
        codes = base_codes(clean_sequences(table.iloc[:, self.position]), self.length)
        return np.hstack([super().encode(table), codes])

    def overview(self, table: pd.DataFrame) -> Float[np.ndarray, "rows numbers"]:
        others, codes = np.hsplit(super().overview(table), [self.width])
        shares = word_shares(codes.astype(np.uint8))
        return np.hstack([others, shares / (shares.std(axis=0).mean() or 1)])

    def fingerprints(self, table: pd.DataFrame) -> UInt64[np.ndarray, " rows"]:
        sequences = clean_sequences(table.iloc[:, self.position]).to_numpy(object)
        return super().fingerprints(table) ^ pd.util.hash_array(sequences)

    def describe(self) -> list[tuple[str, str]]:
        uses = super().describe()
        uses[self.position] = "sequence", f"One-hot bases. The longest has {self.length:,}."
        return uses
