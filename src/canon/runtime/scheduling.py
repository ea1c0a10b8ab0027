"""Where a task's steps are attempted: here, in threads that wait on a model, or on workers."""

from collections.abc import Callable, Generator, Iterable
from concurrent.futures import ThreadPoolExecutor
from threading import Event as Flag

from canon.core.blobs import Blobs
from canon.core.errors import UnavailableError
from canon.core.settings import settings
from canon.record.events import EventType, PendingEvent
from canon.record.plan import Task
from canon.runtime.budget import ExecutionBudget, Meter
from canon.runtime.event_buffer import EventBuffer
from canon.runtime.step_runner import Attempt, Perform, StepJob, attempt, in_order

Dispatch = Callable[[Iterable[StepJob]], Generator[Attempt]]
"""Makes attempts somewhere else, and gives them back in order."""


class Scheduler:
    def __init__(
        self,
        perform: Perform,
        dispatch: Dispatch | None,
        cores: int,
        blobs: Blobs,
        log: EventBuffer,
        budget: ExecutionBudget,
    ) -> None:
        self._perform, self._dispatch, self._blobs, self._log = perform, dispatch, blobs, log
        self._cores, self._is_limited = cores, budget != ExecutionBudget()

    def attempts(self, task: Task, jobs: Iterable[StepJob], meter: Meter) -> Generator[Attempt]:
        """Under a budget, external calls go one at a time, so that none is under way when the budget runs out."""
        if self._dispatch and not task.reaches_outside:
            return self._dispatch(jobs)
        if task.reaches_outside and not task.is_users and not self._is_limited:
            return self._in_threads(jobs, meter, settings().concurrent_calls)
        if self._cores > 1 and not self._is_limited and task.runs_local_models:
            return self._in_threads(jobs, meter, self._cores)  # One small input cannot keep all cores busy.
        return (attempt(job, self._perform, self._blobs, meter, self._log.commit) for job in jobs)

    def _in_threads(self, jobs: Iterable[StepJob], meter: Meter, width: int) -> Generator[Attempt]:
        """When the run stops, calls under way still get their receipts, and no new one begins."""
        stopped = Flag()

        def commit(drafts: list[PendingEvent]) -> None:
            if stopped.is_set() and drafts[-1].event_type is EventType.TOOL_CALL_START:
                raise UnavailableError("interrupted", "The run has stopped.")
            self._log.commit(drafts)

        with ThreadPoolExecutor(width) as pool:
            try:
                yield from in_order(
                    lambda job: pool.submit(attempt, job, self._perform, self._blobs, meter, commit), jobs, 2 * width
                )
            finally:
                stopped.set()
