"""PDF with a text layer: lines become paragraphs, headings and table rows again."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from itertools import groupby, pairwise
from statistics import median_low

from canon.ingest.formats.pdf_lines import BROKEN, Line, pages
from canon.ingest.layout import Layout, Part, compose
from canon.ingest.skipped import SkipError, SkipReason
from canon.ingest.structure_detection import STOPS, inferred, runs_on, starts_item
from canon.ingest.tables import table
from canon.record.documents import BlockKind

_LIGATURES = re.compile("[\ufb00-\ufb06\ufb50-\ufdff\ufe70-\ufefc]")
_CONTROLS = re.compile(f"[\x00-\x1f\x7f-\x9f\u00ad{BROKEN}]")
_BROKEN_WORD = re.compile(rf"([^\W_]{{1,40}})[-\u00ad{BROKEN}]$")
_WORDS = re.compile(r"\w+(?:-\w+)?")
_LABEL = re.compile(r"\W|\d+(?:\.\d+)*\.?|\(?\w{1,4}[.)]")
_UNSPACED = re.compile("[\u0e00-\u0eff\u3000-\u30ff\u4e00-\u9fff\uff00-\uffef]{2}")
_TITLE = re.compile(r"(?=.*?[^\W\d]{2})\w.{,150}")
_CAPTION = re.compile(r"(?:Figure|Fig\.|Table) \d+[.:] ")
_HEADING_SIZE = 1.15

_Paged = tuple[Part, list[tuple[int, int]]]
"""A part, with the page of each of its lines and the character at which that line starts."""


def read(content: bytes) -> Layout:
    by_page = pages(content)
    lines = [line for page in by_page for line in page]
    if not lines:
        raise SkipError(SkipReason.NO_TEXT, "it has no text layer, as with a scan; run OCR on it first")
    for line in lines:
        line.cells = [
            _LIGATURES.sub(lambda glyph: unicodedata.normalize("NFKC", glyph[0]), cell) for cell in line.cells
        ]
    parts = list(_parts(lines))
    layout = compose(part for part, _ in parts)
    for (_, places), region in zip(parts, layout.regions, strict=True):
        for page, at in places:
            layout.pages += [region.start + at] * (page - len(layout.pages))
    layout.regions = list(inferred(layout.text, layout.regions))
    if empty := [str(number) for number, page in enumerate(by_page, 1) if not page]:
        layout.notes.append(f"no text on page {', '.join(empty[:10])}{' and others' * (len(empty) > 10)}")
    return layout


def _parts(lines: list[Line]) -> Iterator[_Paged]:
    sizes: Counter[float] = Counter()
    for line in lines:
        sizes[round(line.size, 1)] += len(line.text)
    body = sizes.most_common(1)[0][0] or 1
    vocabulary = _vocabulary(lines)
    for (is_table, page), group in groupby(zip(lines, _in_table(lines), strict=True), key=_run):
        run = [line for line, _ in group]
        if is_table:
            yield from ((part, [(page, 0)]) for part in _rows(run))
            continue
        for paragraph in _paragraphs(run):
            text, places = _unwrapped(paragraph, vocabulary)
            scale = paragraph[0].size / body
            if scale > _HEADING_SIZE and _TITLE.fullmatch(text) and not text.endswith(STOPS):
                yield Part(BlockKind.HEADING, text, level=max(1, 8 - round(scale * 3))), places
            elif text:
                yield Part(BlockKind.PARAGRAPH, text), places


def _run(marked: tuple[Line, bool]) -> tuple[bool, int]:
    """Prose runs on over pages; a table is read page by page."""
    line, is_row = marked
    return is_row, line.page if is_row else 0


def _in_table(lines: list[Line]) -> list[bool]:
    """A line with wide gaps is a row only beside another one. Alone, it is loosely set prose."""
    gapped = [False, *(len(line.cells) - bool(_LABEL.fullmatch(line.cells[0])) > 1 for line in lines), False]
    return [gapped[at + 1] and (gapped[at] or gapped[at + 2]) for at in range(len(lines))]


def _rows(lines: list[Line]) -> Iterator[Part]:
    """Gaps do not show which cell is empty, so only an even table has its values named."""
    rows = [[_CONTROLS.sub("", cell.replace(BROKEN, "-")) for cell in line.cells] for line in lines]
    return table(rows, has_header=None if len(set(map(len, rows))) == 1 else False)


def _paragraphs(lines: list[Line]) -> Iterator[list[Line]]:
    steps = [(b.top - a.top) / a.size for a, b in pairwise(lines) if 0.5 * a.size < b.top - a.top < 3 * a.size]
    pitch = sorted(steps)[len(steps) // 4] if len(steps) > 3 else 1.5
    start = 0
    for at in range(1, len(lines)):
        column = [line.right for line in lines[max(0, at - 6) : at + 5] if line.left < lines[at - 1].right]
        margin = median_low(sorted(column)[-3:]) if len(column) > 4 else max(column, default=0)
        if not _continues(lines[at - 1], lines[at], pitch, margin):
            yield lines[start:at]
            start = at
    yield lines[start:]


def _continues(last: Line, line: Line, pitch: float, margin: float) -> bool:
    if starts_item(last.text, line.text) or _CAPTION.match(line.text):
        return False
    alike = max(last.size, line.size) < _HEADING_SIZE * min(last.size, line.size)
    below = line.page == last.page and line.top > last.top
    if runs_on(last.text, line.text) or (below and _BROKEN_WORD.search(last.text[-2:])):
        return alike or (below and line.top - last.top < 2 * last.size)
    if not alike or (line.top - last.top > 1.25 * pitch * last.size if below else last.text.endswith(STOPS)):
        return False
    next_word = (line.right - line.left) * min(len(line.text.split()[0]) + 1, 20) / len(line.text)
    is_full = last.right + next_word + last.size > margin and last.right - last.left > 10 * last.size
    return is_full and not (last.text.endswith(STOPS) and line.left - last.left > 0.5 * last.size)


def _unwrapped(lines: list[Line], vocabulary: set[str]) -> tuple[str, list[tuple[int, int]]]:
    pieces, places, at = [], [], 0
    for line, following in zip(lines, [*(line.text for line in lines[1:]), ""], strict=True):
        text = line.text
        if broken := _BROKEN_WORD.search(text, max(0, len(text) - 41)):
            text = text[:-1] + "-" * _keeps_hyphen(broken[1], following, vocabulary)
        elif following and not _UNSPACED.fullmatch(text[-1] + following[0]):
            text += " "
        places.append((line.page, at))
        pieces.append(_CONTROLS.sub("", text.replace(BROKEN, "-")))
        at += len(pieces[-1])
    return "".join(pieces), places


def _keeps_hyphen(head: str, following: str, vocabulary: set[str]) -> bool:
    """Whether the hyphen at a line's end belongs to the word, judged by how the document spells it elsewhere."""
    rest = re.match(r"[^\W\d]+", following)
    if not rest or not head[-1].isalpha() or (rest[0][0].isupper() and not (head + rest[0]).isupper()):
        return True
    head, tail = head.lower(), rest[0].lower()
    if head + tail in vocabulary:
        return False
    return f"{head}-{tail}" in vocabulary or all(len(half) > 3 and half in vocabulary for half in (head, tail))


def _vocabulary(lines: list[Line]) -> set[str]:
    """The words that stand whole on a line."""
    found: set[str] = set()
    was_broken = False
    for line in lines:
        is_broken = line.text.endswith(("-", "\u00ad", BROKEN))
        words = _WORDS.findall(line.text.lower())
        found.update(words[was_broken : len(words) - is_broken])
        was_broken = is_broken
    return found
