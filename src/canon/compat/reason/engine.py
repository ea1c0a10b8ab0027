"""Runs a problem's plan: understand, gather, derive, verify, finalize."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from canon.checks.conclusion import conclude, final_claims
from canon.compat.reason.corroboration import corroborated, places
from canon.core.calls import Recorder
from canon.readers.context import TracingDesk
from canon.readers.interface import Reader, Reading
from canon.record.claims import ClaimStatus, Conclusion, Status
from canon.record.v1.plan import Plan, make_plan
from canon.record.v1.problem import Constraints, ProblemSpec
from canon.record.v1.trace import (
    Account,
    ClaimEmitted,
    Derived,
    Finalized,
    Gathered,
    Insufficient,
    StepFinished,
    StepStarted,
    Trace,
    Understood,
    Verified,
    reasoning_hash,
)

if TYPE_CHECKING:
    from canon.index.library import Library

_UNCERTAINTY = {
    Status.INSUFFICIENT: "The documents do not settle this.",
    Status.CONFLICTING: "The sources disagree.",
    Status.REJECTED: "Verification refused the claim.",
}


@dataclass(frozen=True)
class Reasoning:
    spec: ProblemSpec
    plan: Plan
    trace: Trace
    conclusion: Conclusion

    def to_bytes(self) -> bytes:
        """The spec, the plan and the trace, as the JSON that `review` takes."""
        return Account(spec=self.spec, plan=self.plan, trace=self.trace).model_dump_json().encode()


def reason(spec: ProblemSpec, reader: Reader, library: "Library | None", calls: Recorder) -> Reasoning:
    """Answer or check what the spec describes. An error from the reader or from a call passes up to the caller."""
    plan, rules, question = make_plan(spec), spec.rules, spec.description
    reader = constrained(reader, rules)
    context = TracingDesk(library, calls, reader.retrieval, rules.scope, rules.query)
    steps = iter(plan.nodes)

    def start() -> None:
        context.step_id = next(steps).id
        context.emit(StepStarted)

    start()
    context.emit(StepFinished, output=Understood(normalized_question=" ".join(question.split()), task_type=rules.job))

    start()
    reading = corroborated(question, reader.read(question, context), reader, context, rules.min_supports_per_claim)
    context.emit(StepFinished, output=_gathered(context, spec))

    start()
    shortfall = _shortfall(reading, reader, rules, context)
    if shortfall and reading.proposals:
        reading = _abstaining(reading)
    conclusion = _capped(conclude(question, reading, context), rules)
    claims = conclusion.claims
    for claim in claims:
        context.emit(ClaimEmitted, claim=claim)
    context.emit(StepFinished, output=shortfall or Derived(claim_ids=tuple(claim.id for claim in claims)))

    start()
    context.emit(StepFinished, output=_verified(conclusion))

    start()
    context.emit(StepFinished, output=_finalized(conclusion))

    metadata = {"reasoning_sha256": reasoning_hash(claims)}
    trace = Trace(spec_id=spec.id, plan_id=plan.id, events=context.events, metadata=metadata)
    return Reasoning(spec, plan, trace, conclusion)


def constrained(reader: Reader, rules: Constraints) -> Reader:
    """The reader with the spec's retrieval settings in place of its own."""
    given = {key: value for key in ("top_k", "bm25_k1", "bm25_b") if (value := getattr(rules, key)) is not None}
    return reader.but(retrieval=reader.retrieval.but(**given)) if given else reader


def _gathered(context: TracingDesk, spec: ProblemSpec) -> Gathered:
    """A query of the reader's own making may quote a document, so the trace names it by digest."""
    plain = (spec.description, spec.rules.query)
    queries = (query if query in plain else f"sha256:{context.blobs.put(query.encode())}" for query in context.queries)
    return Gathered(
        evidence_ids=tuple(context.evidence),
        retrieval_queries=tuple(queries),
        retrieval_provenance=context.contract.to_json(),
    )


def _shortfall(reading: Reading, reader: Reader, rules: Constraints, context: TracingDesk) -> Insufficient | None:
    """Why the evidence is not enough, if it is not. A faulty claim is never excused as a want of evidence."""
    required = rules.min_supports_per_claim
    if not reading.proposals:
        return Insufficient(reason="no_answer", retrieved=len(context.evidence), required=required)
    confidence = min(p.confidence for p in reading.proposals) if reading.confidence is None else reading.confidence
    if (supports := min(len(places(proposal)) for proposal in reading.proposals)) < required:
        shortfall = Insufficient(reason="too_few_supports", retrieved=supports, required=required)
    elif confidence < (reader.min_confidence or 0):
        shortfall = Insufficient(reason="low_confidence", retrieved=len(context.evidence), required=required)
    else:
        return None
    return None if conclude("", reading, context).status is Status.REJECTED else shortfall


def _abstaining(reading: Reading) -> Reading:
    quotes = tuple(quote for proposal in reading.proposals for quote in proposal.quotes)
    return replace(reading, status=Status.INSUFFICIENT, answer=None, confidence=None, proposals=(), nearest=quotes)


def _capped(conclusion: Conclusion, rules: Constraints) -> Conclusion:
    if rules.max_citations is None:
        return conclusion
    most = max(rules.max_citations, rules.min_supports_per_claim, len(final_claims(conclusion.claims)))
    return conclusion.but(citations=conclusion.citations[:most])


def _verified(conclusion: Conclusion) -> Verified:
    claims = conclusion.claims
    return Verified(
        validated_claim_ids=tuple(claim.id for claim in claims if claim.status is ClaimStatus.VALIDATED),
        rejected_claim_ids=tuple(claim.id for claim in claims if claim.status is ClaimStatus.REJECTED),
        missing_support_claim_ids=tuple(claim.id for claim in claims if not claim.supports),
    )


def _finalized(conclusion: Conclusion) -> Finalized:
    return Finalized(
        status=conclusion.status,
        final_claim_ids=tuple(claim.id for claim in final_claims(conclusion.claims)),
        final_answer=conclusion.answer,
        uncertainty=_UNCERTAINTY.get(conclusion.status),
    )
