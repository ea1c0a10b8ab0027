"""Going on from a reader's answer: to the value that it only points at, and to the exceptions from a cap."""

import re
from collections.abc import Iterator
from dataclasses import replace

from canon.reason.readers.answer.overlap import keys
from canon.reason.readers.interface import Doubt, Proposal, Reading
from canon.reason.steps.agreement import Agreement, Range, agreement_of
from canon.reason.steps.chain import answered, link_at, resting_on
from canon.reason.steps.following import REFERENCE, Follower, Offset
from canon.reason.steps.sides import CAP
from canon.reason.steps.typed import VALUE_TYPES
from canon.record.claims import Status
from canon.record.documents import enclosing
from canon.record.doubt import SURE
from canon.record.plan import AnswerType
from canon.text.typed_values import of_type

_SAVING = re.compile(r"\b(?:subject\s+to|except|save|other\s+than|excluding|without\s+prejudice)\b[^.;]{0,160}", re.I)
_LIFTING = re.compile(
    r"\b(?:limit|exclusion|cap|foregoing|section|clause|article)[^;]{0,200}?\b(?:not\s+(?:\w+\s+){0,2}apply|not\s+limit)"
    r"|\b(?:nothing|neither\s+party)\b[^;]{0,120}?\b(?:limit|exclude|restrict)s?\b[^;]{0,120}?\bliab",
    re.IGNORECASE,
)
_AN_END = re.compile(r"\b(?:end|expir|terminat|until|laps|finish)", re.IGNORECASE)
"""A question on when something ends is not answered by the day that it is counted from."""
_TO_ITS_ORIGIN = 20
"""In characters, from a period to the day that it is counted from."""
_MOST_CARVE_OUTS = 4
_LONGEST_CARVE_OUT = 3000


def followed(reading: Reading, question: str, kind: AnswerType, follower: Follower) -> Reading:
    """`kind` is the type of answer that is wanted."""
    main = _only_claim(reading)
    if (
        main is None
        or kind in (AnswerType.YES_NO, AnswerType.LIST)
        or re.match(r"(?:Yes|No)(?:$|,)", reading.answer or "")
    ):
        return reading
    quote, agreement = main.quotes[0], agreement_of(main.quotes[0].document)
    whole = agreement.range_of(quote)
    if kind is AnswerType.TEXT and main.mark:
        kind = _type_named(agreement, agreement.range_of(main.mark), follower)
    if kind not in VALUE_TYPES:
        return _with_meaning(reading, main, agreement, whole, follower)
    if kind is AnswerType.DATE and (offsets := _offsets_meant(main, agreement, follower)):
        day = follower.counted(agreement, offsets[0], "Worked out") if len(offsets) == 1 else None
        if not isinstance(day, Proposal):
            passage = answered(replace(main, mark=None))
            return replace(passage, doubt=reading.doubt or (Doubt.WRONG_TYPE if of_type(quote.text, kind) else None))
        return replace(answered(replace(day, confidence=min(day.confidence, main.confidence))), doubt=reading.doubt)
    is_from_day_to_day = kind is AnswerType.DURATION and len(of_type(quote.text, AnswerType.DATE)) > 1
    if is_from_day_to_day or of_type((main.mark or quote).text, kind):
        return reading
    if main.mark and of_type(main.mark.text, AnswerType.DURATION):
        return reading  # In "twelve months from the Effective Date", that date is only where the counting starts.
    pointers = follower.pointers(agreement, whole, kind)
    start, end = agreement.range_of(main.mark or quote)
    pointers = [one for one in pointers if start < one.place[1] and one.place[0] < end] or pointers
    if (
        main.mark
        and of_type(quote.text, kind)
        and not any(start < one.place[1] and one.place[0] < end for one in pointers)
    ):
        return reading
    if _AN_END.search(question):
        pointers = [one for one in pointers if one.reference or _AN_END.search(one.term) or kind is not AnswerType.DATE]
    asked = set(keys(question, "en")) - {"date", "period"}
    pointers = [one for one in pointers if asked.intersection(keys(one.term, "en"))] or pointers
    for pointer in pointers[:1]:
        found = follower.follow(agreement, pointer, kind)
        is_one_way = len({one.term or one.place for one in pointers}) == 1
        doubt = reading.doubt or (
            None if is_one_way else Doubt.TWO_VALUES if isinstance(found, Reading) else Doubt.UNSURE
        )
        if isinstance(found, Proposal):
            first = replace(main, role="The passage names", mark=agreement.excerpt(pointer.place))
            end_of_it = answered(resting_on(found, first))
            return replace(end_of_it, doubt=end_of_it.doubt or doubt, withdrawn=reading.withdrawn)
        if found:
            nearest = tuple(dict.fromkeys((*found.nearest, quote)))
            return replace(
                found, nearest=nearest, doubt=Doubt.UNSURE if doubt or main.confidence < SURE else found.doubt
            )
    return reading


def with_carve_outs(reading: Reading, follower: Follower) -> Reading:
    """A limit on liability is only as good as its exceptions, so they are cited after it, as is a sum that it names."""
    main = _only_claim(reading, may_be_a_link=True)
    if main is None or not CAP.search(main.quotes[0].text):
        return reading
    agreement = agreement_of(main.quotes[0].document)
    cap = agreement.range_of(main.quotes[0])
    places = [place for place in dict.fromkeys(_carve_outs(agreement, cap)) if place[1] <= cap[0] or cap[1] <= place[0]]
    places = [a for a in places if not any(a != b and b[0] <= a[0] and a[1] <= b[1] for b in places)][:_MOST_CARVE_OUTS]
    links = [link_at("Carve-out", agreement, place, None, main.confidence, follower.context, True) for place in places]
    pointers = follower.pointers(agreement, cap, AnswerType.AMOUNT) if not main.value else []
    amounts = (follower.follow(agreement, one, AnswerType.AMOUNT) for one in pointers[-1:] if one.term)
    links[:0] = [amount for amount in amounts if isinstance(amount, Proposal) and amount.confidence >= SURE]
    return replace(reading, proposals=(replace(main, role=main.role or "Cap"), *links)) if links else reading


def _type_named(agreement: Agreement, answer: Range, follower: Follower) -> AnswerType:
    """A short answer such as "the Cap" is nothing but the name of a value."""
    for kind in VALUE_TYPES:
        for start, end in (one.place for one in follower.pointers(agreement, answer, kind) if one.term):
            if agreement.words((answer[0], start)).lower() in ("", "the") and end >= answer[1] - 1:
                return kind
    return AnswerType.TEXT


def _offsets_meant(main: Proposal, agreement: Agreement, follower: Follower) -> list[Offset]:
    """Those of the quote, unless its short answer is a date that none of them is counted from."""
    offsets = follower.offsets(agreement, agreement.range_of(main.quotes[0]))
    start, end = agreement.range_of(main.mark or main.quotes[0])
    return [one for one in offsets if one.period.start < end and start < one.period.end + _TO_ITS_ORIGIN]


def _only_claim(reading: Reading, may_be_a_link: bool = False) -> Proposal | None:
    if reading.status is not Status.ANSWERED or len(reading.proposals) != 1:
        return None
    [main] = reading.proposals
    return main if main.quotes and not (main.defects or main.calculation) and (may_be_a_link or not main.role) else None


def _with_meaning(reading: Reading, main: Proposal, agreement: Agreement, place: Range, follower: Follower) -> Reading:
    """Where the quote is a definition that only points elsewhere."""
    start, end = agreement.range_of(main.mark) if main.mark else place
    for term, definitions in agreement.definitions.items():
        for one in definitions:
            if not one.is_in_brackets and place[0] <= one.name[0] < end and start < one.meaning[1]:
                found = follower.meaning(agreement, term, AnswerType.TEXT)
                if isinstance(found, Proposal) and found.builds_on:
                    return answered(replace(found, confidence=min(found.confidence, main.confidence)))
                return replace(found, doubt=reading.doubt) if isinstance(found, Reading) else reading
    return reading


def _carve_outs(agreement: Agreement, cap: Range) -> Iterator[Range]:
    """The clauses that the cap is subject to, and those in its own clause, or naming it, that lift it."""
    for saving in _SAVING.finditer(agreement.text, *cap):
        for reference in REFERENCE.finditer(agreement.text, saving.start(), min(cap[1], saving.end() + 12)):
            place = agreement.clause("".join((reference["clause"] or "?").split()))
            if place and place[1] - place[0] <= _LONGEST_CARVE_OUT:
                yield place
    own = agreement.passage_at(cap[0])
    numbers = enclosing(own.clause or "")
    for passage in agreement.document.passages:
        if _LIFTING.search(passage.text) and re.search(r"(?i)liab|limitation|\bcap", passage.text):
            named = {reference["clause"] for reference in REFERENCE.finditer(passage.text)}
            is_beside = abs(passage.number - own.number) <= (12 if numbers else 3)
            if named.intersection(numbers) or (is_beside and enclosing(passage.clause or "")[:1] == numbers[:1]):
                yield agreement.with_its_list(agreement.range_of(passage))
