"""Finding runs, and starting one."""

from datetime import datetime
from typing import Annotated

from fastapi import Query

from canon.app.ask import estimate
from canon.app.recording import review_name
from canon.app.review_list import ReviewList
from canon.core.records import Json
from canon.interfaces.http import guard
from canon.interfaces.http.ask import AskBody, CheckBody, request_of
from canon.interfaces.http.guard import Calling
from canon.interfaces.http.workspace import starts
from canon.interfaces.http.workspace.run_view import start_view
from canon.interfaces.report import labels
from canon.record.header import ReplayKind, RunStatus
from canon.store.run import StoredRun

router = guard.router("workspace", "/workspace/runs")

_FIRST = {RunStatus.WAITING: 0, RunStatus.RUNNING: 1, RunStatus.INTERRUPTED: 2}
_LISTED = {"run_id", "status", "started_at", "name", "dataset_id", "first_question", "steps"}
_PROGRESS = {"results", "decided", "stale", "signatures"}


@router.get("")
def find_runs(
    caller: Calling, find: str = "", limit: Annotated[int, Query(ge=1)] = 30, archived: bool = False
) -> dict[str, Json]:
    """Those that wait for a person come first, and otherwise the newest."""
    waiting, reviews = [] if archived else starts.waiting(caller.options), ReviewList(caller.options.store())
    runs = {start.run_id: start_view(start, caller.server) for start in waiting}
    stored = {run.run_id: run for run in reviews.runs(archived=archived)}
    for run in (reviews.named(run.summary) for run in stored.values()):
        origin = run.replay_form and ("brought up to date" if run.replay_form is ReplayKind.AGAINST else "repeated")
        more = {"origin": origin, "folder": caller.folder(run.folder), "signers": reviews.signers(run.run_id)}
        runs[run.run_id] = run.model_dump(include=_LISTED) | more
    found = [run for run in runs.values() if _has(run, stored.get(run["run_id"]), find.casefold().split())]
    found.sort(key=lambda run: run["started_at"], reverse=True)
    found.sort(key=lambda run: _FIRST.get(run["status"], len(_FIRST)))
    for shown in (run for run in found[:limit] if run["run_id"] in stored):
        shown |= reviews.listed(stored[shown["run_id"]]).model_dump(include=_PROGRESS)
    return {"runs": found[:limit], "total": len(found), "has_archived": reviews.has_archived}


def _has(run: dict[str, Json], stored: StoredRun | None, words: list[str]) -> bool:
    """Its questions take a reading of the run, so they are looked at last."""
    left = [word for word in words if word not in _searched(run)]
    asked = {step.subject.text for step in stored.unverified_header.plan.steps} if left and stored else ()
    return all(word in " ".join(filter(None, asked)).casefold() for word in left)


def _searched(run: dict[str, Json]) -> str:
    day = f"{datetime.fromisoformat(run['started_at']):%F %d %B}"
    named = (run.get(key) or "" for key in ("name", "dataset_id", "folder", "first_question", "run_id"))
    return " ".join([*named, *run.get("signers", ()), labels.RUNS[run["status"]], day]).casefold()


@router.post("", status_code=202)
def start_run(body: AskBody | CheckBody, caller: Calling, replaces: str | None = None) -> dict[str, str]:
    """It answers before the documents are read. What can be refused without them is refused here."""
    request = request_of(body, caller.access)
    first = request.subjects[0].text
    name = review_name(body.name) or body.dataset_id or request.docs.name
    earlier = starts.whole_id(replaces, caller.options) if replaces else None
    return {"run_id": starts.begin(body, name, first, caller, earlier).run_id}


@router.post("/estimate")
def estimate_run(body: AskBody | CheckBody, caller: Calling) -> dict[str, str]:
    """What that run would send to a chat model, and where."""
    sending = estimate(request_of(body, caller.access), caller.options)
    return {"sentence": sending.sentence if sending else ""}
