"""Running and replaying a declared flow. The caller says what it expects, and is refused if the flow says otherwise."""

from dataclasses import dataclass, replace
from typing import Annotated, Literal

from fastapi import Depends, Header, Response

from canon.app.declarations import load_manifest, load_policy
from canon.app.observe import observe_latest
from canon.app.options import Options
from canon.app.plan import plan_flow
from canon.app.recording import RunRequest
from canon.app.replay import replay
from canon.app.run import run_flow
from canon.audit.diff.comparison import Comparison
from canon.core.errors import ContractError
from canon.core.records import Record
from canon.interfaces.http import guard
from canon.interfaces.http.errors import as_json
from canon.interfaces.http.guard import Calling
from canon.record.header import RunMode
from canon.record.manifest import Acceptability, DeterminismLevel, FlowManifest
from canon.record.output import Failure
from canon.review.results import Run
from canon.store.results import Result
from canon.store.run import StoredRun

router = guard.router("flows", "/api/v1/flows")

_Word = Annotated[str, Header(pattern=r"^[A-Za-z0-9._:-]+$", max_length=256)]
_MODES = {"live": RunMode.LIVE, "dry": RunMode.DRY_RUN, "observer": RunMode.OBSERVE}
_STATUSES = {"rejected": "failed", "interrupted": "cancelled"}


@dataclass
class _Headers:
    x_agentic_gate: _Word
    x_determinism_level: Annotated[DeterminismLevel, Header()]
    x_policy_fingerprint: _Word

    def check(self, manifest: FlowManifest, policy_fingerprint: str | None) -> None:
        _agree("X-Determinism-Level", self.x_determinism_level, manifest.determinism_level, "headers_disagree")
        if policy_fingerprint:
            _agree("X-Policy-Fingerprint", self.x_policy_fingerprint, policy_fingerprint, "headers_disagree")

    def recorded_in(self, options: Options) -> Options:
        return replace(options, labels={**options.labels, "gate": self.x_agentic_gate})


class FlowRun(guard.Body):
    flow_manifest: str
    """A file under the data root."""
    policy: str | None = None
    """By default the policy.json beside the manifest."""
    inputs_fingerprint: str
    """The `plan_hash` that `canon plan` prints."""
    policy_fingerprint: str
    dataset_id: str
    run_mode: Literal["live", "dry", "observer"]
    """`observer` verifies the newest live run of this plan again, and performs no step."""


class FlowReplay(guard.Body):
    run_id: str
    expected_plan_hash: str
    acceptability_threshold: Acceptability
    """The loosest that the caller takes. The original run's own acceptability judges the replay."""
    observer_mode: bool
    """Replay from the record alone."""


class FlowOutcome(Record):
    run_id: str
    flow_id: str
    status: Literal["completed", "failed", "cancelled", "waiting"]
    """A replay that is not acceptable has failed."""
    determinism_class: DeterminismLevel
    environment_fingerprint: str
    replay_acceptability: Acceptability
    artifact_count: int
    plan_hash: str
    trace_hash: str
    error: Failure | None
    results: tuple[Result, ...]
    comparison: Comparison | None


@router.post("/run", response_model=FlowOutcome)
async def run(body: FlowRun, headers: Annotated[_Headers, Depends()], caller: Calling) -> Response:
    """Run a manifest under its policy."""

    def work(options: Options) -> Response:
        access = caller.access
        path = access.locate(body.flow_manifest)
        manifest = load_manifest(path)
        options.tenant(manifest.tenant_id)
        access.admit_manifest(manifest)
        policy = load_policy(access.locate(body.policy or str(path.parent / "policy.json")))
        request = RunRequest(plan_flow(manifest), policy, _MODES[body.run_mode])
        headers.check(manifest, policy.fingerprint)
        _agree("policy_fingerprint", body.policy_fingerprint, policy.fingerprint)
        _agree("inputs_fingerprint", body.inputs_fingerprint, request.plan.plan_hash)
        _agree("dataset_id", body.dataset_id, manifest.dataset.dataset_id)
        perform = observe_latest if request.mode is RunMode.OBSERVE else run_flow
        return _outcome(perform(request, headers.recorded_in(options)))

    return await caller.do(work)


@router.post("/replay", response_model=FlowOutcome)
async def replay_run(body: FlowReplay, headers: Annotated[_Headers, Depends()], caller: Calling) -> Response:
    """Run a stored plan again, and judge the two runs against each other."""

    def work(options: Options) -> Response:
        was = caller.open(body.run_id).header
        declared, ranks = was.plan.manifest.replay_acceptability, list(Acceptability)
        headers.check(was.plan.manifest, was.policy_fingerprint)
        _agree("expected_plan_hash", body.expected_plan_hash, was.plan_hash)
        if ranks.index(body.acceptability_threshold) < ranks.index(declared):
            _agree("acceptability_threshold", body.acceptability_threshold, declared)
        done = replay(was.run_id, headers.recorded_in(options), recorded=body.observer_mode)
        return _outcome(done.run, done.comparison)

    return await caller.do(work)


def _agree(name: str, given: str, actual: str, code: str = "request_disagrees") -> None:
    if given != actual:
        raise ContractError(code, f"{name} is {given}, and the flow has {actual}. Review it again with `canon plan`.")


def _outcome(stored: StoredRun, comparison: Comparison | None = None) -> Response:
    run, plan = Run.of(stored), stored.header.plan
    outcome = FlowOutcome(
        run_id=run.run_id,
        flow_id=plan.manifest.flow_id,
        status="failed" if comparison and comparison.diff else _STATUSES.get(run.status, run.status.value),
        determinism_class=plan.manifest.determinism_level,
        environment_fingerprint=plan.environment_fingerprint,
        replay_acceptability=plan.manifest.replay_acceptability,
        artifact_count=sum(record.spending["artifact"] for record in stored.steps()),
        plan_hash=run.plan_hash,
        trace_hash=run.trace_hash,
        error=run.error,
        results=run.results,
        comparison=comparison,
    )
    return as_json(outcome)
