"""The modes of `execute_flow` that need a store."""

from canon.app.observe import observe
from canon.app.options import Options
from canon.app.recording import RunRequest, raise_if_stopped_by_hand
from canon.app.resume import resume
from canon.app.run import run_flow
from canon.export.flow import parts
from canon.export.flow.views import ExecutionTrace
from canon.interfaces.python_flow_types import (
    ArtifactStore,
    ExecutionConfig,
    FlowRunResult,
    ResolvedFlow,
    misconfigured,
)
from canon.record.header import ExecutionBudget, RunMode
from canon.record.output import ArtifactScope
from canon.record.plan import ExecutionPlan
from canon.review.results import results
from canon.store.run import StoredRun


def execute(plan: ExecutionPlan, config: ExecutionConfig) -> StoredRun:
    if config.execution_store is None:
        raise misconfigured(f"The {config.mode} mode needs an execution_store: DuckDBExecutionWriteStore(path).")
    if (config.mode == RunMode.OBSERVE) != (config.observed_run is not None):
        raise misconfigured("The observe mode needs an observed_run, and no other mode takes one.")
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
            raise misconfigured("To resume, execution_read_store and execution_store have to name the same file.")
        return resume(config.resume_run_id, options, request)
    return observe(config.observed_run, request, options) if config.observed_run else run_flow(request, options)


def flow_result(resolved: ResolvedFlow, run: StoredRun, artifact_store: ArtifactStore | None) -> FlowRunResult:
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
