"""Finds a PDF page's redactions in how it is drawn, whatever shapes, pictures or annotations make them."""

from collections.abc import Sequence

import numpy as np

from canon.ingest.pages.page import Box, Page, Word
from canon.ingest.pages.pdf_drawing import Drawing
from canon.ingest.pages.pdf_words import Rendering
from canon.ingest.pages.pictures import pixels
from canon.ingest.pages.redactions import dark_bars, mark_dark_ground, mark_redactions, type_height
from canon.ingest.visibility import DARK, LEAST_CONTRAST

_MAX_PATCH_AREA = 15_000
"""In square points. A larger blank shape is a background."""


def add_redactions(
    page: Page, shown: Rendering, drawn: Drawing, covered: list[Word], scans: Sequence[Box] = ()
) -> None:
    """A bar within `scans` that has none of the page's own words beside it is left to OCR."""
    bars = [
        bar
        for bar in dark_bars(*shown, type_height(page.words))
        if any(map(bar.is_level_with, page.words)) or not any(scan.holds(bar) for scan in scans)
    ]
    if bars:
        mark_dark_ground(page.words, *shown, page.box)
    mark_redactions(page, bars, [box for _, box in drawn.covers if _is_blank(shown, box)], covered)


def is_bar(shown: Rendering, picture: Box) -> bool:
    """A redaction may be a black picture."""
    patch = pixels(*shown, (picture.left + 1, picture.top + 1, picture.right - 2, picture.bottom - 1))
    return bool(patch.size and patch.max() < DARK)


def _is_blank(shown: Rendering, box: Box) -> bool:
    patch = pixels(*shown, (box.left + 2, box.top + 2, box.right - 2, box.bottom - 2))
    return bool(box.area < _MAX_PATCH_AREA and patch.size and np.ptp(patch) < LEAST_CONTRAST)


def without_blacked_out(words: list[Word], shown: Rendering) -> list[Word]:
    """A scan that was redacted after its OCR may still hold the words under its bars."""
    return [word for word in words if not (patch := pixels(*shown, word.place)).size or (patch < DARK).mean() < 0.85]
