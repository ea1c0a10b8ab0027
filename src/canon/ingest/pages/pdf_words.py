"""The words of a PDF page's text layer, sorted into those that a person sees standing and those that they do not."""

import cmath
import ctypes
import math
import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import compress, groupby
from typing import Any, NamedTuple

import numpy as np
import pypdfium2
import pypdfium2.raw as pdfium

from canon.ingest import symbols
from canon.ingest.notes import NoteMark
from canon.ingest.pages.page import SLANTED, Box, Place, Word
from canon.ingest.pages.pdf_drawing import Drawing, address, to_shown
from canon.ingest.pages.pictures import capped_scale, pixels, render_grey
from canon.ingest.pages.strikes import Strokes, without_struck
from canon.ingest.visibility import LEAST_CONTRAST, TINY_POINTS

_BROKEN = "\ufffe"
"""PDFium's mark for a hyphen at the end of a line."""
_WORD = re.compile(rf"[^\s{_BROKEN}]+{_BROKEN}?")
_LIGATURES = re.compile("[\ufb00-\ufb06\ufb50-\ufdff\ufe70-\ufefc]")
RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u00ad\ufdd0-\ufdef]")
_BOLD = re.compile(rb"(?i)bold|black|cmbx")
_SYMBOL_FONT = re.compile(rb"(?i)(wingdings|webdings|symbol)[ -]?(\d)?")
_UNPAINTED = (pdfium.FPDF_TEXTRENDERMODE_INVISIBLE, pdfium.FPDF_TEXTRENDERMODE_CLIP)
_MAX_COVERS = 5000
_Letter = tuple[int, str]
"""A letter, after its index in PDFium's text."""


class _Piece(NamedTuple):
    """A word, or the part of one that a single text object paints."""

    word: Word
    source: int
    """The address of that object."""
    letters: list[_Letter]


@dataclass
class TextLayer:
    shown: list[Word] = field(default_factory=list)
    hidden: list[Word] = field(default_factory=list)
    covered: list[Word] = field(default_factory=list)
    """Those of the hidden words that something was painted over."""
    has_struck: bool = False
    is_garbled: bool = False
    """Whether its fonts do not say which letters they draw."""


class Rendering(NamedTuple):
    picture: np.ndarray
    scale: float


def rendering(page: pypdfium2.PdfPage) -> Rendering:
    """The page in grey, just fine enough to tell where it has ink."""
    return Rendering(render_grey(page, scale := capped_scale(page.get_size(), 1.5, 4_000_000)), scale)


def text_layer(
    page: pypdfium2.PdfPage, text: pypdfium2.PdfTextPage, drawing: Drawing, shown: Rendering, marks: list[Box]
) -> TextLayer:
    """`marks` are the strokes that annotations draw through text."""
    glyphs = _Glyphs(page, text)
    if not (pieces := list(glyphs.pieces())):
        return TextLayer()
    if sum(pdfium.FPDFText_HasUnicodeMapError(text, piece.letters[0][0]) > 0 for piece in pieces) > 0.6 * len(pieces):
        return TextLayer(is_garbled=True)
    # PDFium sorts what is level from left to right, which puts the lines of sideways text out of order.
    pieces.sort(key=lambda piece: drawing.texts.get(piece.source, (0,))[0] if piece.word.turn else -1)
    covered = _painted_over(pieces, drawing)
    seen, rules = _seen(page, shown, pieces, drawing, {piece.source for piece in covered})
    strokes = Strokes([*rules, *marks], [piece.word for piece in compress(pieces, seen)])
    layer, words, struck = TextLayer(), [], set()
    for piece, is_seen in zip(pieces, seen, strict=True):
        if not is_seen:
            layer.hidden.append(piece.word)
            continue
        for word, is_struck in glyphs.cut(piece, strokes.through(piece.word)):
            words.append(word)
            if is_struck:
                struck.add(word)
    layer.covered = list({piece.word for piece in covered}.intersection(layer.hidden))
    layer.shown, layer.has_struck = without_struck(words, struck), bool(struck)
    return layer


def set_painted(objects: Iterable[Any], is_painted: bool) -> None:
    for handle in objects:
        pdfium.FPDFPageObj_SetIsActive(handle, is_painted)


class _Glyphs:
    def __init__(self, page: pypdfium2.PdfPage, text: pypdfium2.PdfTextPage) -> None:
        self._owner, self._text = text, text.raw
        self._matrix, self._rotation = to_shown(page), page.get_rotation()
        self._rectangle = pdfium.FS_RECTF()
        self._font = ctypes.create_string_buffer(256)

    def pieces(self) -> Iterator[_Piece]:
        text = self._owner.get_text_range(errors="surrogatepass")
        end = unit = 0  # PDFium counts UTF-16 units.
        for found in _WORD.finditer(text):
            unit += found.start() - end
            size = len(found[0].encode("utf-16-le", "surrogatepass")) // 2
            first = pdfium.FPDFText_GetCharIndexFromTextIndex(self._text, unit)
            letters = list(enumerate(found[0], first + size - len(found[0])))
            letters[0] = first, found[0][0]
            if not found[0].isascii() and self._is_backwards(found[0], letters):
                letters.reverse()
            follows_space = bool(text[end : found.start()].strip("\r\n"))
            source = self._source(letters[0])
            is_whole = source == self._source(letters[-1])
            for key, group in [(source, iter(letters))] if is_whole else groupby(letters, self._source):
                if (word := self._word(part := list(group), follows_space)).text:
                    yield _Piece(word, key, part)
                    follows_space = False
            end, unit = found.end(), unit + size

    def cut(self, piece: _Piece, strokes: list[Box]) -> Iterator[tuple[Word, bool]]:
        """The parts of a word, each with whether it is struck out."""
        if not strokes:
            yield piece.word, False
            return

        def is_struck(letter: _Letter) -> bool:
            box = Box(*self._place(letter)).turned(piece.word.turn)
            return any(stroke.left <= box.x <= stroke.right for stroke in strokes)

        for at, (struck, letters) in enumerate(groupby(piece.letters, is_struck)):
            if (word := self._word(list(letters), piece.word.follows_space and not at)).text:
                yield word, struck

    def _is_backwards(self, word: str, letters: list[_Letter]) -> bool:
        """Whether a right-to-left word is stored in reverse.

        PDFium puts only some into the order in which they are read.
        """
        is_plain = not self._rotation and RIGHT_TO_LEFT.search(word) and word.isalpha()
        return bool(is_plain) and self._place(letters[0])[0] < self._place(letters[-1])[0]

    def _source(self, letter: _Letter) -> int:
        return address(pdfium.FPDFText_GetTextObject(self._text, letter[0]))

    def _place(self, letter: _Letter) -> Place:
        pdfium.FPDFText_GetLooseCharBox(self._text, letter[0], box := self._rectangle)
        (a, b), (c, d) = self._matrix.on_point(box.left, box.top), self._matrix.on_point(box.right, box.bottom)
        return min(a, c), min(b, d), max(a, c), max(b, d)

    def _word(self, letters: list[_Letter], follows_space: bool) -> Word:
        text = "".join(letter for _, letter in letters)
        first, last = self._place(letters[0]), self._place(letters[-1])
        pdfium.FPDFText_GetFontInfo(self._text, letters[0][0], self._font, len(self._font), None)
        if font := _SYMBOL_FONT.search(self._font.value):
            text = "".join(_symbol(letter, b" ".join(filter(None, font.groups())).decode()) for letter in text)
        if not (text.isascii() and text.isprintable()):
            text = _CONTROLS.sub("", re.sub(f"[\u00ad{_BROKEN}]$", "-", text))
            text = "".join(_LIGATURES.sub(lambda glyph: unicodedata.normalize("NFKC", glyph[0]), text).split())
        place = min(first[0], last[0]), min(first[1], last[1]), max(first[2], last[2]), max(first[3], last[3])
        pdfium.FPDFText_GetMatrix(self._text, letters[0][0], matrix := pdfium.FS_MATRIX())
        angle = math.radians(self._rotation) - math.atan2(matrix.b, matrix.a)
        quarters = angle / (math.pi / 2)
        if abs(quarters - round(quarters)) < 0.1:
            turn = round(quarters) % 4
            name, edges = self._font.value, Box(*place).turned(turn).edges if turn else place
            return Word(*edges, text, place, turn, follows_space, bool(_BOLD.search(name)), font=name)
        start, end = (complex(box.x, box.y) * cmath.rect(1, -angle) for box in (Box(*first), Box(*last)))
        half = Box(*first).height / 2
        edges = start.real - half, start.imag - half, end.real + half, start.imag + half
        return Word(*edges, text, place, SLANTED, follows_space)


def _symbol(letter: str, font: str) -> str:
    """PDFium knows the Symbol font, unless the file maps it to private characters as Word does."""
    is_known = font.lower() == "symbol" and unicodedata.category(letter) != "Co"
    return letter if is_known else symbols.from_symbol_font(letter, font).replace(NoteMark.SYMBOL, letter)


def _painted_over(pieces: list[_Piece], drawing: Drawing) -> list[_Piece]:
    """Those under a later picture or shape, which may well be transparent."""
    if not (covers := drawing.covers[-_MAX_COVERS:]):
        return []
    order, left, top, right, bottom = np.array([(order, *box.edges) for order, box in covers]).T
    found = []
    for piece in pieces:
        if (painted := drawing.texts.get(piece.source, (math.inf,))[0]) < order[-1]:
            box = Box(*piece.word.place)
            if ((painted < order) & (left < box.x) & (box.x < right) & (top < box.y) & (box.y < bottom)).any():
                found.append(piece)
    return found


def _seen(
    page: pypdfium2.PdfPage, shown: Rendering, pieces: list[_Piece], drawing: Drawing, covered: set[int]
) -> tuple[list[bool], list[Box]]:
    """Whether each piece shows when the page is drawn, and the rules that do.

    A word shows if its place is not blank. But the ink there may be another's, so text that could be invisible or
    covered also has to make a difference when the page is drawn without it.
    """
    picture, scale = shown
    doubted = covered | {source for source, (_, handle) in drawing.texts.items() if _may_be_invisible(handle)}
    change = picture
    if doubted:
        set_painted(handles := [drawing.texts[source][1] for source in doubted], False)
        change = np.abs(picture.astype(np.int16) - render_grey(page, scale))
        set_painted(handles, True)

    def shows(piece: _Piece) -> bool:
        word = piece.word
        left, top, right, bottom = word.place
        margin = 0.15 * word.height * (word.turn == 0 and word.text.isalnum())  # Keeps the next line's ink out.
        inset = (right - left > 4) * 1.1 / scale  # Keeps out the edge of a black bar that fits the word.
        place = left + inset, top + margin, right - 2 * inset, bottom - margin
        patch = pixels(change if piece.source in doubted else picture, scale, place)
        if not patch.size or word.height <= TINY_POINTS:
            return False
        return bool(patch.max() - (0 if piece.source in doubted else patch.min()) >= LEAST_CONTRAST)

    def is_drawn(rule: Box) -> bool:
        patch = pixels(picture, scale, (rule.left - 2, rule.top - 2, rule.right + 2, rule.bottom + 2))
        return bool(patch.size and (np.ptp(patch, axis=int(rule.height > rule.width)) >= LEAST_CONTRAST).mean() > 0.5)

    return list(map(shows, pieces)), list(filter(is_drawn, drawing.rules))


def _may_be_invisible(text: Any) -> bool:
    red, green, blue, alpha = (ctypes.c_uint() for _ in range(4))
    pdfium.FPDFPageObj_GetFillColor(text, red, green, blue, alpha)
    is_faint = min(red.value, green.value, blue.value) > 230 or alpha.value < 25
    return is_faint or pdfium.FPDFTextObj_GetTextRenderMode(text) in _UNPAINTED or _is_in_layer(text)


def _is_in_layer(text: Any) -> bool:
    """Optional content, which the file may have switched off."""
    name = (ctypes.c_ushort * 8)()
    for at in range(pdfium.FPDFPageObj_CountMarks(text)):
        pdfium.FPDFPageObjMark_GetName(pdfium.FPDFPageObj_GetMark(text, at), name, 16, ctypes.c_ulong())
        if name[:3] == [*b"OC", 0]:
            return True
    return False
