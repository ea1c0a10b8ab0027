"""Windows: the stretches of a document that models read, each with what is needed to understand it.

A window is a paragraph, or short neighbours and list items under one heading, or one row of a table.
"""

import math
import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import groupby
from pathlib import PurePosixPath
from typing import NamedTuple

from canon.core.records import Span
from canon.record.documents import BlockKind, Document, Excerpt, Passage
from canon.record.scopes import file_of
from canon.text.markup import mapped, plain

_SUBJECT_PART_CHARS = 80
_CELL = re.compile(r"(?:\\\||[^|])+|(?<=\|)(?=\|)")


class PlainText(NamedTuple):
    text: str
    ranges: list[tuple[int, int]]
    """Where each passage stands in the text."""
    places: list[int]
    """For each character of a passage, its place in that passage's own text; -1 for what was added around it."""


@dataclass(frozen=True, eq=False)
class Window:
    passages: tuple[Passage, ...]

    @property
    def document(self) -> Document:
        return self.passages[0].document

    @property
    def span(self) -> Span:
        return self.passages[0].span[0], self.passages[-1].span[1]

    @cached_property
    def subject(self) -> str:
        """The file's name, its title, and the innermost two headings."""
        document = self.document
        headings = map(document.slice, self.passages[0].block.headings[-2:])
        parts = (plain(part).strip("# .:") for part in (file_words(document.source), document.outline.title, *headings))
        kept: list[str] = []
        for part in parts:
            if part.casefold() not in " ".join(kept).casefold():
                kept.append(part if len(part) <= _SUBJECT_PART_CHARS else part[:_SUBJECT_PART_CHARS].rpartition(" ")[0])
        return " - ".join(filter(None, kept))

    @cached_property
    def layout(self) -> PlainText:
        """The passages in plain text. Each follows its lead-in, and each cell of a row follows its column's name."""
        text, ranges, places = "", [], []
        shown: set[tuple[int, int]] = set()
        for passage in self.passages:
            named = _named_cells(passage)
            lead_in = [] if named else [span for span in passage.block.lead_in if span not in shown]
            shown.update(lead_in, [passage.span])
            before = "".join(f"{plain(passage.document.slice(span))} " for span in lead_in)
            own, origins = named or mapped(passage.text)
            is_open = passage.block.kind is BlockKind.ITEM and own[-1:].isalnum() and not re.search(r"[,;] \w+$", own)
            after = "; " if is_open else " "
            ranges.append((len(text) + len(before), len(text) + len(before) + len(own)))
            text += before + own + after
            places += [-1] * len(before) + origins + [-1] * len(after)
        return PlainText(text.rstrip(), ranges, places)

    @property
    def opening(self) -> str:
        return f"{self.subject}: " if self.subject else ""

    @property
    def text(self) -> str:
        return self.opening + self.layout.text

    def excerpt(self, start: int, end: int) -> tuple[Passage, Excerpt] | None:
        """The passage that holds this range of the layout's text, and the range in the document, if any does."""
        layout = self.layout
        origins = [place for place in layout.places[start:end] if place >= 0]
        for passage, (first, last) in zip(self.passages, layout.ranges, strict=True):
            if origins and first <= start and end <= last:
                return passage, passage.part(origins[0], origins[-1] + 1)
        return None


@lru_cache(maxsize=256)
def windows(document: Document, size: int) -> tuple[Window, ...]:
    """In order. `size` is in bytes of plain text, and only a single long sentence exceeds it by much.

    A heading or a table's header belongs to no window, unless nothing stands under it.
    """
    blocks = [block for block in document.outline.blocks if block.kind is not BlockKind.HEADING]
    headings = {span for block in blocks for span in block.headings}
    above_rows = (block.lead_in[-1] for block in blocks if block.kind is BlockKind.ROW and block.lead_in)
    headings |= {span for span in above_rows if "|" in document.slice(span)}
    stating = (passage for passage in document.passages if not _heads(passage, headings))
    packed: list[list[Passage]] = []
    room = 0
    for _, block in groupby(stating, key=lambda passage: id(passage.block)):
        for run, length in _runs(list(block), size):
            if length <= room and _continues(packed[-1][-1], run[0]):
                packed[-1] += run
                room -= length
            else:
                packed.append(run)
                room = size - length
    return tuple(Window(tuple(run)) for run in packed)


def window_of(passage: Passage, size: int) -> Window:
    """The window that holds the passage; for a heading, the first one under it."""
    found = windows(passage.document, size)
    place = bisect_right(found, passage.number - 1, key=lambda window: window.passages[-1].number)
    return found[min(place, len(found) - 1)]


@lru_cache(maxsize=1024)
def file_words(source: str) -> str:
    """The words of a file's path. A record of a JSONL file has none."""
    is_record = file_of(source) != source
    return "" if is_record else re.sub(r"[-_/]+", " ", PurePosixPath(source).with_suffix("").as_posix())


def _heads(passage: Passage, headings: set[tuple[int, int]]) -> bool:
    whole = passage.block.sentences[0][0], passage.block.sentences[-1][1]
    return passage.block.kind in (BlockKind.HEADING, BlockKind.ROW) and not headings.isdisjoint((passage.span, whole))


def _runs(block: Sequence[Passage], size: int) -> Iterator[tuple[list[Passage], int]]:
    """The block in parts of about the same length, each with that length."""
    lengths = [len(plain(passage.text).encode()) + 1 for passage in block]
    even = sum(lengths) / math.ceil(sum(lengths) / size)
    run: list[Passage] = []
    held = 0
    for passage, length in zip(block, lengths, strict=True):
        if held > size / 8 and held + length / 2 > even:
            yield run, held
            run, held = [], 0
        run.append(passage)
        held += length
    yield run, held


def _continues(last: Passage, following: Passage) -> bool:
    is_row = BlockKind.ROW in (last.block.kind, following.block.kind)
    return not is_row and last.block.headings == following.block.headings


def cells(passage: Passage) -> list[tuple[str, re.Match[str]]]:
    """Each cell of a row, after its column's name. None unless it has a cell for each column of a header."""
    if passage.block.kind is not BlockKind.ROW or not passage.block.lead_in:
        return []
    header = passage.document.slice(passage.block.lead_in[-1])
    names, found = _CELL.findall(header), list(_CELL.finditer(passage.text))
    return list(zip(map(plain, names), found, strict=True)) if len(names) == len(found) > 1 else []


def _named_cells(passage: Passage) -> tuple[str, list[int]] | None:
    """A row as `Plan: Gold; Fee: 40 EUR.`, with its places."""
    if not (named := cells(passage)):
        return None
    text, places = "", []
    for name, cell in named:
        own, origins = mapped(cell[0])
        if own:
            label = ("; " if text else "") + (f"{name}: " if name else "")
            text += label + own
            places += [-1] * len(label) + [cell.start() + place for place in origins]
    return f"{text}.", [*places, -1]
