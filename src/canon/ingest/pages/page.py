"""What a page shows: words, and the rules drawn between them. Lengths run from its top left corner."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import pairwise
from typing import NamedTuple

Place = tuple[float, float, float, float]
"""Left, top, right and bottom on the page as it is shown."""

SLANTED = 4
"""The turn of a word that runs along neither edge of its page, as in a watermark."""
_RULE_THICKNESS = 3


@dataclass(slots=True, eq=False)
class Box:
    left: float
    top: float
    right: float
    bottom: float

    @staticmethod
    def around(boxes: Sequence["Box"]) -> "Box":
        lefts, tops, rights, bottoms = zip(*(box.edges for box in boxes), strict=True)
        return Box(min(lefts), min(tops), max(rights), max(bottoms))

    @property
    def edges(self) -> Place:
        return self.left, self.top, self.right, self.bottom

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def area(self) -> float:
        return self.width * self.height

    @property
    def x(self) -> float:
        return (self.left + self.right) / 2

    @property
    def y(self) -> float:
        return (self.top + self.bottom) / 2

    @property
    def is_rule(self) -> bool:
        return min(self.width, self.height) <= _RULE_THICKNESS < max(self.width, self.height)

    def holds(self, other: "Box") -> bool:
        """Whether the other's centre is inside."""
        return self.left <= other.x <= self.right and self.top <= other.y <= self.bottom

    def overlaps(self, other: "Box") -> bool:
        return (
            self.left < other.right and other.left < self.right and self.top < other.bottom and other.top < self.bottom
        )

    def is_level_with(self, other: "Box") -> bool:
        return min(self.bottom, other.bottom) - max(self.top, other.top) > 0.4 * min(self.height, other.height)

    def turned(self, turn: int) -> "Box":
        """The box once the page is turned back by this many clockwise quarter turns."""
        left, top, right, bottom = self.edges
        for _ in range(turn % 4):
            left, top, right, bottom = top, -right, bottom, -left
        return Box(left, top, right, bottom)


@dataclass(slots=True, eq=False)
class Word(Box):
    """Its box is the one that it has once the page is turned so that it reads from left to right."""

    text: str
    place: Place
    turn: int = 0
    """The quarter turns, clockwise, by which it is shown turned."""
    follows_space: bool = True
    is_bold: bool = False
    is_ocr: bool = False
    is_on_dark: bool = False
    font: bytes = b""


class Notice(StrEnum):
    """What a person should know about how a page was read."""

    OCR = "OCR, which can mistake letters and figures, was used to read {}"
    STORED_OCR = "the file's own OCR text, which can differ from the picture, was used to read {}"
    WRONG_TEXT = "the file's own text differs from what is shown, and was not used, at {}"
    ILLEGIBLE = "writing that OCR could not make out was left out at {}"
    UNKNOWN_SCRIPT = (
        "OCR reads Latin, Cyrillic, Greek, Chinese and Japanese; writing in another script was left out at {}"
    )
    RIGHT_TO_LEFT = "right-to-left text may be out of order at {}"
    STRUCK = "struck-out text was left out at {}"
    REDACTED = "redacted text was left out at {}"
    HIDDEN = "hidden text was left out at {}"
    PICTURE = "a small picture was left out at {}"
    EMPTY = "no text on {}"


class Comment(NamedTuple):
    author: str
    text: str
    subject: str
    """The words that it marks."""
    place: Place


@dataclass
class Page:
    box: Box
    words: list[Word]
    """In the order in which the page draws them."""
    rules: list[Box] = field(default_factory=list)
    comments: list[Comment] = field(default_factory=list)
    label: str = ""
    """The number that the file gives the page, such as `iv`."""
    notices: set[Notice] = field(default_factory=set)

    def insert(self, word: Word) -> None:
        """Add a word where a person would come to it: beside its nearer neighbour, or else after the line above."""
        level = [at for at, other in enumerate(self.words) if other.turn == word.turn and other.is_level_with(word)]
        before = [(self.words[at].left, at) for at in level if self.words[at].left <= word.left + 1]
        after = [(self.words[at].left, at) for at in level if self.words[at].left > word.left + 1]
        reach = Box(word.left - word.height, word.top, word.right + word.height, word.bottom)
        is_alone = not any(reach.overlaps(self.words[at]) for at in level)
        if is_alone and level and (within := self._within_column(word)):
            at = within
        elif before and not (after and min(after)[0] - word.right < word.left - self.words[max(before)[1]].right):
            at = max(before)[1] + 1
        elif after:
            at = min(after)[1]
        else:
            above = ((other.y, at + 1) for at, other in enumerate(self.words) if other.y < word.y)
            at = max(above, default=(0, 0))[1]
        self.words.insert(at, word)

    def _within_column(self, word: Word) -> int | None:
        """Where the page goes straight from the line above the word to a line below it, in the word's own column."""
        for at, (above, below) in enumerate(pairwise(self.words), 1):
            is_between = word.top - 2 * word.height < above.y < word.top and word.bottom < below.y
            if is_between and above.right > word.left and abs(below.left - word.left) < 3 * word.height:
                return at
        return None
