"""Bars that blot out text. Each line of one becomes the word `[REDACTED]`, so that no sentence closes over the gap."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from statistics import median

import numpy as np

from canon.ingest.pages.page import SLANTED, Box, Notice, Page, Word
from canon.ingest.pages.pictures import pixels
from canon.ingest.visibility import DARK
from canon.record.documents import REDACTED

_LEAST_SIDES = 5, 4
"""The height and the width, in points, of a bar over one small digit."""
_TYPE_HEIGHT = 12
_LINE_PITCH = 1.2
_MAX_BARS = 500
"""A page with more is a picture."""
_LABEL = re.compile(r"(?:redact(?:ed|ion)|privileged?|withheld|b\W*\d(?:\W+[a-f]\b)?|[\Wx])+", re.IGNORECASE)
"""What is printed on a bar: that it is one, or the exemption under which it was made, such as `(b)(4)`."""


def dark_bars(picture: np.ndarray, scale: float, type_height: float = _TYPE_HEIGHT) -> list[Box]:
    """The solid dark shapes with straight sides in a grey picture, cut into lines. `scale` is pixels to a point."""
    dark = picture < DARK
    rows, columns = (max(2, round(side * scale)) for side in _LEAST_SIDES)
    if not _holds_block(dark, rows, columns):
        return []
    import cv2  # Slow to load, and few pages get here.

    solid = cv2.morphologyEx(dark.astype(np.uint8), cv2.MORPH_OPEN, np.ones((rows | 1, columns | 1), np.uint8))
    outlines = cv2.findContours(solid, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    bars: list[Box] = []
    for outline in outlines if len(outlines) <= _MAX_BARS else ():
        left, top, width, height = cv2.boundingRect(outline)
        touches_edge = not (0 < left < picture.shape[1] - width and 0 < top < picture.shape[0] - height)
        if not touches_edge and _has_straight_sides(cv2.approxPolyDP(outline, 1.5 * scale, closed=True)[:, 0], scale):
            shape = cv2.drawContours(np.zeros((height, width), np.uint8), [outline - (left, top)], 0, 1, cv2.FILLED)
            for y, bottom, x, right in _strips(shape, _LINE_PITCH * type_height * scale):
                bars.append(Box((left + x) / scale, (top + y) / scale, (left + right) / scale, (top + bottom) / scale))
    return bars


def type_height(words: Sequence[Word]) -> float:
    return median(word.height for word in words) if words else _TYPE_HEIGHT


def mark_redactions(page: Page, bars: list[Box], patches: Sequence[Box] = (), covered: Sequence[Word] = ()) -> None:
    """`bars` are dark. `patches` are shapes of any colour, and `covered` the words that something was painted over."""
    turns = [word.turn for word in page.words if word.turn != SLANTED]
    turn = max(set(turns), key=turns.count, default=0)
    height = type_height(page.words)
    bars = _with_labels(page, bars)
    for place in bars:
        bar = place.turned(turn)
        level = [word for word in page.words if word.turn == turn and word.is_level_with(bar)]
        is_plain = not any(map(bar.holds, level))
        if is_plain and (
            any(map(bar.holds, covered)) or _stands_for_text(bar, level, bars, height, page.box.turned(turn))
        ):
            _add(page, place, turn, height)
    for place in patches[:_MAX_BARS]:
        patch = place.turned(turn)
        if 0.6 * height < patch.height < 2 * height < 2 * patch.width:
            level = [word for word in page.words if word.turn == turn and word.is_level_with(patch)]
            if not any(map(patch.holds, level)) and _interrupts(patch, level, any(map(patch.holds, covered))):
                _add(page, place, turn, height)


def _with_labels(page: Page, bars: list[Box]) -> list[Box]:
    """A label cuts its bar in two. Take it off the page, and make the bar whole."""
    for is_on_dark, group in groupby(list(page.words), lambda word: word.is_on_dark):
        words = list(group)
        if is_on_dark and _LABEL.fullmatch(text := "".join(word.text for word in words)[:200]) and len(text) > 2:
            page.words = [word for word in page.words if word not in words]
            for label in (Box(*word.place) for word in words):
                reach = Box(label.left - label.height, label.top + 1, label.right + label.height, label.bottom - 1)
                pieces = [bar for bar in bars if bar.overlaps(reach) and bar.is_level_with(label)]
                bars = [*(bar for bar in bars if bar not in pieces), Box.around([label, *pieces])]
    return bars


def _holds_block(dark: np.ndarray, rows: int, columns: int) -> bool:
    for _ in range(rows - 1):
        dark = dark[1:] & dark[:-1]
    for _ in range(columns - 1):
        dark = dark[:, 1:] & dark[:, :-1]
    return bool(dark.any())


def _has_straight_sides(corners: np.ndarray, scale: float) -> bool:
    """Whether its sides are level and upright, but for the tilt of a scan and the ends of letters that stick out."""
    sides = np.sort(np.abs(corners - np.roll(corners, 1, axis=0)), axis=1)
    is_straight = sides[:, 0] <= 0.06 * sides[:, 1] + 1.5 * scale
    return bool(sides[is_straight].sum() > 0.85 * sides.sum())


def _strips(shape: np.ndarray, pitch: float) -> Iterator[tuple[int, int, int, int]]:
    """The top, bottom, left and right of each stretch of each line."""
    top = 0
    for strip in np.array_split(shape, max(1, round(len(shape) / pitch))):
        ends = np.flatnonzero(np.diff(np.r_[False, strip.mean(axis=0) > 0.45, False])).tolist()
        yield from ((top, top + len(strip), left, right) for left, right in zip(ends[::2], ends[1::2], strict=True))
        top += len(strip)


def _stands_for_text(bar: Box, level: list[Word], bars: list[Box], height: float, page: Box) -> bool:
    """Whether the bar is a redaction, and not a thick rule, a square bullet, or the dark ground of a heading."""
    if bar.height < 0.55 * height or any(word.is_on_dark for word in level):
        return False
    before, after = _neighbours(bar, level, reach=height)
    if bar.width < 1.5 * height:
        return bool(before and after)
    is_in_margin = min(bar.top - page.top, page.bottom - bar.bottom) < 0.06 * page.height
    is_alone = not level and not any(abs(other.y - bar.y) < 3 * height for other in bars if other is not bar)
    return not is_in_margin and (not is_alone or (bar.width > 4 * height and bar.height > 0.7 * height))


def _interrupts(patch: Box, level: list[Word], covers_text: bool) -> bool:
    """Whether a blank patch lies within a sentence, as one that was whited out does."""
    before, after = _neighbours(patch, level, reach=0.7 * patch.height)
    if covers_text:
        return bool(before or after)
    return bool(before and after and before.text.islower() and before.text.isalpha())


def _neighbours(box: Box, level: list[Word], reach: float) -> tuple[Word | None, Word | None]:
    before = (word for word in level if word.left < box.left and box.left - word.right < reach)
    after = (word for word in level if word.right > box.right and word.left - box.right < reach)
    return max(before, key=lambda w: w.left, default=None), min(after, key=lambda w: w.left, default=None)


def _add(page: Page, place: Box, turn: int, height: float) -> None:
    bar = place.turned(turn)
    level = [word for word in page.words if word.turn == turn and word.is_level_with(bar)]
    before, after = _neighbours(bar, level, reach=2 * height)
    line = before or after or Box(0, bar.y - height / 2, 0, bar.y + height / 2)
    right = bar.right
    if after:
        after.follows_space = after.text[0] not in ".,;:)%"
        right = right if after.follows_space else after.left
    page.insert(Word(bar.left, line.top, right, line.bottom, REDACTED, place.edges, turn))
    page.notices.add(Notice.REDACTED)


def mark_dark_ground(words: list[Word], picture: np.ndarray, scale: float, origin: Box) -> None:
    """Notes which of the words are set light on dark. `origin` is where the picture lies on their page."""
    for word in words:
        left, top, right, bottom = word.place
        patch = pixels(picture, scale, (left - origin.left, top - origin.top, right - origin.left, bottom - origin.top))
        word.is_on_dark = bool(patch.size and (patch < DARK).mean() > 0.5)
