"""The rule behind `--each` and `--each-folder`. A manifest keeps it, so that it can be applied to later documents."""

from collections.abc import Collection, Iterable, Sequence
from enum import StrEnum
from itertools import groupby
from typing import Self

from canon.core.records import Json, Record
from canon.record.header import Header
from canon.record.plan import ExecutionPlan, Step, Subject, Task, as_item, check_step_count
from canon.record.scopes import in_scope

COLUMNS = {"answer": "question", "check": "statement"}


class Unit(StrEnum):
    DOCUMENT = "document"
    FOLDER = "folder"


class Each(Record):
    by: Unit
    within: tuple[tuple[str | int, str, str], ...] = ()
    """The id, text and own scope of each question that had one."""

    @classmethod
    def of(cls, by: Unit, asked: Iterable[Subject]) -> Self:
        return cls(by=by, within=tuple((one.id, one.text or "", one.scope) for one in asked if one.scope))

    @property
    def declared(self) -> Json:
        return self.model_dump(mode="json", exclude_defaults=True)

    def expand(self, asked: Sequence[Subject], sources: tuple[str, ...]) -> list[Subject]:
        """One document's questions go together, so that a model can read the document once for all of them.

        A scope that matches nothing stays as it is, so that its question fails in the open.
        """
        groups = [
            (list(questions), self._units(in_scope(scope, sources)) or [scope])
            for scope, questions in groupby(asked, lambda subject: subject.scope)
        ]
        check_step_count(sum(len(questions) * len(units) for questions, units in groups))
        return [one._replace(scope=unit) for questions, units in groups for unit in units for one in questions]

    def follow(self, task: Task, then: Collection[str], now: tuple[str, ...]) -> list[Subject]:
        """The task's questions, put to the documents that are there now. `then` holds the sources that it had."""
        scopes: dict[object, list[str | None]] = {}
        for question_id, text, scope in self.within:
            scopes.setdefault((question_id, text), []).append(scope)
        questions = {(subject.id, subject.text): subject for subject in task.subjects}
        questions |= {(one.id, one.text): one for one in task.subjects if one.lesson}  # Decided cells have none.
        asked = [one._replace(scope=scope) for key, one in questions.items() for scope in scopes.get(key) or [None]]
        never_matched = {subject.scope for subject in task.subjects}.difference(self._units(then))
        return self.expand([one for one in asked if in_scope(one.scope, now) or one.scope in never_matched], now)

    def _units(self, sources: Iterable[str]) -> list[str | None]:
        return list(dict.fromkeys(map(folder_of, sources) if self.by is Unit.FOLDER else sources))


def folder_of(source: str) -> str:
    """A source's scope under `--each-folder`: its top folder, with the slash. A file in no folder stands alone."""
    folder, slash, _ = source.partition(".jsonl#")[0].partition("/")
    return folder + slash if slash else source


def steps_in_input_order(plan: ExecutionPlan) -> Sequence[Step]:
    """An `--each` run works document by document. Its results are listed question by question."""
    declared = plan.manifest.tasks.items()
    by_document = {agent for agent, task in declared if task.uses in COLUMNS and task.params.get("each")}
    firsts: dict[object, int] = {}

    def place(step: Step) -> int:
        question = step.agent, step.subject.id, step.subject.text
        return firsts.setdefault(question, step.index) if step.agent in by_document else step.index

    return sorted(plan.steps, key=place) if by_document else plan.steps


def each_of(header: Header, task: Task, sources: Collection[str]) -> Each | None:
    """0.1.0 did not keep the rule, so a task that puts all its questions to all the sources is taken to have it."""
    declared = header.plan.manifest.tasks.get(task.agent)
    if declared is None or task.uses not in COLUMNS:
        return None
    if rule := declared.params.get("each"):
        return Each.model_validate(rule)
    questions = {(subject.id, subject.text) for subject in task.subjects}
    is_grid = len(task.subjects) == len(questions) * len(sources) and all(one.scope in sources for one in task.subjects)
    return Each(by=Unit.DOCUMENT) if is_grid and (header.format == 1 or len(sources) > 1) else None


def followed(header: Header, then: Collection[str], now: tuple[str, ...]) -> ExecutionPlan:
    """The run's plan, with its `--each` questions put to the sources there are `now`. `then` holds those it had."""
    plan, tasks = header.plan, []
    declared = dict(plan.manifest.tasks)
    for task in plan.tasks:
        each = each_of(header, task, then)
        if each and (subjects := each.follow(task, then, now)) and set(subjects) != set(task.subjects):
            column = COLUMNS[task.uses]
            items = {f"{column}s": [as_item(one, column) for one in subjects], "each": each.declared}
            declared[task.agent] = declared[task.agent].but(params=declared[task.agent].params | items)
            tasks.append(task.but(subjects=tuple(subjects)))
        else:
            tasks.append(task)
    return ExecutionPlan(manifest=plan.manifest.but(tasks=declared), tasks=tuple(tasks), environment=plan.environment)
