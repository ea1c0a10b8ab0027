"""Two versions of one document, compared passage by passage. White space plays no part."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from canon.audit.impact.clauses import Clauses
from canon.core.records import Span
from canon.record.documents import BlockKind, Document, Excerpt, Passage
from canon.text.words import words

_ALIKE = 0.3
"""The share of their words that two passages need in common for one to be shown as the other's successor."""
_NUMBERING = re.compile(r"^[# ]*(?:(?i:section|clause|article) )?(?:\d{1,2}(?:\.\d{1,2})+\.?|\d{1,2}\.)(?= \W*[A-Z]|$)")
_PAGE_NUMBER = re.compile(r"(?i:page)?[- ]*\d{1,3}(?: of \d+)?[- ]*")


def wording(excerpt: Excerpt) -> str:
    return " ".join(excerpt.text.split())


def _substance(passage: Passage) -> str:
    """What it says, less the numbers of its clause and its page, which any insertion above it shifts."""
    text = wording(passage)
    if passage.block.kind is BlockKind.ROW:
        return text
    if passage.document.outline.pages and _PAGE_NUMBER.fullmatch(text):
        return ""
    return _NUMBERING.sub("", text).strip()


def _only_in(passages: Iterable[Passage], others: Iterable[Passage]) -> list[Passage]:
    known = {"", *map(_substance, others)}
    return [passage for passage in passages if _substance(passage) not in known]


def most_alike(text: str, passages: Iterable[Passage]) -> Passage | None:
    was = set(words(text))
    likeness = ((len(was & now) / len(was | now), one) for one in passages if was & (now := set(words(one.text))))
    share, passage = max(likeness, key=lambda pair: pair[0], default=(0, None))
    return passage if share >= _ALIKE else None


@dataclass(frozen=True)
class Edit:
    old: Document
    new: Document

    @cached_property
    def added(self) -> list[Passage]:
        return _only_in(self.new.passages, self.old.passages)

    @cached_property
    def removed(self) -> list[Passage]:
        return _only_in(self.old.passages, self.new.passages)

    @cached_property
    def clauses(self) -> tuple[Clauses, Clauses]:
        return Clauses(self.old), Clauses(self.new)

    def beside(self, then: Span, now: Span, with_rows: bool) -> tuple[list[Passage], list[Passage]]:
        """What has left a quote's clause, and what has come into it. A sentence moved from another clause counts."""
        old, new = self.clauses
        gone = _only_in(old.near(then[0], with_rows), new.whole(now[0]))
        come = _only_in(new.near(now[0], with_rows), old.whole(then[0]))
        was, found = _headings(self.old, old.block_at(then[0])), _headings(self.new, new.block_at(now[0]))
        kept = {word for heading in found for word in words(heading.text)}
        if reworded := [heading for heading in was if not kept.issuperset(words(_substance(heading)))]:
            gone, come = gone + reworded, come + _only_in(found, was)
        return list(dict.fromkeys(gone)), list(dict.fromkeys(come))

    def find(self, span: Span) -> Excerpt | None:
        """Where the sentences that held a quote stand now. A quote inside a sentence that has grown is not found."""
        held = holding(self.old, span)
        before, after = self._places(held, self.old, self._was), self._places(held, self.new, self._now)
        if len(after) < len(before):  # The cited copy may be the one that went.
            after = [found for found in after if _context(found[0]) == _context(held[0])]
            if len(after) < sum(_context(found[0]) == _context(held[0]) for found in before):
                return None
        if not after:
            return None
        found = min(after, key=lambda f: (_context(f[0]) != _context(held[0]), abs(f[0].span[0] - held[0].span[0])))
        if found[0].lead_in.split() != held[0].lead_in.split():  # Under another lead-in, it says something else.
            return None
        quote, (start, end) = self.old.text[slice(*span)], (found[0].span[0], found[-1].span[1])
        shifted = start + span[0] - held[0].span[0]
        is_exact = self.new.text[shifted : shifted + len(quote)] == quote
        return Excerpt(self.new, (shifted, shifted + len(quote)) if is_exact else (start, end))

    def successor(self, span: Span) -> Passage | None:
        """The new passage that is most like a quote that was not found."""
        new = (passage for passage in self.new.passages if wording(passage) not in self._was)
        return most_alike(self.old.slice(span), new)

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


def holding(document: Document, span: Span) -> tuple[Passage, ...]:
    passages = document.passages
    first = bisect_right(passages, span[0], key=lambda passage: passage.span[1])
    return passages[first : bisect_left(passages, span[1], key=lambda passage: passage.span[0])]


def _headings(document: Document, block: int) -> list[Passage]:
    return [passage for span in document.outline.blocks[block].headings for passage in holding(document, span)]


def _index(document: Document) -> dict[str, list[int]]:
    numbers: dict[str, list[int]] = {}
    for passage in document.passages:
        numbers.setdefault(wording(passage), []).append(passage.number)
    return numbers


def _context(passage: Passage) -> list[str]:
    return f"{passage.heading} {passage.lead_in}".split()
