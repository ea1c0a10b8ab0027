"""Decisions made while a run goes on. The ledger takes none before its run, so they wait in a file until that ends."""

import threading
import uuid
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from canon.app import review
from canon.app.options import Options
from canon.app.tenant_files import HELD, review_folder
from canon.core.errors import ContractError
from canon.core.records import Record
from canon.interfaces.http.server import write_whole
from canon.interfaces.http.workspace.followed import FollowedRun
from canon.record.header import RunStatus
from canon.record.review import Review
from canon.review.choices import Choice, StepFinder, Verb
from canon.store.run import StoredRun

_one_at_a_time = threading.RLock()


class _Held(Record):
    choice: Choice
    shown: Review


class Waiting(Record):
    by_step: dict[int, _Held] = {}
    refused: tuple[str, ...] = ()
    """Of those that could not be recorded in the end, who has to decide what again."""


def waiting(run_id: str, options: Options) -> Waiting:
    with suppress(FileNotFoundError):
        return Waiting.model_validate_json(_path(run_id, options).read_bytes())
    return Waiting()


def show(followed: FollowedRun, options: Options) -> None:
    followed.show_held({step: one.shown for step, one in waiting(followed.run.run_id, options).by_step.items()})


def hold(followed: FollowedRun, choice: Choice, by: str, options: Options) -> None:
    run = followed.run
    record = followed.record(StepFinder(run.header.plan).find(choice.id, choice.scope).index)
    if record is None or run.summary.status is RunStatus.WAITING:
        raise ContractError("run_unfinished", f"Run {run.run_id} has no result there that could be decided yet.")
    with _one_at_a_time:
        show(followed, options)
        recorded, step = followed.reviewed.result(record), record.step.index
        made = review.preview(followed.reviewed, choice, by, record, followed.result(record), options)
        made = made.but(decision=uuid.uuid4().hex, at=datetime.now(UTC).isoformat())
        before, by_step = recorded.review or Review(), dict(waiting(run.run_id, options).by_step)
        by_step[step] = _Held(choice=Choice(**dict(choice) | {"replaces": before.decision or ""}), shown=made)
        if choice.verb is Verb.REOPEN and not before.stands:
            del by_step[step]
        write_whole(_path(run.run_id, options), Waiting(by_step=by_step))


def record_if_ended(run: StoredRun, options: Options) -> None:
    with _one_at_a_time:
        found = waiting(run.run_id, options) if run.summary.status.is_final else Waiting()
        left, refused = dict(found.by_step), list(found.refused)
        documents = run.documents() if left else {}
        for step, held in found.by_step.items():
            try:
                review.decide(run, [held.choice], held.shown.by or "", options, documents)
            except ContractError:
                subject = run.header.plan.steps[step].subject
                what = f"“{subject.text}”" + (f" in {subject.scope}" if subject.scope else "")
                refused.append(f"The decision of {held.shown.by} on {what} could not be recorded. Make it again.")
            del left[step]
            write_whole(_path(run.run_id, options), Waiting(by_step=left, refused=tuple(refused)))


def _path(run_id: str, options: Options) -> Path:
    return review_folder(options, run_id) / HELD
