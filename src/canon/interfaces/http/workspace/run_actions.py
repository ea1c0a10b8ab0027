"""What a person does to a run. Whatever sets it going answers at once, and the page follows."""

from functools import partial

from fastapi import Request, Response
from starlette.concurrency import run_in_threadpool

from canon.app import resume, review
from canon.app.options import Options
from canon.app.sources import folder_changes
from canon.core.errors import ContractError
from canon.interfaces.http import guard
from canon.interfaces.http.guard import Calling
from canon.interfaces.http.runs import ApprovalBody
from canon.interfaces.http.server import Caller
from canon.interfaces.http.workspace import held, kept_questionnaire, starts
from canon.record.events import EventType
from canon.record.output import Approval
from canon.review.choices import Choice
from canon.store.run import StoredRun

router = guard.router("workspace", "/workspace/runs/{run_id}")


class EitherApproval(ApprovalBody):
    approved: bool


class NamedChoice(Choice, guard.ByPerson):
    pass


@router.post("/stop", status_code=204)
def stop(run_id: str, body: guard.ByPerson, caller: Calling) -> None:
    """The run pauses at the end of its step."""
    run = starts.find(run_id, caller.options) or caller.options.store().locate(run_id)
    if activity := caller.server.queue.activities.get(run.run_id):
        activity.stopped_by = caller.name(body.by)


@router.post("/resume", status_code=204)
async def go_on(run_id: str, caller: Calling) -> None:
    if starts.find(run_id, caller.options):
        starts.submit(starts.failed(run_id, caller.options), caller.server)
    else:
        run = await run_in_threadpool(caller.open, run_id)
        await caller.leave(partial(_resumed, run.run_id), run.run_id)


def _resumed(run_id: str, options: Options) -> StoredRun:
    held.record_if_ended(run := resume.resume(run_id, options), options)
    return run


@router.post("/discard", status_code=204)
def discard(run_id: str, caller: Calling) -> None:
    """Only one that never started, and so has no record."""
    starts.discard(run_id, caller.options)


@router.post("/decision", status_code=204)
async def decide(run_id: str, body: EitherApproval, caller: Calling) -> None:
    run_id = await run_in_threadpool(_undecided, run_id, body.digest, caller)
    given = body.model_dump(exclude={"by"})
    await caller.leave(partial(resume.decide, run_id, by=caller.name(body.by), **given), run_id)


def _undecided(run_id: str, digest: str | None, caller: Caller) -> str:
    """A second person is told so even if they agree, because their name will not be in the record."""
    run = caller.open(run_id)
    for event in run.events():
        if event.event_type is EventType.HUMAN_INTERVENTION:
            made = Approval.model_validate_json(event.content)
            if made.digest == digest:
                verb = "approved" if made.approved else "rejected"
                raise ContractError("already_decided", f"{made.by} has already {verb} this, so yours was not recorded.")
    return run.run_id


@router.post("/update", status_code=202)
def bring_up_to_date(run_id: str, caller: Calling) -> dict[str, str]:
    run = caller.options.store().locate(run_id)
    if folder_changes(run, caller.options)[1]:
        raise ContractError("another_dataset", "The folder now holds other documents. Start a new review of them.")
    return {"run_id": starts.update(run, caller)}


@router.post("/learn", status_code=202)
def ask_undecided_again(run_id: str, caller: Calling) -> dict[str, str]:
    run = caller.options.store().locate(run_id)
    work = starts.AskAgain(learn_from=run.run_id)
    return {"run_id": starts.begin(work, run.name, run.summary.first_question, caller).run_id}


@router.post("/results", status_code=204)
def decide_result(run_id: str, body: NamedChoice, caller: Calling) -> None:
    """As the review's own routes do, but without reading the run again, and also before the run has ended."""
    choice, by = Choice(**body.model_dump(exclude={"by", "label"}), label="Not recorded"), caller.name(body.by)
    with caller.follow(run_id) as followed:
        run, documents = followed.run, followed.documents
        if not run.summary.status.is_final:
            held.hold(followed, choice, by, caller.options)
            return
    review.decide(run, [choice], by, caller.options, documents)


@router.put("/questionnaire", status_code=204)
async def keep_questionnaire(
    run_id: str, name: str, request: Request, caller: Calling, column: str | None = None
) -> None:
    content, about = await request.body(), kept_questionnaire.About(name=name, column=column)
    run_id = await run_in_threadpool(starts.whole_id, run_id, caller.options)
    await run_in_threadpool(kept_questionnaire.keep, run_id, content, about, caller.options)


@router.get("/questionnaire")
def questionnaire_as_it_came(run_id: str, caller: Calling) -> Response:
    content = kept_questionnaire.content(starts.whole_id(run_id, caller.options), caller.options)
    return Response(content, media_type="application/octet-stream")
