"""Words joined into runs and lines, in reading order."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from copy import copy
from dataclasses import dataclass
from itertools import groupby, pairwise

from canon.ingest.pages.page import SLANTED, Box, Page, Word

_ENDS_SENTENCE = re.compile(r"[a-z]{2}[.?!,;]$")
_CURRENCY = re.compile(r"[A-Z]{0,3}[$€£¥₹]")
_STARTS_FIGURE = re.compile(r"[(\-−–—]?(?:\.?\d|$)")
_BULLET = re.compile(r"o|[^\w$€£¥₹%#]{1,2}")
_DASHES = re.compile(r"[-_=–—]{5,}")
_AMOUNT = re.compile(r"[(\-−$€£]*\d[\d.,]*(?<=\d)[%)]?")
_PROSE_WORDS = 4


@dataclass(slots=True, eq=False)
class WordRun(Box):
    """Words side by side, with no wide gap and no rule between them."""

    words: list[Word]
    text: str

    @property
    def is_prose(self) -> bool:
        """The second test is for scripts without spaces."""
        return len(self.words) >= _PROSE_WORDS or (self.width > 12 * self.height and not self.text.isascii())

    @property
    def starts_midway(self) -> bool:
        return self.text[0].isalpha() and not self.text[0].isupper()


@dataclass(slots=True, eq=False)
class Line(Box):
    runs: list[WordRun]
    text: str
    page: int
    ends_box: bool = False


@dataclass
class View:
    """The lines of a page that run in one direction, with the page turned so that they are upright."""

    page: int
    box: Box
    lines: list[Line]
    rules: list[Box]
    is_main: bool
    """Whether most of the page's text runs in this direction."""


def views(page: Page, number: int) -> list[View]:
    by_turn: dict[int, list[Word]] = defaultdict(list)
    for word in page.words:
        by_turn[word.turn].append(word)
    sizes = Counter({turn: sum(len(word.text) for word in words) for turn, words in by_turn.items()})
    main = next((turn for turn, _ in sizes.most_common() if turn != SLANTED), None)
    found = []
    for turn, words in sorted(by_turn.items()):
        rules = [rule.turned(turn) for rule in page.rules] if turn != SLANTED else []
        lines = lines_of(_in_column_order(_runs(words, rules)), number)
        typed = {line for line in lines if all(_DASHES.fullmatch(word) for word in line.text.split())}
        rules += (Box(run.left, run.y, run.right, run.y) for line in typed for run in line.runs)
        lines = [line for line in lines if line not in typed]
        found.append(View(number, page.box.turned(turn), lines, rules, turn == main))
    return found


def lines_of(runs: Iterable[WordRun], page: int) -> list[Line]:
    """A line for each stretch of runs that are level with one another."""
    groups: list[list[WordRun]] = []
    for run in runs:
        if groups and groups[-1][-1].is_level_with(run):
            groups[-1].append(run)
        else:
            groups.append([run])
    return [_line(group, page) for group in groups]


def lines_from_top(runs: Iterable[WordRun], page: int) -> list[Line]:
    """The lines that the runs make by where they lie, whatever their order."""
    groups: list[list[WordRun]] = []
    for run in sorted(runs, key=lambda run: run.y):
        if groups and run.y - groups[-1][0].y < 0.4 * min(run.height, groups[-1][0].height):
            groups[-1].append(run)
        else:
            groups.append([run])
    return [_line(sorted(group, key=lambda run: run.left), page) for group in groups]


def _line(runs: list[WordRun], page: int) -> Line:
    return Line(*_extent(runs), runs, " ".join(run.text for run in runs), page)


def _extent(parts: Sequence[Box]) -> tuple[float, float, float, float]:
    """The edges around the parts.

    The top and bottom are those of the widest, as a superscript or an initial would mislead.
    """
    widest = max(parts, key=lambda part: part.right - part.left)
    return min(part.left for part in parts), widest.top, max(part.right for part in parts), widest.bottom


def trial_runs(words: Iterable[Word]) -> list[WordRun]:
    """The runs that these words would make. They hold copies, as joining changes a word."""
    copies = list(map(copy, words))
    return _runs(copies, []) if copies else []


def _runs(words: list[Word], rules: list[Box]) -> list[WordRun]:
    uprights = [rule for rule in rules if rule.height > rule.width]
    groups = [[words[0]]]
    for last, word in pairwise(words):
        gap = max(word.left - last.right, last.left - word.right) / _type_size(last, word)
        if gap < 1:
            is_near = not (_is_wide(last, word) and _AMOUNT.fullmatch(last.text) and _AMOUNT.fullmatch(word.text))
        elif is_near := _is_bullet(groups, word):
            last.text = "◦" if last.text in ("o", ">>") else last.text
        else:
            is_near = bool(gap < 2 and _ENDS_SENTENCE.search(last.text)) or _is_one_figure(groups[-1], word)
        if is_near and last.is_level_with(word) and not (uprights and _is_ruled_off(last, word, uprights)):
            word.follows_space |= gap > 0.12
            if gap < 0.3 and _is_note_mark(last, word):
                word.text, word.follows_space = f"^{word.text}", False
            groups[-1].append(word)
        else:
            groups.append([word])
    return list(map(_run, groups))


def _type_size(last: Word, word: Word) -> float:
    """A word's box may hold only its ink. That of "are", in a typewriter face, is lower than a space is wide."""
    letter = min(one.width / len(one.text) if one.text.isascii() else 0 for one in (last, word))
    return max(last.height, word.height, 1.25 * letter, 1)


def _run(words: list[Word]) -> WordRun:
    words[0].follows_space = True
    return WordRun(*_extent(words), words, "".join(" " * word.follows_space + word.text for word in words)[1:])


def split_at_gaps(run: WordRun, places: list[tuple[float, float]]) -> list[WordRun]:
    """The run, cut wherever more than a space lies between two of its words, and at one of these places."""
    groups = [[run.words[0]]]
    for last, word in pairwise(run.words):
        is_apart = _is_wide(last, word) and not _is_one_figure(groups[-1], word)
        if is_apart and any(left < word.left and last.right < right for left, right in places):
            groups.append([])
        groups[-1].append(word)
    return list(map(_run, groups)) if len(groups) > 1 else [run]


def _is_wide(last: Word, word: Word) -> bool:
    """Whether the gap is wider than a letter, and so more than a space."""
    return word.left - last.right > 1.1 * (last.width + word.width) / (len(last.text) + len(word.text))


def _is_bullet(runs: list[list[Word]], word: Word) -> bool:
    """Whether the last run is a lone mark at the start of a line, not far before the word."""
    mark, *more = runs[-1]
    starts_line = len(runs) == 1 or not runs[-2][-1].is_level_with(mark)
    return not more and starts_line and word.left - mark.right < 4 * word.height and bool(_BULLET.fullmatch(mark.text))


def _is_note_mark(last: Word, word: Word) -> bool:
    """Whether the word is a raised number after a figure, which would otherwise read as part of it."""
    is_raised = word.bottom < last.bottom - 0.2 * last.height and not word.is_ocr
    return is_raised and word.text[0].isdigit() and not last.text[-1].isalpha()


def _is_one_figure(run: list[Word], word: Word) -> bool:
    """Whether the word belongs to the figure before it, despite a gap.

    Accounts set a currency sign or a closing bracket apart.
    """
    if len(run) == 1 and _CURRENCY.fullmatch(run[0].text):
        return word.left > run[0].left and bool(_STARTS_FIGURE.match(word.text))
    return run[-1].text[-1].isdigit() and word.text == ")"


def _is_ruled_off(last: Word, word: Word, uprights: list[Box]) -> bool:
    left, right, y = last.right - 1, word.left + 1, word.y
    return any(left < rule.right and rule.left < right and rule.top < y < rule.bottom for rule in uprights)


def _in_column_order(runs: list[WordRun]) -> list[WordRun]:
    """The runs column by column. Most programs draw them so, and the others' are sorted here."""
    prose = [run for run in runs if run.is_prose]
    hops = [(a, b) for a, b in pairwise(prose) if b.left > a.right and abs(b.top - a.top) < 2 * a.height]
    if len(hops) < 3 or any(sum(run.starts_midway for run in side) < len(hops) / 4 for side in zip(*hops, strict=True)):
        return runs
    lefts = sorted(b.left for _, b in hops)
    gutter = lefts[len(lefts) // 4] - hops[0][1].height / 2
    ordered: list[WordRun] = []
    for _, group in groupby(runs, key=lambda run: run.left < gutter < run.right):
        band = list(group)
        right = [run for run in band if run.left >= gutter]
        ordered += [run for run in band if run.left < gutter]
        ordered += _in_column_order(right) if len(right) < len(runs) else right
    return ordered
