"""What each built-in task takes under `with`, and the task that the plan makes of it. Nothing here is heavy."""

from typing import Annotated

from pydantic import ConfigDict, Field

from canon.core.config_files import unknown, validate
from canon.core.errors import ContractError
from canon.core.records import Json, Record
from canon.core.settings import settings
from canon.index.contract import Contract, Mode
from canon.index.library import tool
from canon.readers.interface import ReadingKind
from canon.readers.registry import choose, dump
from canon.record.manifest import FlowManifest, TaskDeclaration
from canon.record.plan import APPROVAL, BUILT_IN, Subject, Task

Items = Annotated[list[Json], Field(min_length=1)]
"""Each a text, or an object with the text and optionally `id` and `scope`."""


class _Retrieving(Record):
    scope: str | None = None
    mode: Mode | None = None
    top_k: int | None = Field(default=None, ge=1, le=1000)


class _Retrieve(_Retrieving):
    query: str | None = None
    queries: Items | None = None


class _Reading(_Retrieving):
    reader: str = "local"
    base_url: str | None = None
    min_confidence: float | None = None
    options: dict[str, Json] = {}


class _Answer(_Reading):
    questions: Items


class _Check(_Reading):
    statements: Items


class _Pipeline(_Retrieving):
    model_config = ConfigDict(extra="allow")

    goal: str | None = None


class _Approval(Record):
    message: str | None = None


def resolve(agent: str, declared: TaskDeclaration | None, manifest: FlowManifest) -> Task:
    declared = declared or TaskDeclaration(uses="pipeline")
    uses, params, where = declared.uses, declared.params, f"tasks.{agent}.with"
    if uses not in BUILT_IN:
        return Task(agent=agent, uses=uses, settings=params, subjects=(Subject(agent),), calls=declared.calls)
    if declared.calls is not None:
        raise ContractError("bad_manifest", f"tasks.{agent}.calls is for steps of your own; remove it.")
    if uses == APPROVAL:
        validate(_Approval, params, "manifest", where)
        return Task(agent=agent, uses=uses, settings=params, subjects=(Subject(agent),))
    make = {"retrieve": _retrieve, "pipeline": _pipeline}.get(uses, _read)
    return make(agent, declared, manifest, where)


def _read(agent: str, declared: TaskDeclaration, manifest: FlowManifest, where: str) -> Task:
    job = ReadingKind(declared.uses)
    column = "question" if job is ReadingKind.ANSWER else "statement"
    given: _Reading = validate(_Answer if job is ReadingKind.ANSWER else _Check, declared.params, "manifest", where)
    reader = choose(
        given.reader, job, base_url=given.base_url, min_confidence=given.min_confidence, options=given.options
    )
    reader = reader.but(retrieval=_contract(reader.retrieval, given, manifest, where))
    return Task(
        agent=agent,
        uses=declared.uses,
        settings=dump(reader),
        subjects=subjects(declared.params[f"{column}s"], column, given.scope),
        tools=(tool(reader.retrieval), *reader.tools()),
    )


def _retrieve(agent: str, declared: TaskDeclaration, manifest: FlowManifest, where: str) -> Task:
    given = validate(_Retrieve, declared.params, "manifest", where)
    if (given.query is None) == (given.queries is None):
        raise ContractError("bad_manifest", f"{where}: give either query or queries.")
    contract = _contract(Contract(), given, manifest, where)
    asked = subjects(given.queries or [given.query], "query", given.scope)
    return Task(agent=agent, uses=declared.uses, settings=contract.to_json(), subjects=asked, tools=(tool(contract),))


def _pipeline(agent: str, declared: TaskDeclaration, manifest: FlowManifest, where: str) -> Task:
    from canon.brief import config as pipeline

    given = validate(_Pipeline, declared.params, "manifest", where)
    config = pipeline.resolve(given.model_extra or {})
    config = config.but(retrieval=_contract(config.retrieval, given, manifest, where))
    goal = pipeline.DEFAULT_GOAL if given.goal is None else given.goal
    return Task(
        agent=agent,
        uses=declared.uses,
        settings=config.to_json(),
        subjects=subjects([{"id": agent, "goal": goal}], "goal", given.scope),
        tools=tuple(dict.fromkeys((tool(config.retrieval), *config.tools()))),
    )


def _contract(default: Contract, given: _Retrieving, manifest: FlowManifest, where: str) -> Contract:
    """A manifest that declares retrieval contracts admits no others."""
    admitted = manifest.retrieval_contracts or tuple(Mode)
    mode = given.mode or (default.mode if default.mode in admitted else Mode(admitted[0]))
    if mode not in admitted:
        raise ContractError(
            "bad_manifest", f"{where}.mode is {mode}; add it to retrieval_contracts, or use {admitted[0]}."
        )
    return Contract.model_validate(default.to_json() | {"mode": mode, "top_k": given.top_k or default.top_k})


def subjects(items: list[Json], column: str, scope: str | None = None) -> tuple[Subject, ...]:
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
