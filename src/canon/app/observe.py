"""Verifying a run that someone else executed, under one's own policy and into one's own store."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Protocol

from canon.app.options import Options
from canon.app.recording import RunRequest, start
from canon.core.blobs import MissingBlobError
from canon.core.errors import ContractError
from canon.export.flow import parts
from canon.export.flow.views import ExecutionTrace
from canon.record.claims import Finding, Outcome
from canon.record.contents import step_contents
from canon.record.header import ReplayKind, RunMode
from canon.record.history import History
from canon.record.output import Artifact
from canon.runtime.executor import Services
from canon.store.run import RunSummary, StoredRun


class Observed(Protocol):
    """What the other party says that its run produced."""

    @property
    def trace(self) -> ExecutionTrace | None: ...
    @property
    def artifacts(self) -> Sequence[Artifact]: ...
    @property
    def evidence(self) -> Sequence[parts.RetrievedEvidence]: ...
    @property
    def reasoning_bundles(self) -> Sequence[parts.ReasoningBundle]: ...


def observe(observed: Observed, request: RunRequest, options: Options) -> StoredRun:
    """No step is performed. Each output is taken from the observed events, and every check is made on it again."""
    if observed.trace is None or not observed.trace.finalized:
        raise ContractError("bad_config", "observed_run has to be a run that has ended.")
    theirs = _stored(observed.trace)
    if not theirs.header.plan.is_same_work(request.plan):
        raise ContractError("plan_changed", "observed_run was made under another plan than this manifest's.")
    steps = list(theirs.steps())
    derived = {
        "artifacts": (made for made, _ in parts.artifacts(theirs)),
        "evidence": parts.evidence(steps, theirs.summary.tenant_id),
        "reasoning_bundles": parts.bundles(theirs),
    }
    untrue = ", ".join(key for key, items in derived.items() if _differ(items, getattr(observed, key)))
    outcome, detail = (Outcome.FAILED, f"the trace does not bear out its {untrue}") if untrue else (Outcome.PASSED, "")
    findings = [Finding(check="observed_run_matches_trace", outcome=outcome, detail=detail)]
    return _verify_again(theirs, findings, request, options)


def _differ(derived: Iterable[object], given: Iterable[object]) -> bool:
    """Whether the two differ. They count as different if content that the trace names is missing."""
    with suppress(MissingBlobError):
        return list(derived) != list(given)
    return True


def observe_latest(request: RunRequest, options: Options) -> StoredRun:
    """Observe the newest live run of this plan that has ended in one's own store."""
    store = options.store(request.plan.manifest.tenant_id)
    runs = store.find(plan_hash=request.plan.plan_hash, mode=RunMode.LIVE.value)
    if theirs := next((run for run in runs if run.summary.status.is_final), None):
        return _verify_again(theirs, [], request, options)
    raise ContractError("nothing_to_observe", "No live run of this plan has ended in this store. Run it first.")


def _verify_again(theirs: StoredRun, findings: list[Finding], request: RunRequest, options: Options) -> StoredRun:
    request = replace(
        request,
        plan=request.plan.with_tasks(theirs.header.plan.tasks),
        replay_source=theirs.replay_source(ReplayKind.OBSERVED),
    )
    dataset = theirs.header.dataset.but(home=None)  # It does not say where the dataset lies now.
    header = request.header(dataset, options).but(code=theirs.header.code, format=theirs.header.format)
    store = options.store(request.plan.manifest.tenant_id)
    store.create()
    store.check_dataset(request.plan.manifest.dataset, header.dataset.hash)
    services = Services(replay_source=request.replay_source, input_findings=findings, observers=options.observers)
    return start(header, _contents(theirs), store, services)


def _stored(trace: ExecutionTrace) -> StoredRun:
    events = tuple(trace.events)
    header = History(events, trace.flow_id).header
    return StoredRun(RunSummary.of(header, events[0], events[-1]), lambda: iter(events), trace.blobs)


def _contents(run: StoredRun) -> Iterator[bytes]:
    """The run's blobs. A missing one is left out, and the checks that need it then fail."""
    digests = [
        run.header.dataset.inventory,
        *(c.digest for record in run.steps() for c in step_contents(record, run.blobs)),
    ]
    for digest in dict.fromkeys(digests):
        with suppress(MissingBlobError):
            yield run.blobs.get(digest)
