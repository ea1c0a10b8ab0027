"""Whether a new passage bears on a result. It goes by words alone, and errs towards asking a person."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Self

from canon.core.records import Ranked
from canon.record.claims import Citation
from canon.record.documents import BlockKind, Document, Passage
from canon.store.results import Result
from canon.text.clause_numbers import opening_number, overlap, references
from canon.text.negation import FUNCTION_WORDS
from canon.text.quantities import Date, Match, Quantity, Value, compare, values
from canon.text.words import stemmer, words

if TYPE_CHECKING:
    from canon.index.contract import Hit

_LEADING, _NEAR_BEST = 3, 0.5
_FILLERS = FUNCTION_WORDS | {"what", "how", "why", "whom", "many", "much", "long", "often", "other", "under", "about"}
_SHORT_ANSWER = 6
"""In words."""
_ALIKE = 0.6
"""The share of the shorter one's words that a passage needs in common with a quote."""
_COMMON_SHARE, _COMMON_COUNT = 0.1, 5
"""A word is too common to link passages when it is in more than this share, and this number, of them."""
_TELLING = 100
"""Below this, a figure with no unit links passages only in a cited document or in the result's scope."""
_NAME = re.compile(r"(?<=[\w,;)] )[(\"“]?([^\W\d_]{2,})")
_IN_QUOTES = re.compile(r"[\"“]([A-Z][^\"“”]{0,60})[\"”]")
_DEFINED = re.compile(rf"{_IN_QUOTES.pattern}\s+(?:shall |will )?(?:mean|ha(?:s|ve) the meaning|include|refer)")


class Reason(Ranked):
    """Why text counts as evidence, the surest first."""

    CLAUSE = "in_its_clause"
    REFERENCE = "names_its_clause"
    DEFINITION = "defines_its_term"
    VALUE = "repeats_its_value"
    LIKENESS = "like_its_quote"
    RANK = "ranks"

    @property
    def meaning(self) -> str:
        return _MEANINGS[self]


_MEANINGS = {
    Reason.CLAUSE: "This is in the quote's own paragraph or clause.",
    Reason.REFERENCE: "This names the quote's clause.",
    Reason.DEFINITION: "This defines a term that the quote uses.",
    Reason.VALUE: "This repeats a name or a figure of the answer.",
    Reason.LIKENESS: "This is worded like the quote.",
    Reason.RANK: "This ranks for the question.",
}


@dataclass(frozen=True)
class Asked:
    """A question, and what is held to be its answer."""

    question: str
    scope: str | None
    answer: str | None
    citations: Sequence[Citation]

    @classmethod
    def of(cls, result: Result) -> Self:
        return cls(result.question or "", result.scope, result.answer, result.citations)


def ranking(hits: Sequence["Hit"]) -> list[Passage]:
    """A passage ranks if it is among the first three, or scores half as much as the first."""
    return [hit.passage for at, hit in enumerate(hits) if at < _LEADING or hit.score >= _NEAR_BEST * hits[0].score]


class Signs:
    """What would tie a passage to one result."""

    def __init__(self, asked: Asked, cited: Sequence[Document], clauses: Sequence[str]) -> None:
        """`cited` and `clauses` are the old documents and the numbers of the clauses that its quotes stood in."""
        self._asked, self._cited, self._clauses = asked, cited, clauses
        self._quotes = [" ".join(citation.quote.split()) for citation in asked.citations]
        answer = asked.answer or ""
        is_quoted = bool(answer) and any(" ".join(answer.split()) in quote for quote in self._quotes)
        self._short = answer if is_quoted and len(answer.split()) <= _SHORT_ANSWER else ""

    def reason(self, passage: Passage, *, is_close: bool, ranks: bool, is_in_new_document: bool) -> Reason | None:
        """A passage is close if it is in a cited document or in the result's scope."""
        text, language = passage.text, passage.document.outline.language
        if is_close and self.names_its_clause(passage):
            return Reason.REFERENCE
        if is_close and any(term in quote for term in _defined(text) for quote in self._quotes):
            return Reason.DEFINITION
        if not self._names.isdisjoint(_words(text)) or (is_close and self._has_the_value(text)):
            return Reason.VALUE
        if any(figure >= _TELLING or is_close for figure in self._figures & _bare_figures(text)):
            return Reason.VALUE
        said = _terms(text, language)
        if passage.block.kind is not BlockKind.HEADING:
            for quoted in (_terms(quote, language) for quote in self._quotes):
                if len(said & quoted) >= max(2, _ALIKE * min(len(said), len(quoted))):
                    return Reason.LIKENESS
        if not ranks:
            return None
        # An old heading would lend its words to any sentence put under it.
        said |= _terms(f"{passage.heading if is_in_new_document else ''} {passage.lead_in}", language)
        sought = _terms(self._asked.question, language)
        sought = sought - _vocabulary(passage.document).common or sought
        return Reason.RANK if said & sought or not sought else None

    def names_its_clause(self, passage: Passage) -> bool:
        return any(overlap(named, own) for named in _references(passage.text) for own in self._clauses)

    def _has_the_value(self, text: str) -> bool:
        if any(compare(ours, theirs) is Match.SAME for theirs in _values(text) for ours in self._values):
            return True
        return bool(self._short) and f" {' '.join(words(self._short))} " in f" {' '.join(_words(text))} "

    @cached_property
    def _values(self) -> list[Value]:
        return [value for text in ([self._short] if self._short else self._quotes) for value in _values(text)]

    @cached_property
    def _figures(self) -> set[Decimal]:
        return {value.value for value in self._values if isinstance(value, Quantity)}

    @cached_property
    def _names(self) -> set[str]:
        """Such as Florida, and not Agreement: of a short answer, or else of the quotes."""
        texts = [f"a {self._short}"] if self._short else self._quotes  # `_NAME` passes over a text's first word.
        names = {word for text in texts for name in _NAME.findall(text) if name[0].isupper() for word in words(name)}
        ordinary = (_vocabulary(document).ordinary for document in self._cited)
        return names.difference(_FILLERS, words(self._asked.question), *ordinary)


@dataclass(frozen=True)
class _Vocabulary:
    document: Document

    @cached_property
    def common(self) -> set[str]:
        passages, language = self.document.passages, self.document.outline.language
        counts = Counter(term for passage in passages for term in _terms(passage.text, language))
        return {term for term, count in counts.items() if count > max(_COMMON_SHARE * len(passages), _COMMON_COUNT)}

    @cached_property
    def ordinary(self) -> set[str]:
        """The words that are no names, though they may have a capital: defined terms, and those seen without one."""
        text = self.document.text.decode()
        found = [*_IN_QUOTES.findall(text), *re.findall(r"\b[Tt]his\s+(\w+)", text), "section article exhibit"]
        return {*words(" ".join(found)), *re.findall(r"(?<![\w@./])[a-z]+\b(?!\.\w)", text)}


_vocabulary = lru_cache(maxsize=64)(_Vocabulary)
_cached = lru_cache(maxsize=20_000)
_words, _references, _defined = _cached(words), _cached(references), _cached(_DEFINED.findall)


@_cached
def _terms(text: str, language: str) -> frozenset[str]:
    return frozenset(stemmer(language)(word) for word in _words(text) if word not in _FILLERS)


@_cached
def _values(text: str) -> list[Value]:
    return [value for value in values(text) if isinstance(value, Date) or value.measure]


@_cached
def _bare_figures(text: str) -> frozenset[Decimal]:
    """The figures that have no unit, as in "for 900 read 980", leaving out the numbers of clauses."""
    numbering = {opening_number(text), *_references(text)}
    found = (value for value in values(text) if isinstance(value, Quantity) and not value.measure)
    return frozenset(value.value for value in found if text[value.start : value.end] not in numbering)
