"""What a step leaves behind: its output or its failure, and the judgement passed on it."""

from enum import StrEnum
from typing import Self

from canon.core.canonical import content_id, sha256
from canon.core.errors import AuthorityError, CanonError, UnavailableError
from canon.core.records import Json, Record
from canon.record.claims import Conclusion, Finding, Outcome, Status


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


class Output(Record):
    conclusion: Conclusion = Conclusion(status=Status.DONE)
    value: Json = None
    """What a user's step returned."""
    artifacts: tuple[Artifact, ...] = ()
    trace: Artifact | None = None
    """The reason or agent trace, unaltered. It holds times and raw scores, so `trace_hash` leaves it out."""
    ranking: tuple[dict[str, float], ...] = ()
    """Why each citation of a `retrieve` step ranked as it did."""

    @property
    def all_artifacts(self) -> tuple[Artifact, ...]:
        return (*self.artifacts, self.trace) if self.trace else self.artifacts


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


class Decision(StrEnum):
    """From best to worst."""

    PASS = "PASS"
    ESCALATE = "ESCALATE"
    FAIL = "FAIL"

    @property
    def rank(self) -> int:
        return list(Decision).index(self)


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
    votes: dict[Engine, Decision]
    decision: Decision

    @property
    def objections(self) -> list[Finding]:
        return [found for report in self.reports for found in report.findings if found.outcome is not Outcome.PASSED]


class Approval(Record):
    """A person's decision. Its time is the time of its event."""

    approved: bool
    by: str
    note: str = ""
    digest: str
    """Of all that the run had done and decided when it paused."""
    carried_from: str | None = None
    """The run in which the decision was made, where a replay met the same digest again."""
