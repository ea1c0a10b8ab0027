"""Where a new review's questions come from: a sheet, a ready or a saved list, or an earlier run."""

import re
from collections.abc import Iterable
from pathlib import Path

from fastapi import Request
from pydantic import Field
from starlette.concurrency import run_in_threadpool

from canon.app.question_files import Column, read_questions
from canon.app.question_lists import TITLES, question_list
from canon.app.questionnaires import UnclearError
from canon.core.blobs import Blobs
from canon.core.canonical import sha256
from canon.core.errors import ContractError
from canon.core.records import Json
from canon.interfaces.http import guard
from canon.interfaces.http.ask import AskBody, CheckBody, Subjects, request_of
from canon.interfaces.http.guard import Calling
from canon.interfaces.http.questionnaires import as_file
from canon.interfaces.http.server import Caller, write_whole
from canon.interfaces.http.workspace import starts
from canon.interfaces.questionnaire.filling import SUFFIXES
from canon.interfaces.report.matrix import Matrix
from canon.interfaces.report.wording import natural
from canon.record.plan import Subject, as_item, parse_subjects

router = guard.router("workspace", "/workspace")

_CHOICES = {"docs", "reader", "we", "name", "include", "exclude"}


class SavedList(guard.Body):
    title: str = Field(min_length=1, max_length=100)
    job: Column
    items: Subjects


@router.post("/sheet")
async def read_sheet(job: Column, name: str, request: Request, column: str | None = None) -> dict[str, Json]:
    """Nothing is kept. Where it takes a person to pick the column, there are `headers` and no `items`."""
    try:
        with as_file(await request.body(), name) as path:
            found = await run_in_threadpool(read_questions, path, job, column)
    except ContractError as error:
        if isinstance(error.__cause__, UnclearError) and error.__cause__.headers:
            return {"headers": error.__cause__.headers}
        raise
    return {
        "items": _items((question.subject for question in found.questions), job),
        "warnings": [warning.replace(str(path), name).partition("; --")[0] for warning in found.warnings],
        "headers": found.headers,
        "may_fill": path.suffix.lower() in SUFFIXES,
        "has_room": any(re.search("answer|response|yes|comment", header, re.IGNORECASE) for header in found.headers),
    }


@router.get("/lists")
def lists(job: Column, caller: Calling) -> dict[str, Json]:
    saved = (SavedList.model_validate_json(path.read_bytes()) for path in _folder(caller, job).glob("*.json"))
    found = [own.to_json() | {"is_saved": True} for own in sorted(saved, key=lambda own: natural(own.title))]
    for name, title in TITLES.items() if job == "question" else ():
        subjects = (question.subject for question in read_questions(question_list(name)).questions)
        found.append({"title": title, "items": _items(subjects, job)})
    return {"lists": found}


@router.post("/lists", status_code=201)
def save_list(body: SavedList, caller: Calling) -> dict[str, str]:
    parse_subjects(list(body.items), body.job)
    if (path := _file(caller, body.job, body.title)).exists():
        raise ContractError("name_taken", "A list of this name is already saved. Give another name.")
    write_whole(path, body)
    return {"title": body.title}


@router.delete("/lists")
def delete_list(job: Column, title: str, caller: Calling) -> dict[str, str]:
    _file(caller, job, title).unlink(missing_ok=True)
    return {"title": title}


@router.get("/runs/{run_id}/request")
def earlier_request(run_id: str, caller: Calling) -> dict[str, Json]:
    """The choices that would start a run like this one."""
    start = starts.find(run_id, caller.options)
    if start and isinstance(work := start.work, AskBody | CheckBody):
        job: Column = "question" if isinstance(work, AskBody) else "statement"
        spread = "each" if work.each else "each_folder" if work.each_folder else "together"
        items = _items(request_of(work, caller.access).subjects, job)
        return {"job": job, "items": items, "spread": spread} | work.model_dump(include=_CHOICES)
    run = caller.open(start.earlier if start else run_id)
    plan, location = run.header.plan, Path(run.header.dataset.location)
    uses = "answer" if any(task.uses == "answer" for task in plan.tasks) else "check"
    subjects = [step.subject for step in plan.steps if step.uses == uses]
    job, spread = "question" if uses == "answer" else "statement", "together"
    if grid := Matrix.of(plan):
        spread = "each_folder" if any(scope.endswith("/") for scope, _ in grid.rows) else "each"
        subjects = list({subject.text: subject._replace(scope=None) for subject in subjects}.values())
    subjects = [_with_examples_read(subject, run.blobs) for subject in subjects]
    docs = location.resolve().relative_to(caller.access.root).as_posix() if caller.access.holds(location) else "."
    we = next(filter(None, (task.settings.get("we") for task in plan.tasks)), None)
    declared = next(iter(plan.manifest.tasks.values())).params if plan.manifest.tasks else {}
    chosen = {"reader": declared.get("reader"), "we": we, "name": run.header.name}
    selection = plan.manifest.dataset.model_dump(include={"include", "exclude"})
    return {"docs": docs, "job": job, "items": _items(subjects, job), "spread": spread} | chosen | selection


def _with_examples_read(subject: Subject, blobs: Blobs) -> Subject:
    examples = (example.read_from(blobs) for example in subject.examples)
    return subject._replace(examples=tuple(example for example in examples if example.text and not example.is_lesson))


def _items(subjects: Iterable[Subject], job: Column) -> list[dict[str, Json]]:
    return [as_item(subject, job) for subject in subjects]


def _folder(caller: Caller, job: Column) -> Path:
    return caller.home / "lists" / job


def _file(caller: Caller, job: Column, title: str) -> Path:
    return _folder(caller, job) / f"{sha256(title.casefold().encode())[:32]}.json"
