"""The links of a chain of claims: a value that a passage states, and one that is worked out from earlier links."""

from collections.abc import Sequence
from dataclasses import replace

from canon.checks.arithmetic import calculate
from canon.core.calls import CALCULATE, Call
from canon.reason.readers.interface import Proposal, ReaderContext, Reading
from canon.record.claims import Status
from canon.record.documents import Excerpt
from canon.record.values import in_words
from canon.text.markup import unmarked_span


def stated(role: str, quote: Excerpt, mark: Excerpt | None, value: str | None, confidence: float) -> Proposal:
    """It claims no more than the quote's own words."""
    return Proposal(" ".join(quote.text.split()), (quote,), confidence, mark=mark, role=role, value=value)


def resting_on(later: Proposal, *earlier: Proposal) -> Proposal:
    confidence = min(link.confidence for link in (later, *earlier))
    return replace(later, builds_on=(*earlier, *later.builds_on), confidence=confidence)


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
    return Reading(Status.ANSWERED, answer, link.confidence, (link,))
