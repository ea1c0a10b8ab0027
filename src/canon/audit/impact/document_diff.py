"""Two versions of one document, compared passage by passage. White space plays no part."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from functools import cached_property

from canon.core.records import Span
from canon.record.documents import Document, Excerpt, Passage
from canon.text.words import words

_ALIKE = 0.3
"""The share of their words that two passages need in common for one to be shown as the other's successor."""


def wording(excerpt: Excerpt) -> str:
    return " ".join(excerpt.text.split())


@dataclass(frozen=True)
class Edit:
    old: Document
    new: Document

    def is_new(self, passage: Passage) -> bool:
        return wording(passage) not in self._was

    def find(self, span: Span) -> Excerpt | None:
        """Where the sentences that held a quote stand now. A quote inside a sentence that has grown is not found."""
        held = self._holding(span)
        before, after = self._places(held, self.old, self._was), self._places(held, self.new, self._now)
        if len(after) < len(before):  # The cited copy may be the one that went.
            after = [found for found in after if _context(found[0]) == _context(held[0])]
            if len(after) < sum(_context(found[0]) == _context(held[0]) for found in before):
                return None
        if not after:
            return None
        found = min(after, key=lambda f: (_context(f[0]) != _context(held[0]), abs(f[0].span[0] - held[0].span[0])))
        if found[0].lead_in.split() != held[0].lead_in.split():  # A row or an item means what introduces it says.
            return None
        quote, (start, end) = self.old.text[slice(*span)], (found[0].span[0], found[-1].span[1])
        shifted = start + span[0] - held[0].span[0]
        is_exact = self.new.text[shifted : shifted + len(quote)] == quote
        return Excerpt(self.new, (shifted, shifted + len(quote)) if is_exact else (start, end))

    def successor(self, span: Span) -> Passage | None:
        """The new passage that is most like a quote that was not found."""
        was = set(words(self.old.slice(span)))
        likeness = ((len(was & now) / len(was | now), passage) for passage, now in self._added if was & now)
        share, passage = max(likeness, key=lambda pair: pair[0], default=(0, None))
        return passage if share >= _ALIKE else None

    def _holding(self, span: Span) -> tuple[Passage, ...]:
        passages = self.old.passages
        first = bisect_right(passages, span[0], key=lambda passage: passage.span[1])
        return passages[first : bisect_left(passages, span[1], key=lambda passage: passage.span[0])]

    @staticmethod
    def _places(
        held: tuple[Passage, ...], document: Document, index: dict[str, list[int]]
    ) -> list[tuple[Passage, ...]]:
        sought = list(map(wording, held))
        runs = (document.passages[at : at + len(held)] for first in sought[:1] for at in index.get(first, ()))
        return [run for run in runs if list(map(wording, run)) == sought]

    @cached_property
    def _was(self) -> dict[str, list[int]]:
        return _index(self.old)

    @cached_property
    def _now(self) -> dict[str, list[int]]:
        return _index(self.new)

    @cached_property
    def _added(self) -> list[tuple[Passage, set[str]]]:
        return [(passage, set(words(passage.text))) for passage in self.new.passages if self.is_new(passage)]


def _index(document: Document) -> dict[str, list[int]]:
    numbers: dict[str, list[int]] = {}
    for passage in document.passages:
        numbers.setdefault(wording(passage), []).append(passage.number)
    return numbers


def _context(passage: Passage) -> list[str]:
    return f"{passage.heading} {passage.lead_in}".split()
