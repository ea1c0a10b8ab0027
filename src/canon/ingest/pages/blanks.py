"""Values that were stamped onto a finished page, as by an e-signature service. Each goes into its blank."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from statistics import mode

from canon.ingest.pages.page import SLANTED, Box, Page, Word

_BLANK = re.compile(r"_{3,}|\.{5,}|…{2,}")
_LEADS_TO_VALUE = re.compile(r".*(?::|[^\W\d]{2},?|[$€£])")
_MAX_VALUE_WORDS = 25


def fill_blanks(page: Page) -> None:
    _move_into_gaps(page)
    for word in [word for word in page.words if _BLANK.search(word.text)]:
        _fill(page, word)


def _fill(page: Page, word: Word) -> None:
    """Replaces each row of underscores in the word with what is written on it."""
    pieces = list(_pieces(word))
    written = {blank: _written_on(blank, word, page.words) for blank in pieces if _BLANK.fullmatch(blank.text)}
    if not any(written.values()):
        return
    for before, piece in pairwise(pieces):
        piece.follows_space = before.text[-1].isalpha() or before.text[-1] == ":" or piece.text[0].isalnum()
    filled = [value for piece in pieces for value in _in_place_of(piece, written.get(piece) or [piece])]
    moved = set(filled)
    page.words = [new for old in page.words if old not in moved for new in (filled if old is word else [old])]


def _pieces(word: Word) -> Iterator[Word]:
    """The word cut at its blanks: `$______,` gives three pieces. Its letters are taken to be of one width."""
    cuts = sorted({0, len(word.text), *(at for found in _BLANK.finditer(word.text) for at in found.span())})
    for start, end in pairwise(cuts):
        left, right = (word.left + word.width * at / len(word.text) for at in (start, end))
        yield replace(word, left=left, right=right, text=word.text[start:end])


def _written_on(blank: Word, whole: Word, words: list[Word]) -> list[Word]:
    """The words that lie on the blank. They may sit a little above it, and run over its end."""
    room = Box(blank.left, blank.top - 0.15 * blank.height, blank.right, blank.bottom)
    found: list[Word] = []
    for word in words:
        if word.turn != blank.turn or not room.top < word.y < room.bottom or _BLANK.search(word.text):
            continue
        overlap = min(word.right, room.right) - max(word.left, room.left)
        runs_over = (
            found and word.font == found[-1].font != whole.font and 0 < word.left - found[-1].right < word.height
        )
        if overlap > 0.5 * min(word.width, room.width) or runs_over:
            found.append(word)
    return sorted(found, key=lambda word: word.left)


def _in_place_of(blank: Word, value: list[Word]) -> list[Word]:
    """The value takes up the whole blank, so that no room beside it looks like the gap between two columns."""
    for word in value:
        word.top, word.bottom = blank.top, blank.bottom
    value[0].left, value[-1].right = blank.left, max(blank.right, value[-1].left + 1)
    value[0].follows_space = blank.follows_space
    return value


def _move_into_gaps(page: Page) -> None:
    """Moves each value that was drawn later into the gap that it lies in. Such a blank is only a line or a space."""
    stretches: list[list[Word]] = []
    for word in page.words:
        if stretches and stretches[-1][-1].is_level_with(word) and _goes_on(stretches[-1][-1], word):
            stretches[-1].append(word)
        else:
            stretches.append([word])
    last_use = {word.font: at for at, stretch in enumerate(stretches) for word in stretch}
    first_use = {word.font: at for at, stretch in reversed(list(enumerate(stretches))) for word in stretch}
    usual = mode(word.font for word in page.words) if page.words else b""
    ends = sorted((stretch[-1].y, at) for at, stretch in enumerate(stretches))
    after: dict[int, int] = {}  # For a stretch, the value that follows it.
    for at, value in enumerate(stretches):
        first = value[0]
        if len(value) > _MAX_VALUE_WORDS or first.turn == SLANTED or first.is_ocr or not first.font:
            continue
        low, high = (bisect_left(ends, (first.y + side * 0.6 * first.height,)) for side in (-1, 1))
        level = [other for _, other in ends[low:high] if other != at and stretches[other][0].left < first.left]
        left = max(level, key=lambda other: stretches[other][-1].right, default=at)
        if left < at - 1 and left not in after and (before := stretches[left][-1]).turn == first.turn:
            is_overlaid = max(last_use[before.font], last_use[usual]) < first_use[first.font]
            if _is_its_blank(before, value, stretches[left + 1][0], is_overlaid):
                after[left] = at
    moved = set(after.values())
    page.words = []
    for at, stretch in enumerate(stretches):
        if at not in moved:
            page.words += stretch
            page.words += _closed_up(stretch[-1], stretches[after[at]], stretches[at + 1][0]) if at in after else ()


def _goes_on(last: Word, word: Word) -> bool:
    return -word.height < word.left - last.right < 0.9 * max(word.height, last.height)


def _is_its_blank(before: Word, value: list[Word], following: Word, is_overlaid: bool) -> bool:
    """`following` is the word that the page draws after `before`.

    A value `is_overlaid` if its font first comes after all the text in the page's usual font and that of `before`.
    """
    if not (-1 < value[0].left - before.right < 5 * before.height and _LEADS_TO_VALUE.fullmatch(before.text)):
        return False
    if following.is_level_with(before) and following.left > value[-1].x:
        is_wide = 1.5 * before.height < following.left - before.right
        return is_wide and (is_overlaid or bool(re.match(r"[a-z]{2}|[.,;]$", following.text)))
    return is_overlaid


def _closed_up(before: Word, value: list[Word], following: Word) -> list[Word]:
    is_in_sentence = (
        following.is_level_with(before) and not following.text[0].isupper() and not following.text[0].isdigit()
    )
    space = 0 if before.text.endswith(("$", "€", "£")) else 0.3 * before.height
    left = (
        before.right + space if is_in_sentence or before.text.endswith(":") or before.text.islower() else value[0].left
    )
    right = following.left - 0.3 * before.height * following.text[0].isalnum() if is_in_sentence else value[-1].right
    following.follows_space &= not is_in_sentence or following.text[0] not in ".,;:)"
    return _in_place_of(replace(before, left=left, right=right, follows_space=bool(space)), value)
