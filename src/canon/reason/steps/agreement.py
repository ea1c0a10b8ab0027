"""The structure of an agreement: its clauses, its defined terms, and the values that it states.

Places are ranges of characters here, and become excerpts where a claim quotes them.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import cached_property, lru_cache
from operator import itemgetter
from typing import NamedTuple

from canon.record.documents import BlockKind, Document, Excerpt, Passage, enclosing
from canon.text.typed_values import Conventions, Stated, dates_and_durations

Range = tuple[int, int]

_TERM = r"[A-Z][\w'’&/-]*(?:\s{1,3}(?:(?:of|and|to|for|in|out)\s)?[A-Z\d][\w'’&/-]*){0,5}"
_MEANS = r"(?:shall\s+)?(?:means?|(?:has|have)\s+the\s+(?:same\s+)?meanings?|refers?\s+to|(?:is|be)\s+defined)\b"
_EXPLAINED = re.compile(
    rf"[\"“'‘]\s?(?P<quoted>{_TERM})[,.]?\s?[\"”'’](?:[^.\"“”()]{{0,60}}?\s{_MEANS}|\s*(?::|[-–]\s|is\b|shall\s+be\b))"
    rf"|(?:^|(?<=[.;\d)]\s)|(?<=\s\s))\**(?P<bare>{_TERM})\**(?:\s*:\**(?:\s+{_MEANS})?|\s+{_MEANS})"
    rf"|^\|?[ *]*(?P<cell>{_TERM})[ *:]*\|(?=[^|\n]+\|? *$)",
    re.MULTILINE,
)
_NAMED = re.compile(rf"\([^()\"“”]{{0,80}}[\"“]\s?(?P<quoted>{_TERM})[,.]?\s?[\"”][^()]{{0,80}}\)")
_LONGEST_MEANING = 2500


class Definition(NamedTuple):
    term: str
    name: Range
    meaning: Range
    is_in_brackets: bool
    """Its meaning stands before it, as in `1 May 2024 (the "Start Date")`."""


class Agreement:
    def __init__(self, document: Document) -> None:
        self.document, self.text = document, document.text.decode()
        self._wide: list[tuple[int, int]] = [(0, 0)]
        """The character and the byte that follow each character of more than one byte."""
        for wide in re.finditer(r"[^\0-\x7f]", self.text):
            at, byte = self._wide[-1]
            self._wide.append((wide.end(), byte + wide.start() - at + len(wide[0].encode())))
        self._starts = [passage.span[0] for passage in document.passages]

    def excerpt(self, place: Range) -> Excerpt:
        return Excerpt(self.document, (self._byte(place[0]), self._byte(place[1])))

    def range_of(self, excerpt: Excerpt) -> Range:
        return self._character(excerpt.span[0]), self._character(excerpt.span[1])

    def passage_at(self, at: int) -> Passage:
        return self.document.passages[max(0, bisect_right(self._starts, self._byte(at)) - 1)]

    def sentence(self, place: Range) -> Range:
        """The range of the whole sentences that hold this one."""
        first, last = (self.range_of(self.passage_at(at)) for at in (place[0], max(place[0], place[1] - 1)))
        return min(first[0], place[0]), max(last[1], place[1])

    def trimmed(self, place: Range) -> Range:
        words = self.text[place[0] : place[1]]
        return place[1] - len(words.lstrip()), place[0] + len(words.rstrip())

    def words(self, place: Range) -> str:
        return " ".join(self.text[place[0] : place[1]].split())

    def clause(self, number: str) -> Range | None:
        """The whole of the first clause or schedule with that number, in either letter case."""
        marks, wanted = self.document.outline.clauses, number.casefold()
        inside = [at for at, (_, label) in enumerate(marks) if wanted in enclosing(label.casefold())]
        if not inside:
            return None
        last = inside[0]
        for at in inside[1:]:
            if any(label for _, label in marks[last + 1 : at]):
                break
            last = at
        start, end = marks[inside[0]][0], marks[last + 1][0] if last + 1 < len(marks) else len(self.document.text)
        return self.range_of(Excerpt(self.document, (start, start + len(self.document.text[start:end].rstrip()))))

    @cached_property
    def definitions(self) -> dict[str, list[Definition]]:
        """By `term_key`, in the order of the text."""
        found: dict[str, list[Definition]] = {}
        for definition in sorted(self._definitions(), key=lambda definition: definition.name):
            found.setdefault(term_key(definition.term), []).append(definition)
        return found

    def terms_in(self, text: str, place: Range) -> list[tuple[str, Range]]:
        """Its defined terms that are used there, each with its place. The text may be an amendment's."""
        uses = self._any_term.finditer(text, *place) if self.definitions else ()
        return [(term_key(use[0]), use.span()) for use in uses]

    @cached_property
    def times(self) -> list[Stated]:
        """Every date and duration."""
        return dates_and_durations(self.text)

    @cached_property
    def named_periods(self) -> dict[str, Stated]:
        """The terms, such as Notice Period, whose meaning is one duration."""
        found: dict[str, Stated] = {}
        for term, (first, *_) in self.definitions.items():
            if term.endswith((" term", " period")) and not first.is_in_brackets:
                start, end = first.meaning
                periods = [one for one in self.times if start <= one.start < end and one.kind == "duration"]
                found |= {term: periods[0]} if len(periods) == 1 else {}
        return found

    @cached_property
    def conventions(self) -> Conventions:
        return Conventions.of(self.text)

    def settled(self, stated: Stated) -> Stated:
        """As the rest of the document says that it is to be read."""
        is_open = (stated.kind == "date" and not stated.value) or stated.readings[0].endswith("$")
        if is_open and stated.kind == "date" and "." in self.text[stated.start : stated.end]:
            is_open = bool(self.conventions.day_first)  # Those who put the month first write no dots.
        return self.conventions.settle(stated) if is_open else stated

    def _byte(self, character: int) -> int:
        at, byte = self._wide[bisect_right(self._wide, character, key=itemgetter(0)) - 1]
        return byte + character - at

    def _character(self, byte: int) -> int:
        at, known = self._wide[bisect_right(self._wide, byte, key=itemgetter(1)) - 1]
        return at + byte - known

    @cached_property
    def _any_term(self) -> re.Pattern[str]:
        names = (
            r"[\s-]+".join(map(re.escape, term.split())) for term in sorted(self.definitions, key=len, reverse=True)
        )
        return re.compile(rf"\b(?:{'|'.join(names)})\b", re.IGNORECASE)

    def _definitions(self) -> Iterator[Definition]:
        explained = list(_EXPLAINED.finditer(self.text))
        for match, following in zip(explained, [*explained[1:], None], strict=False):
            name = match.span(next(group for group in ("quoted", "bare", "cell") if match[group]))
            end = self._end_of_meaning(match.end())
            yield Definition(
                self.words(name), name, (match.end(), min(end, following.start()) if following else end), False
            )
        for match in _NAMED.finditer(self.text):
            name = match.span("quoted")
            yield Definition(self.words(name), name, (self.sentence(match.span())[0], match.start()), True)

    def with_its_list(self, place: Range) -> Range:
        return place[0], max(place[1], self._end_of_meaning(place[1] - 3))

    def _end_of_meaning(self, start: int) -> int:
        """The first full stop, so that a meaning takes in the list that it introduces. A row is its own end."""
        first = bisect_left(self._starts, self._byte(start) + 1) - 1
        end = start
        for passage in self.document.passages[max(first, 0) : first + 30]:
            end = max(end, self.range_of(passage)[1])
            is_open = passage.text.endswith((":", ";", ",", " and", " or")) and passage.block.kind is not BlockKind.ROW
            if end - start > _LONGEST_MEANING or (end > start + 1 and not is_open):
                break
        return end


def term_key(term: str) -> str:
    return " ".join(term.casefold().replace("-", " ").split())


@lru_cache(maxsize=32)
def agreement_of(document: Document) -> Agreement:
    return Agreement(document)
