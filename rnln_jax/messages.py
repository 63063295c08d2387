"""Parts of the messages about a user's input."""

import pandas as pd


def some(words: pd.Series | pd.Index | list[str], most: int = 5) -> str:
    """The first few words, for a message."""
    listed = list(words[: most + 1])
    return ", ".join(map(repr, listed[:most])) + (", ..." if len(listed) > most else "")
