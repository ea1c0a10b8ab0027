"""Running a finished run again, and judging the two against each other."""

from dataclasses import dataclass, replace
from pathlib import Path

from canon.app.options import Options
from canon.app.recording import RunRequest, StartedRunError, start
from canon.audit.diff.comparison import Comparison, compare
from canon.core.errors import CanonError, ContractError
from canon.record.header import ExecutionBudget, ReplayKind, RunMode, RunStatus
from canon.record.manifest import FlowManifest
from canon.record.policy import VerificationPolicy
from canon.runtime.executor import Services
from canon.store.run import StoredRun
from canon.store.store import Store


@dataclass(frozen=True)
class Replay:
    original: StoredRun
    run: StoredRun
    comparison: Comparison


def replay(
    reference: str,
    options: Options,
    *,
    manifest: FlowManifest | None = None,
    policy: VerificationPolicy | None = None,
    recorded: bool = False,
    against: Path | None = None,
) -> Replay:
    if recorded and against:
        raise ContractError("bad_usage", "--recorded reads no documents, so it cannot go with --against.")
    store = options.store(manifest.tenant_id if manifest else None)
    original = store.open(reference)
    if not original.standing.status.is_final:
        raise ContractError("run_unfinished", f"Run {original.run_id} is {original.summary.status}. Finish it first.")
    was = original.header
    plan = was.plan
    if manifest:
        from canon.app.plan import plan_flow  # It loads the readers, which a recorded replay does without.

        plan = plan_flow(manifest)
    request = RunRequest(
        plan=plan.with_tasks(was.plan.tasks) if manifest and was.plan.is_outdated(plan) else plan,
        policy=policy or was.policy,
        mode=RunMode.LIVE if was.mode is RunMode.OBSERVE and not recorded else was.mode,
        nondeterminism_policy=was.nondeterminism_policy,
        parent_flow_id=was.parent_flow_id,
        child_flow_ids=was.child_flow_ids,
        preset=None if manifest else was.preset,
        replay_source=original.replay_source(
            ReplayKind.RECORDED if recorded else ReplayKind.AGAINST if against else ReplayKind.LIVE
        ),
    )
    options = replace(options, strict=options.strict or was.strict, name=options.name or was.name)
    store.enter_if_ended(original)
    if recorded:
        run = _from_the_record(original, request, store, replace(options, budget=ExecutionBudget()))
    else:
        from canon.app.replay_live import over_documents

        location = against or (None if manifest else Path(was.dataset.location))
        budget = was.budget if options.budget == ExecutionBudget() else options.budget
        run = over_documents(original, location, request, store, replace(options, budget=budget))
    if run.standing.status is RunStatus.INTERRUPTED and (error := run.standing.error):
        raise StartedRunError(CanonError(error.code, "The replay was interrupted, so it has no verdict."), run)
    return Replay(original, run, compare(original, run))


def _from_the_record(original: StoredRun, request: RunRequest, store: Store, options: Options) -> StoredRun:
    """Every result is derived again from what its reader proposed. No reader, index or extractor is even loaded."""
    was = original.header
    original.check_is_whole("be replayed from the record")
    if not was.plan.is_same_work(request.plan):
        raise ContractError("plan_changed", "--recorded re-derives the stored plan, and this manifest gives another.")
    dataset = store.datasets().identity_of(original.summary).stamped(was.dataset)
    header = replace(request, plan=was.plan).header(dataset, options).but(code=was.code, format=was.format)
    services = Services(replay_source=request.replay_source, observers=options.observers, progress=options.progress)
    return start(header, (), store, services)
