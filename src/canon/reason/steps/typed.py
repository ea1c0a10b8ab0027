"""Holding an answer to its type: it has one value of that type, as its document writes it, or it is doubtful."""

import re
from dataclasses import replace

from canon.reason.readers.interface import Doubt, Gap, Proposal, ReaderContext, Reading
from canon.reason.steps.agreement import agreement_of
from canon.record.claims import Status
from canon.record.documents import Excerpt
from canon.record.doubt import SURE
from canon.record.plan import AnswerType
from canon.text.blanks import BLANK
from canon.text.markup import unmarked_span
from canon.text.typed_values import Stated, of_type, stated_values, value_of

VALUE_TYPES = (AnswerType.DATE, AnswerType.DURATION, AnswerType.AMOUNT)
_ASKS_FOR = {
    AnswerType.DATE: r"^when\b|\b(?:what|which) (?:is the )?(?:\w+ )?(?:date|day)\b",
    AnswerType.DURATION: r"\bhow (?:long|soon|much (?:\w+ )?(?:notice|time)|many (?:\w+ )?(?:day|week|month|year)s)\b",
    AnswerType.AMOUNT: r"\bhow (?:much|many)\b|\bwhat (?:\w+ ){0,4}(?:percent\w*|rate|price|fee|royalty|amount)s?\b",
}
_BESIDE = 12
"""How many characters from a short answer a blank may lie, and still be a part of it."""
_LONGEST_NAME = 120


def wanted_type(question: str, given: AnswerType) -> AnswerType:
    """The given type, or the one that the question's form suggests."""
    suggested = (kind for kind, form in _ASKS_FOR.items() if re.search(form, question, re.IGNORECASE))
    return next(suggested, given) if given is AnswerType.TEXT else given


def typed(reading: Reading, context: ReaderContext) -> Reading:
    kind = context.answer_type
    if reading.status is not Status.ANSWERED or not reading.answer or not any(p.quotes for p in reading.proposals[:1]):
        return reading
    main = reading.proposals[0]
    if main.value or main.calculation or main.defects or reading.doubt is Doubt.WRONG_TYPE:
        return reading
    if kind is AnswerType.NAME and (len(reading.answer) > _LONGEST_NAME or not re.search(r"[^\W\d]", reading.answer)):
        return replace(reading, doubt=reading.doubt or Doubt.WRONG_TYPE)
    if kind not in VALUE_TYPES and not (kind is AnswerType.TEXT and _is_a_value(reading.answer)):
        return reading
    quote = main.quotes[0]
    found = {stated.readings: stated for stated in reversed(_meant(reading.answer, main, kind))}
    if len(found) != 1:
        why = Doubt.TWO_VALUES if found else Doubt.WRONG_TYPE
        if not found and kind in VALUE_TYPES and main.mark and _is_only_a_figure(main.mark.text):
            reading = _as_its_passage(reading)
        return reading if kind is AnswerType.TEXT else replace(reading, doubt=why)
    [stated] = found.values()
    mark, value = quote.part(stated.start, stated.end), agreement_of(quote.document).settled(stated).value
    if main.mark and main.mark.span[0] <= mark.span[0] and mark.span[1] <= main.mark.span[1]:
        mark = main.mark
    marked = replace(main, mark=mark, value=value)
    answer = reading.answer if mark == main.mark else unmarked_span(mark.document.text, mark.span)
    doubt = reading.doubt if value else Doubt.TWO_VALUES
    return replace(reading, answer=answer, proposals=(marked, *reading.proposals[1:]), doubt=doubt)


def unless_withheld(reading: Reading, question: str, context: ReaderContext) -> Reading:
    """A redacted or blank value is no answer, and neither supports nor contradicts a figure."""
    main = reading.proposals[0] if reading.proposals else None
    quote = (
        (main.quotes[0] if main.quotes and not main.defects else None) if main else next(iter(reading.nearest), None)
    )
    if quote is None or not BLANK.search(quote.text) or reading.status is Status.CONFLICTING or (main and main.value):
        return reading
    kind = wanted_type(question, context.answer_type)
    lacks_value = kind in VALUE_TYPES and not of_type(quote.text, kind)
    if main is None:
        is_possible = (lacks_value or _has_figure_for_blank(question, quote.text)) and reading.gap in (None, Gap.UNSURE)
        return replace(reading, gap=Gap.WITHHELD, doubt=Doubt.UNSURE) if is_possible else reading
    if reading.status is not Status.ANSWERED or re.match(r"(?:Yes|No)(?:$|,)", reading.answer or ""):
        is_withheld = _has_figure_for_blank(question, quote.text)
    else:
        is_withheld = lacks_value or (main.mark is not None and _touches_blank(quote, main.mark))
    if not is_withheld:
        return reading
    doubt = Doubt.UNSURE if main.confidence < SURE else reading.doubt
    return replace(reading.withheld(), gap=Gap.WITHHELD, doubt=doubt)


def _as_its_passage(reading: Reading) -> Reading:
    main, *others = reading.proposals
    answer = unmarked_span(main.quotes[0].document.text, main.quotes[0].span)
    return replace(reading, answer=answer, proposals=(replace(main, mark=None), *others))


def _is_only_a_figure(words: str) -> bool:
    """Such as a clause's number. As the answer to a question of another type, it would mislead."""
    return not re.search(r"[^\W\d]", words) or any(one.end - one.start == len(words) for one in stated_values(words))


def _is_a_value(answer: str) -> bool:
    is_open = any(not stated.value for stated in stated_values(answer)) and len(answer.split()) <= 6
    return is_open or value_of(answer) is not None


def _meant(answer: str, main: Proposal, kind: AnswerType) -> list[Stated]:
    """The quote's values that the answer points at. A reader may have cut one short, as `$10m` of `AU$10m`."""
    quote = main.quotes[0]
    found = of_type(quote.text, kind)
    if mark := main.mark:
        spans = ((stated, quote.part(stated.start, stated.end).span) for stated in found)
        return [stated for stated, (start, end) in spans if start < mark.span[1] and mark.span[0] < end]
    given = {reading for stated in of_type(answer, kind) for reading in stated.readings}
    return [stated for stated in found if given.intersection(stated.readings)]


def _touches_blank(quote: Excerpt, mark: Excerpt) -> bool:
    """A blank next to the answer is its figure, unless the answer has one of its own."""
    margin = 0 if stated_values(mark.text) else _BESIDE
    blanks = (quote.part(*blank.span()).span for blank in BLANK.finditer(quote.text))
    is_short = mark.span != quote.span
    return is_short and any(start - margin < mark.span[1] and mark.span[0] < end + margin for start, end in blanks)


def _has_figure_for_blank(asked: str, text: str) -> bool:
    """Whether the statement gives a value of a kind, or in a unit, that the text does not."""
    theirs = {(stated.kind, stated.readings[0].partition(" ")[2]) for stated in stated_values(text)}
    return any((stated.kind, stated.readings[0].partition(" ")[2]) not in theirs for stated in stated_values(asked))
