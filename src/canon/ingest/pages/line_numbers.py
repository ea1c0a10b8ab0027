"""The numbers beside the lines of a pleading, a transcript or a bill. They are no part of its sentences."""

import re
from collections.abc import Iterator
from itertools import pairwise

from canon.ingest.pages.lines import WordRun, lines_from_top, trial_runs
from canon.ingest.pages.page import Box, Page, Word
from canon.ingest.structure_detection import continues_sentence

_NUMBER = re.compile(r"[1-9]\d{0,4}")
_FULL_PAGE = 20
"""So many evenly spaced numbers from 1 are those of a page's lines, unless a table stands beside them."""


def remove_line_numbers(pages: list[Page]) -> None:
    """Takes line numbers off the pages. A page with too little text to tell follows the others."""
    found = [(page, column) for page in pages for column in _counting_columns(page.words)]
    sure = {round(Box.around(column).x) for page, column in found if _numbers_lines(column, page.words)}
    for page, column in found:
        box = Box.around(column)
        if any(box.left - 2 < x < box.right + 2 for x in sure):
            numbers = set(column)
            page.words = [word for word in page.words if word not in numbers]


def _counting_columns(words: list[Word]) -> Iterator[list[Word]]:
    """Numbers below each other that count in ones or fives, and have their strip of the page to themselves."""
    columns: list[list[Word]] = []
    for word in sorted((word for word in words if _NUMBER.fullmatch(word.text)), key=lambda w: (w.turn, w.x)):
        if columns and columns[-1][-1].turn == word.turn and word.x - columns[-1][-1].x < 0.6 * word.height:
            columns[-1].append(word)
        else:
            columns.append([word])
    for column in columns:
        column.sort(key=lambda word: word.y)
        steps = [int(b.text) - int(a.text) for a, b in pairwise(column)]
        in_fives = all(int(word.text) % 5 == 0 for word in column)
        if steps and steps.count(5 if in_fives else 1) >= 0.75 * len(steps):
            strip = Box.around(column)
            if sum(word.turn == column[0].turn and strip.overlaps(word) for word in words) <= 1.1 * len(column):
                yield column


def _numbers_lines(column: list[Word], words: list[Word]) -> bool:
    """Whether the column numbers lines.

    Unlike those of paragraphs or rows, such numbers stand beside half a sentence, or nothing.
    """
    strip, numbers = Box.around(column), set(column)
    rest = [word for word in words if word not in numbers and word.turn == column[0].turn]
    beside = [word for word in rest if strip.top < word.y < strip.bottom]
    beside = [word for word in beside if word.left > strip.x] or beside
    lines = lines_from_top(trial_runs(beside), 0)
    if int(column[1].text) - int(column[0].text) == 5:
        return (
            3 <= (len(lines) - 1) / (len(column) - 1) <= 6
            and sum(_is_prose(line.runs) for line in lines) > len(lines) / 2
        )
    if len(column) < 3 or (
        any(word.right < strip.left for word in rest if strip.top < word.y < strip.bottom) and len(column) < _FULL_PAGE
    ):
        return False
    own = [next((line for line in lines if line.is_level_with(number)), None) for number in column]
    widest = max((line.width for line in lines), default=0)
    wrapped = sum(
        _is_prose(last.runs) and last.width > 0.75 * widest and continues_sentence(last.text, line.text)
        for last, line in pairwise(own)
        if last and line
    )
    pitches = sorted(b.y - a.y for a, b in pairwise(column))
    is_even = pitches[len(pitches) * 3 // 4] < 1.1 * pitches[len(pitches) // 4]
    is_transcript = (
        len(column) >= _FULL_PAGE and int(column[0].text) <= 2 and pitches[len(pitches) // 2] > 1.5 * column[0].height
    )
    is_table = sum(len(line.runs) > 1 and not _is_prose(line.runs) for line in lines) > len(lines) / 2
    return wrapped >= max(1, len(lines) / 8) or (is_even and not is_table and (own.count(None) > 2 or is_transcript))


def _is_prose(runs: list[WordRun]) -> bool:
    """A line of running text, which may start with a label such as `Q.` or `(a)`."""
    return len(runs) <= 2 and runs[-1].is_prose
