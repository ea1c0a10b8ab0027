"""Taking on work from many callers: a few pieces at a time, a bounded queue, and no accepted run lost."""

import logging
import threading
import uuid
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeVar

from canon.app.options import Options
from canon.app.resume import resume
from canon.core.errors import CanonError, UnavailableError
from canon.record.events import Event, EventType
from canon.record.header import RunStatus
from canon.store.run import StoredRun

Done = TypeVar("Done")
_ACCEPTED_BY = {"accepted_by": "server"}
STOPPED = "stopped_by_person"
_PAUSES = (EventType.RUN_START, EventType.RUN_RESUMED, EventType.STEP_END, EventType.STEP_FAILED)


@dataclass(frozen=True)
class _Hook:
    on_event: Callable[[Event], None]


@dataclass
class Activity:
    """What the server is doing for an accepted run."""

    progress: tuple[str, int, int] | None = ("Reading documents", 0, 0)
    """None while it works on the steps, which the record counts."""
    stopped_by: str | None = None

    def check(self) -> None:
        if self.stopped_by is not None:
            raise UnavailableError(STOPPED, f"It was stopped by {self.stopped_by or 'hand'}.")


class RunQueue:
    def __init__(self, at_once: int, queued: int) -> None:
        self._places = threading.BoundedSemaphore(at_once + queued)
        self._working, self._preparing = threading.Semaphore(at_once), threading.Semaphore(at_once)
        self._threads = ThreadPoolExecutor(at_once + queued)
        self._is_stopping = False
        self._at_work: set[Future[Any]] = set()
        self.activities: dict[str, Activity] = {}
        """By run id."""

    def submit(self, work: Callable[[Options], Done], options: Options) -> Future[Done]:
        """For a caller who waits for the outcome."""
        return self._queued(partial(self._in_turn, work, options))

    def accept(self, work: Callable[[Options], StoredRun], options: Options) -> Future[str]:
        """Queue a run that nobody waits for. The future gives its id as soon as the run is on disk."""
        begun = _uncancellable()
        self._queued(partial(self._on_disk_first, work, options, begun))
        return begun

    def recover(self, options: Options) -> None:
        """Take up the runs of all tenants that a server accepted and did not finish. They are `running` on return."""
        store, taken = options.store(), {}
        for journal in store.journal_files():
            with suppress(FileNotFoundError, CanonError):  # `runs` and `validate db` report a damaged journal.
                run = store.journaled(journal)
                is_ours = _ACCEPTED_BY.items() <= run.unverified_header.platform.items()
                if is_ours and _should_go_on(run):
                    theirs = replace(options, tenant_id=run.summary.tenant_id, run_id=run.run_id)
                    taken[run.run_id] = _uncancellable()
                    self._threads.submit(self._on_disk_first, partial(resume, run.run_id), theirs, taken[run.run_id])
        for run_id, begun in taken.items():
            if error := begun.exception():
                _warn(run_id, error)

    def stop(self) -> None:
        """Each run pauses at the end of its step, and `recover` takes it up."""
        self._is_stopping = True

    def close(self) -> None:
        self.stop()
        self._threads.shutdown(cancel_futures=True)

    def _queued(self, work: Callable[[], Done]) -> Future[Done]:
        if not self._places.acquire(blocking=False):
            raise UnavailableError("queue_full", "The server's queue is full (CANON_MAX_QUEUED_RUNS). Try again.", 1)
        outcome = self._threads.submit(work)
        self._at_work.add(outcome)
        outcome.add_done_callback(self._at_work.discard)
        outcome.add_done_callback(lambda _: self._places.release())
        return outcome

    def _in_turn(self, work: Callable[[Options], Done], options: Options) -> Done:
        with self._working:
            self._check_is_open()
            return work(self._watched(options))

    def _on_disk_first(self, work: Callable[[Options], StoredRun], options: Options, begun: Future[str]) -> None:
        activity, run_id = Activity(), options.run_id or str(uuid.uuid4())

        def report(label: str, done: int, total: int) -> None:
            activity.progress = None if label == "Working" else (label, done, total)
            if not begun.done():
                self._check_is_open()
                activity.check()

        def follow(event: Event) -> None:
            if not begun.done():
                begun.set_result(run_id)
                held.close()
                activity.progress = None
                self._wait_for(self._working, activity, held)
            if event.event_type in _PAUSES:
                activity.check()

        self.activities.setdefault(run_id, activity)
        try:
            with ExitStack() as held:
                self._wait_for(self._preparing, activity, held)
                work(self._watched(replace(options, run_id=run_id, progress=report), _Hook(follow)))
            if not begun.done():
                begun.set_result(run_id)
        except Exception as error:
            if begun.done():
                _warn(run_id, error)
            else:
                begun.set_exception(error)
        finally:
            if self.activities.get(run_id) is activity:
                del self.activities[run_id]

    def _wait_for(self, turn: threading.Semaphore, activity: Activity, held: ExitStack) -> None:
        before, activity.progress = activity.progress, ("Waiting for other reviews to finish", 0, 0)
        while not turn.acquire(timeout=0.2):
            activity.check()
        held.callback(turn.release)
        activity.progress = before

    def _watched(self, options: Options, *hooks: _Hook) -> Options:
        observers = (*hooks, _Hook(lambda _: self._check_is_open()))
        labels = {**options.labels, **_ACCEPTED_BY}
        return replace(options, observers=observers, labels=labels, is_crowded=lambda: len(self._at_work) > 1)

    def _check_is_open(self) -> None:
        if self._is_stopping:
            raise UnavailableError("server_stopping", "The server is stopping. It goes on when it is started again.")


def _should_go_on(run: StoredRun) -> bool:
    """Whether to resume the run: not if it is running or waiting, or if a person stopped it."""
    if run.summary.status in (RunStatus.RUNNING, RunStatus.WAITING):
        return False
    return not (run.standing.error and run.standing.error.code == STOPPED)


def _uncancellable() -> Future[str]:
    """A future that is marked as running, so that a caller who hangs up cannot cancel it."""
    future: Future[str] = Future()
    future.set_running_or_notify_cancel()
    return future


def _warn(run_id: str, error: BaseException) -> None:
    known = isinstance(error, CanonError)
    logging.getLogger("canon").warning("Run %s did not finish: %s", run_id, error, exc_info=None if known else error)
