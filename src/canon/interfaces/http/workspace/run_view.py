"""What the page is told of a run as a whole."""

from pathlib import Path

from canon.app.review_list import ReviewList
from canon.core.errors import ContractError
from canon.core.records import Json
from canon.interfaces.http.server import Caller, Server
from canon.interfaces.http.workspace import held, kept_questionnaire
from canon.interfaces.http.workspace.followed import EndedRun, UnfinishedRun
from canon.interfaces.http.workspace.starts import Start
from canon.interfaces.report import labels
from canon.interfaces.report.approvals import Matter
from canon.interfaces.report.matrix import Matrix
from canon.interfaces.report.wording import cause, plain, why_skipped
from canon.record.header import Pending, ReplayKind, RunStatus
from canon.record.output import Failure
from canon.record.plan import APPROVAL, ExecutionPlan

_PROGRESS = {"Indexing": "Preparing the search", "Embedding passages": "Preparing the search by meaning"}


def start_view(start: Start, server: Server) -> dict[str, Json]:
    view = start.model_dump(include={"run_id", "started_at", "name", "first_question"})
    if start.error:
        return view | {"status": RunStatus.FAILED, "cause": _cause(start.error, server)}
    return view | {"status": RunStatus.RUNNING} | _activity(start.run_id, server)


def run_view(followed: EndedRun | UnfinishedRun, caller: Caller) -> dict[str, Json]:
    summary, header = followed.run.summary, followed.run.unverified_header
    standing = followed.standing()
    origin = header.origin if header.origin and header.origin.form is not ReplayKind.OBSERVED else None
    reviews = ReviewList(caller.options.store())
    named = reviews.named(summary).model_dump(
        include={"run_id", "status", "started_at", "name", "steps", "is_archived"}
    )
    view = named | {
        "folder": caller.folder(summary.location),
        "leaks": [] if summary.dataset_key else reviews.leak_warnings(summary.run_id),
        "is_final": summary.status.is_final,
        "documents": header.dataset.documents,
        "headline": labels.UNFINISHED.get(summary.status),
        "cause": _cause(standing.error if standing else None, caller.server),
        "caution": labels.caution(summary.mode, not (standing and standing.non_certifiable)),
        "origin": origin and {"run_id": origin.run_id, "words": labels.ORIGINS[origin.form]},
        "skipped": [(file.source, why_skipped(file)) for file in header.dataset.skipped],
        "warnings": [plain(said) for said in (*(standing.notices if standing else ()), *header.dataset.warnings)],
        "approvals": followed.approvals(),
        "refused": held.waiting(summary.run_id, caller.options).refused,
        "questionnaire": kept_questionnaire.about(summary.run_id, caller.options),
        "may_change": header.preset is not None and all(task.uses in ("answer", "check") for task in header.plan.tasks),
        "pending": None,
    }
    if isinstance(followed, EndedRun):
        return view | {"review": followed.grid.review.model_dump(include={"signatures", "digest"})}
    if standing and standing.pending:
        view["pending"] = _pending(followed, standing.pending)
    if followed.is_running:
        return view | _activity(summary.run_id, caller.server) | {"seconds_left": followed.seconds_left()}
    left = (step for step in header.plan.steps if step.index not in followed.records)
    return view | {"obstacle": _obstacle(followed, caller), "must_read": any(step.subject.text for step in left)}


def layout(plan: ExecutionPlan) -> dict[str, Json]:
    """A step that has no place in the grid gets a row of its own."""
    grid = Matrix.of(plan)
    rows: list[Json] = [{"scope": scope, "steps": steps} for scope, steps in grid.rows] if grid else []
    placed = {index for _, steps in grid.rows for index in steps} if grid else set()
    for step in plan.steps:
        if step.index not in placed and step.uses != APPROVAL:
            steps = [step.index, *[None] * (len(grid.questions) - 1 if grid else 0)]
            rows.append({"question": step.subject.text or step.agent, "scope": step.subject.scope, "steps": steps})
    if grid:
        return {"corner": "Document", "columns": grid.questions, "rows": rows}
    is_check = all(task.uses in ("check", APPROVAL) for task in plan.tasks)
    corner, column = ("Statement", "What the documents say") if is_check else ("Question", "Answer")
    return {"corner": corner, "columns": [column], "rows": rows, "is_list": True}


def _activity(run_id: str, server: Server) -> dict[str, Json]:
    """There is none for a run that another process carries out."""
    if (activity := server.queue.activities.get(run_id)) is None:
        return {}
    now = activity.progress
    progress = now and (_PROGRESS.get(now[0], now[0]), *now[1:])
    return {"progress": progress, "may_stop": True, "is_stopping": activity.stopped_by is not None}


def _cause(failure: Failure | None, server: Server) -> str:
    return cause(failure and failure.but(message=server.without_paths(failure.message)))


def _pending(followed: UnfinishedRun, pending: Pending) -> dict[str, Json]:
    record = None if pending.step_index is None else followed.records[pending.step_index]
    verdict = record.review if record else list(followed.history.flow.values())[-1]
    return {"words": Matter.of(verdict, record).words, "digest": pending.digest}


def _obstacle(followed: UnfinishedRun, caller: Caller) -> str | None:
    """Why this server cannot carry the run on, so that a person knows before they decide."""
    header = followed.history.header
    for task, steps in header.plan.steps_by_task():
        if steps[-1].index not in followed.records and task.uses != APPROVAL:
            try:
                caller.access.admit_task(task)
            except ContractError:
                what = "your organisation's own program" if task.is_users else "work for another model"
                return f"The step “{task.agent}” is {what}, which cannot be run from this page."
            if not caller.access.holds(Path(header.dataset.location)):
                return "Its documents lie in a folder that is not open to this page."
    return None
