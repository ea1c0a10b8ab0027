"""The record that a person reviews before a run."""

from canon.interfaces.cli.show_result import indented
from canon.interfaces.cli.terminal import plain, say
from canon.record.plan import ExecutionPlan, Task
from canon.record.policy import VerificationPolicy

_LISTED = 10


def show_plan(plan: ExecutionPlan, policy: VerificationPolicy | None) -> None:
    show_declarations(plan, policy)
    for task in plan.tasks:
        needs = f", after {', '.join(task.needs)}" if task.needs else ""
        say("", plain(f"{task.agent}: {_describe(task)}{needs}", "bold"))
        for subject in task.subjects[:_LISTED]:
            if subject.text:
                scope = f"  (in {subject.scope})" if subject.scope else ""
                kind = f"  [clause: {subject.clause}]" if subject.clause else ""
                say(indented(plain(f"{subject.id}  {subject.text}{scope}{kind}")))
        if len(task.subjects) > _LISTED:
            say(f"  and {len(task.subjects) - _LISTED:,} more")


def show_declarations(plan: ExecutionPlan, policy: VerificationPolicy | None) -> None:
    manifest = plan.manifest
    data, budget, envelope = manifest.dataset, manifest.entropy_budget, manifest.replay_envelope
    intents = ", ".join(intent.source for intent in manifest.nondeterminism_intent) or "none"
    rows = {
        "Flow": f"{manifest.flow_id} ({manifest.flow_state}), of the tenant {manifest.tenant_id}",
        "Dataset": f"{data.dataset_id} {data.dataset_version} ({data.dataset_state}), at {data.storage_uri}",
        "Dataset hash": data.dataset_hash,
        "Determinism": f"{manifest.determinism_level}; intents: {intents}",
        "Entropy": f"{', '.join(budget.allowed_sources)} up to {budget.max_magnitude}, then {budget.exhaustion_action}",
        "Replay": f"{manifest.replay_mode}, {manifest.replay_acceptability}; claim overlap at least "
        f"{envelope.min_claim_overlap:g}, contradiction delta at most {envelope.max_contradiction_delta}",
        "Retrieval": ", ".join(manifest.retrieval_contracts) or "any",
        "Gates": ", ".join(manifest.verification_gates) or "none",
        "Plan hash": plan.plan_hash,
        "Environment": plan.environment_fingerprint,
    }
    if policy:
        rows["Policy"] = f"{policy.arbitration_policy.rule}; on failure, {policy.failure_mode}"
        rows["Policy hash"] = policy.fingerprint
    show_rows(rows)


def show_rows(rows: dict[str, str]) -> None:
    say(*(plain(f"{label:<14}", "dim") + plain(value) for label, value in rows.items()))


def _describe(task: Task) -> str:
    if task.is_users:
        calls = "" if task.calls is None else f", which may call {', '.join(task.calls) or 'nothing'}"
        return f"your own step {task.uses} (needs --steps){calls}"
    tools = ", ".join(dict.fromkeys(tool.name for tool in task.tools))
    tools += " (needs --steps)" if task.functions else ""
    return f"{task.uses}, calling {tools}" if tools else task.uses
