"""PDF: each page as a viewer shows it, from its text layer, its fields and comments, and OCR of its pictures."""

import sys
from collections.abc import Callable, Iterator
from contextlib import closing
from copy import copy
from functools import partial

import numpy as np
import pypdfium2
import pypdfium2.raw as pdfium

from canon.core.canonical import sha256
from canon.ingest import ocr_jobs
from canon.ingest.layout import Layout
from canon.ingest.pages.blanks import fill_blanks
from canon.ingest.pages.flow import layout_of_pages
from canon.ingest.pages.page import Box, Notice, Page, Word
from canon.ingest.pages.pdf_annotations import (
    MAY_HOLD_FILES,
    Annotations,
    annotations,
    attachments,
    pdfium_string,
)
from canon.ingest.pages.pdf_appearances import add_drawn_words
from canon.ingest.pages.pdf_drawing import Drawing, drawing
from canon.ingest.pages.pdf_redactions import add_redactions, is_bar, without_blacked_out
from canon.ingest.pages.pdf_words import RIGHT_TO_LEFT, rendering, set_painted, text_layer
from canon.ingest.pages.pictures import OCR_PIXELS, OCR_SCALE, PDFIUM, capped_scale, open_pdf, pixels, render_grey
from canon.ingest.pages.spot_check import SpotChecks
from canon.ingest.pages.tick_boxes import BLANK, beside_words, tick_sign
from canon.ingest.skipped import SkipError, SkipReason, check_size
from canon.record.documents import REDACTED

_READ_SHARE = 0.04
"""Pictures that take less of a page with text are logos and signatures, and are not read."""
_NOTED_SHARE = 0.005
_FEW_WORDS = 20
_WORD_BYTES = 100
"""What a word counts towards the size limit, since it is held with its box."""


def read(content: bytes) -> Layout:
    pages: list[Page] = []
    on_top: list[tuple[Annotations, int]] = []
    jobs: list[ocr_jobs.Job] = []
    size = attached = 0
    checks = SpotChecks()
    with open_pdf(content) as document:
        recognised: dict[str, Page] = {}
        with PDFIUM:
            count = len(document)
        for index in range(count):
            with PDFIUM, closing(document[index]) as source, closing(source.get_textpage()) as text:
                on_top.append((annotations(source), source.get_rotation() // 90))
                page, unread, with_text = _page(source, text, on_top[-1][0], checks)
                if on_top[-1][0].drawn:
                    add_drawn_words(document, index, page, on_top[-1][0].drawn)
                attached += sum(1 for _ in attachments(source))
                page.label = pdfium_string(pdfium.FPDF_GetPageLabel, document, index)
            pages.append(page)
            if unread:
                jobs.append(partial(_add_scan, page, partial(_picture, document, index, unread, with_text), recognised))
            if page.words:
                check_size(size := size + _WORD_BYTES * len(page.words))
        with PDFIUM:
            is_xfa = document.get_formtype() == pdfium.FORMTYPE_XFA_FULL
            attached += document.count_attachments()
        if is_xfa:
            raise SkipError(SkipReason.UNSUPPORTED, "it is a dynamic XFA form; print it to PDF from Acrobat")
        ocr_jobs.run(jobs)
    for page, (found, turn) in zip(pages, on_top, strict=True):
        found.add_to(page, turn)
        fill_blanks(page)
    layout = layout_of_pages(pages)
    if attached and not MAY_HOLD_FILES.search(content):
        layout.notes.append("the files attached to it were left out")
    return layout


def _page(
    source: pypdfium2.PdfPage, text: pypdfium2.PdfTextPage, on_top: Annotations, checks: SpotChecks
) -> tuple[Page, Box | None, bool]:
    """The page's text; the part of it that is for OCR to read; and whether that includes the text."""
    drawn, shown = drawing(source), rendering(source)
    drawn.covers += ((sys.maxsize, box) for box in on_top.covers)
    layer = text_layer(source, text, drawn, shown, on_top.strokes)
    page = Page(Box(0, 0, *source.get_size()), layer.shown, drawn.rules)
    if layer.is_garbled or checks.has_wrong_font(source, layer.shown):
        return Page(page.box, [], notices={Notice.WRONG_TEXT}), page.box, True
    if layer.has_struck:
        page.notices.add(Notice.STRUCK)
    if RIGHT_TO_LEFT.search("".join(word.text for word in layer.shown)):
        page.notices.add(Notice.RIGHT_TO_LEFT)
    if squares := beside_words(drawn.squares, page.words):
        _add_tick_boxes(page, source, squares)
    pictures = [box for box in _clipped(drawn.pictures, page.box) if not is_bar(shown, box)]
    share = sum(picture.area for picture in pictures) / page.box.area
    if share > 0.5 and _transcribes(layer.hidden, source, drawn):
        for word in layer.hidden:
            word.is_ocr = True
        if checks.is_poor_transcript(source, layer.hidden):
            page.notices.add(Notice.WRONG_TEXT)
            return page, Box.around(pictures), False
        page.words = without_blacked_out(layer.hidden, shown) + layer.shown
        page.notices.add(Notice.STORED_OCR)
        add_redactions(page, shown, Drawing(), [])
        return page, None, False
    is_scanned = share > (_READ_SHARE if len(page.words) > _FEW_WORDS else _NOTED_SHARE)
    add_redactions(page, shown, drawn, layer.covered, pictures if is_scanned else [])
    marked = [Box(*word.place) for word in page.words if word.text == REDACTED]
    hidden = (word for word in layer.hidden if not any(bar.holds(Box(*word.place)) for bar in marked))
    if any(map(str.isalnum, "".join(word.text for word in hidden))):
        page.notices.add(Notice.HIDDEN)
    if len(drawn.outlines) > max(_FEW_WORDS, len(page.words)):
        return page, Box.around([*pictures, *_clipped(drawn.outlines, page.box)] or [page.box]), False
    if is_scanned:
        return page, Box.around(pictures), False
    if share > _NOTED_SHARE:
        page.notices.add(Notice.PICTURE)
    return page, None, False


def _add_tick_boxes(page: Page, source: pypdfium2.PdfPage, squares: list[Box]) -> None:
    """A square counts only if there are several of its size and one is blank. Others are icons."""
    picture = render_grey(source, scale := capped_scale(source.get_size(), 2, OCR_PIXELS))
    patches = (pixels(picture, scale, (box.left - 0.5, box.top - 0.5, box.right, box.bottom + 0.5)) for box in squares)
    signs = {square: shown for square, shown in zip(squares, map(tick_sign, patches), strict=True) if shown}
    for square, shown in signs.items():
        alike = [other for box, other in signs.items() if abs(box.width - square.width) < 1.5]
        if len(alike) > 1 and BLANK in alike:
            page.insert(Word(*square.edges, shown, square.edges))


def _clipped(boxes: list[Box], page: Box) -> Iterator[Box]:
    for box in filter(page.overlaps, boxes):
        yield Box(max(box.left, 0), max(box.top, 0), min(box.right, page.right), min(box.bottom, page.bottom))


def _transcribes(hidden: list[Word], source: pypdfium2.PdfPage, drawn: Drawing) -> bool:
    """Whether the invisible words are what a scanner adds: they lie on ink, and on most of the ink."""
    if not hidden:
        return False
    set_painted(texts := [handle for _, handle in drawn.texts.values()], False)
    picture = render_grey(source, scale := capped_scale(source.get_size(), 1.5, OCR_PIXELS))
    set_painted(texts, True)
    ink = picture < 0.7 * np.median(picture)
    on_ink, all_ink = sum(pixels(ink, scale, word.place).any() for word in hidden), ink.sum()
    for word in hidden:
        pixels(ink, scale, word.place)[:] = False
    return bool(on_ink > 0.97 * len(hidden) and ink.sum() < 0.4 * all_ink)


def _picture(document: pypdfium2.PdfDocument, index: int, box: Box, with_text: bool) -> tuple[np.ndarray, Box]:
    with PDFIUM, closing(document[index]) as source:
        width, height = source.get_size()
        box = next(_clipped([Box(box.left - 9, box.top - 9, box.right + 9, box.bottom + 9)], Box(0, 0, width, height)))
        set_painted((handle for _, handle in drawing(source).texts.values()), with_text)
        scale = capped_scale((box.width, box.height), OCR_SCALE, OCR_PIXELS)
        return render_grey(source, scale, (box.left, height - box.bottom, width - box.right, box.top)), box


def _add_scan(page: Page, draw: Callable[[], tuple[np.ndarray, Box]], recognised: dict[str, Page]) -> None:
    """A picture that comes back on each page, as on headed paper, is read once."""
    from canon.ingest.pages.scans import recognise_page

    picture, box = draw()
    if (key := f"{sha256(picture.tobytes())} {box.edges}") not in recognised:
        recognised[key] = recognise_page(picture, box)
    scan = recognised[key]
    marked = [word for word in page.words if word.text == REDACTED]
    words = [copy(word) for word in scan.words if word.text != REDACTED or not any(map(word.overlaps, marked))]
    page.rules += scan.rules
    page.notices |= scan.notices
    if len(words) > len(page.words):
        words, page.words = page.words, words
        for word in words:
            page.insert(word)
    elif words:
        above = [
            (round(bottom), at + 1)
            for at, (left, _, right, bottom) in enumerate(word.place for word in page.words)
            if bottom <= words[0].place[3] and left < box.right and box.left < right
        ]
        at = max(above, default=(0, 0))[1]
        while 0 < at < len(page.words) and page.words[at].is_level_with(page.words[at - 1]):
            at += 1
        page.words[at:at] = words
