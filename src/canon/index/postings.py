"""An inverted index of some documents in one language, held in flat arrays.

It is not bm25s, because word statistics have to follow the scope, and an edit may index only its own shard again.
"""

import hashlib
import math
import struct
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from canon.index.windows import file_words
from canon.record.documents import BlockKind, Document
from canon.text.words import terms

Array = NDArray[Any]
REVISION = 2
"""Raise it whenever the same documents would give other arrays."""
_PARAGRAPH_SENTENCES = 12


class Field(NamedTuple):
    """Which units of text hold each term, and how often. Term `t` has the postings `starts[t]:starts[t + 1]`."""

    starts: Array
    units: Array
    counts: Array
    lengths: Array


class Postings(NamedTuple):
    vocabulary: Array
    """The sorted hashes of the terms."""
    firsts: Array
    """The number of each document's first passage, and then the count of all."""
    paragraph_of: Array
    is_heading: Array
    sentences: Field
    paragraphs: Field

    def to_bytes(self) -> bytes:
        arrays = (*self[:4], *self.sentences, *self.paragraphs)
        padded = (array.tobytes() + bytes(-array.nbytes % 8) for array in arrays)
        return b"".join([_HEADER.pack(*map(len, arrays)), *padded])

    @classmethod
    def from_bytes(cls, content: bytes) -> "Postings":
        arrays, at = [], _HEADER.size
        for kind, length in zip(_TYPES, _HEADER.unpack_from(content), strict=True):
            arrays.append(np.frombuffer(content, kind, length, at))
            at += arrays[-1].nbytes + -arrays[-1].nbytes % 8
        return cls._make([*arrays[:4], Field(*arrays[4:8]), Field(*arrays[8:])])


_TYPES = ("<u8", "<i4", "<i4", "?", *("<i4", "<i4", "u1", "<i4") * 2)
_HEADER = struct.Struct(f"<{len(_TYPES)}q")


def term_hash(term: str) -> int:
    return int.from_bytes(hashlib.blake2b(term.encode(), digest_size=8).digest())


def build(documents: Sequence[Document], language: str) -> Postings:
    numbers = _TermNumbers(language)
    sentences: list[list[int]] = []
    paragraphs: list[list[int]] = []
    paragraph_of: list[int] = []
    is_heading: list[bool] = []
    for document in documents:
        outline = document.outline
        about = numbers.of(outline.title or file_words(outline.source))
        for block in outline.blocks:
            lead_in = numbers.of(" ".join(map(document.slice, block.lead_in)))
            context = about + numbers.of(" ".join(map(document.slice, block.headings))) + lead_in
            own = [numbers.of(document.slice(span)) for span in block.sentences]
            for run in _runs(own):
                paragraph_of += [len(paragraphs)] * len(run)
                paragraphs.append(context + [term for sentence in run for term in sentence])
            sentences += own
            is_heading += [block.kind is BlockKind.HEADING] * len(own)
    vocabulary, places = np.unique(np.array(list(numbers.terms), "<u8"), return_inverse=True)
    sizes = (sum(len(block.sentences) for block in document.outline.blocks) for document in documents)
    return Postings(
        vocabulary,
        np.array(list(accumulate(sizes, initial=0)), "<i4"),
        np.array(paragraph_of, "<i4"),
        np.array(is_heading, "?"),
        _field(sentences, places),
        _field(paragraphs, places),
    )


class _TermNumbers(dict[str, list[int]]):
    """Numbers terms as they come. Each distinct run of characters between spaces is analysed only once."""

    def __init__(self, language: str) -> None:
        self.language = language
        self.terms: dict[int, int] = {}

    def __missing__(self, chunk: str) -> list[int]:
        self[chunk] = [self.terms.setdefault(term, len(self.terms)) for term in _hashes(chunk, self.language)]
        return self[chunk]

    def of(self, text: str) -> list[int]:
        return [number for chunk in text.split() for number in self[chunk]]


@lru_cache(maxsize=100_000)
def _hashes(chunk: str, language: str) -> tuple[int, ...]:
    return tuple(map(term_hash, terms(chunk, language)))


def _runs(sentences: list[list[int]]) -> Iterable[list[list[int]]]:
    """A block in even parts, so that a text without paragraph breaks still has local context."""
    parts = math.ceil(len(sentences) / _PARAGRAPH_SENTENCES)
    cuts = (len(sentences) * part // parts for part in range(parts + 1))
    return (sentences[start:end] for start, end in pairwise(cuts))


def _field(units: list[list[int]], places: Array) -> Field:
    lengths = np.array(list(map(len, units)), "<i4")
    term = places[np.array([number for unit in units for number in unit], np.int64)]
    pairs, counts = np.unique(term * len(units) + np.repeat(np.arange(len(units)), lengths), return_counts=True)
    starts = np.searchsorted(pairs, np.arange(len(places) + 1) * len(units))
    return Field(starts.astype("<i4"), (pairs % len(units)).astype("<i4"), counts.clip(max=255).astype("u1"), lengths)
