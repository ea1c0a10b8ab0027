"""Whom or what a question names, and which documents are about them.

A name is known by how it is written, in the question or in the documents, and not from any list.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import Self

from canon.index.windows import file_words
from canon.record.documents import Document

_WORD = re.compile(r"[^\W\d_]\w+")
_SENTENCE_START = re.compile(r"(?:^|[.?!:]\s)\W*$")
_PREAMBLE_BYTES = 700
_MENTIONED = 0.7
_CAPITALISES_NOUNS = ("de", "lb")


@dataclass(frozen=True)
class Names:
    standing: dict[str, dict[str, float]]
    """By name and source: 1 in the file's name, title or preamble, less further on, and 0 if it is not there."""

    @classmethod
    def of(cls, question: str, documents: Iterable[Document]) -> Self:
        distinct = list({document.source: document for document in documents}.values())
        capitalises_nouns = bool(distinct) and distinct[0].outline.language in _CAPITALISES_NOUNS
        capitals_tell = not capitalises_nouns and any(word.islower() for word in _WORD.findall(question))
        standing = {}
        for word in _WORD.finditer(question):
            is_marked = capitals_tell and word[0][0].isupper() and not _SENTENCE_START.search(question[: word.start()])
            if is_marked or any(_is_known_by(document, word[0].lower()) for document in distinct):
                standing[word[0]] = {document.source: _standing(document, word[0].lower()) for document in distinct}
        return cls(standing)

    def distance(self, document: Document) -> float:
        """How many of the names fit another document better than this one."""
        return sum(max(found.values()) - found[document.source] for found in self.standing.values())

    def held_by(self, document: Document) -> list[str]:
        """The names that this document is about."""
        return [name for name, found in self.standing.items() if found[document.source] == 1]

    @property
    def unknown(self) -> list[str]:
        """The names that no document has. An abbreviation is left out, since a document may spell it out."""
        return [name for name, found in self.standing.items() if not any(found.values()) and not name[:2].isupper()]


def _pattern(word: str) -> re.Pattern[str]:
    return re.compile(rf"\b{re.escape(word.removesuffix('s') if len(word) > 3 else word)}(?:s|es)?\b", re.IGNORECASE)


def _front(document: Document) -> str:
    preamble = document.text[:_PREAMBLE_BYTES].decode(errors="ignore")
    return f"{file_words(document.source)} {document.outline.title} {preamble}"


@lru_cache(maxsize=4096)
def _standing(document: Document, word: str) -> float:
    if _pattern(word).search(_front(document)):
        return 1
    return _MENTIONED if _pattern(word).search(document.text.decode()) else 0


@lru_cache(maxsize=4096)
def _is_known_by(document: Document, word: str) -> bool:
    """The document opens with the word, and writes it with a capital even in the middle of a sentence."""
    if document.outline.language in _CAPITALISES_NOUNS or not _pattern(word).search(_front(document)):
        return False
    inside = re.findall(rf"(?<=[a-z,] )({re.escape(word)})\b(?![.@/-]\w)", document.text.decode(), re.IGNORECASE)
    if not inside:
        return bool(_pattern(word).search(file_words(document.source)))
    return sum(found[0].isupper() for found in inside) > 0.9 * len(inside)
