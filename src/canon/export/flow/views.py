"""A run in the shapes that bijux-canon gave it. These are views: nothing here is stored."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, fields, replace
from typing import Self

import orjson

from canon.audit.diff.comparison import Comparison
from canon.core.blobs import Blobs
from canon.core.calls import RETRIEVE
from canon.core.records import Json
from canon.export.flow.parts import artifacts, bundles, evidence, verification_results
from canon.export.flow.resolved_plan import RESOLVER_ID
from canon.record.events import Event
from canon.record.manifest import (
    Acceptability,
    DatasetDescriptor,
    DeterminismLevel,
    Exhaustion,
    FlowState,
    ReplayEnvelope,
    ReplayMode,
)
from canon.review.results import run_json
from canon.store.run import StoredRun


@dataclass(frozen=True)
class ExecutionTrace:
    """Its collections are iterators that read the store, until `loaded` makes them tuples."""

    spec_version: str
    flow_id: str
    tenant_id: str
    parent_flow_id: str | None
    child_flow_ids: tuple[str, ...]
    flow_state: FlowState
    determinism_level: DeterminismLevel
    replay_mode: ReplayMode
    replay_acceptability: Acceptability
    dataset: DatasetDescriptor
    replay_envelope: ReplayEnvelope
    allow_deprecated_datasets: bool
    environment_fingerprint: str
    plan_hash: str
    trace_hash: str
    verification_policy_fingerprint: str | None
    resolver_id: str
    events: Iterable[Event]
    tool_invocations: Iterable[dict[str, Json]]
    entropy_usage: Iterable[dict[str, Json]]
    claim_ids: Iterable[str]
    contradiction_count: int
    arbitration_decision: str
    finalized: bool
    entropy_exhausted: bool
    entropy_exhaustion_action: Exhaustion | None
    non_certifiable: bool
    blobs: Blobs = field(repr=False, compare=False)
    """The content that the events name, so that the run can be verified by someone with another store."""

    @classmethod
    def of(cls, run: StoredRun) -> Self:
        header, standing, manifest = run.header, run.standing, run.header.plan.manifest
        names = {declared.name for declared in fields(cls)}
        return cls(
            **{name: value for name, value in manifest if name in names},
            spec_version="v1",
            parent_flow_id=header.parent_flow_id,
            child_flow_ids=header.child_flow_ids,
            environment_fingerprint=header.plan.environment_fingerprint,
            plan_hash=header.plan_hash,
            trace_hash=standing.trace_hash,
            verification_policy_fingerprint=header.policy_fingerprint,
            resolver_id=RESOLVER_ID,
            events=run.events(),
            tool_invocations=_invocations(run),
            entropy_usage=_entropy_usage(run),
            claim_ids=(name for r in run.steps() if r.output and not r.error for name in r.output.conclusion.standing),
            contradiction_count=standing.contradiction_count,
            arbitration_decision=standing.decision or "none",
            finalized=standing.status.is_final,
            entropy_exhausted=standing.exhaustion is not None,
            entropy_exhaustion_action=standing.exhaustion,
            non_certifiable=standing.non_certifiable,
            blobs=run.blobs,
        )

    def loaded(self) -> Self:
        read: dict[str, Json] = {name: tuple(part) for name, part in vars(self).items() if isinstance(part, Iterator)}
        return replace(self, **read)


def _invocations(run: StoredRun) -> Iterator[dict[str, Json]]:
    for record in run.steps():
        for effect in record.effects:
            outcome = effect.error.code if effect.error else "served" if effect.served else "success"
            call = {"tool_id": effect.tool, "version": effect.version, "call_id": effect.call, "tokens": effect.tokens}
            yield {"step_index": record.step.index, **call, "outcome": outcome}


def _entropy_usage(run: StoredRun) -> Iterator[dict[str, Json]]:
    for record in run.steps() if any(task.reaches_outside for task in run.header.plan.tasks) else ():
        for effect in record.effects:
            if effect.entropy:
                yield {"step_index": record.step.index, "tool_id": effect.tool, **effect.entropy.to_json()}


def trace_json(run: StoredRun) -> dict[str, Json]:
    keys = {name: value for name, value in vars(ExecutionTrace.of(run)).items() if name != "blobs"}
    keys["events"] = (event.with_payload(orjson.Fragment(event.content)) for event in run.events())
    return keys | {"mode": run.header.mode, "chain_head": run.summary.chain_head}


def live_json(run: StoredRun) -> dict[str, Json]:
    """The keys that bijux-canon's `run` printed."""
    manifest, used = run.header.plan.manifest, list(_entropy_usage(run))
    requests = (effect.shown for record in run.steps() for effect in record.effects if effect.tool == RETRIEVE)
    return {
        "trace": trace_json(run),
        "determinism_level": manifest.determinism_level,
        "replay_acceptability": manifest.replay_acceptability,
        "determinism_profile": {"determinism_level": manifest.determinism_level},
        "dataset": manifest.dataset,
        "non_determinism_summary": {"uses": len(used), "sources": sorted({use["source"] for use in used})},
        "entropy_used": used,
        "artifact": (artifact for artifact, _ in artifacts(run)),
        "retrieval_requests": requests,
        "retrieval_evidence": evidence(run.steps(), manifest.tenant_id),
        "reasoning_claims": (claim for bundle in bundles(run) for claim in bundle.claims),
        "verification": verification_results(run),
    }


def replay_json(original: StoredRun, run: StoredRun, comparison: Comparison) -> dict[str, Json]:
    """Here `warnings` are the differences that are allowed; the dataset's are under `dataset_warnings`."""
    document = run_json(run)
    origin = {"replay_of": original.run_id, "dataset_warnings": document["warnings"]}
    return document | origin | comparison.to_json() | {"trace": trace_json(run)}
