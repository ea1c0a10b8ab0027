"""Check boxes that a page draws as shapes, and whether each is ticked."""

import numpy as np

from canon.ingest.pages.page import Box, Word

TICKED, BLANK = "☒", "☐"
_CONTRAST = 70
_MAX_SQUARES = 500
"""A page with more is a chart."""


def is_square(box: Box, type_size: float) -> bool:
    return 0.55 * type_size < box.width < 1.7 * type_size and 0.85 * box.width < box.height < 1.18 * box.width


def tick_sign(patch: np.ndarray) -> str:
    """What the grey picture of a square shows. A solid one is a bullet or a shaded cell, and has no sign."""
    down, across = (round(0.24 * side) for side in patch.shape)
    inside = patch[down:-down, across:-across]
    if not inside.size:
        return ""
    if np.ptp(inside) > _CONTRAST:
        return TICKED
    upright, level = patch[:, across:-across], patch[down:-down]
    sides = upright[:down], upright[-down:], level[:, :across], level[:, -across:]
    return BLANK if all(int(inside.min()) - int(side.min()) > _CONTRAST for side in sides) else ""


def beside_words(squares: list[Box], words: list[Word]) -> list[Box]:
    """The outermost squares that stand in a line of text and hold none of it."""
    found: list[Box] = []
    for square in sorted(squares, key=lambda box: -box.area) if len(squares) <= _MAX_SQUARES else ():
        level = [word for word in words if not word.turn and word.is_level_with(square)]
        if level and not any(square.holds(other) or other.holds(square) for other in (*found, *level)):
            found.append(square)
    return found
