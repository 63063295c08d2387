"""What the program says when a run cannot go on."""

import errno
import re
from typing import NamedTuple

from rnln_jax.errors import InputError

_NO_MEMORY = re.compile(r"out of memory|RESOURCE_EXHAUSTED|bad_alloc", re.IGNORECASE)
"""Compiled libraries raise their own general errors, and only the text tells."""


class Failure(NamedTuple):
    """``foreseen`` is false for a fault of the program's own, which deserves its traceback."""

    message: str
    status: int = 1
    foreseen: bool = True


def _lacks_memory(error: BaseException) -> bool:
    if isinstance(error, InputError | OSError):  # their text may quote the user's
        cause = error.__cause__ or error.__context__
        return getattr(error, "errno", 0) == errno.ENOMEM or bool(cause and _lacks_memory(cause))
    return isinstance(error, MemoryError) or bool(_NO_MEMORY.search(str(error)))


def describe(error: BaseException) -> Failure:
    if isinstance(error, KeyboardInterrupt):
        return Failure("Stopped.", 130)
    if _lacks_memory(error):
        return Failure(
            "Out of memory. Use fewer rows or columns, a smaller --network, or a machine with "
            "more memory."
        )
    if isinstance(error, InputError | OSError):
        return Failure(str(error))
    return Failure(repr(error), foreseen=False)
