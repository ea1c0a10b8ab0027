"""Which words differ between two versions of a text."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import groupby
from typing import NamedTuple

_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"
_TOKEN = re.compile(rf" ?(?:\d+(?:[.,]\d+)+|(?:[^\W{_UNSPACED}]|[\u0300-\u036f])+|\S)")
_MOST_PAIRS = 4_000_000
"""Of tokens. Past it, all that lies between the first difference and the last is marked."""
_ALIKE = 0.4

Pieces = tuple[tuple[str, bool], ...]
"""A text with its white space collapsed, in order, and whether each piece is changed."""


class ChangedWords(NamedTuple):
    old: Pieces
    new: Pieces


def changed_words(old: str, new: str) -> ChangedWords:
    tokens = [_TOKEN.findall(" ".join(text.split())) for text in (old, new)]
    was, now = ([token.strip() for token in side] for side in tokens)
    changed = [True] * len(was), [True] * len(now)
    for first, second, size in _matches(was, now):
        changed[0][first : first + size] = changed[1][second : second + size] = [False] * size
    return ChangedWords(*map(_pieces, tokens, changed))


def marked_passages(removed: Sequence[str], added: Sequence[str]) -> tuple[list[Pieces], list[Pieces]]:
    """Words are marked in each passage that went, and in the one most like it that came."""
    old: list[Pieces] = [((text, False),) for text in removed]
    new: list[Pieces] = [((text, False),) for text in added]
    unpaired = dict(enumerate(added))
    for at, text in enumerate(removed):
        likeness = {
            place: SequenceMatcher(None, text.split(), other.split()).ratio() for place, other in unpaired.items()
        }
        if likeness and likeness[best := max(likeness, key=likeness.__getitem__)] >= _ALIKE:
            old[at], new[best] = changed_words(text, unpaired.pop(best))
    return old, new


def _matches(was: list[str], now: list[str]) -> list[tuple[int, int, int]]:
    head = _shared(was, now)
    tail = _shared(was[head:][::-1], now[head:][::-1])
    old, new = was[head : len(was) - tail], now[head : len(now) - tail]
    blocks = SequenceMatcher(None, old, new, False).get_matching_blocks() if len(old) * len(new) <= _MOST_PAIRS else []
    middle = [(head + first, head + second, size) for first, second, size in blocks]
    return [(0, 0, head), *middle, (len(was) - tail, len(now) - tail, tail)]


def _shared(was: list[str], now: list[str]) -> int:
    return next((at for at, (a, b) in enumerate(zip(was, now, strict=False)) if a != b), min(len(was), len(now)))


def _pieces(tokens: list[str], changed: list[bool]) -> Pieces:
    """The space before a changed word is not changed."""
    pieces: list[tuple[str, bool]] = []
    for is_changed, run in groupby(zip(tokens, changed, strict=True), key=lambda pair: pair[1]):
        text = "".join(token for token, _ in run)
        if is_changed and text.startswith(" "):
            pieces[-1], text = (f"{pieces[-1][0]} ", False), text[1:]
        pieces.append((text, is_changed))
    return tuple(pieces)
