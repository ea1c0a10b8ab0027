"""What a step leaves behind: its output or its failure, and the judgement passed on it."""

from collections.abc import Iterable
from enum import StrEnum
from typing import Literal, Self

from canon.core.canonical import content_id, sha256
from canon.core.errors import AuthorityError, CanonError, UnavailableError
from canon.core.records import Ranked, Record
from canon.record.claims import ClaimStatus, Finding, Outcome, Place, Status
from canon.record.doubt import Doubt, Gap


class ArtifactScope(StrEnum):
    EPHEMERAL = "ephemeral"
    """Only its digest is kept."""
    WORKING = "working"
    """Kept in the store."""
    AUDIT = "audit"
    """Kept in the store, and exported with the run."""


class Artifact(Record):
    artifact_id: str
    tenant_id: str
    artifact_type: str
    producer: str
    parent_artifacts: tuple[str, ...] = ()
    content_hash: str
    scope: ArtifactScope

    @classmethod
    def of(
        cls,
        content: bytes,
        kind: str,
        scope: ArtifactScope,
        tenant_id: str,
        producer: str,
        parents: tuple[str, ...] = (),
    ) -> Self:
        digest = sha256(content)
        return cls(
            artifact_id=content_id("artifact", [producer, kind, digest]),
            tenant_id=tenant_id,
            artifact_type=kind,
            producer=producer,
            parent_artifacts=parents,
            content_hash=digest,
            scope=scope,
        )


class ClaimOutcome(Record):
    id: str
    status: ClaimStatus


class Conclusion(Record):
    """What the checks let through of a submission. It names text by digest and place."""

    status: Status
    confidence: float | None = None
    answer_sha256: str | None = None
    claims: tuple[ClaimOutcome, ...] = ()
    """The main claim first. Rejected attempts stay."""
    cited: tuple[Place, ...] = ()
    """Best first."""
    wording: str | None = None
    """The digest of the `Wording`."""
    words: int = 0
    """In the claims. They count against the budget of tokens."""
    doubt: Doubt | None = None
    gap: Gap | None = None
    missing: Place | None = None
    lacking: str | None = None
    unsure_of: tuple[str, ...] = ()
    """These five are as the reader gave them. A `Result` fills in what it left unsaid."""

    @property
    def standing(self) -> list[str]:
        return [claim.id for claim in self.claims if claim.status is not ClaimStatus.REJECTED]


def answer_digest(answer: str | None) -> str | None:
    return None if answer is None else sha256(answer.encode())


class Output(Record):
    """What a step produced. The executor adds `edition` and `conclusion`, in a live run and in a replay alike."""

    format: Literal[2]
    submission: str | None = None
    """The digest of the `Submission`, if the step read documents."""
    evidence: tuple[Place, ...] = ()
    """Everything retrieved or quoted, in that order."""
    nearest: tuple[Place, ...] = ()
    artifacts: tuple[Artifact, ...] = ()
    """Of a user's step. The last is what it returned."""
    ranking: tuple[dict[str, float], ...] = ()
    """Why each passage of a `retrieve` step ranked as it did."""
    edition: int | None = None
    """Of the checks that the conclusion was derived under."""
    conclusion: Conclusion = Conclusion(status=Status.DONE)

    @property
    def spending(self) -> dict[str, int]:
        """A submission counts as one artifact."""
        artifacts = len(self.artifacts) + bool(self.submission)
        return {"token": self.conclusion.words, "artifact": artifacts, "evidence": len(self.evidence)}


NO_OUTPUT = Output(format=2)


class FailureClass(StrEnum):
    STRUCTURAL = "structural"
    SEMANTIC = "semantic"
    AUTHORITY = "authority"
    ENVIRONMENTAL = "environmental"


class Failure(Record):
    code: str
    message: str
    failure_class: FailureClass = FailureClass.STRUCTURAL

    @classmethod
    def of(cls, error: BaseException) -> Self:
        if not isinstance(error, CanonError):
            return cls(code="step_raised", message=_printable(f"{type(error).__name__}: {error}"))
        classes = {AuthorityError: FailureClass.AUTHORITY, UnavailableError: FailureClass.ENVIRONMENTAL}
        kind = next((name for base, name in classes.items() if isinstance(error, base)), FailureClass.STRUCTURAL)
        return cls(code=error.code, message=_printable(error.message), failure_class=kind)


def _printable(message: str) -> str:
    return message.encode(errors="backslashreplace").decode()


class Ruling(Ranked):
    """What the policy makes of a step's findings, from best to worst. A person's word on a result is a `Decision`."""

    PASS = "PASS"
    ESCALATE = "ESCALATE"
    FAIL = "FAIL"

    @classmethod
    def worst(cls, decisions: Iterable["Ruling"]) -> "Ruling":
        return max(decisions, key=lambda decision: decision.rank, default=cls.PASS)


class Engine(StrEnum):
    """A group of findings that has one vote."""

    CONTENT = "content"
    SIGNATURE = "signature"
    """The digests of cited bytes and of artifacts."""
    CONTRADICTION = "contradiction"
    GATES = "gates"


class CheckPhase(StrEnum):
    PRE_EXECUTION = "pre_execution"
    POST_EXECUTION = "post_execution"


class EngineFindings(Record):
    engine: Engine
    findings: tuple[Finding, ...]


class Judgement(Record):
    phase: CheckPhase
    reports: tuple[EngineFindings, ...]
    votes: dict[Engine, Ruling]
    decision: Ruling

    @property
    def findings(self) -> list[Finding]:
        return [found for report in self.reports for found in report.findings]

    @property
    def objections(self) -> list[Finding]:
        return [found for found in self.findings if found.outcome is Outcome.FAILED]


class Approval(Record):
    """A person's decision. Its time is the time of its event."""

    approved: bool
    by: str
    note: str = ""
    digest: str
    """Of all that the run had done and decided when it paused."""
    carried_from: str | None = None
    """The run in which the decision was made, where a replay met the same digest again."""
