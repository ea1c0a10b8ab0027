"""Following a defined term or a reference to what it stands for. Each step is a claim that rests on the one before."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from canon.reason.readers.amendments import changes_something
from canon.reason.readers.interface import Doubt, Gap, Proposal, ReaderContext, Reading
from canon.reason.steps.agreement import Agreement, Definition, Range, term_key
from canon.reason.steps.chain import Found, link_at, resting_on, worked_out
from canon.reason.steps.dates_of_agreement import agreement_date
from canon.reason.steps.day_counts import ONE_DAY, is_of_clear_days
from canon.record.claims import Status
from canon.record.plan import AnswerType
from canon.text.blanks import BLANK
from canon.text.typed_values import Stated, of_type

_OF_NO_OTHER = r"\b(?!\s+of\s+(?!this\b|(?:the\s+)?(?:\w+\s+)?(?:agreement|contract|part(?:y|ies))))"
"""The signing of a delivery note or an order is not that of the contract."""
OWN_DATE = re.compile(
    r"\b(?:date\s+(?:hereof|of\s+(?:this\s+\w+|its\s+\w+))|its\s+date"
    rf"|date\s+of\s+(?:the\s+)?(?:last\s+|full\s+)?(?:execution|sign\w+){_OF_NO_OTHER}"
    r"|date\s+(?:signed|executed)"
    r"|(?:date|day\s+and\s+year)\s+(?:first\s+)?(?:(?:written|stated|set\s+(?:forth|out))\s+)?above"
    r"|(?:execution|sign(?:ing|ature))(?:\s+date|\s+(?:hereof|of\s+this|by\s+(?:both|the\s+part|all)))"
    r"|date\s+(?:on\s+which\s+)?(?:this\s+\w+|it)\s+(?:is|has\s+been)\s+(?:\w+\s+)?(?:signed|executed))",
    re.IGNORECASE,
)
REFERENCE = re.compile(
    r"(?:\b(?i:section|clause|article|paragraph)s?\s+|§\s*)(?P<clause>(?:\d\d?(?:\.\d\d?)*|[IVX]+\b)(?:\s?\(\w{1,4}\))*)"
    r"|\b(?P<schedule>(?i:schedule|exhibit|annex(?:ure)?|appendix|attachment)\s+(?:[A-Z]|\d\d?|[IVX]+)(?:-\d)?\b(?!\.\d))"
    r"|\b(?P<form>Order Form|Statement of Work|Cover (?:Page|Sheet))\b"
)
_LEADS_TO_A_REFERENCE = re.compile(
    r"\b(?:set\s+(?:out|forth)|specified|stated|defined|described|listed|shown|given|ascribed|provided|meaning)"
    r"[\w\s,]{0,25}\s(?:in|on|at|under)\s+(?:the\s+(?:\w+\s+)?)?$"
)
_OF_ANOTHER_DOCUMENT = re.compile(
    r"\s+(?:of|to)\s+the\s+(?P<name>(?!Agreement)(?:[A-Z][\w-]*\s+){0,5}(?:Agreement|Act))"
)
_NAMES_A = {
    AnswerType.DATE: re.compile(r".*\b(?<!business )(?:date|day)"),
    AnswerType.DURATION: re.compile(r".*\b(?:term|period)"),
    AnswerType.AMOUNT: re.compile(r".*\b(?:fee|price|amount|cap|rate|charge|limit|rent|royalty|sum|deposit)s?"),
}
_COUNTING = re.compile(r"['’]?\s+(?:after|following|from|of|(?P<before>before|prior\s+to))\s+(?:the\s+)?", re.I)
_DEEPEST = 4
_NEXT_TO = 40
"""How many characters may lie between a value and the brackets that name it."""
_SHORT_CLAUSE = 500
"""In a longer one, a blank may stand for something else than the value."""
_ONE_OF_SEVERAL = 0.6
"""The confidence in a choice between ways that lead apart."""


class Pointer(NamedTuple):
    place: Range
    term: str = ""
    """Its key. A reference, and "the date of this agreement", have none."""
    reference: re.Match[str] | None = None


class Offset(NamedTuple):
    period: Stated
    sign: str
    origin: Pointer | Stated


@dataclass(frozen=True)
class Follower:
    context: ReaderContext
    family: Sequence[Agreement] = ()
    """The documents that are read together: the latest first and the contract last."""

    def pointers(self, agreement: Agreement, place: Range, kind: AnswerType) -> list[Pointer]:
        """What may stand there for a value of this kind, in the order of the text."""
        text, found = agreement.text, []
        for reference in REFERENCE.finditer(text, *place):
            if _LEADS_TO_A_REFERENCE.search(text, max(0, reference.start() - 60), reference.start()):
                found.append(Pointer(reference.span(), reference=reference))
        if kind is AnswerType.DATE:
            found += [Pointer(words.span()) for words in OWN_DATE.finditer(text, *place)]
        for other in dict.fromkeys((agreement, *self.family)) if kind in _NAMES_A else ():
            for term, use in other.terms_in(text, place):
                is_defined_there = any(one.name == use for one in agreement.definitions.get(term, ()))
                if _NAMES_A[kind].fullmatch(term) and not is_defined_there and text[use[0]].isupper():
                    found.append(Pointer(use, term))
        return sorted({pointer.place: pointer for pointer in found}.values(), key=lambda pointer: pointer.place)

    def follow(self, agreement: Agreement, pointer: Pointer, kind: AnswerType, term: str = "", depth: int = 0) -> Found:
        """`term` is the defined term whose meaning is being looked for, if any."""
        if depth >= _DEEPEST:
            return None
        if pointer.term:
            return self.meaning(agreement, pointer.term, kind, depth)
        if pointer.reference:
            found = self._referred_to(agreement, pointer.reference, kind, term, depth)
            name = re.escape(pointer.reference["clause"] or pointer.reference[0])
            return self._unless_amended(found, (agreement, *self.family)[-1], name)
        is_its_own = "hereof" in agreement.words(pointer.place) or "amendment" in agreement.words(pointer.place).lower()
        return agreement_date(agreement if is_its_own else (agreement, *self.family)[-1], self.context)

    def offsets(self, agreement: Agreement, place: Range) -> list[Offset]:
        """The days that are counted there from another, as in "30 days after the Delivery Date"."""
        times = [one for one in agreement.times if place[0] <= one.start < place[1]]
        days: list[Pointer | Stated] = [one for one in times if one.kind == AnswerType.DATE]
        days += self.pointers(agreement, place, AnswerType.DATE)
        found = []
        for period in (one for one in times if one.kind == AnswerType.DURATION):
            if words := _COUNTING.match(agreement.text, period.end):
                origins = (
                    day for day in days if (day.place[0] if isinstance(day, Pointer) else day.start) == words.end()
                )
                found += [Offset(period, "-" if words["before"] else "+", origin) for origin in origins][:1]
        return found

    def counted(self, agreement: Agreement, offset: Offset, role: str, depth: int = 0) -> Found:
        period, sign, origin = offset
        length = link_at("Period", agreement, (period.start, period.end), period.value, 0.95, self.context)
        if isinstance(origin, Pointer):
            day = self.follow(agreement, origin, AnswerType.DATE, depth=depth + 1)
        else:
            value = agreement.settled(origin).value
            day = link_at("Counted from", agreement, (origin.start, origin.end), value, 0.95, self.context)
        if not (isinstance(day, Proposal) and day.value and period.value):
            return day if isinstance(day, Reading) else None
        terms = [("+", day.value), (sign, period.value), *[(sign, ONE_DAY)] * is_of_clear_days(length)]
        total = worked_out(role, terms, [length, day], self.context)
        return replace(total, quotes=length.quotes) if isinstance(total, Proposal) else None

    def meaning(self, agreement: Agreement, term: str, kind: AnswerType, depth: int = 0) -> Found:
        """An amendment's definition comes before the contract's own. A name that it gives in brackets is its own."""
        for home in dict.fromkeys((*self.family, agreement)):
            may_name = home is agreement or home in self.family[-1:]
            for definition in sorted(home.definitions.get(term, ()), key=lambda one: one.is_in_brackets):
                if (may_name or not definition.is_in_brackets) and (
                    found := self._defined(home, definition, kind, depth)
                ):
                    return self._unless_amended(found, home, r"[\s-]+".join(map(re.escape, term.split())))
        return None

    def _unless_amended(self, found: Found, home: Agreement, name: str) -> Found:
        """Unsure, if a later amendment changes something of that name in words that Canon does not follow."""
        later = self.family[: self.family.index(home)] if home in self.family else ()
        changes = (one for amendment in later for one in amendment.document.passages if changes_something(one))
        if isinstance(found, Proposal) and any(re.search(rf"\b{name}(?!\w|\.\d)", one.text, re.I) for one in changes):
            return replace(found, confidence=min(found.confidence, _ONE_OF_SEVERAL))
        return found

    def _defined(self, agreement: Agreement, definition: Definition, kind: AnswerType, depth: int) -> Found:
        start, end = definition.meaning
        if kind not in _NAMES_A:
            onward = self.pointers(agreement, (start, min(end, start + 100)), kind)
            is_only_a_pointer = onward and not definition.is_in_brackets and end - onward[0].place[1] < _NEXT_TO
            if not is_only_a_pointer:
                quote = agreement.sentence((min(start, definition.name[0]), max(end, definition.name[1])))
                quote = quote if definition.is_in_brackets else (max(quote[0], definition.name[0] - 1), end)
                return link_at(definition.term, agreement, quote, None, 0.95, self.context, is_whole=True)
        elif definition.is_in_brackets and kind is not AnswerType.DURATION:
            start = max(start, end - 2 * _NEXT_TO)
        return self._within(agreement, (start, end), kind, definition.term, depth, definition.is_in_brackets)

    def _within(
        self, agreement: Agreement, place: Range, kind: AnswerType, role: str, depth: int, from_the_end: bool = False
    ) -> Found:
        """The value that stands there, or else the one that is pointed at from there."""
        start, words = place[0], agreement.text[place[0] : place[1]]
        values = [one for one in of_type(words, kind) if len(one.readings[0]) != 4] if kind in _NAMES_A else []
        pointers, blank = self.pointers(agreement, place, kind), BLANK.search(words)
        if kind is AnswerType.DATE and not from_the_end and (offsets := self.offsets(agreement, place)):
            return self.counted(agreement, offsets[0], role, depth)
        if from_the_end:
            values.reverse()
            pointers.reverse()
        if values and not (blank and kind is AnswerType.DATE and len(values[0].readings[0]) < len("2000-01-01")):
            is_alone = from_the_end or len({one.readings for one in values}) == 1
            at, value = (start + values[0].start, start + values[0].end), agreement.settled(values[0]).value
            is_one_of_two = kind is AnswerType.DATE and re.search(r"\b(?:earl|lat)[ei]\w+ of\b", words)
            confidence = 0.95 if is_alone and not is_one_of_two else _ONE_OF_SEVERAL
            return link_at(role, agreement, at, value, confidence, self.context)
        if blank and kind in _NAMES_A:
            return self._silence(Gap.WITHHELD, agreement, (start + blank.start(), start + blank.end()))
        if kind is AnswerType.DATE and of_type(words, AnswerType.DURATION) and not from_the_end:
            return None  # It is counted from an event.
        for pointer in pointers[:1]:
            found = self.follow(agreement, pointer, kind, term_key(role), depth + 1)
            if isinstance(found, Proposal):
                confidence = 0.95 if len(pointers) == 1 or from_the_end else _ONE_OF_SEVERAL
                return resting_on(found, link_at(role, agreement, pointer.place, None, confidence, self.context))
            return found
        return None

    def _referred_to(
        self, agreement: Agreement, reference: re.Match[str], kind: AnswerType, term: str, depth: int
    ) -> Found:
        if other := _OF_ANOTHER_DOCUMENT.match(agreement.text, reference.end()):
            return self._missing(agreement, other.span("name"))
        name = "".join((reference["clause"] or "").split()) or " ".join(reference[0].split())
        for home, place in self._places(agreement, name, is_clause=bool(reference["clause"])):
            inside = (one for one in home.definitions.get(term, ()) if place[0] <= one.name[0] < place[1])
            for definition in (one for one in inside if not one.meaning[0] <= reference.start() < one.meaning[1]):
                return self._defined(home, definition, kind, depth)
            uses = [use for used, use in home.terms_in(home.text, place) if used == term]
            place = home.sentence(uses[0]) if uses else place
            role = " ".join(reference[0].split())
            if kind in _NAMES_A:
                found = self._within(home, place, kind, role, depth)
                is_one_of_many = place[1] - place[0] > _SHORT_CLAUSE
                return replace(found, doubt=Doubt.UNSURE) if isinstance(found, Reading) and is_one_of_many else found
            return link_at(role, home, place, None, 0.9, self.context, is_whole=True)
        return None if reference["clause"] else self._missing(agreement, reference.span())

    def _places(self, agreement: Agreement, name: str, is_clause: bool) -> Iterator[tuple[Agreement, Range]]:
        """A clause is looked for in the contract before an amendment. A schedule may be a file of its own."""
        homes = (*self.family[-1:], agreement) if is_clause else (*self.family, agreement)
        for home in dict.fromkeys(homes):
            if place := home.clause(name):
                yield home, place
            elif not is_clause and home is not agreement and _is_called(name, home.document.source, home.text[:100]):
                yield home, (0, len(home.text))

    def _missing(self, agreement: Agreement, name: Range) -> Found:
        """None where something of that name may be there after all: under a heading, or in a file out of scope."""
        words = agreement.words(name)
        has_heading = re.search(
            rf"(?m)^\W*{re.escape(words)}\b|{re.escape(words.upper())}\b", agreement.text[name[1] :]
        )
        if has_heading or _is_called(words, *self.context.file_names()):
            return None
        return replace(self._silence(Gap.ELSEWHERE, agreement, name), missing=agreement.excerpt(name))

    def _silence(self, gap: Gap, agreement: Agreement, place: Range) -> Reading:
        quote = agreement.excerpt(agreement.sentence(place))
        self.context.look_up("definition", [quote])
        return Reading(Status.INSUFFICIENT, nearest=(quote,), gap=gap)


def _is_called(name: str, *titles: str) -> bool:
    form = re.compile(rf"(?<![a-z]){r'[ _-]*'.join(map(re.escape, name.split()))}(?![a-z\d])", re.IGNORECASE)
    return any(map(form.search, titles))
