"""Finding runs, and starting one."""

from datetime import datetime
from typing import Annotated

from fastapi import Query

from canon.app.preset import dataset_name
from canon.core.records import Json
from canon.interfaces.http import guard
from canon.interfaces.http.ask import AskBody, CheckBody, request_of
from canon.interfaces.http.guard import Calling
from canon.interfaces.http.workspace import starts
from canon.interfaces.http.workspace.run_view import start_view
from canon.interfaces.report import labels
from canon.record.header import ReplayKind, RunStatus

router = guard.router("workspace", "/workspace/runs")

_FIRST = {RunStatus.WAITING: 0, RunStatus.RUNNING: 1, RunStatus.INTERRUPTED: 2}
_LISTED = {"run_id", "status", "started_at", "dataset_id", "first_question", "steps"}


@router.get("")
def find_runs(caller: Calling, find: str = "", limit: Annotated[int, Query(ge=1)] = 30) -> dict[str, Json]:
    """Those that wait for a person come first, and otherwise the newest."""
    runs = {start.run_id: start_view(start, caller.server) for start in starts.waiting(caller.options)}
    for run in caller.options.store().runs():
        origin = run.replay_form and ("brought up to date" if run.replay_form is ReplayKind.AGAINST else "repeated")
        runs[run.run_id] = run.model_dump(include=_LISTED) | {"origin": origin}
    found = [run for run in runs.values() if all(word in _searched(run) for word in find.casefold().split())]
    found.sort(key=lambda run: run["started_at"], reverse=True)
    found.sort(key=lambda run: _FIRST.get(run["status"], len(_FIRST)))
    return {"runs": found[:limit], "total": len(found)}


def _searched(run: dict[str, Json]) -> str:
    day = f"{datetime.fromisoformat(run['started_at']):%F %d %B}"
    return f"{run['dataset_id']} {run['first_question']} {labels.RUNS[run['status']]} {day} {run['run_id']}".casefold()


@router.post("", status_code=202)
def start_run(body: AskBody | CheckBody, caller: Calling) -> dict[str, str]:
    """It answers before the documents are read. What can be refused without them is refused here."""
    request = request_of(body, caller.access)
    first = request.subjects[0].text
    return {"run_id": starts.begin(body, body.dataset_id or dataset_name(request.docs), first, caller).run_id}
