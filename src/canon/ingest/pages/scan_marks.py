"""What a straightened scan shows besides letters: rules, check boxes, and short strokes through figures."""

from collections.abc import Iterator

import cv2
import numpy as np

from canon.ingest.pages.page import Box
from canon.ingest.pages.tick_boxes import is_square, tick_sign


class ScanShapes:
    """Lengths are in pixels. `line_height` is that of the box which OCR finds around a line of the body."""

    def __init__(self, picture: np.ndarray, line_height: float) -> None:
        self._picture, self._line_height = picture, line_height
        self._ink = cv2.adaptiveThreshold(picture, 1, cv2.ADAPTIVE_THRESH_MEAN_C, cv2.THRESH_BINARY_INV, 31, 40)

    def rules(self) -> Iterator[Box]:
        """Thin, straight strokes that are longer than any in a letter."""
        for is_level in (True, False):
            yield from self._strokes(1.1, is_level)

    def dashes(self) -> Iterator[Box]:
        """Short level strokes that cross the middle of other ink, and stick out of it at one end."""
        near, far = max(2, round(0.07 * self._line_height)), round(0.5 * self._line_height)
        for stroke in self._strokes(0.3, is_level=True):
            y, ink = round(stroke.y), self._ink[:, int(stroke.left) : int(stroke.right)]
            sides = ink[max(0, y - far) : y][::-1], ink[y : y + far]
            above, below = (int(np.r_[side.any(axis=1), False].argmin()) for side in sides)
            sticks_out = not all(any(side[near:, end].any() for side in sides) for end in (0, -1))
            if sticks_out and near < below and 0.4 < above / (above + below) < 0.68:
                yield stroke

    def tick_boxes(self) -> Iterator[tuple[Box, str]]:
        """Each with its sign. All four sides are inked to the corners, which sets a box apart from a letter."""
        frames = self._straight(0.3, True) | self._straight(0.3, False)
        for left, top, width, height, _ in cv2.connectedComponentsWithStats(frames)[2][1:].tolist():
            if is_square(box := Box(left, top, left + width, top + height), 0.65 * self._line_height):
                at = np.s_[top : top + height, left : left + width]
                depth = max(2, width // 8)
                edges = [np.rot90(frames[at], turn)[:depth].any(axis=0) for turn in range(4)]
                if all(edge[depth // 2 : -(depth // 2)].all() for edge in edges) and (
                    shown := tick_sign(self._picture[at])
                ):
                    yield box, shown

    def _straight(self, lines: float, is_level: bool) -> np.ndarray:
        length = round(lines * self._line_height) | 1
        return cv2.morphologyEx(self._ink, cv2.MORPH_OPEN, np.ones((1, length) if is_level else (length, 1), np.uint8))

    def _strokes(self, lines: float, is_level: bool) -> Iterator[Box]:
        _, _, boxes, centres = cv2.connectedComponentsWithStats(self._straight(lines, is_level))
        for (left, top, width, height, area), (x, y) in zip(boxes[1:].tolist(), centres[1:].tolist(), strict=True):
            if area / max(width, height) < 0.25 * self._line_height:
                yield Box(left, y, left + width, y) if is_level else Box(x, top, x, top + height)
