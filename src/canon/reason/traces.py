"""A reason trace, made from the record of a step: understand, gather, derive, verify, finalize."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from canon.core.blobs import Blobs
from canon.core.canonical import sha256
from canon.core.records import Json
from canon.reason.supports import final_claims, spelled_out
from canon.record.claims import ClaimStatus, Place, Status
from canon.record.history import Effect, StepRecord
from canon.record.output import NO_OUTPUT
from canon.record.reasoning.claims import Claim, Conclusion
from canon.record.reasoning.plan import Plan, make_plan
from canon.record.reasoning.problem import ProblemSpec
from canon.record.reasoning.trace import (
    Account,
    ClaimEmitted,
    Derived,
    EvidenceRef,
    EvidenceRegistered,
    Finalized,
    Gathered,
    Insufficient,
    StepFinished,
    StepStarted,
    ToolCall,
    ToolCalled,
    ToolResult,
    ToolReturned,
    Trace,
    TraceEventBase,
    Understood,
    Verified,
    corpus_uri,
    reasoning_hash,
)

_UNCERTAINTY = {
    Status.INSUFFICIENT: "The documents do not settle this.",
    Status.CONFLICTING: "The sources disagree.",
    Status.REJECTED: "Verification refused the claim.",
}

_Unplaced = tuple[type[TraceEventBase], dict[str, object]]
"""An event that has no number and no step yet."""


@dataclass(frozen=True)
class Reasoning:
    spec: ProblemSpec
    plan: Plan
    trace: Trace
    conclusion: Conclusion

    def to_bytes(self) -> bytes:
        """The spec, the plan and the trace, as the JSON that `review` takes."""
        return Account(spec=self.spec, plan=self.plan, trace=self.trace).model_dump_json().encode()


def conclusion_of(record: StepRecord, blobs: Blobs) -> Conclusion:
    output, wording = record.output or NO_OUTPUT, record.wording(blobs)
    return Conclusion(
        status=output.conclusion.status,
        answer=wording.answer,
        confidence=output.conclusion.confidence,
        claims=spelled_out(record, blobs, with_trace_ids=True),
        citations=wording.citations,
        evidence=output.evidence,
        nearest=output.nearest,
    )


def reasoning(spec: ProblemSpec, record: StepRecord, blobs: Blobs, contract: dict[str, Json]) -> Reasoning:
    plan, rules, found = make_plan(spec), spec.rules, conclusion_of(record, blobs)
    notes = submission.notes if (submission := record.submission(blobs)) else {}
    claims, retrieved = found.claims, found.evidence[: notes.get("retrieved", 0)]
    if rules.max_citations:
        most = max(rules.max_citations, rules.min_supports_per_claim, len(final_claims(claims)))
        found = found.but(citations=found.citations[:most])
    gathered = Gathered(
        evidence_ids=[place.id for place in retrieved],
        retrieval_queries=[_shown(query, spec) for query in notes.get("queries", ())],
        retrieval_provenance=contract,
    )
    derived: Derived | Insufficient = Derived(claim_ids=[claim.id for claim in claims])
    if found.status is Status.INSUFFICIENT:
        reason, count = notes.get("abstained", "no_answer"), notes.get("supports", len(retrieved))
        derived = Insufficient(reason=reason, retrieved=count, required=rules.min_supports_per_claim)
    quoted = [*_evidence(found.evidence[len(retrieved) :]), *((ClaimEmitted, {"claim": claim}) for claim in claims)]
    steps: list[tuple[Sequence[Json], object]] = [
        ([], Understood(normalized_question=" ".join(spec.description.split()), task_type=rules.job)),
        ([*_calls(record, blobs, plan.nodes[1].id), *_evidence(retrieved)], gathered),
        (quoted, derived),
        ([], verified(claims)),
        ([], finalized(found.status, claims, found.answer)),
    ]
    events: list[TraceEventBase] = []
    for node, (within, output) in zip(plan.nodes, steps, strict=True):
        for kind, payload in [(StepStarted, {}), *within, (StepFinished, {"output": output})]:
            events.append(kind(idx=len(events), step_id=node.id, **payload))
    metadata = {"reasoning_sha256": reasoning_hash(claims)}
    return Reasoning(spec, plan, Trace(spec_id=spec.id, plan_id=plan.id, events=events, metadata=metadata), found)


def _shown(query: str, spec: ProblemSpec) -> str:
    """A query of the reader's own making may quote a document, so the trace names it by digest."""
    return query if query in (spec.description, spec.rules.query) else f"sha256:{sha256(query.encode())}"


def _calls(record: StepRecord, blobs: Blobs, step_id: str) -> Iterator[_Unplaced]:
    effects: dict[str, Effect] = {effect.call: effect for effect in record.receipts.values()}
    for number, effect in enumerate(effects.values()):
        call = ToolCall(id=effect.call, tool_name=effect.tool, arguments=effect.shown, step_id=step_id, call_idx=number)
        error = effect.error and f"{effect.error.code}: {effect.error.message}"
        result = ToolResult(call_id=effect.call, success=not error, result=effect.result(blobs), error=error)
        yield ToolCalled, {"call": call}
        yield ToolReturned, {"result": result}


def _evidence(places: Sequence[Place]) -> Iterator[_Unplaced]:
    for place in places:
        uri = corpus_uri(place.source, place.span)
        yield EvidenceRegistered, {"evidence": EvidenceRef(uri=uri, chunk_id=place.id[-64:], **dict(place))}


def verified(claims: Sequence[Claim]) -> Verified:
    return Verified(
        validated_claim_ids=[claim.id for claim in claims if claim.status is ClaimStatus.VALIDATED],
        rejected_claim_ids=[claim.id for claim in claims if claim.status is ClaimStatus.REJECTED],
        missing_support_claim_ids=[claim.id for claim in claims if not claim.supports],
    )


def finalized(status: Status, claims: Sequence[Claim], answer: str | None) -> Finalized:
    final_ids = [claim.id for claim in final_claims(claims)]
    return Finalized(
        status=status, final_claim_ids=final_ids, final_answer=answer, uncertainty=_UNCERTAINTY.get(status)
    )
