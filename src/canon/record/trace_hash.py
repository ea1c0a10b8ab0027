"""What a run adds up to: its `trace_hash`, and the counts that its last checks and its status rest on."""

import hashlib
from collections import Counter

from canon.core.canonical import encode, fingerprint
from canon.core.records import Json
from canon.record.claims import Place, Status
from canon.record.header import Header, Pending, RunMode, RunState, RunStatus
from canon.record.history import History, StepRecord, StepVerdict
from canon.record.manifest import Exhaustion
from canon.record.output import NO_OUTPUT, Failure, Ruling

NOT_RUN = "dependency_failed"
"""The error of a step that was skipped because an earlier one failed. It does not decide the run's status."""


def projection(record: StepRecord) -> dict[str, Json]:
    """What a step was asked, retrieved, claimed and decided. Stored hashes rest on this, so it never changes."""
    step, output = record.step, record.output or NO_OUTPUT
    conclusion = output.conclusion
    return {
        "asked": [step.uses, step.subject.id, step.subject.text, step.subject.scope, step.params],
        "evidence": _places(output.evidence),
        "claims": [[claim.id, claim.status] for claim in conclusion.claims],
        "answer": record.format_1.conclusion.answer if record.format_1 else conclusion.answer_sha256,
        "citations": _places(conclusion.cited),
        "artifacts": [[artifact.artifact_type, artifact.scope, artifact.content_hash] for artifact in output.artifacts],
        "decision": _decided(record.review),
        "status": record.status,
        "error": record.error.code if record.error else None,
    }


def _places(evidence: tuple[Place, ...]) -> list[Json]:
    return [[place.source, *place.span, place.sha256] for place in evidence]


def _decided(review: StepVerdict) -> list[Json]:
    judgement, approval = review.judgement, review.approval
    verdict = [judgement.decision, *(found.check for found in judgement.objections)] if judgement else None
    return [verdict, approval.approved if approval else None]


class Tally:
    """Takes a run's steps and reviews in order, and holds none of them."""

    def __init__(self, header: Header) -> None:
        self._hash = hashlib.sha256()
        self._reviews: list[Json] = []
        self._unsafe = header.mode is RunMode.UNSAFE
        self._has_failed = False
        self._decisions: set[Ruling] = set()
        self._exhaustions: set[Exhaustion | None] = set()
        self.statuses: Counter[Status] = Counter()
        self.error: Failure | None = None
        """The first error of any step."""
        self.missing_evidence = set(header.policy.required_evidence if header.policy else ())
        self.contradicting: list[int] = []
        """The steps whose verdict is the opposite of an earlier one on the same statement and scope."""
        self._verdicts: dict[int, Status] = {}
        """By the hash of a statement and its scope, so that no text is held."""
        self._notices: dict[str, None] = {}

    def add_step(self, record: StepRecord) -> None:
        self._hash.update(encode(projection(record)))
        self._note(record.review)
        self._exhaustions.update(effect.exhaustion for effect in record.effects)
        self.statuses[record.status] += 1
        self.error = self.error or record.error
        self._has_failed |= record.status is Status.FAILED and (not record.error or record.error.code != NOT_RUN)
        self._notices |= dict.fromkeys(record.update.notices if record.update else ())
        if record.status in (Status.SUPPORTED, Status.CONTRADICTED):
            asked = hash((record.step.subject.text, record.step.subject.scope))
            if self._verdicts.setdefault(asked, record.status) is not record.status:
                self.contradicting.append(record.step.index)
        if self.missing_evidence and record.output and not record.error:
            self.missing_evidence -= {place.id for place in record.output.evidence}
            self.missing_evidence -= {place.source for place in record.output.conclusion.cited}

    def add_review(self, review: StepVerdict) -> None:
        self._reviews.append(_decided(review))
        self._note(review)

    def digest_with(self, undecided: StepRecord | StepVerdict) -> str:
        """The digest that an approval is tied to: the run so far, and the step or review that awaits the decision."""
        matter = projection(undecided) if isinstance(undecided, StepRecord) else _decided(undecided)
        return fingerprint([self._hash.hexdigest(), self._reviews, matter])

    @property
    def status(self) -> RunStatus:
        """The status that the run has if it ends here."""
        if self._has_failed:
            return RunStatus.FAILED
        return RunStatus.REJECTED if self.error else RunStatus.COMPLETED

    def standing(self, status: RunStatus, error: Failure | None = None, pending: Pending | None = None) -> RunState:
        actions = (Exhaustion.MARK_NON_CERTIFIABLE, Exhaustion.DEGRADE)
        exhaustion = next((action for action in actions if action in self._exhaustions), None)
        return RunState(
            status=status,
            trace_hash=fingerprint([self._hash.hexdigest(), self._reviews, status]),
            statuses=dict(self.statuses),
            decision=Ruling.worst(self._decisions) if self._decisions else None,
            contradiction_count=self.statuses[Status.CONFLICTING],
            exhaustion=exhaustion,
            non_certifiable=self._unsafe or exhaustion is Exhaustion.MARK_NON_CERTIFIABLE,
            error=error or self.error,
            pending=pending,
            notices=tuple(self._notices),
        )

    def _note(self, review: StepVerdict) -> None:
        if review.judgement:
            self._decisions.add(review.judgement.decision)


def tally_of(history: History, header: Header) -> Tally:
    tally = Tally(header)
    for record in history.steps():
        tally.add_step(record)
    for review in history.flow.values():
        tally.add_review(review)
    return tally
