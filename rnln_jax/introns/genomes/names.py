"""Match the names of genes, transcripts, proteins and chromosomes across files."""

import re
from collections.abc import Iterable
from typing import Generic, TypeVar

Item = TypeVar("Item")

_AS_ORTHOFINDER = str.maketrans(":,()", "____")
_PREFIX = re.compile(r"^(gene|transcript|mrna|rna|cds|protein)[:_-](?!\d+$)", re.IGNORECASE)
# Only an accession has a version. The end of SPAC23C11.09 or AT1G01010.2 is part of the name.
_VERSION = re.compile(r"^([A-Z]{2,}_?\d{5,})\.\d+$")


def bare(name: str) -> str:
    """Without a prefix such as ``gene:`` or ``rna-``, and without a version."""
    return _VERSION.sub(r"\1", _PREFIX.sub("", name))


def chromosome_key(name: str) -> str:
    """``chr1`` is ``1``, and ``chrM`` is ``MT``."""
    key = name.lower().removeprefix("chr")
    return "mt" if key == "m" else key


def _spellings(name: str) -> tuple[str, str]:
    name = name.translate(_AS_ORTHOFINDER)
    return name, bare(name)


class Names(Generic[Item]):
    """Finds items by any of their names: as it is written or, failing that, `bare`."""

    def __init__(self, named: Iterable[tuple[str, Item]]) -> None:
        self._indexes: tuple[dict[str, list[Item]], ...] = {}, {}
        for name, item in named:
            for index, spelling in zip(self._indexes, _spellings(name), strict=True):
                index.setdefault(spelling, []).append(item)

    def find(self, *names: str) -> list[Item]:
        """The items of the first of these names that has any, in the order they were given."""
        for name in names:
            for index, spelling in zip(self._indexes, _spellings(name), strict=True):
                if spelling in index:
                    return index[spelling]
        return []
