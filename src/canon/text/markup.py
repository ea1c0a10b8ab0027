"""Text as a model should read it, without tags, emphasis marks or link targets, and the way back to the original."""

import re
from typing import NamedTuple

from canon.text.blanks import STARS

_MARKUP = re.compile(
    r"(?=[<*`_!{\[\]])"  # All markup starts with one of these. Saying so makes a search several times as quick.
    rf"(?:(?P<kept>{STARS})|"
    r"</?[a-zA-Z][a-zA-Z0-9]*(?:\s+[\w-]+=(?:\"[^\"]*\"|'[^']*'))*\s*/?>"
    r"|\*{2,3}|(?<!\w)\*(?=\S)|(?<=\S)\*(?!\w)|`+|(?<!\w)__?(?=[^\W_])|(?<=[^\s_])__?(?!\w)"
    r"|!?\[(?=[^\[\]]*\]\()|\]\([^()]*(?:\([^()]*\)[^()]*)?\))"
)
_CONTEXT_BYTES = 300
TYPOGRAPHY = str.maketrans("‘’“”‐‑", "''\"\"--")


class Plain(NamedTuple):
    text: str
    places: list[int]
    """For each character, its place in the original."""


def unmarked(original: str) -> str:
    """As a person should read it: its quotation marks stay as they are."""
    return " ".join(_MARKUP.sub(r"\g<kept>", original).split())


def unmarked_span(whole: bytes, span: tuple[int, int]) -> str:
    """A span may begin or end inside a link or a tag, so its markup is told with the text around it."""
    start, end = span
    before = whole[max(0, start - _CONTEXT_BYTES) : start].decode(errors="ignore")
    text, after = whole[start:end].decode(), whole[end : end + _CONTEXT_BYTES].decode(errors="ignore")
    hidden = _hidden(before + text + after)
    return " ".join("".join(c for place, c in enumerate(text, len(before)) if place not in hidden).split())


def plain(original: str) -> str:
    return unmarked(original).translate(TYPOGRAPHY)


def mapped(original: str) -> Plain:
    """`plain(original)`, with the origin of each character."""
    hidden = _hidden(original)
    characters: list[str] = []
    places: list[int] = []
    for place, character in enumerate(original.translate(TYPOGRAPHY)):
        if place not in hidden and not (character.isspace() and characters[-1:] in ([], [" "])):
            characters.append(" " if character.isspace() else character)
            places.append(place)
    text = "".join(characters).rstrip()
    return Plain(text, places[: len(text)])


def _hidden(original: str) -> set[int]:
    return {place for match in _MARKUP.finditer(original) if not match["kept"] for place in range(*match.span())}
