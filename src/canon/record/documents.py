"""A document as Canon keeps it: its text, and an outline of ranges into that text."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

from canon.core.blobs import Blobs
from canon.core.canonical import encode, sha256
from canon.core.records import Record, Span

REDACTED = "[REDACTED]"
"""What stands in an extracted text where the document shows a redaction."""


class Offsets(StrEnum):
    FILE = "file"
    EXTRACTED = "extracted"


class BlockKind(StrEnum):
    HEADING = "heading"
    PARAGRAPH = "paragraph"
    ITEM = "item"
    ROW = "row"


class Block(Record):
    kind: BlockKind
    sentences: tuple[Span, ...]
    """In order, trimmed of white space, never empty. A row is one sentence, unless it is very long."""
    headings: tuple[Span, ...] = ()
    """The headings that the block stands under, outermost first."""
    lead_in: tuple[Span, ...] = ()
    """What the block completes: the words that introduce a list, or a table's header row."""


BOX_UNITS = 10_000


class TextBox(NamedTuple):
    """Where a range of the text lies on its page. Edges count `BOX_UNITS` to the page's width and height."""

    start: int
    end: int
    page: int
    """0 in a document without pages, such as a message with a scan attached."""
    left: int
    top: int
    right: int
    bottom: int
    ocr: bool


class PageBox(Record):
    """A part of a page as a viewer shows it. Edges are fractions of its width and height, from the top left."""

    page: int
    left: float
    top: float
    right: float
    bottom: float


class Outline(Record):
    """All that is known of a document but its text. A run's record keeps it, so replay splits nothing again."""

    source: str
    text_sha256: str
    original_sha256: str
    """Of the file's bytes, or of a JSONL record's line."""
    offsets: Offsets
    extractor: str
    """Its name and version."""
    title: str = ""
    language: str = "en"
    """An ISO 639-1 code, which picks the stemmer."""
    pages: tuple[int, ...] = ()
    """The byte at which each page starts."""
    page_labels: tuple[str, ...] = ()
    """The number that each page bears, such as `iv`, or an empty string."""
    boxes: tuple[TextBox, ...] = ()
    """In the order of the text: one for each table row, and for each sentence's part of each line."""
    notes: tuple[str, ...] = ()
    """What extraction had to change or guess, such as a replaced character."""
    blocks: tuple[Block, ...]
    clauses: tuple[tuple[int, str], ...] = ()
    """Each byte from which a clause's number holds, with that number: `11.2(b)`, `Schedule 2, 4`, or none."""


def enclosing(number: str) -> list[str]:
    """The clause with that number and those around it: `11`, `11.2` and `11.2(b)`."""
    return [number[: cut.start()] for cut in re.finditer(r"[.(,]|$", number) if cut.start()]


@dataclass(frozen=True, eq=False)
class Document:
    outline: Outline
    text: bytes
    """Valid UTF-8."""

    def keep(self, blobs: Blobs) -> None:
        if self.id not in blobs:
            blobs.put(self.text)
            blobs.put(self._encoded())

    @cached_property
    def id(self) -> str:
        """The digest of the outline, which in turn names the text and the original."""
        return sha256(self._encoded())

    @property
    def source(self) -> str:
        return self.outline.source

    @cached_property
    def passages(self) -> tuple["Passage", ...]:
        places = ((block, span) for block in self.outline.blocks for span in block.sentences)
        return tuple(Passage(self, span, number, block) for number, (block, span) in enumerate(places))

    def slice(self, span: Span) -> str:
        return self.text[span[0] : span[1]].decode()

    def _encoded(self) -> bytes:
        return encode(self.outline.model_dump(mode="json", exclude_defaults=True))


@dataclass(frozen=True, slots=True)
class Excerpt:
    """A range of a document's text."""

    document: Document
    span: Span

    @property
    def text(self) -> str:
        return self.document.slice(self.span)

    @property
    def sha256(self) -> str:
        return sha256(self.document.text[self.span[0] : self.span[1]])

    @property
    def page(self) -> int | None:
        if boxes := self._text_boxes:
            return boxes[0].page or None
        return bisect_right(self.document.outline.pages, self.span[0]) or None

    @property
    def clause(self) -> str | None:
        """The number of the smallest clause that holds most of it."""
        clauses, (start, end) = self.document.outline.clauses, self.span
        first, last = (bisect_right(clauses, at, key=lambda clause: clause[0]) for at in (start, end - 1))
        held: Counter[str] = Counter()
        for at in range(max(first - 1, 0), last):
            size = (end if at == last - 1 else clauses[at + 1][0]) - max(start, clauses[at][0])
            held.update(dict.fromkeys(enclosing(clauses[at][1]), size))
        return max((number for number, size in held.items() if size > 0.8 * (end - start)), key=len, default=None)

    @property
    def page_label(self) -> str | None:
        labels = self.document.outline.page_labels
        return (labels[page - 1] or None) if labels and (page := self.page) else None

    @property
    def boxes(self) -> tuple[PageBox, ...]:
        """They hold the excerpt and, if it is a part of a sentence or a row, the rest of that on the same lines."""
        return tuple(
            PageBox(
                page=page, left=left / BOX_UNITS, top=top / BOX_UNITS, right=right / BOX_UNITS, bottom=low / BOX_UNITS
            )
            for _, _, page, left, top, right, low, _ in self._text_boxes
            if page
        )

    @property
    def ocr(self) -> bool:
        """Whether any of it was read by OCR, and so may differ from what the page shows."""
        return any(box.ocr for box in self._text_boxes)

    @property
    def _text_boxes(self) -> tuple[TextBox, ...]:
        boxes, (start, end) = self.document.outline.boxes, self.span
        return boxes[bisect_right(boxes, start, key=lambda b: b.end) : bisect_left(boxes, end, key=lambda b: b.start)]

    @property
    def line(self) -> int | None:
        """Counted from 1, in the text that the span is into. None where there are pages."""
        if self.document.outline.pages:
            return None
        text, end = self.document.text, self.span[0]
        lone_returns = text.count(b"\r", 0, end) - text.count(b"\r\n", 0, end) if b"\r" in text else 0
        return 1 + text.count(b"\n", 0, end) + lone_returns

    def part(self, start: int, end: int) -> "Excerpt":
        """The excerpt that holds `text[start:end]`: characters in, bytes out."""
        text = self.text
        first = self.span[0] + len(text[:start].encode())
        return Excerpt(self.document, (first, first + len(text[start:end].encode())))


@dataclass(frozen=True, slots=True)
class Passage(Excerpt):
    """A sentence or a table row: the unit that is ranked and, as a rule, cited."""

    number: int
    """Its place in `document.passages`."""
    block: Block

    @property
    def heading(self) -> str:
        parts = (self.document.outline.title, *map(self.document.slice, self.block.headings))
        return " > ".join(filter(None, parts))

    @property
    def lead_in(self) -> str:
        return " ".join(map(self.document.slice, self.block.lead_in))

    @property
    def lead_ins(self) -> list[Excerpt]:
        return [Excerpt(self.document, span) for span in self.block.lead_in]
