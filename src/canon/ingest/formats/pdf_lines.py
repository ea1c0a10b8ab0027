"""The lines of a PDF's pages in reading order, without page numbers and running heads."""

import ctypes
import math
import re
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import groupby, pairwise
from statistics import median

import pypdfium2
import pypdfium2.raw as pdfium

from canon.ingest.skipped import SkipError, SkipReason, check_size

BROKEN = "\ufffe"
"""PDFium's mark for a hyphen at the end of a line."""

_PDFIUM = threading.Lock()  # It is not thread-safe, even across documents.
_WORD = re.compile(rf"[^\s{BROKEN}]+{BROKEN}?")
_PAGE_NUMBER = re.compile(r"[-–—\s]*(?:(?:page|seite|p\.)\s*)?\d{1,4}(?:\s*(?:of|/|von|de)\s*\d+)?[-–—\s]*", re.I)
_ENDS_SENTENCE = re.compile(r"[a-z]{2}[.?!,;]$")
_MARGIN = 0.085
_PROSE_WORDS = 4
_Box = tuple[float, float, float, float]


@dataclass
class Line:
    """Words side by side, in points, with y growing down the page."""

    cells: list[str]
    """Its text, cut at each gap too wide for a space."""
    left: float
    top: float
    right: float
    bottom: float
    page: int = 0

    @property
    def text(self) -> str:
        return " ".join(self.cells)

    @property
    def size(self) -> float:
        return self.bottom - self.top

    def is_level_with(self, other: "Line") -> bool:
        return min(self.bottom, other.bottom) - max(self.top, other.top) > 0.4 * min(self.size, other.size)


def pages(content: bytes) -> list[list[Line]]:
    found, size = [], 0
    with _PDFIUM, closing(_opened(content)) as document:
        for number, page in enumerate(document, 1):
            with closing(page):
                lines = _lines(_in_column_order(_runs(page)), number)
                found.append((lines, page.get_bbox()))
            check_size(size := size + sum(len(line.text) for line in lines))
    return _without_furniture(found)


def _opened(content: bytes) -> pypdfium2.PdfDocument:
    try:
        return pypdfium2.PdfDocument(content)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (pdfium.FPDF_ERR_PASSWORD, pdfium.FPDF_ERR_SECURITY):
            raise SkipError(SkipReason.ENCRYPTED, "it needs a password; save a copy without one") from error
        raise


def _runs(page: pypdfium2.PdfPage) -> list[Line]:
    """Runs of words with no wide gap between them, in the order in which the page draws them."""
    runs: list[list[Line]] = []
    for space, word in _words(page.get_textpage()):
        last = runs[-1][-1] if runs else word
        gap = max(word.left - last.right, last.left - word.right) / max(word.size, last.size, 1)
        if runs and last.is_level_with(word) and gap < (2 if _ENDS_SENTENCE.search(last.text) else 1):
            joint = "^" if last.text[-1].isdigit() and word.text[0].isdigit() and word.size < last.size else ""
            word.cells[0] = (" " if space == " " or gap > 0.12 else joint) + word.cells[0]
            runs[-1].append(word)
        else:
            runs.append([word])
    return [_joined(["".join(word.text for word in run)], run) for run in runs]


def _words(page: pypdfium2.PdfTextPage) -> Iterator[tuple[str, Line]]:
    """Each word after the white space before it, turned so that the page's text runs from left to right."""
    text = page.get_text_range(errors="surrogatepass")
    count = page.count_chars()
    angles = (pdfium.FPDFText_GetCharAngle(page, count * sample // 9) for sample in range(9))
    turns = Counter(round(angle / (math.pi / 2)) % 4 for angle in angles if angle >= 0).most_common(1) or [(0, 0)]
    rectangle = pdfium.FS_RECTF()

    def box(unit: int) -> _Box:
        pdfium.FPDFText_GetLooseCharBox(
            page, pdfium.FPDFText_GetCharIndexFromTextIndex(page, unit), ctypes.byref(rectangle)
        )
        left, top, right, bottom = rectangle.left, -rectangle.top, rectangle.right, -rectangle.bottom
        for _ in range(turns[0][0]):
            left, top, right, bottom = top, -right, bottom, -left
        return left, top, right, bottom

    end = unit = 0  # PDFium counts UTF-16 units.
    for word in _WORD.finditer(text):
        first = unit + word.start() - end
        unit = first + len(word[0].encode("utf-16-le", "surrogatepass")) // 2
        (left, top, right, bottom), last = box(first), box(unit - 1)
        spelled, raised = word[0], 0
        while (
            spelled[-1 - raised].isdigit()
            and raised < len(spelled) - 1
            and _is_raised(box(unit - 1 - raised), top, bottom)
        ):
            raised += 1
        if raised and not spelled[-1 - raised].isalpha():  # A note's number would read as part of a figure.
            spelled = f"{spelled[:-raised]}^{spelled[-raised:]}"
        yield text[end : word.start()], Line([spelled], min(left, last[0]), top, max(right, last[2]), bottom)
        end = word.end()


def _is_raised(glyph: _Box, top: float, bottom: float) -> bool:
    return glyph[3] < bottom - 0.25 * (bottom - top)


def _joined(cells: list[str], parts: list[Line], page: int = 0) -> Line:
    top, bottom = median(part.top for part in parts), median(part.bottom for part in parts)
    return Line(cells, min(part.left for part in parts), top, max(part.right for part in parts), bottom, page)


def _in_column_order(runs: list[Line]) -> list[Line]:
    """Most programs draw one column after another. Where running text is drawn across them, sort it."""
    prose = [run for run in runs if len(run.text.split()) >= _PROSE_WORDS]
    hops = [(a, b) for a, b in pairwise(prose) if b.left > a.right and abs(b.top - a.top) < 2 * a.size]
    if len(hops) < 3 or any(
        sum(run.text[0].islower() for run in side) < len(hops) / 4 for side in zip(*hops, strict=True)
    ):
        return runs
    lefts = sorted(b.left for _, b in hops)
    gutter = lefts[len(lefts) // 4] - 2
    ordered: list[Line] = []
    for _, group in groupby(runs, key=lambda run: run.left < gutter < run.right):
        band = list(group)
        right = [run for run in band if run.left >= gutter]
        ordered += [run for run in band if run.left < gutter]
        ordered += _in_column_order(right) if len(right) < len(runs) else right
    return ordered


def _lines(runs: list[Line], page: int) -> list[Line]:
    lines: list[list[Line]] = []
    for run in runs:
        if lines and lines[-1][-1].is_level_with(run):
            lines[-1].append(run)
        else:
            lines.append([run])
    return [_joined([run.text for run in line], line, page) for line in lines]


def _without_furniture(found: list[tuple[list[Line], _Box]]) -> list[list[Line]]:
    """A line in the margin that keeps coming back stays only the first time. A page number never does."""
    marks = [[_marks(line, lines, box) for line in lines] for lines, box in found]
    counts = Counter(mark for page in marks for mark in set().union(*page))
    needed = min(3, max(2, len(found)))
    seen: set[str] = set()
    kept: list[list[Line]] = []
    for (lines, _), page in zip(found, marks, strict=True):
        kept.append([])
        for line, own in zip(lines, page, strict=True):
            running = {mark for mark in own if counts[mark] >= needed or "<0>" in mark}
            if not (running & seen or (running and _PAGE_NUMBER.fullmatch(line.text))):
                kept[-1].append(line)
        seen |= {mark for own in page for mark in own if counts[mark] >= needed}
    return kept


def _marks(line: Line, lines: list[Line], box: _Box) -> set[str]:
    """What a running line would have in common with itself on other pages: its text, with a number that may count."""
    _, low, _, high = box
    edge = min(high + line.top, -line.bottom - low) / max(high - low, 1)
    is_number = _PAGE_NUMBER.fullmatch(line.text)
    if edge > (0.2 if is_number else _MARGIN) or len(line.text) > 200:
        return set()
    distances = [(other.top - line.top) / max(line.size, 1) for other in lines]
    is_outermost = min(distances) > -0.5 or max(distances) < 0.5
    is_apart = not any(0.5 < abs(distance) < 1.5 for distance in distances)
    if not (is_outermost or edge < _MARGIN if is_number else is_apart or edge < _MARGIN / 2):
        return set()
    text = line.text
    counted = (f"{text[: n.start()]}<{int(n[0]) - line.page}>{text[n.end() :]}" for n in re.finditer(r"\d+", text))
    return {text, *counted}
