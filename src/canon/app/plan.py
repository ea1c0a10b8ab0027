"""Planning a flow. It opens no store, data or model."""

import os
from pathlib import Path

from canon.app.tasks import resolve
from canon.core.canonical import fingerprint
from canon.core.config_files import load
from canon.core.records import Json
from canon.ingest.versions import extractor_versions
from canon.models.chat.access import set_aside_secrets
from canon.record.manifest import FlowManifest
from canon.record.plan import BUILT_IN, RESOLVER_ID, ExecutionPlan, Step, Task, make_plan
from canon.record.policy import VerificationPolicy


def load_manifest(path: str | os.PathLike[str]) -> FlowManifest:
    manifest = load(FlowManifest, Path(path), "manifest")
    manifest._folder = str(Path(path).resolve().parent)
    return manifest


def load_policy(path: str | os.PathLike[str]) -> VerificationPolicy:
    return load(VerificationPolicy, Path(path), "policy")


def environment() -> dict[str, str]:
    """Models and prompts are pinned in the plan's tasks, which leaves the code that turns files into passages."""
    return extractor_versions()


def plan_flow(manifest: FlowManifest) -> ExecutionPlan:
    plan = make_plan(manifest, resolve, environment())
    tasks = {
        agent: task.but(params=_without_secrets(task.params)) if task.uses in BUILT_IN else task
        for agent, task in manifest.tasks.items()
    }
    return plan.but(manifest=manifest.but(tasks=tasks))


def _without_secrets(params: dict[str, Json]) -> dict[str, Json]:
    """The plan is stored and shown, so the manifest in it keeps no key."""
    kept = {key: value for key, value in params.items() if key != "api_key"}
    for key, value in kept.items():
        if isinstance(value, dict):
            kept[key] = _without_secrets(value)
        elif isinstance(value, str) and key in ("base_url", "endpoint"):
            kept[key] = set_aside_secrets(value)
    return kept


def review_record(plan: ExecutionPlan, policy: VerificationPolicy | None) -> dict[str, Json]:
    """What a person looks over before a run."""
    declared = plan.manifest.model_dump(mode="json", exclude={"tasks"})
    return {
        "spec_version": "v1",
        **declared,
        "tasks": {task.agent: task.model_dump(mode="json", exclude={"agent", "subjects"}) for task in plan.tasks},
        "steps": (_step(step, task, declared) for task, steps in plan.steps_by_task() for step in steps),
        "environment": plan.environment,
        "environment_fingerprint": plan.environment_fingerprint,
        "plan_hash": plan.plan_hash,
        "policy_fingerprint": policy.fingerprint if policy else None,
        "resolution_metadata": {"resolver_id": RESOLVER_ID},
    }


def _step(step: Step, task: Task, declared: dict[str, Json]) -> dict[str, Json]:
    subject, contract = step.subject, task.settings.get("retrieval", task.settings)
    request = {"query": subject.text, "scope": subject.scope, "top_k": contract.get("top_k")} if subject.text else None
    return {
        "spec_version": "v1",
        "step_index": step.index,
        "step_type": "agent",
        "agent_id": step.agent,
        "uses": step.uses,
        "id": subject.id,
        "question": subject.text,
        "scope": subject.scope,
        "inputs_fingerprint": fingerprint([step.uses, subject, task.settings]),
        "declared_dependencies": task.needs,
        "expected_artifacts": _ARTIFACTS.get(step.uses, ["output"]),
        "agent_invocation": {"agent_id": step.agent, "uses": step.uses},
        "retrieval_request": request and request | {"vector_contract_id": contract.get("mode")},
        "declared_entropy_budget": declared["entropy_budget"],
        **{key: declared[key] for key in ("determinism_level", "allowed_variance_class", "nondeterminism_intent")},
    }


_ARTIFACTS = {
    "answer": ["reason_trace"],
    "check": ["reason_trace"],
    "pipeline": ["agent_trace"],
    "retrieve": [],
    "approval": [],
}
