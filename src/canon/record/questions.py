"""When two wordings are one question."""

import re
import unicodedata
from functools import lru_cache

from canon.core.canonical import fingerprint

_PIECE = re.compile(r"((?:(?<!\w)[-.])?\d+(?:[-.,:/]\d+)*)|(.)", re.DOTALL)
_SIGNS = "%‰§#&"


@lru_cache(maxsize=4096)
def question_key(question: str | None) -> str:
    """The question without letter case, spaces and punctuation. Figures stay whole, so that 1.5 is not 15."""
    text = unicodedata.normalize("NFKC", question or "").casefold()
    kept = (f"{figure} " if figure else other * _counts(other) for figure, other in _PIECE.findall(text))
    return "".join(kept) or text


def question_digest(uses: str, question: str | None) -> str:
    """Names a question, or a statement, without its words."""
    return fingerprint([uses, question_key(question)])[:16]


def _counts(character: str) -> bool:
    return character in _SIGNS or unicodedata.category(character)[0] not in "PZC"
