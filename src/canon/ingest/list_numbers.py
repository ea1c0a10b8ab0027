"""The numbers that a word processor shows in front of paragraphs. A file stores only how to count."""

import re
from typing import NamedTuple

from canon.ingest.numerals import numeral

BULLET = "bullet"
WORD_FORMS = {0: "decimal", 1: "upperRoman", 2: "lowerRoman", 3: "upperLetter", 4: "lowerLetter", 5: "ordinal"}
WORD_FORMS |= {11: "japaneseCounting", 22: "decimalZero", 23: BULLET, 33: "taiwaneseCounting", 255: "none"}
WORD_FORMS |= {37: "chineseCounting", 39: "chineseCounting"}
"""By the number that Word's older formats give each."""
CHECKS = ("☐", "☒", "☑", "✗")


class Label(NamedTuple):
    text: str
    depth: int
    is_bullet: bool


class Level(NamedTuple):
    pattern: str
    """Such as `%1.%2`, where `%1` is the count of the outermost level."""
    form: str
    start: int
    in_digits: bool = False
    """Whether it shows every level in digits, whatever their own forms."""
    restarts_after: int | None = None
    """How many of the outermost levels make it start again. By default, all that lie outside it."""


class NumberedList(NamedTuple):
    levels: dict[int, Level]
    counts: dict[int, int]
    """Lists that count on from each other share these."""
    restarts: dict[int, int]
    """The numbers that levels start at when they are next used."""

    def next(self, depth: int) -> Label | None:
        """Counts a paragraph."""
        if (level := self.levels.get(depth)) is None:
            return None
        self._count(depth)
        if level.form == BULLET:
            return Label(level.pattern if level.pattern in CHECKS else "", depth, is_bullet=True)

        def number(slot: re.Match[str]) -> str:
            at = int(slot[1]) - 1
            form = self.levels[at].form if at in self.levels else "none"
            in_digits = level.in_digits and form != "decimalZero"
            return "" if form == "none" else numeral(self.counts.get(at, 1), "decimal" if in_digits else form)

        return Label(re.sub(r"%([1-9])", number, level.pattern), depth, is_bullet=False)

    def _count(self, depth: int) -> None:
        for at, level in self.levels.items():
            if at < depth and at not in self.counts:
                self.counts[at] = self.restarts.pop(at, level.start)
            elif at == depth:
                self.counts[at] = self.restarts.pop(at, self.counts.get(at, level.start - 1) + 1)
            elif at > depth and (level.restarts_after is None or depth < level.restarts_after):
                self.counts.pop(at, None)
