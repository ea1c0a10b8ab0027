"""Whether a PDF's text is what its pages show. OCR reads a few lines, wherever there is cause for doubt."""

import re
import unicodedata
from collections import defaultdict
from difflib import SequenceMatcher

import numpy as np
import pypdfium2

from canon.ingest.pages.lines import WordRun, trial_runs
from canon.ingest.pages.page import SLANTED, Box, Word
from canon.ingest.pages.pictures import OCR_PIXELS, OCR_SCALE, capped_scale, render_grey

_LINES = 3
_LEAST_LINE_CHARS, _LEAST_FONT_CHARS = 8, 12
_COMMON_LETTERS = frozenset("etaoinsr")
"""They make up half or more of a text in any language of the Latin script, and a third of a scrambled one."""
_USUAL_WORD = re.compile(
    r"\W*(?:(?:[^\W\d_A-Z]+|[A-Z][^\W\d_A-Z]*|[^\W\d_a-z]+|\d[\d.,:]*(?:[a-z]{1,2})?)(?:[-–—’'/.]|\W*$))+"
)
_MISREAD_FIGURE = re.compile(r"\d[,.]?[OolISB]+[,.]?\d|\d[,.]?[Oo]{2}|\b[lIO]\d+\b")
_OTHER_LETTER = re.compile("[\u0370-\u1fff]")
_SURE = 0.95
_FIRST_SCANS = 3
_SAME_FONT, _SAME_SCAN = 0.6, 0.96
"""The least share of letters that agree."""


class SpotChecks:
    """The checks of one file. It remembers their results, so that each font is checked once."""

    def __init__(self) -> None:
        self._is_wrong: dict[bytes, bool] = {}
        self._scans: list[bool] = []

    def has_wrong_font(self, page: pypdfium2.PdfPage, words: list[Word]) -> bool:
        """Whether a font names other letters than those that it draws."""
        by_font: dict[bytes, list[Word]] = defaultdict(list)
        for word in words:
            by_font[word.font].append(word)
        for font, own in by_font.items():
            if font not in self._is_wrong and _looks_scrambled(own) and (pairs := _read_again(page, own)):
                self._is_wrong[font] = _agreement(pairs) < _SAME_FONT
        return any(self._is_wrong.get(font) for font in by_font)

    def is_poor_transcript(self, page: pypdfium2.PdfPage, words: list[Word]) -> bool:
        """Whether the text that a scanner stored is poor.

        After a few good pages, only one that looks garbled is checked.
        """
        is_trusted = len(self._scans) >= _FIRST_SCANS and not any(self._scans)
        if is_trusted and not (any(_MISREAD_FIGURE.search(word.text) for word in words) or _looks_scrambled(words)):
            return False
        pairs = _read_again(page, words)
        differs = any(re.sub(r"\D", "", stored) != re.sub(r"\D", "", seen) for stored, seen in pairs)
        if any(_OTHER_LETTER.search(stored) for stored, _ in pairs):  # Canon's own reading of these is less exact.
            self._scans.append(_agreement(pairs) < _SAME_FONT)
        else:
            self._scans.append(bool(pairs) and (differs or _agreement(pairs) < _SAME_SCAN))
        return self._scans[-1]


def _looks_scrambled(words: list[Word]) -> bool:
    """Whether the words are unlike those of any language in the Latin script.

    That is true of every other script too.
    """
    texts = [word.text for word in words[:300] if len(set(word.text)) > 1]
    text = unicodedata.normalize("NFKD", "".join(texts).lower())
    letters = [letter for letter in text if unicodedata.category(letter) in ("Ll", "Lo", "Co", "So")]
    if len(text) < _LEAST_FONT_CHARS:
        return False
    is_odd = sum(len(word) > 40 or not _USUAL_WORD.fullmatch(word) for word in texts) > 0.3 * len(texts)
    return is_odd or sum(letter in _COMMON_LETTERS for letter in letters) < 0.45 * len(letters)


def _read_again(page: pypdfium2.PdfPage, words: list[Word]) -> list[tuple[str, str]]:
    """A few lines as the file has them and as OCR reads them. One in a script that OCR cannot read proves nothing."""
    level = (word for word in words if word.turn != SLANTED)
    if not (runs := [run for run in trial_runs(level) if len(run.text) >= _LEAST_LINE_CHARS]):
        return []
    from canon.models.local.ocr import spell
    from canon.models.local.ocr_scripts import UNKNOWN

    picture = render_grey(page, scale := capped_scale(page.get_size(), OCR_SCALE, OCR_PIXELS))
    pairs = []
    for run in sorted(runs, key=_doubt, reverse=True)[:_LINES]:
        left, top, right, bottom = Box.around([Box(*word.place) for word in run.words]).edges
        margin = 0.1 * run.height
        corners = [
            (left - margin, top - margin),
            (right + margin, top - margin),
            (right + margin, bottom + margin),
            (left - margin, bottom + margin),
        ]
        seen = spell(picture, np.roll(np.array(corners, np.float32) * scale, -run.words[0].turn, axis=0)).best()
        # A font that gives Latin letters for writing in an unknown script is wrong, whatever that writing says.
        if (not run.words[0].is_ocr and run.text.isascii()) if UNKNOWN in seen.text else seen.confidence >= _SURE:
            pairs.append((run.text, seen.text))
    return pairs


def _doubt(run: WordRun) -> tuple[bool, bool, int]:
    return bool(_MISREAD_FIGURE.search(run.text)), any(map(str.isdigit, run.text)), min(len(run.text), 60)


def _agreement(pairs: list[tuple[str, str]]) -> float:
    """The share of letters and digits that agree, accents and letter case aside."""
    stored, seen = (
        re.sub(r"[\W_]", "", unicodedata.normalize("NFKD", "".join(side)).lower()) for side in zip(*pairs, strict=True)
    )
    return SequenceMatcher(None, stored, seen, autojunk=False).ratio()
