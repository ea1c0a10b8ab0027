"""Planning a flow. It opens no store, data or model."""

from collections.abc import Iterable

from canon.app.old_plans import upgraded_manifest
from canon.app.step_kinds import KINDS, resolve
from canon.checks.registry import GATE_NAMES
from canon.core.config_files import unknown
from canon.core.errors import ContractError
from canon.core.records import Json
from canon.index.contract import CONTRACTS
from canon.ingest.versions import extractor_versions
from canon.models.chat.access import set_aside_secrets
from canon.record.entropy import Allowance
from canon.record.manifest import FlowManifest, FlowState
from canon.record.plan import BUILT_IN, ExecutionPlan, Task, Update, check_step_count, parse_subjects

_COLUMNS = {"questions": "question", "statements": "statement", "queries": "query"}


def environment() -> dict[str, str]:
    """The versions of the text extractors. All else that can change a result is in the plan's tasks."""
    return extractor_versions()


def plan_flow(manifest: FlowManifest) -> ExecutionPlan:
    plan = _make_plan(manifest)
    planned = {task.agent: task for task in plan.tasks}
    tasks = {
        agent: task.but(params=_without_secrets(_without_examples(task.params, planned[agent])))
        if task.uses in BUILT_IN
        else task
        for agent, task in manifest.tasks.items()
    }
    return plan.but(manifest=manifest.but(tasks=tasks))


def _without_examples(params: dict[str, Json], task: Task) -> dict[str, Json]:
    """Examples are text of documents, so the manifest in the plan names them by digest."""
    key = next((key for key in _COLUMNS if params.get(key)), None)
    if key is None or not any(subject.examples for subject in task.subjects):
        return params
    items = [
        item | {"examples": [example.to_json() for example in subject.examples]} if subject.examples else item
        for item, subject in zip(params[key], parse_subjects(params[key], _COLUMNS[key]), strict=True)
    ]
    return params | {key: items}


def _without_secrets(params: dict[str, Json]) -> dict[str, Json]:
    """The plan is stored and shown, so an address in its manifest keeps no password or token."""
    kept = dict(params)
    for key, value in params.items():
        if isinstance(value, dict):
            kept[key] = _without_secrets(value)
        elif key == "base_url" and isinstance(value, str):
            kept[key] = set_aside_secrets(value)
    return kept


def updates_for(tasks: Iterable[Task], manifest: FlowManifest, notices: tuple[str, ...] = ()) -> dict[str, Update]:
    """Plan again, from the manifest, those tasks of a stored plan whose reader has a new version.

    `notices` tell of other changes, which bear on every task that reads documents.
    """
    updates, manifest = {}, upgraded_manifest(manifest)
    for task in (task for task in tasks if task.uses in KINDS):
        today, said = resolve(task.agent, manifest), notices
        if today.version != task.version:
            said += (
                f"The plan was made for version {task.version} of the reader of {task.agent}. "
                f"This Canon has version {today.version}, and read with that.",
            )
            task = today.but(needs=task.needs)
        if said:
            updates[task.agent] = Update(task=task.but(subjects=()), notices=said)
    return updates


def _make_plan(manifest: FlowManifest) -> ExecutionPlan:
    if manifest.flow_state not in (FlowState.VALIDATED, FlowState.FROZEN):
        raise _refusal(f"flow_state is {manifest.flow_state}; only a validated or frozen flow can be planned")
    for key, names, known in (
        ("retrieval_contracts", manifest.retrieval_contracts, CONTRACTS),
        ("verification_gates", manifest.verification_gates, GATE_NAMES),
    ):
        if strangers := [name for name in names if name not in known]:
            raise _refusal(f"{key}: {unknown('name', strangers[0], known)}")
    tasks = tuple(resolve(agent, manifest).but(needs=needs) for agent, needs in manifest.schedule().items())
    allowance = Allowance.of(manifest)
    for task in tasks:
        for tool in task.tools:
            if tool.entropy and (violation := allowance.violation(tool.entropy)):
                raise _refusal(f"tasks.{task.agent} calls {tool.name}, which is {tool.entropy.source}: {violation}")
    plan = ExecutionPlan(manifest=manifest, tasks=tasks, environment=environment())
    check_step_count(plan.step_count)
    return plan


def _refusal(reason: str) -> ContractError:
    return ContractError("bad_manifest", f"The manifest cannot be planned: {reason}.")
