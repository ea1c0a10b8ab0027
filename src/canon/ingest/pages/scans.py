"""The words and rules of a scanned page, which may lie askew, on its side or upside down."""

import re
from collections.abc import Callable, Iterator
from functools import cache

import cv2
import numpy as np

from canon.ingest.pages.page import Box, Notice, Page, Word
from canon.ingest.pages.redactions import dark_bars, mark_dark_ground, mark_redactions, type_height
from canon.ingest.pages.scan_letters import LetterCentres, add_tick_box, remove_struck_letters
from canon.ingest.pages.scan_marks import ScanShapes
from canon.models.local.ocr import find_lines, sides, spell
from canon.models.local.ocr_scripts import UNKNOWN
from canon.models.local.ocr_spellings import Spelling, Spellings, best_spellings

_LEGIBLE = 0.85
"""The least confidence in a line. Print scores above 0.95; handwriting and unknown scripts mostly below this."""
_SHORT_WORD = 5
_TYPE_HEIGHT = 0.85
"""The height of the type, as a share of the box that OCR finds around a line."""
_WIDEST_LETTER = 1.15
"""Of the type's height."""
_LAG = 0.12
"""Of the type's height. The model names a letter once it has passed its middle."""
_SQUARE_SCRIPT = re.compile("[\u3040-\u30ff\u4e00-\u9fff]")
"""Chinese and Japanese. Their characters are wide, and some look like check boxes."""


def recognise_page(picture: np.ndarray, box: Box) -> Page:
    """`box` is where the grey picture lies on its page."""
    page = Page(box, [])
    if np.ptp(picture) < 32 or not len(lines := find_lines(picture)):
        _add_redactions(page, picture, picture)
        return page
    as_found = lines
    read = cache(lambda number, turn: spell(picture, np.roll(as_found[number], -turn, axis=0)))
    turns = _turns(lines, read)
    spellings = list(map(_ticked, best_spellings([read(number, turn) for number, turn in enumerate(turns)])))
    lines = np.array([np.roll(corners, -turn, axis=0) for corners, turn in zip(lines, turns, strict=True)])
    doubtful = sum(len(spelling.text) for spelling in spellings if spelling.confidence < _LEGIBLE)
    page.notices.update(filter(None, map(_notice, spellings)))
    if doubtful > sum(len(spelling.text) for spelling in spellings) / 2:
        return page
    scale = box.width / picture.shape[1]
    to_page = np.array([(scale, 0, box.left), (0, scale, box.top)])
    straighten = cv2.getRotationMatrix2D((picture.shape[1] / 2, picture.shape[0] / 2), _skew(lines), 1)
    widths, heights = sides(lines).T
    usual = float(np.median(np.repeat(heights, (widths // heights + 1).astype(int))))
    found = []
    letters: LetterCentres = {}
    for corners, turn, spelling, height in zip(lines, turns, spellings, heights, strict=True):
        if spelling.confidence >= _LEGIBLE:
            # A box's height depends on the letters in it, so only a great difference is one of type size.
            size = _TYPE_HEIGHT * scale * (usual if 0.6 < height / usual < 1.4 else float(height))
            shown, straight = _moved(corners, to_page), _moved(_moved(corners, straighten), to_page)
            own = dict(_words(spelling, shown, straight, turn, size))
            found.append(list(own))
            letters |= own
    straightened = cv2.warpAffine(picture, straighten, picture.shape[::-1], borderMode=cv2.BORDER_REPLICATE)
    marks = ScanShapes(straightened, usual)
    page.rules = [_box_moved(rule, to_page) for rule in marks.rules()]
    page.words = _from_top(found)
    remove_struck_letters(page, letters, [_box_moved(dash, to_page) for dash in marks.dashes()])
    if len(_SQUARE_SCRIPT.findall("".join(word.text for word in page.words))) <= 0.2 * len(page.words):
        for square, sign in marks.tick_boxes():
            place = _box_moved(_box_moved(square, cv2.invertAffineTransform(straighten)), to_page)
            add_tick_box(page, letters, _box_moved(square, to_page), place, sign, max(turns, key=turns.count))
    _add_redactions(page, picture, straightened)
    if page.words:
        page.notices.add(Notice.OCR)
    return page


def _notice(spelling: Spelling) -> Notice | None:
    """A shape as short as a word may as well be a logo or a formula."""
    is_legible = spelling.confidence >= _LEGIBLE
    if UNKNOWN in spelling.text and (is_legible or len(spelling.text) > _SHORT_WORD):
        return Notice.UNKNOWN_SCRIPT
    return None if is_legible or not spelling.text else Notice.ILLEGIBLE


def _add_redactions(page: Page, picture: np.ndarray, straightened: np.ndarray) -> None:
    scale, (x, y, _, _) = picture.shape[1] / page.box.width, page.box.edges
    if bars := dark_bars(straightened, scale, type_height(page.words)):
        mark_dark_ground(page.words, picture, scale, page.box)
        mark_redactions(page, [Box(bar.left + x, bar.top + y, bar.right + x, bar.bottom + y) for bar in bars])


def _ticked(spelling: Spelling) -> Spelling:
    """Restores a tick, which OCR takes for a root sign or a doubtful V."""
    is_tick = spelling.text in ("√", "✓") or (spelling.text in ("V", "v") and spelling.confidence < _LEGIBLE)
    return Spelling("✓", [0.5], 1) if is_tick else spelling


def _turns(lines: np.ndarray, read: Callable[[int, int], Spellings]) -> list[int]:
    """The quarter turns of each line. Its shape leaves two, and the longest lines of that shape are read both ways."""
    widths, heights = sides(lines).T
    is_long = np.maximum(widths, heights) > 2.5 * np.minimum(widths, heights)
    is_tall = np.where(is_long, heights > widths, heights[is_long].sum() > widths[is_long].sum())
    turns = is_tall.astype(int)
    for turn in set(turns.tolist()):
        slenderness = np.maximum(widths, heights) / np.minimum(widths, heights)
        longest = sorted(np.flatnonzero(is_tall == turn).tolist(), key=lambda number: -slenderness[number])[:3]
        forward = np.mean([read(number, turn).best().confidence for number in longest])
        if forward < 0.97:
            backward = np.mean([read(number, turn + 2).best().confidence for number in longest])
            turns[is_tall == turn] += 2 * (backward > forward + 0.03)
    return [int(turn) for turn in turns]


def _skew(lines: np.ndarray) -> float:
    """In degrees, clockwise. Only long lines show it well."""
    widths = sides(lines)[:, 0]
    across, down = (lines[:, 1] - lines[:, 0])[widths >= 0.6 * widths.max()].T
    return float(np.median((np.degrees(np.arctan2(down, across)) + 45) % 90 - 45))


def _moved(points: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    return np.asarray(cv2.transform(points[None], matrix)[0])


def _box_moved(box: Box, matrix: np.ndarray) -> Box:
    return Box(*_moved(np.reshape(box.edges, (2, 2)).astype(float), matrix).ravel().tolist())


def _words(
    spelling: Spelling, shown: np.ndarray, straight: np.ndarray, turn: int, size: float
) -> Iterator[tuple[Word, list[float]]]:
    """Each word, and the middles of its letters.

    `shown` and `straight` are the corners of the line on the page, before and after its skew is undone.
    """
    line = Box(*straight.min(axis=0).tolist(), *straight.max(axis=0).tolist()).turned(turn)
    half_letter = 0.25 * size / line.width
    spelling = _spaced(spelling, _WIDEST_LETTER * size / line.width)
    for word in re.finditer(r"\S+", spelling.text):
        start = max(0, spelling.positions[word.start()] - half_letter)
        end = min(1, spelling.positions[word.end() - 1] + half_letter)
        corners = np.array([a + at * (b - a) for a, b in (shown[:2], shown[:1:-1]) for at in (start, end)])
        (left, top), (right, bottom) = corners.min(axis=0).tolist(), corners.max(axis=0).tolist()
        edges = line.left + start * line.width, line.y - size / 2, line.left + end * line.width, line.y + size / 2
        middles = [line.left + at * line.width - _LAG * size for at in spelling.positions[word.start() : word.end()]]
        yield Word(*edges, word[0], (left, top, right, bottom), turn, is_ocr=True), middles


def _spaced(spelling: Spelling, widest: float) -> Spelling:
    """Adds a space wherever two letters lie far apart, as OCR may give none where it passes over a shape."""
    letters: list[tuple[str, float]] = []
    for letter, at in zip(spelling.text, spelling.positions, strict=True):
        if letters and at - letters[-1][1] > widest * (2 if _SQUARE_SCRIPT.search(letter + letters[-1][0]) else 1):
            letters.append((" ", at))
        letters.append((letter, at))
    return spelling._replace(text="".join(letter for letter, _ in letters), positions=[at for _, at in letters])


def _from_top(lines: list[list[Word]]) -> list[Word]:
    """Line by line, and from left to right among lines that are level."""
    rows: list[list[list[Word]]] = []
    for line in sorted(lines, key=lambda line: (line[0].turn, line[0].y)):
        if rows and abs(line[0].y - rows[-1][0][0].y) < 0.5 * min(line[0].height, rows[-1][0][0].height):
            rows[-1].append(line)
        else:
            rows.append([line])
    return [word for row in rows for line in sorted(row, key=lambda line: line[0].left) for word in line]
