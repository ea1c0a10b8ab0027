"""Explaining a failure, and walking from a claim to its bytes."""

from canon.core.errors import ContractError
from canon.core.records import Json, Record
from canon.reason.supports import final_claims, spelled_out
from canon.record.citations import citation_fault, cite, kept_document
from canon.record.claims import Citation, Finding, Outcome
from canon.record.documents import Excerpt
from canon.record.events import EventType
from canon.record.header import RunStatus
from canon.record.history import Effect, StepRecord
from canon.record.output import Failure, Judgement
from canon.record.reasoning.claims import Claim, SupportKind, SupportRef
from canon.store.results import Result
from canon.store.run import StoredRun
from canon.store.store import Store

_FAILURES = (EventType.STEP_FAILED, EventType.VERIFICATION_FAIL, EventType.EXECUTION_INTERRUPTED)
_SHORTEST_PREFIX = 6


class StepFailure(Record):
    step_index: int
    id: str | int
    question: str | None
    error: Failure
    findings: tuple[Finding, ...]
    calls: tuple[Effect, ...]
    """Its external calls, and any other that failed."""


class FailureExplanation(Record):
    run_id: str
    status: RunStatus
    event_type: EventType | None
    failure: dict[str, Json] | None
    """The payload of the last event that tells of a failure."""
    cause: Failure | None
    """What went wrong first, or what stopped the run."""
    steps: tuple[StepFailure, ...]


def explain_failure(run: StoredRun) -> FailureExplanation:
    steps = tuple(_step_failure(record, record.error, run) for record in run.steps() if record.error)
    cause, last = run.standing.error, None
    if cause is None and run.summary.status is RunStatus.INTERRUPTED:
        cause = Failure(code="killed", message="The process died before the run ended. It can be resumed.")
    for event in run.events() if cause else ():
        if event.event_type in _FAILURES or (event.event_type is EventType.RUN_END and last is None):
            last = event
    return FailureExplanation(
        run_id=run.run_id,
        status=run.summary.status,
        event_type=last.event_type if last else None,
        failure=last.payload if last else None,
        cause=cause,
        steps=steps,
    )


def _step_failure(record: StepRecord, error: Failure, run: StoredRun) -> StepFailure:
    objections = record.review.judgement.objections if record.review.judgement else []
    claims = final_claims(spelled_out(record, run.blobs))
    faults = (Finding.model_validate(found) for c in claims for found in (c.structured or {}).get("findings", ()))
    return StepFailure(
        step_index=record.step.index,
        id=record.step.subject.id,
        question=record.step.subject.text,
        error=error,
        findings=(*objections, *faults),
        calls=tuple(effect for effect in record.effects if effect.external or effect.error),
    )


class Ground(Record):
    """One support of a claim, followed to its end. Exactly one of citation, claim and call is set."""

    kind: SupportKind
    citation: Citation | None = None
    finding: Finding | None = None
    """Whether the stored bytes still bear the citation out."""
    claim: Claim | None = None
    grounds: tuple["Ground", ...] = ()
    call: Effect | None = None


class ClaimExplanation(Record):
    run_id: str
    claim: Claim
    grounds: tuple[Ground, ...]
    result: Result
    clause: str | None
    """The kind of clause whose finder gave the passage, if one did."""
    judgement: Judgement | None
    policy_fingerprint: str | None


def explain_claim(store: Store, reference: str) -> ClaimExplanation:
    """From the newest run that holds the claim. The start of its digest stands for its id."""
    digest = reference.strip().removeprefix("claim_v1_")
    prefix = f"claim_v1_{digest}"
    for run in store.mentioning(prefix) if len(digest) >= _SHORTEST_PREFIX else ():
        found = {
            claim.id: record
            for record in run.steps()
            for claim in record.conclusion.claims
            if claim.id.startswith(prefix)
        }
        if len(found) > 1:
            raise ContractError(
                "ambiguous_claim", f"More than one claim id starts with {reference!r}. Give more of it."
            )
        for claim_id, record in found.items():
            claims = {claim.id: claim for claim in spelled_out(record, run.blobs)}
            if (claim := claims.get(claim_id)) is None:
                raise ContractError("erased", "The step that made this claim read a document which has been erased.")
            return ClaimExplanation(
                run_id=run.run_id,
                claim=claim,
                grounds=tuple(_ground(support, claims, record, run) for support in claim.supports),
                result=Result.of(record, run.blobs),
                clause=next((made.shown["clause"] for made in record.effects if "clause" in made.shown), None),
                judgement=record.review.judgement,
                policy_fingerprint=run.header.policy_fingerprint,
            )
    raise ContractError(
        "unknown_claim", f"Tenant {store.tenant_id!r} has no claim {reference!r}. Results give theirs as claim_id."
    )


def _ground(support: SupportRef, claims: dict[str, Claim], record: StepRecord, run: StoredRun) -> Ground:
    for place in record.evidence:
        if place.id == support.ref_id:
            start = place.span[0]
            span = (start + support.span[0], start + support.span[1])
            citation = cite(Excerpt(kept_document(run.blobs, place.document), span)).but(sha256=support.snippet_sha256)
            fault = citation_fault(citation, run.blobs) or ""
            finding = Finding(check="citation_bytes", outcome=Outcome.FAILED if fault else Outcome.PASSED, detail=fault)
            return Ground(kind=support.kind, citation=citation, finding=finding)
    if claim := claims.get(support.ref_id):
        grounds = tuple(_ground(inner, claims, record, run) for inner in claim.supports)
        return Ground(kind=support.kind, claim=claim, grounds=grounds)
    call = next((effect for effect in record.effects if effect.call == support.ref_id), None)
    if call and (submission := record.submission(run.blobs)):
        made = (claim.calculation for claim in (*submission.claims, *submission.withdrawn) if claim.calculation)
        request = next((calculation.request for calculation in made if calculation.call == call.call), call.shown)
        call = call.but(shown=request if isinstance(request, dict) else call.shown, receipt=call.result(run.blobs))
    return Ground(kind=support.kind, call=call)
