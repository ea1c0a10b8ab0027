"""What every format is read into: a text and its regions. From those come a document's blocks."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from typing import NamedTuple

from canon.ingest.sentences import LONG_CHARS, Range, clauses, cut_to_length, sentences, trimmed
from canon.record.documents import Block, BlockKind, Offsets, TextBox

_MAX_ROW_CHARS = 2000
_WHOLE_ITEM_CHARS = 250
_FRAGMENT_CHARS = 40
_FIRST_LABELS = ("0", "1", "a", "i")
_WORDED = re.compile(r"[^\W_]")
_INTRODUCES = re.compile(r"(?:[^.!?。;](?<!; and)(?<!; or)|\bfollow(?:s|ing)\b.{0,60})$")


class Region(NamedTuple):
    kind: BlockKind
    start: int
    end: int
    level: int = 0
    """The level of a heading. A lower one encloses a higher one."""
    series: str = ""
    """Of an item: the same for all items of one list, and different from that of the lists around it.

    A numbered heading has one too, and ends at an item of that series.
    """
    header: Range | None = None
    """The table's header row, for a row that does not name its columns itself."""
    label: str = ""
    """The number of an item, such as `c` or `2.3.1`."""


@dataclass
class Layout:
    text: str
    regions: list[Region]
    offsets: Offsets = Offsets.EXTRACTED
    title: str = ""
    pages: list[int] = field(default_factory=list)
    """The character at which each page starts."""
    page_labels: list[str] = field(default_factory=list)
    boxes: list[TextBox] = field(default_factory=list)
    """Their ranges count characters."""
    notes: list[str] = field(default_factory=list)
    name: str = ""
    """The id that a record gives itself."""
    unseen: list[Range] = field(default_factory=list)
    """What is hidden or struck out in a text that has to stay as it is on disk, in order. No passage holds it."""


ReadInner = Callable[[bytes, str], Layout]
"""Reads a file that lies within another, given its bytes and the format that it is said to be in."""


class Part(NamedTuple):
    """A heading, paragraph, item or row, before it is laid out in a text."""

    kind: BlockKind
    text: str
    level: int = 0
    series: str = ""
    row: int = 0
    """For a part of a table, the index of the row that it comes from."""
    is_ocr: bool = False
    """It was read from a picture in a document without pages."""


def compose(parts: Iterable[Part], notes: Iterable[str] = ()) -> Layout:
    """Lay the parts out one after another: rows and items a line each, the others with an empty line between."""
    pieces: list[str] = []
    regions: list[Region] = []
    boxes: list[TextBox] = []
    at = 0
    for part in parts:
        if regions:
            same_run = part.kind is regions[-1].kind and part.kind in (BlockKind.ROW, BlockKind.ITEM)
            pieces.append("\n" if same_run else "\n\n")
            at += len(pieces[-1])
        pieces.append(part.text)
        regions.append(Region(part.kind, at, at + len(part.text), part.level, part.series))
        if part.is_ocr:
            boxes.append(TextBox(at, at + len(part.text), 0, 0, 0, 0, 0, ocr=True))
        at += len(part.text)
    return Layout("".join(pieces) + "\n", regions, boxes=boxes, notes=list(notes))


def concatenate(layouts: Iterable[Layout]) -> Layout:
    """Joins layouts into one, which has no pages. What was read by OCR stays marked."""
    whole, texts, at = Layout("", []), [], 0
    for layout in layouts:
        for region in layout.regions:
            header = region.header and (region.header[0] + at, region.header[1] + at)
            whole.regions.append(region._replace(start=region.start + at, end=region.end + at, header=header))
        whole.unseen += [(start + at, end + at) for start, end in layout.unseen]
        whole.boxes += [box._replace(start=box.start + at, end=box.end + at, page=0) for box in layout.boxes if box.ocr]
        whole.notes += layout.notes
        texts.append(layout.text + "\n" * bool(layout.text))
        at += len(texts[-1])
    whole.text = "".join(texts)
    return whole


def without_surrogates(text: str) -> str:
    """The text with U+FFFD for each lone surrogate, which UTF-8 cannot hold. Its length stays the same."""
    return text if text.isascii() else re.sub("[\ud800-\udfff]", "\ufffd", text)


class _Draft(NamedTuple):
    """A block whose ranges still count characters."""

    kind: BlockKind
    sentences: list[Range]
    headings: list[Range]
    lead_in: list[Range]


def blocks(layout: Layout, language: str) -> tuple[Block, ...]:
    text = _blanked(layout.text, layout.unseen)
    drafts = [piece for draft in _drafts(text, layout.regions, language) for piece in _sized(text, draft)]
    if layout.unseen:
        drafts = [piece for draft in drafts for piece in _around(text, draft, layout.unseen) if piece.sentences]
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


def _drafts(text: str, regions: list[Region], language: str) -> Iterator[_Draft]:
    headings: list[Region] = []
    lists = _Lists(text)
    for region in regions:
        kind, start, end, level, series, header, _ = region
        whole = kind in (BlockKind.HEADING, BlockKind.ROW)
        found = trimmed(text, start, end) if whole else sentences(text, start, end, language)
        if not (found := [span for span in found if _WORDED.search(text, *span)]):
            continue
        lead_in = lists.lead_in(region, found[-1])
        if header:
            lead_in = [_opening(text, span) for span in trimmed(text, *header)]
        if kind is BlockKind.HEADING:
            headings = [outer for outer in headings if outer.level < level]
        elif kind is BlockKind.ITEM:
            headings = [outer for outer in headings if not outer.series.startswith(series)]
        yield _Draft(kind, found, [(outer.start, outer.end) for outer in headings], lead_in)
        if kind is BlockKind.HEADING:
            headings.append(Region(kind, *_opening(text, found[0]), level, series))


class _Lists:
    """Follows the lists of a document, block by block, so that a lead-in ends with its list."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._open: dict[str, list[Range]] = {}
        """Outermost first, each with its whole lead-in. The list of 2.3.1 and 2.3.2 goes by `2.3.`."""
        self._before = Region(BlockKind.HEADING, 0, 0)
        """The last sentence of the block before."""

    def lead_in(self, region: Region, last_sentence: Range) -> list[Range]:
        if region.kind is BlockKind.ITEM:
            self._enter(region)
        else:
            self._open = {}
        self._before = region._replace(start=last_sentence[0], end=last_sentence[1])
        return self._innermost()

    def _enter(self, item: Region) -> None:
        parent, _, own = item.label.rpartition(".")
        name = f"{parent}." if parent else item.series
        is_first = own.lower() in _FIRST_LABELS
        after_colon = self._text.endswith(":", 0, self._before.end)
        if name in self._open:
            while next(reversed(self._open)) != name:
                self._open.popitem()
            if parent or not (is_first and after_colon):
                return
            self._open.popitem()
        if self._before.kind is BlockKind.ITEM:
            is_inside = self._before.label == parent if parent else is_first or not own
        else:
            is_inside = is_first or not own or after_colon
        if is_inside:
            self._open[name] = [*self._innermost()[-2:], *self._introduction()]
        else:
            self._open = {outer: spans for outer, spans in self._open.items() if parent and name.startswith(outer)}
            self._open[name] = self._innermost()

    def _innermost(self) -> list[Range]:
        return next(reversed(self._open.values()), [])

    def _introduction(self) -> list[Range]:
        kind, start, end, *_ = self._before
        ending = self._text[max(start, end - 80) : end].rstrip("*_\"'”’)")
        if kind in (BlockKind.HEADING, BlockKind.ROW) or not _INTRODUCES.search(ending):
            return []
        return [*cut_to_length(self._text, start, end)][-1:]


def _opening(text: str, span: Range) -> Range:
    return next(cut_to_length(text, *span))


def _sized(text: str, draft: _Draft) -> Iterator[_Draft]:
    """Splits or joins a block's sentences to a size that can be cited.

    A short item is one passage. An overlong sentence becomes its first clause, and items that complete it.
    """
    if draft.kind is BlockKind.ROW:
        yield draft._replace(sentences=list(cut_to_length(text, *draft.sentences[0], _MAX_ROW_CHARS)))
        return
    run: list[Range] = []
    for start, end in _of_item(draft.sentences) if draft.kind is BlockKind.ITEM else draft.sentences:
        first, *rest = clauses(text, start, end) if end - start > LONG_CHARS else [(start, end)]
        run.append(first)
        if rest:
            yield draft._replace(sentences=run)
            yield _Draft(BlockKind.ITEM, rest, draft.headings, [*draft.lead_in, first])
            run = []
    if run:
        yield draft._replace(sentences=run)


def _of_item(found: list[Range]) -> list[Range]:
    """The passages of a list item. A short item is one; in a long one, a short opening stays with the next sentence."""
    start, end = found[0]
    if found[-1][1] - start <= _WHOLE_ITEM_CHARS:
        return [(start, found[-1][1])]
    return [(start, found[1][1]), *found[2:]] if end - start < _FRAGMENT_CHARS else found


def _blanked(text: str, unseen: list[Range]) -> str:
    bounds = pairwise([0, *(at for span in unseen for at in span), len(text)])
    return "".join(" " * (end - start) if number % 2 else text[start:end] for number, (start, end) in enumerate(bounds))


def _around(text: str, draft: _Draft, unseen: list[Range]) -> Iterator[_Draft]:
    """Cuts the block's sentences around unseen text. What follows a cut has what precedes it as its lead-in."""

    def pieces(*spans: Range) -> list[Range]:
        found = []
        for start, end in spans:
            gaps = unseen[bisect_right(unseen, (start,)) : bisect_right(unseen, (end,))]
            bounds = [start, *(at for gap in gaps for at in gap), end]
            found += [span for pair in zip(bounds[::2], bounds[1::2], strict=True) for span in trimmed(text, *pair)]
        return [span for span in found if _WORDED.search(text, *span)]

    draft = draft._replace(headings=pieces(*draft.headings), lead_in=pieces(*draft.lead_in))
    run: list[Range] = []
    for sentence in draft.sentences:
        if run and unseen[bisect_right(unseen, (run[-1][1],)) : bisect_right(unseen, (sentence[0],))]:
            yield draft._replace(sentences=run)
            run = []
        cut = pieces(sentence)
        run += cut[:1]
        for number in range(1, len(cut)):
            yield draft._replace(sentences=run)
            yield draft._replace(sentences=[cut[number]], lead_in=[*draft.lead_in, *cut[max(0, number - 3) : number]])
            run = []
    yield draft._replace(sentences=run)
