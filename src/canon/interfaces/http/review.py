"""Deciding on a run's results, and signing it."""

from typing import Annotated

from fastapi import Query, Request
from pydantic import Field

from canon.app import review, review_list
from canon.core.records import Record
from canon.interfaces.http import guard
from canon.interfaces.http.guard import ByPerson, Calling
from canon.interfaces.http.server import Caller
from canon.interfaces.spreadsheet import Imported, import_sheet
from canon.record.claims import Status
from canon.record.review import Review, ReviewSummary
from canon.review.choices import Choice, StepFinder, Verb
from canon.review.happenings import Happening, happenings
from canon.review.quotes import GivenQuote
from canon.review.results import Run, decisions_on
from canon.store.results import Result

router = guard.router("review", "/api/v1/runs/{run_id}/review")


class OnResult(ByPerson):
    id: str | int
    scope: str | None = None
    note: str = ""
    replaces: str | None = None
    """The `review.decision` that the person saw, or empty for none. Any other gives 409."""


class Correction(OnResult):
    answer: str | None = None
    status: Status | None = None
    quotes: tuple[str | GivenQuote, ...] = ()


class ManyDecisions(ByPerson):
    decisions: tuple[Choice, ...] = Field(min_length=1)


class Signing(ByPerson):
    note: str = ""
    digest: str | None = None
    """`review.digest`, as the person saw it. Any other gives 409."""


class DecidedResults(Record):
    results: list[Result]


class DecisionHistory(Record):
    decisions: list[Review]


class Happenings(Record):
    history: list[Happening]


@router.get("")
@router.get("/show", include_in_schema=False)
def show_review(run_id: str, caller: Calling) -> Run:
    """The results with their reviews, and the signatures."""
    return Run.of(caller.open(run_id))


@router.get("/history")
def review_history(
    run_id: str, caller: Calling, result_id: Annotated[str, Query(alias="id")], scope: str | None = None
) -> DecisionHistory:
    """Every decision on one result, oldest first."""
    run = caller.open(run_id)
    return DecisionHistory(decisions=decisions_on(run, StepFinder(run.header.plan).find(result_id, scope)))


@router.post("/accept")
def accept_result(run_id: str, caller: Calling, body: OnResult) -> Result:
    """Agree with what Canon found."""
    return _decide(run_id, caller, Verb.ACCEPT, body)


@router.post("/take")
def take_passage(run_id: str, caller: Calling, body: OnResult) -> Result:
    """Take the passage that is shown as "Possibly" for the answer."""
    return _decide(run_id, caller, Verb.TAKE, body)


@router.post("/correct")
def correct_result(run_id: str, caller: Calling, body: Correction) -> Result:
    """Give another answer or status."""
    return _decide(run_id, caller, Verb.CORRECT, body)


@router.post("/confirm")
def confirm_result(run_id: str, caller: Calling, body: OnResult) -> Result:
    """Say that a stale decision still holds, or take the one that is suggested."""
    return _decide(run_id, caller, Verb.CONFIRM, body)


@router.post("/reopen")
def reopen_result(run_id: str, caller: Calling, body: OnResult) -> Result:
    """Withdraw a decision. It stays in the record."""
    return _decide(run_id, caller, Verb.REOPEN, body)


@router.post("/decisions")
def decide_results(run_id: str, caller: Calling, body: ManyDecisions) -> DecidedResults:
    """Record many decisions, or none of them."""
    results = review.decide(caller.open(run_id), body.decisions, caller.name(body.by), caller.options)
    return DecidedResults(results=results)


FILE_BODY = {
    "required": True,
    "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}},
}


@router.post("/import", openapi_extra={"requestBody": FILE_BODY})
async def import_file(
    run_id: str, request: Request, caller: Calling, by: str = "", edits_by: str | None = None, as_named: bool = False
) -> Imported:
    """Record what was accepted and corrected in a workbook or a CSV file, which is the body: all of it, or nothing."""
    content, name = await request.body(), caller.name(by)
    return await caller.do(
        lambda options: import_sheet(caller.open(run_id), content, name, options, edits_by, as_named)
    )


@router.post("/sign")
def sign_run(run_id: str, caller: Calling, body: Signing | None = None) -> ReviewSummary:
    """Sign the run as it now stands."""
    body = body or Signing()
    return review.sign(caller.open(run_id), caller.name(body.by), caller.options, body.note, body.digest)


@router.get("/happenings")
def review_happenings(run_id: str, caller: Calling) -> Happenings:
    """Every decision, signature and erasure of the review, oldest first."""
    return Happenings(history=happenings(caller.open(run_id)))


@router.post("/archive", status_code=204)
def archive_run(run_id: str, caller: Calling, undo: bool = False) -> None:
    """Take the review off the lists, or with `undo` put it back. Its record stays."""
    store = caller.options.store()
    review_list.archive(store.locate(run_id), store, undo=undo)


def _decide(run_id: str, caller: Caller, verb: Verb, body: OnResult) -> Result:
    choice = Choice(verb=verb, **body.model_dump(exclude={"by"}))
    return review.decide(caller.open(run_id), [choice], caller.name(body.by), caller.options)[0]
