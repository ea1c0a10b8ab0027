"""Verifying a run that someone else executed, under one's own policy and into one's own store."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from canon.app.options import Options
from canon.app.run import RunRequest, services_for, start
from canon.audit.validate.run import references
from canon.compat.runtime import parts
from canon.compat.runtime.views import ExecutionTrace
from canon.core.blobs import MissingBlobError
from canon.core.errors import ContractError
from canon.record.claims import Finding
from canon.record.header import ReplayKind, RunMode
from canon.record.history import History
from canon.record.v1.rules import finding
from canon.store.run import RunSummary, StoredRun

if TYPE_CHECKING:
    from canon.compat.runtime.execute_flow import FlowRunResult, ObservedRun


def observe(observed: "ObservedRun | FlowRunResult", request: RunRequest, options: Options) -> StoredRun:
    """No step is performed. Each output is taken from the observed events, and every check is made on it again."""
    if observed.trace is None or not observed.trace.finalized:
        raise ContractError("bad_config", "observed_run has to be a run that has ended.")
    theirs = _stored(observed.trace)
    if theirs.header.plan.plan_hash != request.plan.plan_hash:
        raise ContractError("plan_changed", "observed_run was made under another plan than this manifest's.")
    steps = list(theirs.steps())
    derived = {
        "artifacts": parts.artifacts(steps),
        "evidence": parts.evidence(steps, theirs.summary.tenant_id),
        "reasoning_bundles": parts.bundles(steps),
    }
    untrue = ", ".join(key for key, items in derived.items() if list(items) != list(getattr(observed, key)))
    findings = [finding("observed_run_matches_trace", untrue and f"the trace does not bear out its {untrue}")]
    return _verify_again(theirs, findings, request, options)


def observe_latest(request: RunRequest, options: Options) -> StoredRun:
    """Observe the newest live run of this plan that has ended in one's own store."""
    store = options.store(request.plan.manifest.tenant_id)
    runs = store.find(plan_hash=request.plan.plan_hash, mode=RunMode.LIVE.value)
    if theirs := next((run for run in runs if run.summary.status.is_final), None):
        return _verify_again(theirs, [], request, options)
    raise ContractError("nothing_to_observe", "No live run of this plan has ended in this store. Run it first.")


def _verify_again(theirs: StoredRun, findings: list[Finding], request: RunRequest, options: Options) -> StoredRun:
    request = replace(request, replay_source=theirs.replay_source(ReplayKind.OBSERVED))
    header = request.header(theirs.header.dataset, options).but(code=theirs.header.code)
    store = options.store(request.plan.manifest.tenant_id)
    store.database.create()
    store.check_dataset(request.plan.manifest.dataset, header.dataset.hash)
    with services_for((), None, {}, options) as services:
        checks = replace(services.checks, flow=findings)
        return start(
            header, _contents(theirs), store, replace(services, checks=checks, replay_source=request.replay_source)
        )


def _stored(trace: ExecutionTrace) -> StoredRun:
    events = tuple(trace.events)
    header = History(events, trace.flow_id).header
    return StoredRun(RunSummary.of(header, events[0], events[-1]), lambda: iter(events), trace.blobs)


def _contents(run: StoredRun) -> Iterator[bytes]:
    """What cannot be had is left out. The checks that need it are then skipped, which is no pass."""
    digests = [run.header.dataset.inventory, *(d for record in run.steps() for d in references(record, run.blobs))]
    for digest in dict.fromkeys(digests):
        with suppress(MissingBlobError):
            yield run.blobs.get(digest)
