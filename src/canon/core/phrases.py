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


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def joined(names: Sequence[str], word: str = "and", most: int = 12) -> str:
    """`a, b and c`, as in a sentence."""
    shown = [*names[: most - 1], f"{len(names) - most + 1:,} others"] if len(names) > most else list(names)
    return f"{', '.join(shown[:-1])} {word} {shown[-1]}" if len(shown) > 1 else "".join(shown)
