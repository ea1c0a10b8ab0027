"""What `execute_flow` takes and gives, under the names of bijux-canon-runtime."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from canon.core.errors import ContractError
from canon.record.entropy import NonDeterminismPolicy
from canon.record.header import ExecutionBudget, RunMode, RunStatus
from canon.record.manifest import DeterminismLevel, FlowManifest
from canon.record.output import Artifact
from canon.record.plan import ExecutionPlan
from canon.record.policy import VerificationPolicy
from canon.runtime.event_buffer import Observer
from canon.runtime.user_steps import StepSource

if TYPE_CHECKING:
    from canon.export.flow import parts
    from canon.export.flow.views import ExecutionTrace
    from canon.record.output import Failure
    from canon.store.results import Result


class DuckDBExecutionReadStore:
    """Names a store. The file is held only for moments, so any number of processes may share it."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)


class DuckDBExecutionWriteStore(DuckDBExecutionReadStore):
    """Names a store that a run may create and add to."""


class ArtifactStore(Protocol):
    def save(self, artifact: Artifact, content: bytes | None) -> None:
        """Called for each artifact once the run stops. An ephemeral one has no content."""


class InMemoryArtifactStore:
    def __init__(self) -> None:
        self.artifacts: dict[str, Artifact] = {}
        self.contents: dict[str, bytes | None] = {}

    def save(self, artifact: Artifact, content: bytes | None) -> None:
        self.artifacts[artifact.artifact_id], self.contents[artifact.artifact_id] = artifact, content


@dataclass(frozen=True)
class ObservedRun:
    """What the other party says that its run produced. A `FlowRunResult` serves as well."""

    trace: "ExecutionTrace"
    artifacts: Sequence[Artifact]
    evidence: Sequence["parts.RetrievedEvidence"]
    reasoning_bundles: Sequence["parts.ReasoningBundle"]


@dataclass(frozen=True)
class ExecutionConfig:
    mode: RunMode
    determinism_level: DeterminismLevel
    """It has to be the manifest's: the caller says what it expects."""
    verification_policy: VerificationPolicy | None = None
    """Needed in the live, observe and unsafe modes."""
    non_determinism_policy: NonDeterminismPolicy | None = None
    """An operator's ceiling on the entropy of a manifest. Its id and `require_justification` are labels."""
    artifact_store: ArtifactStore | None = None
    """It is given each artifact once the run stops."""
    execution_store: DuckDBExecutionWriteStore | None = None
    execution_read_store: DuckDBExecutionReadStore | None = None
    """Where `resume_run_id` is found. A run goes on in the store where it began."""
    budget: ExecutionBudget | None = None
    observed_run: "ObservedRun | FlowRunResult | None" = None
    """For the observe mode: another party's result. No step is performed, and every check is made again."""
    parent_flow_id: str | None = None
    child_flow_ids: Sequence[str] | None = None
    """Recorded in the trace, like the parent's id."""
    observers: Sequence[Observer] | None = None
    """Each gets every event, once it is on disk."""
    resume_run_id: str | None = None
    strict_determinism: bool = False
    steps: StepSource | None = None
    """A Python file, a module, or functions by name."""


@dataclass(frozen=True)
class ResolvedFlow:
    manifest: FlowManifest
    plan: ExecutionPlan
    spec_version: str = "v1"


@dataclass(frozen=True)
class FlowRunResult:
    """In plan mode there is the resolved flow and nothing else. Look at `status`: a failed run raises nothing."""

    resolved_flow: ResolvedFlow
    trace: "ExecutionTrace | None" = None
    artifacts: tuple[Artifact, ...] = ()
    evidence: tuple["parts.RetrievedEvidence", ...] = ()
    reasoning_bundles: tuple["parts.ReasoningBundle", ...] = ()
    verification_results: tuple["parts.VerificationResult", ...] = ()
    verification_arbitrations: tuple["parts.VerificationArbitration", ...] = ()
    run_id: str | None = None
    status: RunStatus | None = None
    error: "Failure | None" = None
    results: tuple["Result", ...] = ()
    """One for each step."""


def misconfigured(message: str) -> ContractError:
    return ContractError("bad_config", message)
