"""Text that a line strikes out."""

from bisect import bisect_left
from collections import defaultdict

from canon.ingest.pages.page import SLANTED, Box, Word

_LEAST_SHARE = 0.5
"""The share of a stroke that has to lie on words. A longer stroke is a chart's line or a border that crosses them."""


class Strokes:
    """The rules that run through the middle of words. They are turned as those words are."""

    def __init__(self, rules: list[Box], words: list[Word]) -> None:
        level = {
            turn: sorted((box for rule in rules if (box := rule.turned(turn)).width > box.height), key=lambda b: b.y)
            for turn in {word.turn for word in words} - {SLANTED}
        }
        crossed: dict[Box, list[Word]] = defaultdict(list)
        for word in words if rules else ():
            near = level.get(word.turn, [])
            first, last = (bisect_left(near, word.top + at * word.height, key=lambda b: b.y) for at in (0.36, 0.68))
            for rule in near[first:last]:
                if rule.left < word.right and word.left < rule.right:
                    crossed[rule].append(word)
        self._through: dict[Word, list[Box]] = defaultdict(list)
        for rule, under in crossed.items():
            if sum(word.width for word in under) > _LEAST_SHARE * rule.width:
                for word in under:
                    self._through[word].append(rule)

    def through(self, word: Word) -> list[Box]:
        return self._through.get(word, [])


def without_struck(words: list[Word], struck: set[Word]) -> list[Word]:
    """The words that stand. Their neighbours take the room of the others, so that no gap looks like a column's."""
    kept: list[Word] = []
    for word, following in zip(words, [*words[1:], None], strict=False):
        if word not in struck:
            kept.append(word)
        elif following and _adjoin(word, following):
            following.left = word.left
            following.follows_space |= word.follows_space
        elif kept and _adjoin(kept[-1], word):
            kept[-1].right = word.right
    return kept


def _adjoin(word: Word, following: Word) -> bool:
    return word.is_level_with(following) and abs(following.left - word.right) < word.height
