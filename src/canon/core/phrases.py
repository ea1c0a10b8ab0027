"""Parts of messages that name things."""

import difflib
from collections.abc import Iterable, Sequence
from itertools import islice


def listed(names: Sequence[str], most: int = 20) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A sentence to add to a message, with a space before it. It is empty if no known name is close."""
    close = difflib.get_close_matches(name[:200], islice(known, 2000), n=1)
    return f" Did you mean {close[0]!r}?" if close else ""
