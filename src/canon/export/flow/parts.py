"""A run's evidence, claims and verification in the shapes that bijux-canon gave them."""

from collections.abc import Iterable, Iterator

from canon.agent.trace_builder import pipeline_run
from canon.core.calls import RETRIEVE
from canon.core.canonical import content_id, decode, encode, sha256
from canon.reason.supports import spelled_out
from canon.reason.traces import reasoning
from canon.record.claims import ClaimStatus, Outcome
from canon.record.history import StepRecord
from canon.record.manifest import Versioned
from canon.record.output import Artifact, Engine, Judgement
from canon.record.plan import Task
from canon.record.policy import VerificationPolicy
from canon.record.reasoning.problem import pose
from canon.store.run import StoredRun


class RetrievedEvidence(Versioned):
    evidence_id: str
    tenant_id: str
    determinism: str = "deterministic"
    source_uri: str
    content_hash: str
    score: float
    """The reciprocal of its rank. Raw scores are in the receipts."""
    vector_contract_id: str


class ReasoningClaim(Versioned):
    claim_id: str
    statement: str
    confidence: float
    supported_by: tuple[str, ...]


class ReasoningBundle(Versioned):
    bundle_id: str
    claims: tuple[ReasoningClaim, ...]
    steps: tuple[int, ...]
    evidence_ids: tuple[str, ...]
    producer_agent_id: str


class VerificationResult(Versioned):
    step_index: int | None
    engine_id: str
    phase: str
    status: str
    reason: str
    rules_applied: tuple[str, ...]
    violations: tuple[str, ...]
    not_checked: tuple[str, ...] = ()


class VerificationArbitration(Versioned):
    step_index: int | None
    decision: str
    engine_statuses: dict[str, str]


def artifacts(run: StoredRun) -> Iterator[tuple[Artifact, bytes | None]]:
    """A submission is shown as the trace that is made from it, with that content. Other content is in the blobs."""
    tasks = {task.agent: task for task in run.header.plan.tasks}
    for record in run.steps():
        for artifact in record.artifacts(run.summary.tenant_id):
            if record.output and artifact.content_hash == record.output.submission:
                kind, content = _trace(record, record.update.task if record.update else tasks[record.step.agent], run)
                yield artifact.but(artifact_type=kind, content_hash=sha256(content)), content
            else:
                yield artifact, None


def _trace(record: StepRecord, task: Task, run: StoredRun) -> tuple[str, bytes]:
    subject = record.step.subject
    settings = decode(encode(task.settings))  # As stored: a run that has just ended still has its own key order.
    if task.uses == "pipeline":
        return "agent_trace", pipeline_run(record, run.blobs, settings).to_bytes()
    spec = pose(subject.text or "", task.uses, subject.scope)
    return "reason_trace", reasoning(spec, record, run.blobs, settings.get("retrieval", {})).to_bytes()


def evidence(records: Iterable[StepRecord], tenant_id: str) -> Iterator[RetrievedEvidence]:
    for record in records:
        mode = next((effect.shown.get("mode") for effect in record.effects if effect.tool == RETRIEVE), None)
        for rank, place in enumerate(record.evidence, 1):
            yield RetrievedEvidence(
                evidence_id=place.id,
                tenant_id=tenant_id,
                source_uri=f"corpus://{place.source}#{place.span[0]}-{place.span[1]}",
                content_hash=place.sha256,
                score=1 / rank,
                vector_contract_id=mode or "",
            )


def bundles(run: StoredRun) -> Iterator[ReasoningBundle]:
    """One for each step whose output was accepted, with the claims that stand."""
    for record in run.steps():
        if record.output and not record.error:
            claims = tuple(
                ReasoningClaim(
                    claim_id=claim.id,
                    statement=claim.statement,
                    confidence=claim.confidence,
                    supported_by=tuple(support.ref_id for support in claim.supports),
                )
                for claim in spelled_out(record, run.blobs)
                if claim.status is not ClaimStatus.REJECTED
            )
            yield ReasoningBundle(
                bundle_id=content_id("bundle", [record.step.index, [claim.claim_id for claim in claims]]),
                claims=claims,
                steps=(record.step.index,),
                evidence_ids=tuple(place.id for place in record.output.evidence),
                producer_agent_id=record.step.agent,
            )


def judgements(run: StoredRun) -> Iterator[tuple[int | None, Judgement]]:
    history = run.history()
    yield from ((r.step.index, r.review.judgement) for r in history.steps_so_far() if r.review.judgement)
    yield from ((None, review.judgement) for review in history.flow.values() if review.judgement)


def verification_results(run: StoredRun) -> Iterator[VerificationResult]:
    policy = run.header.policy
    for step_index, judgement in judgements(run):
        for report in judgement.reports:
            violations = tuple(found.check for found in report.findings if found.outcome is Outcome.FAILED)
            yield VerificationResult(
                step_index=step_index,
                engine_id=report.engine,
                phase=judgement.phase,
                status=judgement.votes[report.engine],
                reason=_reason(report.engine, set(violations), policy),
                rules_applied=tuple(
                    found.check for found in report.findings if found.outcome is not Outcome.NOT_CHECKED
                ),
                not_checked=tuple(found.check for found in report.findings if found.outcome is Outcome.NOT_CHECKED),
                violations=violations,
            )


def _reason(engine: Engine, violations: set[str], policy: VerificationPolicy | None) -> str:
    if engine is Engine.CONTRADICTION:
        return "contradiction_detected" if violations else "no_contradictions"
    if not violations:
        return "signature_ok" if engine is Engine.SIGNATURE else "verification_passed"
    listed = (key for key in ("fail_on", "escalate_on") if violations.intersection(getattr(policy, key, ())))
    return next((f"policy_{key}" for key in listed), "baseline_rule_violation")


def arbitrations(run: StoredRun) -> Iterator[VerificationArbitration]:
    for step_index, judgement in judgements(run):
        votes = {str(engine): str(vote) for engine, vote in judgement.votes.items()}
        yield VerificationArbitration(step_index=step_index, decision=judgement.decision, engine_statuses=votes)
