"""What lies on top of a PDF page: filled fields, comments, stamps, and strokes through its text."""

import ctypes
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import pypdfium2
import pypdfium2.raw as pdfium

from canon.ingest.pages.page import Box, Comment, Notice, Page, Word
from canon.ingest.pages.pdf_drawing import to_shown
from canon.ingest.pages.tick_boxes import BLANK, TICKED
from canon.record.documents import REDACTED

MAY_HOLD_FILES = re.compile(rb"/(?:EmbeddedFile|FileAttachment|Filespec|Params|DL\b)")
"""One of these stands in the dictionary of an attached file's stream, which is never compressed."""
_UNSEEN = pdfium.FPDF_ANNOT_FLAG_HIDDEN | pdfium.FPDF_ANNOT_FLAG_NOVIEW
_SILENT = (pdfium.FPDF_ANNOT_LINK, pdfium.FPDF_ANNOT_POPUP)
_STROKES = (pdfium.FPDF_ANNOT_LINE, pdfium.FPDF_ANNOT_INK)
_CHECKABLE = (pdfium.FPDF_FORMFIELD_CHECKBOX, pdfium.FPDF_FORMFIELD_RADIOBUTTON)
_CHOSEN = (pdfium.FPDF_FORMFIELD_COMBOBOX, pdfium.FPDF_FORMFIELD_LISTBOX)
_LINE_HEIGHT = 12


class Drawn(NamedTuple):
    """A signature or a stamp. Its words are only in how it is drawn."""

    box: Box
    comment: Comment | None
    """None for a signature, which is a part of the page's text."""
    words: list[Word]


@dataclass
class Annotations:
    fields: list[tuple[Box, str]] = field(default_factory=list)
    typed: list[tuple[Box, Comment]] = field(default_factory=list)
    """Text that someone typed onto the page, to fill a blank or as a note."""
    comments: list[tuple[list[Box], Comment]] = field(default_factory=list)
    """Each comment, after the boxes of the text that it marks."""
    strokes: list[Box] = field(default_factory=list)
    covers: list[Box] = field(default_factory=list)
    """The boxes of all that may hide the text under it."""
    drawn: list[Drawn] = field(default_factory=list)

    def add_to(self, page: Page, turn: int) -> None:
        """`turn` is that of the page itself."""
        boxes = [box for box, _ in (*self.fields, *self.typed)] + [found.box for found in self.drawn if found.words]
        pictured = (word for word in page.words if word.is_ocr or word.text in (TICKED, BLANK, REDACTED))
        replaced = {word for word in pictured if any(box.holds(Box(*word.place)) for box in boxes)}
        page.words = [word for word in page.words if word not in replaced]
        heights = sorted(word.height for word in page.words) or [_LINE_HEIGHT]
        as_word = partial(_word, height=heights[len(heights) // 2], turn=page.words[0].turn if page.words else turn)
        values = [as_word(box, text) for box, text in self.fields if text]
        for box, comment in self.typed:
            if _fills_blank(word := as_word(box, comment.text), page.words):
                values.append(word)
            else:
                page.comments.append(comment)
        for value in values:
            page.insert(value)
        for found in self.drawn:
            _add_drawn(page, found)
        for stretches, comment in self.comments:
            marked = (w.text for box in stretches for w in page.words if box.holds(Box(*w.place)))
            page.comments.append(comment._replace(subject=" ".join(marked)))


def _add_drawn(page: Page, found: Drawn) -> None:
    _, comment, words = found
    if words and (comment is None or _fills_blank(words[0], page.words)):
        page.insert(words[0])
        at = page.words.index(words[0]) + 1
        page.words[at:at] = words[1:]
    elif comment is None:
        page.notices.add(Notice.PICTURE)
    else:
        shown = "".join(" " * word.follows_space + word.text for word in words).strip()
        if not comment.text.lower().endswith(shown.lower()):
            comment = comment._replace(text=": ".join(filter(None, [comment.text, shown])))
        page.comments += [comment] * bool(comment.text)


def annotations(page: pypdfium2.PdfPage) -> Annotations:
    found, matrix = Annotations(), to_shown(page)
    for at in range(pdfium.FPDFPage_GetAnnotCount(page)):
        annotation = pdfium.FPDFPage_GetAnnot(page, at)
        kind = pdfium.FPDFAnnot_GetSubtype(annotation)
        if kind not in _SILENT and not pdfium.FPDFAnnot_GetFlags(annotation) & _UNSEEN:
            pdfium.FPDFAnnot_GetRect(annotation, edges := pdfium.FS_RECTF())
            box = Box(*matrix.on_rect(edges.left, edges.bottom, edges.right, edges.top))
            if kind != pdfium.FPDF_ANNOT_WIDGET:
                _add(found, annotation, box, list(_stretches(annotation, matrix)), page.get_rotation())
            elif box.area and _is_signed(page.formenv, annotation):
                found.drawn.append(Drawn(box, None, []))
            elif page.formenv and box.area and box.overlaps(Box(0, 0, *page.get_size())):
                found.fields.append((box, _value(page.formenv, annotation)))
        pdfium.FPDFPage_CloseAnnot(annotation)
    return found


def attachments(page: pypdfium2.PdfPage) -> Iterator[Any]:
    """The handle of each file that the page shows an icon for."""
    for at in range(pdfium.FPDFPage_GetAnnotCount(page)):
        annotation = pdfium.FPDFPage_GetAnnot(page, at)
        handle = pdfium.FPDFAnnot_GetFileAttachment(annotation)
        if handle and not pdfium.FPDFAnnot_GetFlags(annotation) & _UNSEEN:
            yield handle
        pdfium.FPDFPage_CloseAnnot(annotation)


def pdfium_string(getter: Callable[..., int], *arguments: object) -> str:
    """What a PDFium function writes into a buffer as UTF-16, with single spaces."""
    buffer = ctypes.create_string_buffer(size := getter(*arguments, None, 0))
    getter(*arguments, ctypes.cast(buffer, ctypes.POINTER(ctypes.c_ushort)), size)
    return " ".join(buffer.raw.decode("utf-16-le", "replace").replace("\0", " ").split())


def _add(found: Annotations, annotation: Any, box: Box, stretches: list[Box], rotation: int) -> None:
    entry = partial(pdfium_string, pdfium.FPDFAnnot_GetStringValue, annotation)
    kind = pdfium.FPDFAnnot_GetSubtype(annotation)
    comment = Comment(entry(b"T"), entry(b"Contents"), "", box.edges)
    found.covers += stretches or [box]
    if kind == pdfium.FPDF_ANNOT_STRIKEOUT:
        for stretch in stretches or [box]:
            level = Box(stretch.left, stretch.y, stretch.right, stretch.y)
            upright = Box(stretch.x, stretch.top, stretch.x, stretch.bottom)
            found.strokes.append(upright if rotation % 180 else level)
    elif kind in _STROKES and box.height < _LINE_HEIGHT < box.width:
        found.strokes.append(Box(box.left, box.y, box.right, box.y))
    elif kind == pdfium.FPDF_ANNOT_STAMP:  # The names of Acrobat's own stamps start with two capitals, or with #.
        name = re.sub(r"^(?:#.*|S[BH](?=[A-Z][a-z]))", "", entry(b"Name"))
        comment = comment._replace(text=" ".join(filter(None, ["Stamp:", name, comment.text])).rstrip(":"))
    if kind == pdfium.FPDF_ANNOT_STAMP or (kind == pdfium.FPDF_ANNOT_FREETEXT and not comment.text):
        found.drawn.append(Drawn(box, comment, []))
    elif comment.text and kind == pdfium.FPDF_ANNOT_FREETEXT:
        found.typed.append((box, comment))
    elif comment.text:
        found.comments.append((stretches, comment))


def _stretches(annotation: Any, matrix: pypdfium2.PdfMatrix) -> Iterator[Box]:
    for at in range(pdfium.FPDFAnnot_CountAttachmentPoints(annotation)):
        pdfium.FPDFAnnot_GetAttachmentPoints(annotation, at, quad := pdfium.FS_QUADPOINTSF())
        xs, ys = (quad.x1, quad.x2, quad.x3, quad.x4), (quad.y1, quad.y2, quad.y3, quad.y4)
        yield Box(*matrix.on_rect(min(xs), min(ys), max(xs), max(ys)))


def _is_signed(form: Any, widget: Any) -> bool:
    if form:
        is_signature = pdfium.FPDFAnnot_GetFormFieldType(form, widget) == pdfium.FPDF_FORMFIELD_SIGNATURE
    else:
        is_signature = pdfium_string(pdfium.FPDFAnnot_GetStringValue, widget, b"FT") == "Sig"
    return bool(is_signature and pdfium.FPDFAnnot_GetObjectCount(widget))


def _value(form: Any, widget: Any) -> str:
    kind = pdfium.FPDFAnnot_GetFormFieldType(form, widget)
    if kind in _CHECKABLE:
        return TICKED if pdfium.FPDFAnnot_IsChecked(form, widget) else BLANK
    if kind in _CHOSEN:
        options = range(pdfium.FPDFAnnot_GetOptionCount(form, widget))
        if chosen := [at for at in options if pdfium.FPDFAnnot_IsOptionSelected(form, widget, at)]:
            return ", ".join(pdfium_string(pdfium.FPDFAnnot_GetOptionLabel, form, widget, at) for at in chosen)
    elif kind != pdfium.FPDF_FORMFIELD_TEXTFIELD:
        return ""
    is_password = pdfium.FPDFAnnot_GetFormFieldFlags(form, widget) & pdfium.FPDF_FORMFLAG_TEXT_PASSWORD
    return "" if is_password else pdfium_string(pdfium.FPDFAnnot_GetFormFieldValue, form, widget)


def _word(box: Box, text: str, height: float, turn: int) -> Word:
    """A value as one word in the page's type size: in the middle of a field for one line, else at its top."""
    left, top, right, bottom = box.turned(turn).edges
    if bottom - top < 2.5 * height:
        top = (top + bottom - height) / 2
    return Word(left, top, right, top + height, text, box.edges, turn)


def _fills_blank(typed: Word, words: list[Word]) -> bool:
    """Whether it lies on a row of underscores or dots, or after a label that nothing else follows."""
    level = [word for word in words if word.is_level_with(typed)]
    is_on_blank = any(word.overlaps(typed) and ("___" in word.text or "...." in word.text) for word in level)
    before = max((word for word in level if word.left < typed.left), key=lambda word: word.left, default=None)
    return is_on_blank or bool(before and before.text.endswith(":") and len(typed.text) < 80)
