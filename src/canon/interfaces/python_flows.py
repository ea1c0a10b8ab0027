"""`execute_flow`: all five modes from Python, in the terms of bijux-canon-runtime."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from canon.app.options import Options
from canon.app.plan import environment, plan_flow
from canon.core.config_files import unknown
from canon.core.errors import ContractError
from canon.record.entropy import NonDeterminismPolicy
from canon.record.header import ExecutionBudget, RunMode, RunStatus
from canon.record.manifest import DeterminismLevel, FlowManifest
from canon.record.output import Artifact, ArtifactScope
from canon.record.plan import ExecutionPlan
from canon.record.policy import VerificationPolicy
from canon.runtime.event_buffer import Observer
from canon.runtime.user_steps import StepSource

if TYPE_CHECKING:
    from canon.export.flow import parts
    from canon.export.flow.views import ExecutionTrace
    from canon.record.output import Failure
    from canon.store.results import Result
    from canon.store.run import StoredRun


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


def execute_flow(
    manifest: FlowManifest | None = None,
    *,
    resolved_flow: ResolvedFlow | ExecutionPlan | None = None,
    config: ExecutionConfig | None = None,
) -> FlowRunResult:
    """Takes exactly one of a manifest and a resolved flow or its plan. With no config the run is live and strict."""
    if isinstance(resolved_flow, ExecutionPlan):
        resolved_flow = ResolvedFlow(resolved_flow.manifest, resolved_flow)
    if isinstance(manifest, FlowManifest) and resolved_flow is None:
        plan = plan_flow(manifest)
    elif isinstance(resolved_flow, ResolvedFlow) and manifest is None:
        plan = resolved_flow.plan
    else:
        raise _misconfigured(
            "Give execute_flow exactly one of manifest, from load_manifest, and resolved_flow, from an earlier result."
        )
    config = config or ExecutionConfig(RunMode.LIVE, DeterminismLevel.STRICT)
    if config.determinism_level != (declared := plan.manifest.determinism_level):
        raise _misconfigured(f"determinism_level is {config.determinism_level}, and the manifest's is {declared}.")
    if config.mode not in tuple(RunMode):
        raise _misconfigured(f"{unknown('mode', config.mode, RunMode)}.")
    if config.non_determinism_policy:
        config.non_determinism_policy.check(plan.manifest)
    resolved = resolved_flow or ResolvedFlow(plan.manifest, plan)
    if config.mode == RunMode.PLAN:
        return FlowRunResult(resolved)
    if plan.environment != environment():
        raise _misconfigured("The flow was resolved with other versions of the text extractors. Resolve it again.")
    return _result(resolved, _execute(plan, config), config.artifact_store)


def _execute(plan: ExecutionPlan, config: ExecutionConfig) -> "StoredRun":
    from canon.app.observe import observe
    from canon.app.recording import RunRequest
    from canon.app.resume import resume
    from canon.app.run import run_flow

    if config.execution_store is None:
        raise _misconfigured(f"The {config.mode} mode needs an execution_store: DuckDBExecutionWriteStore(path).")
    if (config.mode == RunMode.OBSERVE) != (config.observed_run is not None):
        raise _misconfigured("The observe mode needs an observed_run, and no other mode takes one.")
    options = Options(
        db_path=config.execution_store.path,
        tenant_id=plan.manifest.tenant_id,
        steps=config.steps,
        strict=config.strict_determinism,
        budget=config.budget or ExecutionBudget(),
        observers=config.observers or (),
    )
    request = RunRequest(
        plan=plan,
        policy=config.verification_policy,
        mode=RunMode(config.mode),
        nondeterminism_policy=config.non_determinism_policy,
        parent_flow_id=config.parent_flow_id,
        child_flow_ids=tuple(config.child_flow_ids or ()),
    )
    if config.resume_run_id:
        if (config.execution_read_store or config.execution_store).path.resolve() != options.store_path.resolve():
            raise _misconfigured("To resume, execution_read_store and execution_store have to name the same file.")
        return resume(config.resume_run_id, options, request)
    return observe(config.observed_run, request, options) if config.observed_run else run_flow(request, options)


def _result(resolved: ResolvedFlow, run: "StoredRun", artifact_store: ArtifactStore | None) -> FlowRunResult:
    from canon.app.recording import raise_if_stopped_by_hand
    from canon.export.flow import parts
    from canon.export.flow.views import ExecutionTrace
    from canon.review.results import results

    raise_if_stopped_by_hand(run)
    steps = list(run.steps())
    artifacts = list(parts.artifacts(run))
    if artifact_store:
        for made, content in artifacts:
            is_kept = made.scope is not ArtifactScope.EPHEMERAL
            artifact_store.save(made, content or run.blobs.get(made.content_hash) if is_kept else None)
    return FlowRunResult(
        resolved_flow=resolved,
        trace=ExecutionTrace.of(run).loaded(),
        artifacts=tuple(made for made, _ in artifacts),
        evidence=tuple(parts.evidence(steps, run.summary.tenant_id)),
        reasoning_bundles=tuple(parts.bundles(run)),
        verification_results=tuple(parts.verification_results(run)),
        verification_arbitrations=tuple(parts.arbitrations(run)),
        run_id=run.run_id,
        status=run.standing.status,
        error=run.standing.error,
        results=tuple(results(run)),
    )


def _misconfigured(message: str) -> ContractError:
    return ContractError("bad_config", message)
