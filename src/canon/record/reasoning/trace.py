"""The typed record of one piece of reasoning.

A trace has two identities. Its `id` covers what was called, found, claimed and decided, and no score. Its
fingerprint is the digest of its JSONL bytes, and covers everything.
"""

from collections.abc import Iterable
from enum import StrEnum
from typing import Annotated, Literal, TypeVar

from pydantic import AliasChoices, Field, field_validator

from canon.core.canonical import content_id, fingerprint
from canon.core.records import Json, Record, Span
from canon.record.claims import Status
from canon.record.reasoning.claims import Claim, Digest
from canon.record.reasoning.identified import Identified
from canon.record.reasoning.plan import Plan
from canon.record.reasoning.problem import ProblemSpec


class ToolDescriptor(Record):
    name: str
    version: str
    config_fingerprint: str


class RuntimeDescriptor(Record):
    kind: str
    mode: Literal["live", "frozen"]
    tools: tuple[ToolDescriptor, ...] = ()


class ToolCall(Identified):
    tool_name: str
    arguments: dict[str, Json] = Field(default_factory=dict)
    step_id: str
    call_idx: int

    def content_id(self) -> str:
        return content_id("call", self)


class ToolResult(Record):
    call_id: str
    success: bool = Field(validation_alias=AliasChoices("success", "ok"))
    result: Json = None
    error: str | None = None
    """The error's code, a colon and its message."""


class EvidenceRef(Identified):
    uri: str
    sha256: Digest
    span: Span
    """Into the document. A support's span is into these bytes."""
    chunk_id: Digest
    content_path: str = ""
    """Where a run directory keeps the bytes."""
    source: str = ""
    document: str = ""
    """The digest of the document's outline."""

    @field_validator("content_path")
    @classmethod
    def _stays_inside(cls, path: str) -> str:
        if path and not is_inner_path(path):
            raise ValueError("it must be a relative path with forward slashes, no '..' and no drive")
        return path

    def content_id(self) -> str:
        return content_id("ev", [self.source, self.span, self.sha256])


def doc_id(source: str) -> str:
    """A JSONL record's own id; else the source."""
    return source.partition(".jsonl#")[2] or source


def corpus_uri(source: str, span: Span) -> str:
    return f"corpus://{doc_id(source)}#{span[0]}-{span[1]}"


def is_inner_path(path: str) -> bool:
    return not {"", ".."} & set(path.split("/")) and not {"\\", ":", "\0"} & set(path)


class Understood(Record):
    type: Literal["understand"] = "understand"
    normalized_question: str
    assumptions: tuple[str, ...] = ()
    task_type: str


class Gathered(Record):
    type: Literal["gather"] = "gather"
    evidence_ids: tuple[str, ...]
    retrieval_queries: tuple[str, ...]
    retrieval_provenance: dict[str, Json]


class Derived(Record):
    type: Literal["derive"] = "derive"
    claim_ids: tuple[str, ...]


class Insufficient(Record):
    """Stands in for `Derived`."""

    type: Literal["insufficient_evidence"] = "insufficient_evidence"
    reason: str
    retrieved: int
    required: int


class Verified(Record):
    type: Literal["verify"] = "verify"
    validated_claim_ids: tuple[str, ...]
    rejected_claim_ids: tuple[str, ...]
    missing_support_claim_ids: tuple[str, ...]


class Finalized(Record):
    type: Literal["finalize"] = "finalize"
    status: Status
    final_claim_ids: tuple[str, ...]
    final_answer: str | None
    uncertainty: str | None


StepOutput = Annotated[
    Understood | Gathered | Derived | Insufficient | Verified | Finalized, Field(discriminator="type")
]


class TraceEventKind(StrEnum):
    STEP_STARTED = "step_started"
    STEP_FINISHED = "step_finished"
    TOOL_CALLED = "tool_called"
    TOOL_RETURNED = "tool_returned"
    EVIDENCE_REGISTERED = "evidence_registered"
    CLAIM_EMITTED = "claim_emitted"


class TraceEventBase(Record):
    idx: int
    step_id: str

    def gist(self) -> object:
        """What the event adds to the trace's id."""
        return self.step_id


class StepStarted(TraceEventBase):
    kind: Literal[TraceEventKind.STEP_STARTED] = TraceEventKind.STEP_STARTED


class StepFinished(TraceEventBase):
    kind: Literal[TraceEventKind.STEP_FINISHED] = TraceEventKind.STEP_FINISHED
    output: StepOutput

    def gist(self) -> object:
        return self.output


class ToolCalled(TraceEventBase):
    kind: Literal[TraceEventKind.TOOL_CALLED] = TraceEventKind.TOOL_CALLED
    call: ToolCall

    def gist(self) -> object:
        return self.call.id


class ToolReturned(TraceEventBase):
    kind: Literal[TraceEventKind.TOOL_RETURNED] = TraceEventKind.TOOL_RETURNED
    result: ToolResult

    def gist(self) -> object:
        return self.result.success


class EvidenceRegistered(TraceEventBase):
    kind: Literal[TraceEventKind.EVIDENCE_REGISTERED] = TraceEventKind.EVIDENCE_REGISTERED
    evidence: EvidenceRef

    def gist(self) -> object:
        return self.evidence.id


class ClaimEmitted(TraceEventBase):
    kind: Literal[TraceEventKind.CLAIM_EMITTED] = TraceEventKind.CLAIM_EMITTED
    claim: Claim

    def gist(self) -> object:
        return self.claim.id


TraceEvent = Annotated[
    StepStarted | StepFinished | ToolCalled | ToolReturned | EvidenceRegistered | ClaimEmitted,
    Field(discriminator="kind"),
]
AnEvent = TypeVar("AnEvent", bound=TraceEventBase)


class Trace(Identified):
    spec_id: str
    plan_id: str
    events: tuple[TraceEvent, ...] = ()
    metadata: dict[str, Json] = Field(default_factory=dict)
    schema_version: Literal[1] = 1
    runtime_protocol_version: Literal[1] = 1
    canonicalization_version: Literal[1] = 1
    fingerprint_algo: Literal["sha256"] = "sha256"

    def content_id(self) -> str:
        return content_id("trace", [self.spec_id, self.plan_id, [event.gist() for event in self.events]])

    def all(self, kind: type[AnEvent]) -> list[AnEvent]:
        return [event for event in self.events if type(event) is kind]


def reasoning_hash(claims: Iterable[Claim]) -> str:
    """Ties each claim to its status. A trace's metadata holds it as `reasoning_sha256`."""
    return fingerprint([f"{claim.id} {claim.status}" for claim in claims])


class Account(Record):
    """A problem, its plan and what came of it: all that the checks need beside the evidence's bytes."""

    spec: ProblemSpec
    plan: Plan
    trace: Trace
