"""What every format is read into: a text and its regions. From those come a document's blocks."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from typing import NamedTuple

from canon.ingest.sentences import LONG_CHARS, Range, bounded, clauses, sentences, trimmed
from canon.record.documents import Block, BlockKind, Offsets

_MAX_ROW_CHARS = 2000
_WORDED = re.compile(r"[^\W_]")
_INTRODUCES = re.compile(r"(?:[^.!?。;](?<!; and)(?<!; or)|\bfollow(?:s|ing)\b.{0,60})$")


class Region(NamedTuple):
    kind: BlockKind
    start: int
    end: int
    level: int = 0
    """Of a heading: a lower one encloses a higher one."""
    series: str = ""
    """Of an item: the same for all items of one list, and different from that of the lists around it.

    A numbered heading has one too, and ends at an item of that series.
    """
    header: Range | None = None
    """Of a row that does not itself name its columns."""


@dataclass
class Layout:
    text: str
    regions: list[Region]
    offsets: Offsets = Offsets.EXTRACTED
    title: str = ""
    pages: list[int] = field(default_factory=list)
    """The character at which each page starts."""
    notes: list[str] = field(default_factory=list)
    name: str = ""
    """The id that a record gives itself."""


class Part(NamedTuple):
    """A region that has its text and no place yet."""

    kind: BlockKind
    text: str
    level: int = 0
    series: str = ""
    row: int = 0
    """Of a part of a table: the index of the row that it comes from."""


def compose(parts: Iterable[Part], notes: Iterable[str] = ()) -> Layout:
    """Lay the parts out one after another: rows and items a line each, the others with an empty line between."""
    pieces: list[str] = []
    regions: list[Region] = []
    at = 0
    for part in parts:
        if regions:
            same_run = part.kind is regions[-1].kind and part.kind in (BlockKind.ROW, BlockKind.ITEM)
            pieces.append("\n" if same_run else "\n\n")
            at += len(pieces[-1])
        pieces.append(part.text)
        regions.append(Region(part.kind, at, at + len(part.text), part.level, part.series))
        at += len(part.text)
    return Layout("".join(pieces) + "\n", regions, notes=list(notes))


def repaired(text: str) -> str:
    """The text with U+FFFD for each lone surrogate, which UTF-8 cannot hold. Its length stays the same."""
    return text if text.isascii() else re.sub("[\ud800-\udfff]", "\ufffd", text)


class _Draft(NamedTuple):
    """A block whose ranges still count characters."""

    kind: BlockKind
    sentences: list[Range]
    headings: list[Range]
    lead_in: list[Range]


def blocks(layout: Layout, language: str) -> tuple[Block, ...]:
    drafts = [piece for draft in _drafts(layout, language) for piece in _shortened(layout.text, draft)]
    byte = byte_offsets(layout.text, (at for _, *groups in drafts for group in groups for span in group for at in span))

    def spans(ranges: list[Range]) -> tuple[Range, ...]:
        return tuple([(byte[start], byte[end]) for start, end in ranges])

    return tuple(
        Block(kind=kind, sentences=spans(found), headings=spans(headings), lead_in=spans(lead_in))
        for kind, found, headings, lead_in in drafts
    )


def byte_offsets(text: str, characters: Iterable[int]) -> dict[int, int]:
    places = sorted({0, *characters})
    lengths = (len(text[start:end].encode()) for start, end in pairwise(places))
    return dict(zip(places, accumulate(lengths, initial=0), strict=True))


def _drafts(layout: Layout, language: str) -> Iterator[_Draft]:
    text = layout.text
    headings: list[Region] = []
    lists: dict[str, list[Range]] = {}  # The open lists, outermost first, each with its whole lead-in.
    previous: _Draft | None = None
    for region in layout.regions:
        kind, start, end, level, series, header = region
        whole = kind in (BlockKind.HEADING, BlockKind.ROW)
        found = trimmed(text, start, end) if whole else sentences(text, start, end, language)
        if not (found := [span for span in found if _WORDED.search(text, *span)]):
            continue
        lead_in = [_opening(text, span) for span in trimmed(text, *header)] if header else []
        if kind is not BlockKind.ITEM:
            lists = {}
        elif series in lists:
            while next(reversed(lists)) != series:
                lists.popitem()
            lead_in = lists[series]
        else:
            lead_in = lists[series] = _introduction(text, previous)
        if kind is BlockKind.HEADING:
            headings = [outer for outer in headings if outer.level < level]
        elif kind is BlockKind.ITEM:
            headings = [outer for outer in headings if not outer.series.startswith(series)]
        yield (previous := _Draft(kind, found, [(outer.start, outer.end) for outer in headings], lead_in))
        if kind is BlockKind.HEADING:
            headings.append(Region(kind, *_opening(text, found[0]), level, series))


def _introduction(text: str, before: _Draft | None) -> list[Range]:
    """The lead-in of a list that starts after this block."""
    if before is None or before.kind in (BlockKind.HEADING, BlockKind.ROW):
        return []
    start, end = before.sentences[-1]
    if not _INTRODUCES.search(text[max(start, end - 80) : end].rstrip("*_\"'”’)")):
        return before.lead_in
    return [*before.lead_in[-2:], [*bounded(text, start, end)][-1]]


def _opening(text: str, span: Range) -> Range:
    return next(bounded(text, *span))


def _shortened(text: str, draft: _Draft) -> Iterator[_Draft]:
    """The block, with each overlong sentence turned into its first clause and items that complete it."""
    if draft.kind is BlockKind.ROW:
        yield draft._replace(sentences=list(bounded(text, *draft.sentences[0], _MAX_ROW_CHARS)))
        return
    run: list[Range] = []
    for start, end in draft.sentences:
        first, *rest = clauses(text, start, end) if end - start > LONG_CHARS else [(start, end)]
        run.append(first)
        if rest:
            yield draft._replace(sentences=run)
            yield _Draft(BlockKind.ITEM, rest, draft.headings, [*draft.lead_in, first])
            run = []
    if run:
        yield draft._replace(sentences=run)
