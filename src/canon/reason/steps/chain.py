"""The links of a chain of claims: a value that a passage states, and one that is worked out from earlier links."""

from collections.abc import Sequence
from dataclasses import replace

from canon.checks.arithmetic import calculate
from canon.core.calls import CALCULATE, Call
from canon.reason.readers.interface import Doubt, Proposal, ReaderContext, Reading
from canon.reason.steps.agreement import Agreement, Range
from canon.record.claims import Status
from canon.record.documents import Excerpt
from canon.record.values import in_words
from canon.text.markup import unmarked_span
from canon.text.typed_values import stated_values

Found = Proposal | Reading | None
"""The last link, or the silence that the way ends in, or None where it leads nowhere that Canon can tell."""


def stated(role: str, quote: Excerpt, mark: Excerpt | None, value: str | None, confidence: float) -> Proposal:
    """It claims no more than the quote's own words."""
    return Proposal(" ".join(quote.text.split()), (quote,), confidence, mark=mark, role=role, value=value)


def link_at(
    role: str,
    agreement: Agreement,
    place: Range,
    value: str | None,
    confidence: float,
    context: ReaderContext,
    is_whole: bool = False,
) -> Proposal:
    """A link that quotes the sentence around these words, or with `is_whole` just these. The look-up is recorded."""
    quote = agreement.excerpt(agreement.trimmed(place) if is_whole else agreement.sentence(place))
    context.look_up("structure", [quote])
    return stated(role, quote, None if is_whole else agreement.excerpt(place), value, confidence)


def resting_on(later: Proposal, *earlier: Proposal) -> Proposal:
    confidence = min(link.confidence for link in (later, *earlier))
    may_be_late = any(link.may_be_a_day_late for link in (later, *earlier))
    return replace(later, builds_on=(*earlier, *later.builds_on), confidence=confidence, may_be_a_day_late=may_be_late)


def as_one_step(link: Proposal, role: str) -> Proposal:
    """What it rests on is still cited, but is not shown step by step."""
    return replace(link, role=role, builds_on=tuple(as_one_step(earlier, "") for earlier in link.builds_on))


def worked_out(
    role: str, terms: Sequence[tuple[str, str]], inputs: Sequence[Proposal], context: ReaderContext
) -> Proposal | str:
    """The sum of these signed values as a claim that rests on the inputs, or else what is lacking to work it out."""
    call = Call(CALCULATE, {"operation": "sum", "terms": [list(term) for term in terms]}, has_text=True)
    result = context.call(call, lambda: calculate(call.request))
    if "lacking" in result:
        return str(result["lacking"])
    return resting_on(Proposal(result["working"], (), 1, calculation=call, role=role, value=result["value"]), *inputs)


def answered(link: Proposal) -> Reading:
    """The reading whose answer is what the last link found."""
    if link.calculation and link.value:
        answer = in_words(link.value)
    else:
        words = link.mark or link.quotes[0]
        answer = unmarked_span(words.document.text, words.span)
    is_open = link.mark and not link.value and any(not one.value for one in stated_values(answer))
    return Reading(Status.ANSWERED, answer, link.confidence, (link,), doubt=Doubt.TWO_VALUES if is_open else None)


def with_day_count(reading: Reading) -> Reading:
    """Says that its day may be late, unless there is a graver doubt."""
    may_be_late = not reading.is_doubtful and any(link.may_be_a_day_late for link in reading.proposals)
    return replace(reading, doubt=Doubt.DAY_COUNT) if may_be_late else reading


def as_reading(found: Found) -> Reading | None:
    return answered(found) if isinstance(found, Proposal) else found
