"""Passing judgement on a step or on the flow: findings, then the policy's decision, then a person's if need be."""

from collections.abc import Callable, Sequence
from functools import lru_cache

from canon.checks.arbitration import arbitrate
from canon.checks.conclusion import by_engine
from canon.checks.registry import GATES, RUN_CHECKS, RunCase, run_checks
from canon.core.canonical import encode
from canon.record.claims import Status
from canon.record.events import EventType, draft
from canon.record.header import Header, Pending, RunMode
from canon.record.history import StepRecord, StepVerdict
from canon.record.output import (
    Approval,
    CheckPhase,
    Engine,
    EngineFindings,
    Failure,
    FailureClass,
    Judgement,
    Output,
    Ruling,
)
from canon.record.plan import APPROVAL
from canon.record.policy import VerificationPolicy
from canon.record.trace_hash import Tally
from canon.runtime.event_buffer import EventBuffer


class Pause(Exception):  # noqa: N818 - waiting is no error
    def __init__(self, pending: Pending) -> None:
        self.pending = pending


class Arbiter:
    """Judges steps and the flow. A judgement or approval already on record stands, so a resume asks nothing twice."""

    def __init__(
        self,
        header: Header,
        policy: VerificationPolicy,
        log: EventBuffer,
        tally: Tally,
        decided_before: Callable[[Pending], Approval | None],
    ) -> None:
        self.policy = policy
        self._header, self._log, self._tally, self._decided_before = header, log, tally, decided_before
        self._ruled = lru_cache(maxsize=256)(lambda phase, reports: _with_events(arbitrate(phase, reports, policy)))

    def judge_step(self, record: StepRecord, reports: list[EngineFindings]) -> None:
        record.review.judgement = self._judge(CheckPhase.POST_EXECUTION, reports, record.step.index)

    def on_step(self, record: StepRecord, output: Output, judgement: Judgement) -> Failure | None:
        """Why the step's output is rejected, if it is."""
        step, request = record.step, None
        if step.uses == APPROVAL:
            request = (step.params or {}).get("message") or f"{step.agent} asks for approval of the work so far"
        if output.conclusion.status is Status.REJECTED:
            return _refusal(judgement)
        return self._decide(record.review, judgement, record, request)

    def on_flow(self, phase: CheckPhase, review: StepVerdict, others: Sequence[EngineFindings]) -> Failure | None:
        """`others` are findings made elsewhere. Each takes the place of its engine's own."""
        if review.judgement is None:
            if not (reports := self._flow_reports(phase, others)):
                return None
            review.judgement = self._judge(phase, reports, None)
        refusal = self._decide(review, review.judgement, None, None)
        self._tally.add_review(review)
        return refusal

    def _flow_reports(self, phase: CheckPhase, others: Sequence[EngineFindings]) -> list[EngineFindings]:
        case = RunCase(self._header, self._tally, self.policy)
        gates = [
            gate for name in self._header.plan.manifest.verification_gates for gate in GATES[phase] if gate.name == name
        ]
        reports: list[EngineFindings] = []
        if phase is CheckPhase.POST_EXECUTION:
            own = by_engine(list(run_checks(RUN_CHECKS, case)), (Engine.CONTENT, Engine.CONTRADICTION))
            reports += {report.engine: report for report in (*own, *others)}.values()
        return reports + by_engine(list(run_checks(gates, case)), [Engine.GATES] if gates else [])

    def _judge(self, phase: CheckPhase, reports: list[EngineFindings], index: int | None) -> Judgement:
        """Most steps get the same findings as an earlier one, and then the same judgement and events."""
        judgement, events = self._ruled(phase, tuple(reports))
        self._log.drafts += (draft(kind, index, content) for kind, content in events)
        return judgement

    def _decide(
        self, review: StepVerdict, judgement: Judgement, record: StepRecord | None, request: str | None
    ) -> Failure | None:
        index = record.step.index if record else None
        if judgement.decision is not Ruling.PASS and self._header.mode is RunMode.UNSAFE:
            self._log.add(EventType.SEMANTIC_VIOLATION, index, {"warning": "went_on", "decision": judgement.decision})
            return _refusal(judgement)
        if judgement.decision is Ruling.FAIL:
            return _refusal(judgement)
        if judgement.decision is Ruling.ESCALATE:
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


def _with_events(judgement: Judgement) -> tuple[Judgement, list[tuple[EventType, bytes]]]:
    findings = judgement.model_dump(mode="json", exclude_defaults=True)
    arbitration = {key: findings.pop(key) for key in ("votes", "decision")}
    return judgement, [
        (EventType.VERIFICATION_START, encode({"phase": judgement.phase})),
        (EventType[f"VERIFICATION_{judgement.decision}"], encode(findings)),
        (EventType.VERIFICATION_ARBITRATION, encode(arbitration)),
    ]


def _objections(judgement: Judgement) -> str:
    return "; ".join(f"{found.check} {found.outcome} ({found.detail})" for found in judgement.objections)


def _refusal(judgement: Judgement) -> Failure:
    return _rejection("verification_rejected", f"Verification refused it: {_objections(judgement)}.")


def _rejection(code: str, message: str) -> Failure:
    return Failure(code=code, message=message, failure_class=FailureClass.SEMANTIC)
