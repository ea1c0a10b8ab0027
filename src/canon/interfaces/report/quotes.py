"""Quotes, and the text around them. Every range here is of UTF-8 bytes, as in the record."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from canon.core.blobs import Blobs
from canon.core.records import Json, Span
from canon.record.citations import kept_document
from canon.record.claims import Citation
from canon.record.documents import Document
from canon.record.review import Change
from canon.text.changed_words import marked_passages

_CONTEXT_BYTES = 8_000_000
"""Shared among all quotes, so that long documents cannot make the page too large to send."""
_LEAST, _MOST, _IN_PARAGRAPH = 400, 100_000, 1000
_BRIEF_LINE = re.compile(r"( *)- (.*?)(?: ((?:\[\d+\])+))?", re.DOTALL)


def cut_at_mark(citation: Citation) -> tuple[str, str, str]:
    """The quote before, in and after the part that is the answer."""
    if citation.mark is None or citation.mark == citation.span:
        return citation.quote, "", ""
    quote, (start, end) = citation.quote.encode(), (at - citation.span[0] for at in citation.mark)
    return quote[:start].decode(), quote[start:end].decode(), quote[end:].decode()


def abridged(citation: Citation, longest: int) -> tuple[str, str, str]:
    """As `cut_at_mark`, on one line. A long quote loses whole words from its ends, and never any of the answer."""
    before, answer, after = (re.sub(r"\s+", " ", part) for part in cut_at_mark(citation))
    if not answer:
        before, after = "", before
    room = max(longest - len(answer), longest // 2)
    ahead = max(room // 2, room - len(after))
    if len(before) > ahead:
        before = "… " + before[-ahead:].partition(" ")[2]
    if len(after) > (rest := room - min(len(before), ahead)):
        after = after[:rest].rpartition(" ")[0] + " …"
    return before, answer, after


def marked_change(change: Change) -> dict[str, Json]:
    """Each passage as pieces, and whether each is changed."""
    removed, added = marked_passages(change.removed, change.added)
    return {"source": change.source, "kind": change.kind, "removed": removed, "added": added, "more": change.more}


def sources(citations: Iterable[Citation], blobs: Blobs, *, is_wide: bool) -> dict[str, Json]:
    """For each cited document, by its id: its size, its pages, and the pieces of its text that lie near a quote.

    Unless they are wide, those reach no further than the quote's own paragraph.
    """
    spans: dict[str, set[Span]] = {}
    for citation in citations:
        spans.setdefault(citation.document, set()).add(citation.span)
    documents = {document_id: kept_document(blobs, document_id) for document_id in spans}
    fits = sum(min(len(documents[key].text), 2 * _MOST * len(spans[key])) for key in spans) <= _CONTEXT_BYTES
    reach = _MOST if fits else max(_LEAST, _CONTEXT_BYTES // (2 * sum(map(len, spans.values()))))
    if not is_wide:
        spans, reach = {key: {_paragraph(documents[key], span) for span in spans[key]} for key in spans}, 0
    return {
        key: {
            "size": len(document.text),
            "pages": document.outline.pages,
            "pieces": [(*piece, document.slice(piece)) for piece in _around(spans[key], document.text, reach)],
        }
        for key, document in documents.items()
    }


def _paragraph(document: Document, span: Span) -> Span:
    """Of a very long one, only the part around the quote."""
    blocks = document.outline.blocks
    first = bisect_right(blocks, span[0], key=lambda block: block.sentences[-1][1])
    held = blocks[first : bisect_left(blocks, span[1], key=lambda block: block.sentences[0][0])]
    start, end = (held[0].sentences[0][0], held[-1].sentences[-1][1]) if held else span
    return min(span[0], max(start, span[0] - _IN_PARAGRAPH)), max(span[1], min(end, span[1] + _IN_PARAGRAPH))


def _around(spans: set[Span], text: bytes, reach: int) -> list[Span]:
    pieces: list[Span] = []
    for start, end in sorted(spans):
        start, end = _on_a_character(text, start - reach), _on_a_character(text, end + reach)
        if pieces and start <= pieces[-1][1]:
            earlier = pieces.pop()
            start, end = earlier[0], max(earlier[1], end)
        pieces.append((start, end))
    return pieces


def _on_a_character(text: bytes, at: int) -> int:
    at = min(max(at, 0), len(text))
    while at < len(text) and text[at] & 0xC0 == 0x80:  # A byte that continues a character.
        at += 1
    return at


class ShownLine(NamedTuple):
    depth: int
    text: str
    numbers: list[int]
    """Of its citations, counted from 1."""


def brief_sections(brief: str) -> Iterator[tuple[str, list[ShownLine]]]:
    """Each section's title and lines, from the text that the pipeline wrote."""
    for section in brief.split("\n\n"):
        title, *lines = re.split(r"\n(?= *- )", section)
        yield title, [_shown_line(*match.groups("")) for match in map(_BRIEF_LINE.fullmatch, lines) if match]


def _shown_line(indent: str, text: str, references: str) -> ShownLine:
    return ShownLine(len(indent) // 2, text, [int(number) for number in re.findall(r"\d+", references)])
