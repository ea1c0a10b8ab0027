"""A plan as `canon plan --json` prints it, with the keys that bijux-canon-runtime gave its resolved flows."""

from canon.core.canonical import fingerprint
from canon.core.records import Json
from canon.index.contract import CUSTOM_CONTRACT
from canon.record.plan import ExecutionPlan, Step, Task
from canon.record.policy import VerificationPolicy

RESOLVER_ID = "bijux-canon-runtime:v1"
_ARTIFACTS = {
    "answer": ["reason_trace"],
    "check": ["reason_trace"],
    "pipeline": ["agent_trace"],
    "retrieve": [],
    "approval": [],
}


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
        "retrieval_request": request
        and request | {"vector_contract_id": CUSTOM_CONTRACT if "retriever" in contract else contract.get("mode")},
        "declared_entropy_budget": declared["entropy_budget"],
        **{key: declared[key] for key in ("determinism_level", "allowed_variance_class", "nondeterminism_intent")},
    }
