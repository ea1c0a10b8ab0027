"""Where each word of a line lies on its page, so that a person who selects one there gets that one.

The record has a box for each line. The words are told apart by the gaps in its ink, on a scan as on any page.
"""

import io
import re
import unicodedata
from collections.abc import Iterator
from itertools import pairwise

import cv2
import numpy as np
from PIL import Image

from canon.ingest.pages.pictures import page_png
from canon.record.documents import BOX_UNITS, Document, TextBox

_PAGE_PIXELS = 2200
_WORD = re.compile(rb"[^\s|]+")
"""The bars between a row's cells are no ink."""
_DRIFT = 0.012
"""What it costs a gap, in pixels of its width, to lie one pixel from where the count of letters puts it."""


def word_boxes(document: Document, original: bytes, page: int) -> Iterator[TextBox]:
    """A line whose words cannot be told apart keeps its one box."""
    with Image.open(io.BytesIO(page_png(original, page, _PAGE_PIXELS))) as picture:
        pixels = np.asarray(picture.convert("L"))
    for line in (box for box in document.outline.boxes if box.page == page):
        spans = [word.span() for word in _WORD.finditer(document.text, line.start, line.end)]
        text = document.slice((line.start, line.end))
        spans = spans[::-1] if _runs_leftwards(text) else spans
        edges = _edges(pixels, line, [len(document.slice(span)) for span in spans]) if len(spans) > 1 else []
        words = [line._replace(start=a, end=b, left=x, right=y) for (a, b), (x, y) in zip(spans, edges, strict=False)]
        yield from sorted(words) or [line]


def _edges(pixels: np.ndarray, line: TextBox, lengths: list[int]) -> list[tuple[int, int]]:
    """The left and the right edge of words of so many letters, or nothing."""
    height, width = pixels.shape
    left, right = (edge * width // BOX_UNITS for edge in (line.left, line.right))
    strip = pixels[line.top * height // BOX_UNITS : line.bottom * height // BOX_UNITS, left:right].astype(int)
    if not strip.size:
        return []
    ink = (abs(strip - np.median(strip)) > 100).astype(np.uint8)
    underlines = cv2.morphologyEx(ink, cv2.MORPH_OPEN, np.ones((1, 2 * len(ink) + 1), np.uint8))
    inked = np.flatnonzero((ink > underlines).any(axis=0))
    gaps = np.flatnonzero(np.diff(inked) > 1)
    if len(gaps) < len(lengths) - 1:
        return []
    letters = np.cumsum(np.add(lengths, 1))
    expected = inked[0] + (letters[:-1] - 0.5) / (letters[-1] - 1) * (inked[-1] - inked[0])
    middles, widths = (inked[gaps] + inked[gaps + 1]) / 2, inked[gaps + 1] - inked[gaps]
    spaces = gaps[_best_in_order(widths - _DRIFT * abs(middles - expected[:, None]))]
    words = ((inked[before + 1], inked[last] + 1) for before, last in pairwise([-1, *spaces, len(inked) - 1]))
    return [(int((left + start) * BOX_UNITS // width), int((left + end) * BOX_UNITS // width)) for start, end in words]


def _best_in_order(scores: np.ndarray) -> list[int]:
    """A column for each row, each to the right of the one before, with the highest sum."""
    totals = scores.copy()
    for row in range(1, len(totals)):
        totals[row] += np.concatenate([[-np.inf], np.maximum.accumulate(totals[row - 1])[:-1]])
    chosen = [totals.shape[1]]
    for total in totals[::-1]:
        chosen.append(int(total[: chosen[-1]].argmax()))
    return chosen[:0:-1]


def _runs_leftwards(text: str) -> bool:
    directions = [unicodedata.bidirectional(character) for character in text]
    return directions.count("R") + directions.count("AL") > directions.count("L")
