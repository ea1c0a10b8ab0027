"""What a pipeline hands over: its result, and the ordered record of how it got there."""

from enum import StrEnum
from typing import Literal

from pydantic import Field

from canon.agent import API_VERSION
from canon.agent.convergence import Convergence, ConvergenceReason, Verdict
from canon.agent.lifecycle import Definition, Phase, Role
from canon.agent.transcript import ModelMetadata, StopReason
from canon.core.records import Json, Record


class Epistemic(StrEnum):
    CERTAIN = "certain"
    UNCERTAIN = "uncertain"
    CONTRADICTORY = "contradictory"


class Termination(StrEnum):
    COMPLETED = "completed"
    CONVERGENCE = "convergence"
    FAILURE = "failure"
    USER_ABORT = "user_abort"
    RESOURCE_EXHAUSTION = "resource_exhaustion"


ENDINGS = {
    StopReason.USER_INTERRUPTION: (Termination.USER_ABORT, "user_interruption"),
    StopReason.CONVERGENCE_REACHED: (Termination.CONVERGENCE, None),
    StopReason.CONFIDENCE_THRESHOLD_MET: (Termination.COMPLETED, None),
    StopReason.BUDGET_EXCEEDED: (Termination.RESOURCE_EXHAUSTION, "budget_exceeded"),
    StopReason.MAX_ITERATIONS: (Termination.RESOURCE_EXHAUSTION, "max_iterations"),
    StopReason.VERIFICATION_VETO: (Termination.FAILURE, "verification_veto"),
    StopReason.FATAL_FAILURE: (Termination.FAILURE, "fatal_failure"),
    StopReason.EPISTEMIC_FAILURE: (Termination.COMPLETED, "epistemic_uncertainty"),
}
"""Each stop's termination reason and, if it has one, its failure class."""


class TraceError(Record):
    code: str
    message: str


class FailureArtifact(Record):
    failure_class: str
    mode: Literal["TIMEOUT", "TRANSIENT", "VALIDATION_ERROR", "FATAL"] | None = None
    recoverable: bool = False


class Exchange(Record):
    """One attempt at a recorded call. Prompts and replies are named by digest."""

    id: str
    tool: str
    version: str
    shown: dict[str, Json]
    receipt: Json = None
    error: TraceError | None = None
    transient: bool = False
    """The service was busy or out of reach, so this attempt is no receipt."""


class ReplayMetadata(Record):
    input_hash: str
    config_hash: str
    model_id: str
    convergence_hash: str
    contract_version: str = API_VERSION
    model_metadata: ModelMetadata


class TraceEntry(Record):
    """One role's turn."""

    agent_id: Role
    node: str
    phase: Phase
    status: Literal["success", "failed", "aborted"] = "success"
    start_time: str
    end_time: str
    input: dict[str, Json]
    output: dict[str, Json]
    calls: tuple[Exchange, ...] = ()
    scores: dict[str, float]
    decision_artifact: dict[Literal["verdict"], Verdict] | None = None
    error: TraceError | None = None
    failure_artifact: FailureArtifact | None = None
    prompt_hash: str
    """Of its last prompt to a chat model or, if it sent none, of its input."""
    model_hash: str = ""
    run_id: str = ""
    run_fingerprint: str = ""
    replay_metadata: ReplayMetadata | None = None
    stop_reason: StopReason | None = None
    """Only the last entry has this and the next three."""
    termination_reason: Termination | None = None
    epistemic_status: Epistemic | None = None
    epistemic_verdict: Epistemic | None = None


class RunTrace(Record):
    trace_schema_version: Literal[2] = 2
    run_id: str
    """Made from the input, the configuration and the definition."""
    started_at: str
    completed_at: str
    status: Literal[Phase.DONE, Phase.ABORTED]
    task_goal: str
    scope: str | None
    dataset_hash: str | None
    input_hash: str
    context_hash: str
    """Of the documents that were retrieved from."""
    config: dict[str, Json]
    config_hash: str
    pipeline_definition: Definition
    pipeline_definition_hash: str
    agent_versions: dict[Role, str]
    runtime_version: str
    model_metadata: ModelMetadata
    """The model that really answered."""
    replay_status: Literal["REPLAYABLE", "NON_REPLAYABLE"]
    """Whether running again should give the same result. Replay from the record works either way."""
    execution_path: tuple[Phase, ...]
    convergence: Convergence
    convergence_hash: str
    convergence_reason: ConvergenceReason | None
    stop_reason: StopReason
    termination_reason: Termination
    entries: tuple[TraceEntry, ...]


class Line(Record):
    claim_id: str
    depth: int = Field(default=0, ge=0, le=100)
    """How many lines above it introduce it."""


class Section(Record):
    title: str
    lines: tuple[Line, ...]


class Brief(Record):
    """The layout of a brief. Its sentences are the conclusion's claims."""

    sections: tuple[Section, ...] = ()
    open_points: tuple[str, ...] = ()


class PipelineResult(Record):
    status: Literal[Phase.DONE, Phase.ABORTED]
    decision: Verdict
    epistemic_verdict: Epistemic
    confidence: float
    stop_reason: StopReason
    model_metadata: ModelMetadata
    brief: Brief


class Handoff(Record):
    result: PipelineResult
    trace: RunTrace
