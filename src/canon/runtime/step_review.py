"""Passing judgement on a step or on the flow: findings, then the policy's decision, then a person's if need be."""

from collections.abc import Callable

from canon.checks.arbitration import judge
from canon.checks.registry import Checks, flow_reports, step_reports
from canon.core.blobs import Blobs
from canon.record.claims import Status
from canon.record.events import EventType
from canon.record.header import Header, Pending, RunMode
from canon.record.history import StepRecord, StepVerdict
from canon.record.output import Approval, CheckPhase, Decision, EngineFindings, Failure, FailureClass, Judgement, Output
from canon.record.plan import APPROVAL
from canon.record.policy import VerificationPolicy
from canon.record.trace_hash import Tally
from canon.runtime.event_buffer import EventBuffer


class Pause(Exception):  # noqa: N818 - waiting is no error
    def __init__(self, pending: Pending) -> None:
        self.pending = pending


class Arbiter:
    """Whatever the record has judged or decided already stands, so a resumed run asks nothing twice."""

    def __init__(
        self,
        header: Header,
        policy: VerificationPolicy,
        checks: Checks,
        log: EventBuffer,
        tally: Tally,
        decided_before: Callable[[Pending], Approval | None],
    ) -> None:
        self._header, self._policy, self._checks, self._log, self._tally = header, policy, checks, log, tally
        self._decided_before = decided_before

    def on_step(self, record: StepRecord, output: Output, blobs: Blobs) -> Failure | None:
        """Why the step's output is rejected, if it is."""
        step, review = record.step, record.review
        if review.judgement is None:
            reports = step_reports(output, blobs, self._checks, self._policy)
            review.judgement = self._judge(CheckPhase.POST_EXECUTION, reports, step.index)
        request = None
        if step.uses == APPROVAL:
            request = (step.params or {}).get("message") or f"{step.agent} asks for approval of the work so far"
        if output.conclusion.status is Status.REJECTED:
            return _refusal(review.judgement)
        return self._decide(review, review.judgement, record, request)

    def on_flow(self, phase: CheckPhase, review: StepVerdict) -> Failure | None:
        if review.judgement is None:
            if not (reports := flow_reports(phase, self._header, self._tally, self._checks, self._policy)):
                return None
            review.judgement = self._judge(phase, reports, None)
        refusal = self._decide(review, review.judgement, None, None)
        self._tally.add_review(review)
        return refusal

    def _judge(self, phase: CheckPhase, reports: list[EngineFindings], index: int | None) -> Judgement:
        judgement = judge(phase, reports, self._policy)
        findings = judgement.model_dump(mode="json", exclude_defaults=True)
        arbitration = {key: findings.pop(key) for key in ("votes", "decision")}
        self._log.add(EventType.VERIFICATION_START, index, {"phase": phase})
        self._log.add(EventType[f"VERIFICATION_{judgement.decision}"], index, findings)
        self._log.add(EventType.VERIFICATION_ARBITRATION, index, arbitration)
        return judgement

    def _decide(
        self, review: StepVerdict, judgement: Judgement, record: StepRecord | None, request: str | None
    ) -> Failure | None:
        index = record.step.index if record else None
        if judgement.decision is not Decision.PASS and self._header.mode is RunMode.UNSAFE:
            self._log.add(EventType.SEMANTIC_VIOLATION, index, {"warning": "went_on", "decision": judgement.decision})
            return _refusal(judgement)
        if judgement.decision is Decision.FAIL:
            return _refusal(judgement)
        if judgement.decision is Decision.ESCALATE:
            request = f"The policy escalated: {_objections(judgement)}"
        if request is None:
            return None
        if review.approval is None:
            pending = Pending(step_index=index, reason=request, digest=self._tally.digest_with(record or review))
            review.approval = self._decided_before(pending)
            if review.approval is None:
                raise Pause(pending)
            self._log.add(EventType.HUMAN_INTERVENTION, index, review.approval)
        if review.approval.approved:
            return None
        note = f": {review.approval.note}" if review.approval.note else "."
        return _rejection("approval_refused", f"Rejected by {review.approval.by}{note}")


def _objections(judgement: Judgement) -> str:
    return "; ".join(f"{found.check} {found.outcome} ({found.detail})" for found in judgement.objections)


def _refusal(judgement: Judgement) -> Failure:
    return _rejection("verification_rejected", f"Verification refused it: {_objections(judgement)}.")


def _rejection(code: str, message: str) -> Failure:
    return Failure(code=code, message=message, failure_class=FailureClass.SEMANTIC)
