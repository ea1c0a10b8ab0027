"""From pages of words to one text: paragraphs and tables in reading order, each part with its boxes on the page."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from canon.ingest.appendices import appendices, comment
from canon.ingest.layout import Layout, Part, compose
from canon.ingest.notes import counted
from canon.ingest.pages.aligned_tables import find_aligned_tables
from canon.ingest.pages.bates import cut_stamps
from canon.ingest.pages.line_numbers import remove_line_numbers
from canon.ingest.pages.lines import Line, View, WordRun, lines_of, views
from canon.ingest.pages.margins import cut_margins
from canon.ingest.pages.page import Box, Notice, Page, Word
from canon.ingest.pages.paragraphs import dehyphenated, is_title, paragraphs, vocabulary_of
from canon.ingest.pages.rows import Frame, Table, table_parts
from canon.ingest.pages.ruled_tables import find_ruled_tables
from canon.ingest.skipped import SkipError, SkipReason
from canon.ingest.structure_detection import STOPS, infer_structure
from canon.record.documents import BOX_UNITS, REDACTED, BlockKind, TextBox

_NOTE_SIZE = 0.92
"""Type smaller than this share of the body's may be a footnote."""
_BLOCK_GAP = 30
_MAX_BLOCKS = 300
"""A page with more blocks is a map or a drawing, and is not put in order."""


class _Stretch(NamedTuple):
    """Characters of a part, and the words that show them."""

    start: int
    end: int
    page: int
    words: list[Word]


_Placed = tuple[Part, list[_Stretch]]
_Order = tuple[int, int]
"""A page, and a place among its lines."""


def layout_of_pages(pages: list[Page]) -> Layout:
    for page in pages:
        if not (page.words or page.comments):
            page.notices.add(Notice.EMPTY)
    numbers = {notice: [at for at, page in enumerate(pages, 1) if notice in page.notices] for notice in Notice}
    notes = [notice.format(counted("page", at)) for notice, at in numbers.items() if at]
    if len(numbers[Notice.EMPTY]) == len(pages):
        raise SkipError(SkipReason.NO_TEXT, "; ".join(["it shows no text that Canon can read", *notes[:-1]]))
    remove_line_numbers(pages)
    found = [view for number, page in enumerate(pages, 1) for view in views(page, number)]
    stamps = cut_stamps(found)
    margins = cut_margins(found, len(pages))
    heads = [line for margin in margins.values() for line in margin.lines]
    # What only looks like a stamp may be an invoice's number. So the first stays, as do those at the top of a page.
    heads += (line for at, (_, line) in enumerate(stamps.values()) if not at or line.y < pages[line.page - 1].box.y)
    placed = [*_body(found, heads, pages), *_comments(pages)]
    layout = compose((part for part, _ in placed), notes)
    for (_, stretches), region in zip(placed, layout.regions, strict=True):
        for start, end, number, words in stretches:
            edges = _edges(words, pages[number - 1].box)
            is_ocr = any(word.is_ocr for word in words)
            layout.boxes.append(TextBox(region.start + start, region.start + end, number, *edges, is_ocr))
            layout.pages += [region.start + start] * (number - len(layout.pages))
    for number, page in enumerate(pages, 1):
        own = stamps[number].label if number in stamps else "" if page.label == str(number) else page.label
        layout.page_labels.append(own or (margins[number].label if number in margins else "") or page.label)
    layout.regions = list(infer_structure(layout.text, layout.regions))
    return layout


def _body(found: list[View], heads: list[Line], pages: list[Page]) -> Iterator[_Placed]:
    """Running text goes on over pages. What interrupts it there, such as a footnote, follows the paragraph it cuts."""
    lines = [line for view in found for line in view.lines]
    vocabulary = vocabulary_of(lines)
    sizes: Counter[float] = Counter()
    for line in lines or heads:
        sizes[round(line.height, 1)] += len(line.text)
    size = max(sizes, key=sizes.__getitem__, default=1) or 1
    main: list[Line | Table] = []
    streams: list[Sequence[Line | Table]] = [main, *([line] for line in heads)]
    # On its page, a running head comes first, and a running foot or sideways text last.
    order: dict[Line | Table, int] = {line: -1 if line.y < pages[line.page - 1].box.y else len(lines) for line in heads}
    for view in found:
        items = _from_top(_items([run for line in view.lines for run in line.runs], view))
        order |= {item: at + len(lines) * (not view.is_main) for at, item in enumerate(items)}
        cut = _footnotes_start(items, size) if view.is_main else 0
        if cut and main and isinstance(main[-1], Table) and main[-1].takes(items[0]):
            main += items[1:cut]
        else:
            main += items[:cut]
        streams.append(items[cut:])
    placed: list[tuple[_Order, _Placed]] = []
    for stream in streams:
        for _, group in groupby(stream, key=lambda item: item if isinstance(item, Table) else None):
            first, *rest = group
            if isinstance(first, Table):
                placed += (((first.page, order[first]), row) for row in _rows(first, vocabulary))
                continue
            for paragraph in paragraphs([first, *(line for line in rest if isinstance(line, Line))]):
                placed.append(((paragraph[0].page, order[paragraph[0]]), _paragraph(paragraph, size, vocabulary)))
    return (part for _, part in sorted(placed, key=lambda item: item[0]))


def _items(runs: list[WordRun], view: View, is_framed: bool = False) -> list[Line | Table]:
    """The lines and tables that the runs make, each where its first run stood."""
    starts: dict[WordRun, list[Line | Table]] = {}
    order = {run: at for at, run in enumerate(runs)}
    run_of = {word: run for run in runs for word in run.words}

    def take(found: Table | Frame) -> None:
        if isinstance(found, Table):
            members, items = {run_of[run.words[0]] for run in found.runs}, list[Line | Table]([found])
        else:
            members = {run for box in found for run in box}
            items = []
            for box in found:
                items += _items(box, view, is_framed=True)
                if isinstance(items[-1], Line):
                    items[-1].ends_box = True
        first, *rest = sorted(members, key=order.__getitem__)
        starts.update({first: items} | {run: [] for run in rest})

    for found in () if is_framed else find_ruled_tables(runs, view.rules, view.page):
        take(found)
    for found in find_aligned_tables([run for run in runs if run not in starts], view.rules, view.page):
        if isinstance(found, Table) or all(found):
            take(found)
    items: list[Line | Table] = []
    for is_taken, group in groupby(runs, key=starts.__contains__):
        members = list(group)
        items += (item for run in members for item in starts[run]) if is_taken else lines_of(members, view.page)
    return items


def _from_top(items: list[Line | Table]) -> list[Line | Table]:
    """A page may draw its title or a text box last. A block of lines goes before those that lie straight below it."""
    boxes = {item: Box.around(list(item.runs)) if isinstance(item, Table) else item for item in items}
    blocks = [items[:1]]
    for last, item in pairwise(items):
        if not boxes[last].top < boxes[item].top < boxes[last].bottom + _BLOCK_GAP:
            blocks.append([])
        blocks[-1].append(item)
    if not 1 < len(blocks) < _MAX_BLOCKS:
        return items
    placed: list[tuple[Box, list[Line | Table]]] = []
    for block in blocks:
        box = Box.around([boxes[item] for item in block])
        under = Box(box.left + box.width / 4, box.bottom, box.right - box.width / 4, math.inf)
        below = (at for at, (other, _) in enumerate(placed) if other.top > box.bottom - 3 and under.overlaps(other))
        placed.insert(next(below, len(placed)), (box, block))
    return [item for _, block in placed for item in block]


def _footnotes_start(items: list[Line | Table], size: float) -> int:
    start = len(items)
    for at, item in reversed(list(enumerate(items))):
        if isinstance(item, Table) or item.height > _NOTE_SIZE * size:
            return start
        if item.text[0].isdigit() or item.text[0] in "*†^":
            start = at
    return len(items)


def _paragraph(lines: list[Line], size: float, vocabulary: set[str]) -> _Placed:
    """A paragraph's text, and its stretches.

    Each ends with its line or sentence, so that a citation's boxes hold nothing else.
    """
    pieces: list[str] = []
    stretches: list[_Stretch] = []
    line_of = {word: line for line in lines for run in line.runs for word in run.words}
    at, last = 0, None
    for word, text in dehyphenated([run for line in lines for run in line.runs], vocabulary):
        if last and last.text == word.text == REDACTED:  # One redaction, over several lines.
            continue
        if last and line_of[last] is line_of[word] and not last.text.rstrip("\"'”’)").endswith(STOPS):
            stretches[-1].words.append(word)
            stretches[-1] = stretches[-1]._replace(end=at + len(text))
        else:
            stretches.append(_Stretch(at + text.startswith(" "), at + len(text), line_of[word].page, [word]))
        pieces.append(text)
        at, last = at + len(text), word
    text, scale = "".join(pieces), lines[0].height / size
    if is_title(text, scale):
        return Part(BlockKind.HEADING, text, level=max(1, 8 - round(scale * 3))), stretches
    return Part(BlockKind.PARAGRAPH, text), stretches


def _rows(table: Table, vocabulary: set[str]) -> Iterator[_Placed]:
    for part, page, words in table_parts(table, vocabulary):
        yield part, [_Stretch(0, len(part.text), page, words)]


def _comments(pages: list[Page]) -> Iterator[_Placed]:
    found = [
        (number, note)
        for number, page in enumerate(pages, 1)
        for note in sorted(page.comments, key=lambda note: note.place[1])
    ]
    parts = [comment(note.author, note.text, note.subject)._replace(row=at) for at, (_, note) in enumerate(found)]
    for part in appendices(comments=parts):
        number, note = found[part.row]
        yield part, [_Stretch(0, len(part.text), number, [Word(*note.place, note.text, note.place)])]


def _edges(words: list[Word], page: Box) -> tuple[int, int, int, int]:
    lefts, tops, rights, bottoms = zip(*(word.place for word in words), strict=True)
    shares = min(lefts) / page.width, min(tops) / page.height, max(rights) / page.width, max(bottoms) / page.height
    left, top, right, bottom = (round(BOX_UNITS * min(max(share, 0), 1)) for share in shares)
    return left, top, right, bottom
