"""Deriving a trace again where the directory is of 0.1.0 or 0.2.0, and holds no record of its step."""

from canon.checks.trace.case import Case
from canon.checks.trace.grounding import derived_claim_grounding, support_spans
from canon.core.blobs import Blobs
from canon.core.canonical import sha256
from canon.reason.supports import final_claims
from canon.reason.traces import finalized, verified
from canon.record.citations import kept_document
from canon.record.claims import ClaimStatus, Status
from canon.record.reasoning.claims import Claim
from canon.record.reasoning.plan import make_plan
from canon.record.reasoning.problem import ProblemSpec
from canon.record.reasoning.trace import (
    ClaimEmitted,
    Derived,
    EvidenceRef,
    EvidenceRegistered,
    Finalized,
    StepFinished,
    Trace,
    TraceEventBase,
    Verified,
    reasoning_hash,
)


def derived(trace: Trace, spec: ProblemSpec, blobs: Blobs, floor: float) -> Trace:
    """The calls and the proposals are taken as recorded. Digests, ids, statuses and the result are made again."""

    def read(evidence: EvidenceRef) -> bytes:
        return kept_document(blobs, evidence.document).text[slice(*evidence.span)]

    plan = make_plan(spec)
    claims = _judged(Case(spec, plan, trace, read), floor)

    def again(event: TraceEventBase) -> TraceEventBase:
        match event:
            case EvidenceRegistered(evidence=evidence):
                evidence = evidence.but(sha256=sha256(read(evidence)))
                return event.but(evidence=evidence.but(id=evidence.content_id()))
            case ClaimEmitted(claim=claim):
                return event.but(claim=claims[claim.id])
            case StepFinished(output=Derived()):
                return event.but(output=Derived(claim_ids=[claim.id for claim in claims.values()]))
            case StepFinished(output=Verified()):
                return event.but(output=verified([*claims.values()]))
            case StepFinished(output=Finalized(status=said)):
                return event.but(output=_result(said, [*claims.values()]))
        return event

    metadata = {"reasoning_sha256": reasoning_hash(claims.values())}
    return Trace(spec_id=spec.id, plan_id=plan.id, events=list(map(again, trace.events)), metadata=metadata)


def _judged(case: Case, floor: float) -> dict[str, Claim]:
    """By its recorded id, each claim with the id and the status that it should have."""
    faults = [*derived_claim_grounding(case), *support_spans(case)]
    finals = final_claims([*case.claims.values()])
    too_weak = finals if finals and max(claim.confidence for claim in finals) < floor else []
    claims = {}
    for name, claim in case.claims.items():
        is_faulty = "findings" in (claim.structured or {}) or any(fault.startswith(name) for fault in faults)
        status = ClaimStatus.REJECTED if is_faulty or claim in too_weak else ClaimStatus.VALIDATED
        claims[name] = claim.but(id=claim.content_id(), status=status)
    return claims


def _result(said: Status, claims: list[Claim]) -> Finalized:
    if not (finals := final_claims(claims)):
        return finalized(Status.INSUFFICIENT, claims, None)
    if any(claim.status is ClaimStatus.REJECTED for claim in finals):
        return finalized(Status.REJECTED, claims, None)
    return finalized(said, claims, (finals[0].structured or {}).get("answer"))
