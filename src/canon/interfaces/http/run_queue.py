"""Taking on work from many callers: a few pieces at a time, a bounded queue, and no accepted run lost."""

import logging
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeVar

from canon.app.options import Options
from canon.app.resume import resume
from canon.core.errors import CanonError, UnavailableError
from canon.record.events import Event
from canon.record.header import RunStatus
from canon.store.run import StoredRun

Done = TypeVar("Done")
_ACCEPTED_BY = {"accepted_by": "server"}


@dataclass(frozen=True)
class _Hook:
    on_event: Callable[[Event], None]


class RunQueue:
    def __init__(self, at_once: int, queued: int) -> None:
        self._places = threading.BoundedSemaphore(at_once + queued)
        self._working, self._preparing = threading.Semaphore(at_once), threading.Semaphore(at_once)
        self._threads = ThreadPoolExecutor(at_once + queued)
        self._is_stopping = False
        self._at_work: set[Future[Any]] = set()

    def submit(self, work: Callable[[Options], Done], options: Options) -> Future[Done]:
        """For a caller who waits for the outcome."""
        return self._queued(partial(self._in_turn, work, options))

    def accept(self, work: Callable[[Options], StoredRun], options: Options) -> Future[str]:
        """For a caller who leaves: the run's id, once the run is on disk. Only then does it wait for its turn."""
        begun = _promised()
        self._queued(partial(self._on_disk_first, work, options, begun))
        return begun

    def recover(self, options: Options) -> None:
        """Take up the runs of all tenants that a server accepted and did not finish. They are `running` on return."""
        store, taken = options.store(), {}
        for journal in store.journal_files():
            with suppress(FileNotFoundError, CanonError):  # `runs` and `validate db` report a damaged journal.
                run = store.journaled(journal)
                is_ours = _ACCEPTED_BY.items() <= run.unverified_header.platform.items()
                if is_ours and run.summary.status not in (RunStatus.RUNNING, RunStatus.WAITING):
                    theirs, taken[run.run_id] = replace(options, tenant_id=run.summary.tenant_id), _promised()
                    work = partial(resume, run.run_id)
                    self._threads.submit(self._on_disk_first, work, theirs, taken[run.run_id], run.run_id)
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

    def _on_disk_first(
        self, work: Callable[[Options], StoredRun], options: Options, begun: Future[str], resumed: str | None = None
    ) -> None:
        with ExitStack() as held:

            def take_turn(event: Event) -> None:
                if not begun.done():
                    begun.set_result(resumed or event.payload["run_id"])
                    held.close()
                    held.enter_context(self._working)

            held.enter_context(self._preparing)
            try:
                run = work(self._watched(options, _Hook(take_turn)))
                if not begun.done():
                    begun.set_result(run.run_id)
            except Exception as error:
                _warn(begun.result(), error) if begun.done() else begun.set_exception(error)

    def _watched(self, options: Options, *hooks: _Hook) -> Options:
        observers = (*hooks, _Hook(lambda _: self._check_is_open()))
        labels = {**options.labels, **_ACCEPTED_BY}
        return replace(options, observers=observers, labels=labels, is_crowded=lambda: len(self._at_work) > 1)

    def _check_is_open(self) -> None:
        if self._is_stopping:
            raise UnavailableError("server_stopping", "The server is stopping. It goes on when it is started again.")


def _promised() -> Future[str]:
    """A caller who hangs up cannot cancel it."""
    future: Future[str] = Future()
    future.set_running_or_notify_cancel()
    return future


def _warn(run_id: str, error: BaseException) -> None:
    known = isinstance(error, CanonError)
    logging.getLogger("canon").warning("Run %s did not finish: %s", run_id, error, exc_info=None if known else error)
