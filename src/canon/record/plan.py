"""The plan fixes the work, and every choice that can change a result, before anything runs."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from typing import NamedTuple

from canon.core.calls import CALCULATE, RETRIEVE, Tool
from canon.core.canonical import fingerprint
from canon.core.config_files import unknown
from canon.core.errors import ContractError
from canon.core.records import Json, Record
from canon.core.settings import settings
from canon.record.manifest import DatasetDescriptor, FlowManifest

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
    version: int = 1
    """Of the reader, or other code, that the settings are for."""

    @property
    def is_users(self) -> bool:
        return self.uses not in BUILT_IN

    @property
    def runs_local_models(self) -> bool:
        return any(not tool.external and tool.name not in (RETRIEVE, CALCULATE.name) for tool in self.tools)

    @property
    def reaches_outside(self) -> bool:
        return self.is_users or any(tool.external for tool in self.tools)


class Update(Record):
    """How a step of an older plan was really done, by a Canon that has other readers or extractors."""

    task: Task
    """Without its list of subjects."""
    notices: tuple[str, ...]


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

    def is_outdated(self, today: "ExecutionPlan") -> bool:
        """Whether today's plan is of the same declarations, and differs because Canon's readers do."""
        declared = [plan.manifest.model_dump(mode="json", exclude={"dataset"}) for plan in (self, today)]
        versions = [[task.version for task in plan.tasks] for plan in (self, today)]
        return declared[0] == declared[1] and versions[0] != versions[1]

    def is_same_work(self, today: "ExecutionPlan") -> bool:
        ours = self.hash_over(today.manifest.dataset)
        return today.plan_hash == self.plan_hash or (self.is_outdated(today) and ours == self.plan_hash)

    def with_tasks(self, tasks: tuple[Task, ...]) -> "ExecutionPlan":
        return ExecutionPlan(manifest=self.manifest, tasks=tasks, environment=self.environment)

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


def check_step_count(steps: int) -> None:
    if steps > (limit := settings().max_steps):
        raise ContractError(
            "too_many_steps", f"The run has {steps:,} steps, over the limit of {limit:,} (CANON_MAX_STEPS)."
        )


def parse_subjects(items: list[Json], column: str, scope: str | None = None) -> tuple[Subject, ...]:
    """One without an id is `q` and its place in the list."""
    limit = settings().max_question_chars
    found: dict[tuple[str, str | None], Subject] = {}
    for number, item in enumerate(items, 1):
        fields = item if isinstance(item, dict) else {column: item}
        subject = Subject(fields.get("id", f"q{number}"), fields.get(column), fields.get("scope") or scope)
        named = f"{column.capitalize()} {number}"
        if strangers := sorted(fields.keys() - {column, "id", "scope"}):
            raise _bad(column, f"{named}: {unknown('key', strangers[0], (column, 'id', 'scope'))}.")
        if not isinstance(subject.text, str) or not subject.text.strip():
            raise _bad(column, f"{named} is blank. Give it some text, or leave it out.")
        if len(subject.text) > limit:
            message = f"{named} is over the limit of {limit:,} characters (CANON_MAX_QUESTION_CHARS)."
            raise ContractError("too_large", message)
        if type(subject.id) not in (str, int) or not isinstance(subject.scope, str | None):
            raise _bad(column, f"{named}: id and scope have to be text.")
        if found.setdefault((str(subject.id), subject.scope), subject) is not subject:
            raise _bad(column, f"{named} repeats the id {subject.id!r}. Give each its own.")
    return tuple(found.values())


def _bad(column: str, message: str) -> ContractError:
    return ContractError(f"bad_{column}", message)
