"""The plan fixes the work, and every choice that can change a result, before anything runs."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from typing import NamedTuple

from canon.checks.flow import GATES
from canon.core.calls import Tool
from canon.core.canonical import fingerprint
from canon.core.config_files import unknown
from canon.core.errors import ContractError
from canon.core.records import Json, Record
from canon.core.settings import settings
from canon.index.contract import Mode
from canon.models.local.catalog import DEFAULTS
from canon.record.entropy import Allowance
from canon.record.manifest import DatasetDescriptor, FlowManifest, FlowState, TaskDeclaration

RESOLVER_ID = "bijux-canon-runtime:v1"
APPROVAL = "approval"
BUILT_IN = ("answer", "check", "retrieve", "pipeline", APPROVAL)


class Subject(NamedTuple):
    """What one step is about: a question, a statement, a query or a goal. Other steps have no text."""

    id: str | int
    text: str | None = None
    scope: str | None = None


class Task(Record):
    """What one agent does, with every default filled in."""

    agent: str
    uses: str
    settings: dict[str, Json]
    subjects: tuple[Subject, ...]
    tools: tuple[Tool, ...] = ()
    """The effects that a built-in step may have."""
    calls: tuple[str, ...] | None = None
    """The names that a user's step may call. None admits any."""
    needs: tuple[str, ...] = ()

    @property
    def is_users(self) -> bool:
        return self.uses not in BUILT_IN

    @property
    def runs_local_models(self) -> bool:
        return any(tool.name in DEFAULTS for tool in self.tools)

    @property
    def reaches_outside(self) -> bool:
        return self.is_users or any(tool.external for tool in self.tools)


@dataclass(frozen=True, slots=True)
class Step:
    index: int
    agent: str
    uses: str
    subject: Subject
    params: dict[str, Json] | None = None
    """What a step without a text was given."""


class ExecutionPlan(Record):
    manifest: FlowManifest
    tasks: tuple[Task, ...]
    """In running order."""
    environment: dict[str, str]
    """The versions of installed parts that can change a result."""

    @cached_property
    def plan_hash(self) -> str:
        return self.hash_over(self.manifest.dataset)

    def hash_over(self, dataset: DatasetDescriptor) -> str:
        """The hash that this plan would have over that dataset. Where the data lies is no part of it."""
        declared = self.manifest.model_dump(mode="json", exclude={"tasks", "dataset"}, exclude_defaults=True)
        data = dataset.model_dump(mode="json", exclude={"storage_uri"}, exclude_defaults=True)
        tasks = [task.model_dump(mode="json", exclude_defaults=True) for task in self.tasks]
        return fingerprint([declared, data, tasks])

    def over(self, dataset: DatasetDescriptor, environment: dict[str, str]) -> "ExecutionPlan":
        """The same work over other data, or with other installed parts."""
        return ExecutionPlan(manifest=self.manifest.but(dataset=dataset), tasks=self.tasks, environment=environment)

    @property
    def environment_fingerprint(self) -> str:
        return fingerprint(self.environment)

    @property
    def step_count(self) -> int:
        return sum(len(task.subjects) for task in self.tasks)

    def steps_by_task(self) -> Iterator[tuple[Task, list[Step]]]:
        indexes = count()
        for task in self.tasks:
            params = task.settings if task.is_users or task.uses == APPROVAL else None
            yield task, [Step(next(indexes), task.agent, task.uses, subject, params) for subject in task.subjects]

    @cached_property
    def steps(self) -> tuple[Step, ...]:
        return tuple(step for _, steps in self.steps_by_task() for step in steps)


Resolver = Callable[[str, TaskDeclaration | None, FlowManifest], Task]
"""Turns an agent's declaration, or the lack of one, into its task."""


def make_plan(manifest: FlowManifest, resolve: Resolver, environment: dict[str, str]) -> ExecutionPlan:
    if manifest.flow_state not in (FlowState.VALIDATED, FlowState.FROZEN):
        raise _refusal(f"flow_state is {manifest.flow_state}; only a validated or frozen flow can be planned")
    for key, names, known in (
        ("retrieval_contracts", manifest.retrieval_contracts, tuple(map(str, Mode))),
        ("verification_gates", manifest.verification_gates, tuple(GATES)),
    ):
        if strangers := [name for name in names if name not in known]:
            raise _refusal(f"{key}: {unknown('name', strangers[0], known)}")
    tasks = tuple(
        resolve(agent, manifest.tasks.get(agent), manifest).but(needs=needs)
        for agent, needs in manifest.schedule().items()
    )
    allowance = Allowance.of(manifest)
    for task in tasks:
        for tool in task.tools:
            if tool.entropy and (violation := allowance.violation(tool.entropy)):
                raise _refusal(f"tasks.{task.agent} calls {tool.name}, which is {tool.entropy.source}: {violation}")
    plan = ExecutionPlan(manifest=manifest, tasks=tasks, environment=environment)
    check_step_count(plan.step_count)
    return plan


def check_step_count(steps: int) -> None:
    if steps > (limit := settings().max_steps):
        raise ContractError(
            "too_many_steps", f"The run has {steps:,} steps, over the limit of {limit:,} (CANON_MAX_STEPS)."
        )


def _refusal(reason: str) -> ContractError:
    return ContractError("bad_manifest", f"The manifest cannot be planned: {reason}.")
