"""The plan fixes the work, and every choice that can change a result, before anything runs."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property, lru_cache
from itertools import count
from operator import not_
from typing import NamedTuple

from pydantic import Field, SerializerFunctionWrapHandler, field_serializer

from canon.core.blobs import Blobs, MissingBlobError
from canon.core.calls import CALCULATE, RETRIEVE, Tool, custom_names
from canon.core.canonical import fingerprint, sha256
from canon.core.config_files import unknown
from canon.core.errors import ContractError
from canon.core.records import Json, Record, without_none
from canon.core.settings import settings
from canon.record.manifest import DatasetDescriptor, FlowManifest

APPROVAL = "approval"
BUILT_IN = ("answer", "check", "retrieve", "pipeline", APPROVAL)
MOST_EXAMPLES = 100


class AnswerType(StrEnum):
    TEXT = "text"
    """The reader tells from the question."""
    YES_NO = "yes_no"
    LIST = "list"
    NAME = "name"
    DATE = "date"
    DURATION = "duration"
    AMOUNT = "amount"
    CLAUSE = "clause"
    CLAUSES = "clauses"
    """Every clause on the subject, each whole."""


class Example(Record):
    """A passage of another document that would answer a question. The plan holds its digest, and a blob its text."""

    sha256: str
    text: str = Field(default="", exclude=True)
    is_lesson: bool = Field(default=False, exclude_if=not_)
    """Its text is no passage, but what was learnt from a review, as JSON. It is kept and erased in the same way."""

    @classmethod
    @lru_cache(maxsize=256)
    def of_lesson(cls, text: str) -> "Example":
        return cls(sha256=sha256(text.encode()), text=text, is_lesson=True)

    @property
    def declared(self) -> Json:
        """As a manifest has it. One whose text is not at hand is named by its digest."""
        return self.to_json() if not self.text else {"lesson": self.text} if self.is_lesson else self.text

    @classmethod
    def of(cls, text: str) -> "Example":
        text = " ".join(text.split())
        return cls(sha256=sha256(text.encode()), text=text)

    def read_from(self, blobs: Blobs) -> "Example":
        """With its text, unless that was erased."""
        with suppress(MissingBlobError):
            return self if self.text else self.but(text=blobs.get(self.sha256).decode())
        return self


class Subject(NamedTuple):
    """What one step is about: a question, a statement, a query or a goal. Other steps have no text."""

    id: str | int
    text: str | None = None
    scope: str | None = None
    answer_type: AnswerType = AnswerType.TEXT
    examples: tuple[Example, ...] = ()
    formula: str | None = None
    """Its value is worked out from those of other rows, and no document is read for it."""
    standard: str | None = None
    fallback: str | None = None
    clause: str | None = None
    """The kind of clause that it is about. Planning fills it in, where the words clearly mean one."""

    @property
    def wording(self) -> str:
        return " ".join((self.text or "").split())

    @property
    def lesson(self) -> Example | None:
        return next((example for example in self.examples if example.is_lesson), None)

    @property
    def width(self) -> int:
        """How many of its fields a plan holds. Plans of 0.1.0 have three and of 0.2.0 five, and hashes rest on that."""
        if any(self[5:]):
            return len(self)
        return 5 if self.examples or self.answer_type is not AnswerType.TEXT else 3


OPTIONAL_TEXTS = Subject._fields[5:]
"""Keys of a question, and columns of a file of them, that hold a text or nothing."""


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

    @field_serializer("subjects", mode="wrap")
    def _briefly(self, subjects: tuple[Subject, ...], dump: SerializerFunctionWrapHandler) -> Json:
        return [row[: one.width] for one, row in zip(subjects, dump(subjects), strict=True)]

    @property
    def is_users(self) -> bool:
        return self.uses not in BUILT_IN

    @property
    def functions(self) -> tuple[str, ...]:
        """The names of the user's functions that it needs: its own step, or its reader and its retriever."""
        return (self.uses,) if self.is_users else custom_names(self.tools)

    @property
    def runs_local_models(self) -> bool:
        return any(not tool.external and tool.name not in (RETRIEVE, CALCULATE.name) for tool in self.tools)

    @property
    def may_reuse_calls(self) -> bool:
        """Only a model's work is worth looking up. A user's function may have changed under the same name."""
        return (self.runs_local_models or self.reaches_outside) and not self.functions

    @property
    def may_reuse_steps(self) -> bool:
        return self.uses in ("answer", "check") and not self.functions

    @property
    def reaches_outside(self) -> bool:
        return self.is_users or any(tool.external for tool in self.tools)


class Update(Record):
    """How a step was really done, where Canon's readers or extractors have changed since the plan was made."""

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
    """The task's `with`, for an approval or a user's step."""

    def with_examples(self, blobs: Blobs) -> "Step":
        examples = tuple(example.read_from(blobs) for example in self.subject.examples)
        return replace(self, subject=self.subject._replace(examples=examples)) if examples else self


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
        """Whether today's plan is this one, or differs from it only because Canon's readers do."""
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
    def examples(self) -> list[Example]:
        """The examples of all its questions, each once."""
        return list({e.sha256: e for task in self.tasks for one in task.subjects for e in one.examples}.values())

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
    """An item without an id is called by its place in the list: `q1`, `q2` and so on."""
    limit = settings().max_question_chars
    keys = (column, "id", "scope", "answer_type", "examples", *OPTIONAL_TEXTS)
    found: dict[tuple[str, str | None], Subject] = {}
    for number, item in enumerate(items, 1):
        fields = item if isinstance(item, dict) else {column: item}
        subject = Subject(fields.get("id", f"q{number}"), fields.get(column), fields.get("scope") or scope)
        named = f"{column.capitalize()} {number}"
        if strangers := sorted(fields.keys() - set(keys)):
            raise _bad(column, f"{named}: {unknown('key', strangers[0], keys)}.")
        if not isinstance(subject.text, str) or not subject.text.strip():
            raise _bad(column, f"{named} is blank. Give it some text, or leave it out.")
        if len(subject.text) > limit:
            message = f"{named} is over the limit of {limit:,} characters (CANON_MAX_QUESTION_CHARS)."
            raise ContractError("too_large", message)
        if type(subject.id) not in (str, int) or not isinstance(subject.scope, str | None):
            raise _bad(column, f"{named}: id and scope have to be text.")
        if "answer_type" in fields or "examples" in fields:
            subject = guided(subject, fields.get("answer_type"), fields.get("examples"), column, named)
        if not fields.keys().isdisjoint(OPTIONAL_TEXTS):
            subject = with_texts(subject, fields, column, named)
        if found.setdefault((str(subject.id), subject.scope), subject) is not subject:
            raise _bad(column, f"{named} repeats the id {subject.id!r}. Give each its own.")
    return tuple(found.values())


def guided(subject: Subject, answer_type: Json, examples: Json, column: str, named: str) -> Subject:
    """Give the subject an answer type and examples as a user wrote them: "Yes/No" will do, as will one a line."""
    kind = "_".join(re.findall(r"[^\W_]+", str(answer_type or "").lower().replace(" or ", " "))) or AnswerType.TEXT
    if kind not in tuple(AnswerType):
        raise _bad(column, f"{named}: {unknown('answer_type', str(answer_type), map(str, AnswerType))}.")
    given = examples.splitlines() if isinstance(examples, str) else examples or []
    if not isinstance(given, list | tuple) or len(given) > MOST_EXAMPLES:
        raise _bad(column, f"{named}: examples has to be a list of at most {MOST_EXAMPLES} passages.")
    found = []
    for example in given:
        if isinstance(example, dict) and example.keys() - {"is_lesson"} == {"sha256"}:
            found.append(Example(sha256=str(example["sha256"]), is_lesson=bool(example.get("is_lesson"))))
        elif isinstance(example, dict) and example.keys() == {"lesson"}:
            found.append(Example.of_lesson(str(example["lesson"])))
        elif not isinstance(example, str) or re.search("[\0\ud800-\udfff]", example):
            raise _bad(column, f"{named}: each example has to be valid text.")
        elif len(example) > (limit := settings().max_question_chars):
            message = f"{named} has an example over the limit of {limit:,} characters (CANON_MAX_QUESTION_CHARS)."
            raise ContractError("too_large", message)
        elif example.strip():
            found.append(Example.of(example))
    return subject._replace(answer_type=AnswerType(kind), examples=tuple(dict.fromkeys(found)))


def with_texts(subject: Subject, fields: Mapping[str, Json], column: str, named: str) -> Subject:
    """Give the subject its `OPTIONAL_TEXTS`. YAML and Excel read a bare yes or no as true or false."""
    texts: dict[str, Json] = {}
    for key in OPTIONAL_TEXTS:
        given = fields.get(key)
        text = ("yes" if given else "no") if isinstance(given, bool) else "" if given is None else str(given)
        if isinstance(given, list | dict) or re.search("[\0\ud800-\udfff]", text):
            raise _bad(column, f"{named}: {key} has to be text.")
        if len(text) > (limit := settings().max_question_chars):
            message = f"{named} has a {key} over the limit of {limit:,} characters (CANON_MAX_QUESTION_CHARS)."
            raise ContractError("too_large", message)
        texts[key] = " ".join(text.split()) or None
    return subject._replace(**texts)


def as_item(subject: Subject, column: str) -> dict[str, Json]:
    """As a manifest declares it."""
    item = {
        "id": subject.id,
        column: subject.text,
        "scope": subject.scope,
        "answer_type": None if subject.answer_type is AnswerType.TEXT else subject.answer_type.value,
        "examples": [example.declared for example in subject.examples] or None,
        **{key: getattr(subject, key) for key in OPTIONAL_TEXTS},
    }
    return without_none(item)


def _bad(column: str, message: str) -> ContractError:
    return ContractError(f"bad_{column}", message)
