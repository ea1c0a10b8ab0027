"""From a reading to a conclusion that holds only what the checks let through."""

from collections.abc import Iterable, Sequence

from canon.checks.claims import Judged, judge
from canon.checks.support import failed, restates
from canon.core.errors import CanonError
from canon.readers.context import TracingDesk
from canon.readers.interface import Proposal, Reading
from canon.record.citations import cite, is_text, locate
from canon.record.claims import Citation, Claim, Conclusion, Status
from canon.record.documents import Excerpt
from canon.record.v1.agreement import NEGATION, disagreements

NEAREST = 3

_WITHDRAWN = failed("withdrawn", "the reader gave up this attempt")


def conclude(question: str, reading: Reading, context: TracingDesk) -> Conclusion:
    """Judge a reading's proposals. One rejected proposal rejects the whole conclusion; a withdrawn one does not.

    The claims of `reading.proposals` come first, in their order, with `structured["final"]` set.
    """
    if bool(reading.proposals) == (reading.status is Status.INSUFFICIENT):
        raise CanonError("bad_reading", f"The reader said '{reading.status}' with {len(reading.proposals)} claims.")
    chains = [judge(proposal, question, context.result_bytes, final=True) for proposal in reading.proposals]
    answer = reading.answer
    if answer and chains and not any(chain[-1].findings for chain in chains):
        answer, chains[0] = _answered(question, answer, [chain[-1] for chain in chains], context)
    finals = [chain[-1] for chain in chains]
    attempts = [_withdrawn(proposal, question, context) for proposal in reading.withdrawn]
    everything = [*finals, *(judged for chain in (*chains, *attempts) for judged in chain)]
    for judged in everything:
        for quote in judged.quotes:
            context.register(quote)
    claims = tuple({judged.claim.id: judged.claim for judged in everything}.values())
    found = Conclusion(status=reading.status, claims=claims, evidence=tuple(context.evidence.values()))

    if any(final.findings for final in finals):
        return found.but(status=Status.REJECTED)
    if reading.status in (Status.REJECTED, Status.FAILED, Status.WAITING):
        raise CanonError("bad_reading", f"A reader cannot decide that a result is '{reading.status}'.")
    confidence = None if reading.confidence is None else float(reading.confidence)
    if not finals:
        nearest = (
            _distinct(filter(is_text, reading.nearest)) or _distinct(hit.passage for hit in context.hits)[:NEAREST]
        )
        return found.but(confidence=confidence, nearest=tuple(map(locate, nearest)))
    if confidence is None:
        confidence = min(final.claim.confidence for final in finals)
    return found.but(answer=answer or None, confidence=confidence, citations=_citations(finals))


def final_claims(claims: Iterable[Claim]) -> list[Claim]:
    return [claim for claim in claims if (claim.structured or {}).get("final")]


def _answered(question: str, answer: str, finals: Sequence[Judged], context: TracingDesk) -> tuple[str, list[Judged]]:
    """Bind the answer to the main claim.

    A figure that the claims do not give rejects it. Other words of the reader's own give way to the claims' wording.
    """
    texts = [text for final in finals for text in final.texts]
    faults = []
    if not restates(answer, texts):
        faults = [failed("answer_support", fault) for fault in disagreements(answer, texts) if fault != NEGATION]
        answer = answer if faults else " ".join(final.texts[0] for final in finals)
    return answer, judge(finals[0].proposal, question, context.result_bytes, faults, final=True, answer=answer)


def _withdrawn(proposal: Proposal, question: str, context: TracingDesk) -> list[Judged]:
    return judge(proposal, question, context.result_bytes, () if context.review(proposal) else (_WITHDRAWN,))


def _citations(finals: Sequence[Judged]) -> tuple[Citation, ...]:
    """Each claim's best quote comes before any claim's second, so that a short list shows every side."""
    marks = {_place(final.quotes[0]): final.proposal.mark for final in reversed(finals)}
    quotes = _distinct([*(final.quotes[0] for final in finals), *(quote for final in finals for quote in final.quotes)])
    return tuple(cite(quote, marks.get(_place(quote))) for quote in quotes)


def _distinct(excerpts: Iterable[Excerpt]) -> list[Excerpt]:
    return list({_place(excerpt): excerpt for excerpt in excerpts}.values())


def _place(excerpt: Excerpt) -> object:
    return excerpt.document.source, excerpt.span
