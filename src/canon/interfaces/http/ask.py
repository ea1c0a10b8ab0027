"""`ask` and `check`."""

from dataclasses import replace
from functools import partial
from typing import Annotated, Any

from fastapi import Header, Response
from pydantic import Field

from canon.app.access_limits import AccessLimits
from canon.app.ask import AskRequest, inquire
from canon.app.declarations import load_policy
from canon.app.options import Options
from canon.app.question_lists import question_list
from canon.core.records import Record
from canon.index.contract import Mode
from canon.interfaces.http import guard
from canon.interfaces.http.errors import as_json
from canon.interfaces.http.guard import Calling
from canon.interfaces.http.runs import outcome
from canon.interfaces.http.server import Caller
from canon.reason.clauses.kinds import KindOfClause, clauses
from canon.reason.readers.interface import ReadingKind
from canon.record.header import RunStatus
from canon.review.results import Run
from canon.store.run import StoredRun

router = guard.router("ask", "/api/v1")

Prefer = Annotated[str, Header(description="With `respond-async`, the answer is 202 as soon as the run is on disk.")]
Subjects = Annotated[list[str | dict[str, str | int | list[str] | None]], Field(min_length=1)]


class _Choices(guard.Body):
    docs: str
    """A folder or a file under the data root."""
    reader: str | None = None
    each: bool = False
    each_folder: bool = False
    we: str | None = Field(default=None, max_length=1000)
    """The party that "we" means in a question."""
    learn_from: str | None = None
    """A run whose decisions teach the same questions."""
    policy: str | None = None
    """A file under the data root."""
    min_confidence: float | None = Field(default=None, ge=0, le=1)
    mode: Mode | None = None
    top_k: int | None = Field(default=None, ge=1, le=1000)
    dataset_id: str | None = None
    name: str | None = Field(default=None, max_length=200)
    """Of the review. By default, its dataset's id."""
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()


class AskBody(_Choices):
    questions: Subjects | str
    """Each a text, or an object with `question` and optionally `id` and `scope`. Or the name of a ready list."""


class CheckBody(_Choices):
    statements: Subjects
    """Each a text, or an object with `statement` and optionally `id` and `scope`."""


class Accepted(Record):
    run_id: str
    status: RunStatus = RunStatus.RUNNING


_ANSWERS: dict[str, Any] = {"response_model": Run, "responses": {202: {"model": Accepted}}}


@router.post("/ask", **_ANSWERS)
async def ask(body: AskBody, caller: Calling, prefer: Prefer = "") -> Response:
    """Answer questions from documents. Look at `status`: a run that failed is a 200 too."""
    return await _respond(body, caller, prefer)


@router.post("/check", **_ANSWERS)
async def check(body: CheckBody, caller: Calling, prefer: Prefer = "") -> Response:
    """Check whether documents support or contradict statements."""
    return await _respond(body, caller, prefer)


@router.get("/clauses")
def list_clauses(caller: Calling) -> dict[str, list[KindOfClause]]:
    """The kinds of clause that a question may name under `clause`."""
    return {"clauses": clauses()}


async def _respond(body: AskBody | CheckBody, caller: Caller, prefer: str) -> Response:
    work = partial(answered, body)
    if "respond-async" not in prefer.lower():
        return await caller.do(lambda options: outcome(work(options)))
    run_id = await caller.leave(work)
    headers = {"Location": f"/api/v1/runs/{run_id}", "Preference-Applied": "respond-async"}
    return as_json(Accepted(run_id=run_id), 202, headers)


def answered(body: AskBody | CheckBody, options: Options) -> StoredRun:
    assert options.access
    policy = options.access.locate(body.policy) if body.policy else None
    request = request_of(body, options.access).without(policy)
    return inquire(request, replace(options, name=body.name), load_policy(policy) if policy else None)


def request_of(body: AskBody | CheckBody, access: AccessLimits) -> AskRequest:
    job = ReadingKind.ANSWER if isinstance(body, AskBody) else ReadingKind.CHECK
    subjects = body.questions if isinstance(body, AskBody) else body.statements
    reader, base_url = access.choose(body.reader)
    rest = body.model_dump(include=_Choices.model_fields.keys() - {"docs", "reader", "policy", "name"})
    typed, file = ((), question_list(subjects)) if isinstance(subjects, str) else (subjects, None)
    return AskRequest(job, access.locate(body.docs), typed, file, reader=reader, base_url=base_url, **rest)
