"""What lies over the letters that OCR read: a stroke takes them out, and a check box takes their place."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

from canon.ingest.pages.page import Box, Notice, Page, Word
from canon.ingest.pages.strikes import Strokes, without_struck

LetterCentres = dict[Word, list[float]]
"""For each word, where the middle of each of its letters lies."""

_STRUCK_FIGURE = re.compile(r"[$€£(]?\d[\d.,%$€£]*\)?[.,;]?")


def remove_struck_letters(page: Page, letters: LetterCentres, dashes: list[Box]) -> None:
    """Leave out what is struck, letter by letter, since a redline sets the new text right against the old."""
    long, short = Strokes(page.rules, page.words), Strokes(dashes, page.words)
    digits = {word: list(_struck_digits(short.through(word), word, letters[word])) for word in page.words}
    # A 4 has a bar of its own, and blur gives one to other digits, so these count only beside a surer stroke.
    is_redline = any(
        long.through(word) or ("4" not in word.text and any(box.width for box in digits[word])) for word in page.words
    )
    parts: dict[Word, bool] = {}
    for word in page.words:
        parts.update(_cut(word, letters, long.through(word) + digits[word] * is_redline))
    if struck := set(filter(parts.get, parts)):
        page.notices.add(Notice.STRUCK)
    page.words = without_struck(list(parts), struck)


def _struck_digits(dashes: list[Box], word: Word, middles: list[float]) -> Iterator[Box]:
    """The first or the last digits of a figure, as many as a dash is long. Letters have short bars of their own."""
    advance = (middles[-1] - middles[0]) / (len(middles) - 1) if middles[1:] else 0.42 * word.height
    for dash in dashes if _STRUCK_FIGURE.fullmatch(word.text) else ():
        count = int(dash.width / advance + 0.1)
        ends = [Box(xs[0], dash.top, xs[-1], dash.bottom) for xs in (middles[:count], middles[-count:]) if count]
        under = min(ends, key=lambda end: abs(end.x - dash.x), default=None)
        if under and abs(under.x - dash.x) < 0.75 * advance and (count > 1 or "4" not in word.text):
            yield under


def add_tick_box(page: Page, letters: LetterCentres, square: Box, place: Box, sign: str, turn: int) -> None:
    """Puts a check box in place of whatever OCR made of it, unless that is a round capital within a word."""
    box = square.turned(turn)
    for word in filter(box.overlaps, page.words):
        under = "".join(letter for letter, x in zip(word.text, letters[word], strict=True) if box.left < x < box.right)
        if under in ("O", "D", "Q", "B") and word.text != under:
            return
    parts = (_cut(word, letters, [box] * word.overlaps(box)) for word in page.words)
    page.words = [part for cut in parts for part, is_inside in cut if not is_inside]
    page.insert(added := Word(*box.edges, sign, place.edges, turn, is_ocr=True))
    letters[added] = [added.x]


def _cut(word: Word, letters: LetterCentres, over: list[Box]) -> Iterator[tuple[Word, bool]]:
    """The parts of a word, each with whether one of the boxes lies over it."""
    middles, half_letter = letters[word], 0.25 * word.height
    is_under = [any(box.left <= x <= box.right for box in over) for x in middles]
    if len(set(is_under)) == 1:
        yield word, is_under[0]
        return
    for under, group in groupby(range(len(middles)), is_under.__getitem__):
        indexes = list(group)
        at = slice(indexes[0], indexes[-1] + 1)
        part = replace(word, left=middles[at][0] - half_letter, right=middles[at][-1] + half_letter, text=word.text[at])
        letters[part] = middles[at]
        yield part, under
