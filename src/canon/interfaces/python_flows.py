"""`execute_flow`: all five modes from Python, in the terms of bijux-canon-runtime."""

from canon.app.plan import environment, plan_flow
from canon.core.config_files import unknown
from canon.interfaces.python_flow_types import ExecutionConfig, FlowRunResult, ResolvedFlow, misconfigured
from canon.record.header import RunMode
from canon.record.manifest import DeterminismLevel, FlowManifest
from canon.record.plan import ExecutionPlan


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
        raise misconfigured(
            "Give execute_flow exactly one of manifest, from load_manifest, and resolved_flow, from an earlier result."
        )
    config = config or ExecutionConfig(RunMode.LIVE, DeterminismLevel.STRICT)
    if config.determinism_level != (declared := plan.manifest.determinism_level):
        raise misconfigured(f"determinism_level is {config.determinism_level}, and the manifest's is {declared}.")
    if config.mode not in tuple(RunMode):
        raise misconfigured(f"{unknown('mode', config.mode, RunMode)}.")
    if config.non_determinism_policy:
        config.non_determinism_policy.check(plan.manifest)
    resolved = resolved_flow or ResolvedFlow(plan.manifest, plan)
    if config.mode == RunMode.PLAN:
        return FlowRunResult(resolved)
    if plan.environment != environment():
        raise misconfigured("The flow was resolved with other versions of the text extractors. Resolve it again.")
    from canon.interfaces.python_flow_runs import execute, flow_result

    return flow_result(resolved, execute(plan, config), config.artifact_store)
