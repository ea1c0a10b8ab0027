"""Attempts at steps, made here, in threads that wait on a model, or on workers. An attempt judges nothing."""

from collections import Counter, deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice, tee
from threading import Event as Flag
from typing import TypeVar

from canon.core.batching import as_batch
from canon.core.blobs import Blobs, MemoryBlobs
from canon.core.errors import AuthorityError, UnavailableError
from canon.core.settings import settings
from canon.record.events import EventType, PendingEvent
from canon.record.header import ExecutionBudget
from canon.record.history import Effect, StepRecord, opening
from canon.record.output import NO_OUTPUT, Failure, Output
from canon.record.plan import Step, Task, Update
from canon.runtime.event_buffer import EventBuffer
from canon.runtime.gate import Authority, Gate, Meter, Receipts

Item = TypeVar("Item")
Made = TypeVar("Made")
_LOOK_AHEAD = 1000
"""So many later steps are searched for those that can share a request."""


@dataclass(frozen=True)
class StepJob:
    step: Step
    task: Task
    """Without its list of subjects."""
    authority: Authority
    receipts: Receipts
    inputs: Sequence[StepRecord] = ()
    """The steps that a user's step, or a formula, depends on."""
    stored: StepRecord | None = None
    """An earlier run's record of this step, whose calls and proposals are taken in place of performing it."""
    update: Update | None = None
    key: str | None = None

    def after(self, begun: StepRecord) -> "StepJob":
        """The same job, taken up where an interrupted attempt left it."""
        known = {**self.receipts.known, **begun.receipts}
        return replace(self, receipts=replace(self.receipts, known=known, in_doubt=frozenset(begun.unanswered)))


@dataclass(frozen=True)
class Attempt:
    drafts: list[PendingEvent]
    effects: list[Effect]
    outcome: Output | Failure
    contents: dict[str, bytes] = field(default_factory=dict)
    """The blobs of an attempt that was made away from the journal."""


Perform = Callable[[StepJob, Gate], Output]


def attempt(
    job: StepJob, perform: Perform, blobs: Blobs, meter: Meter, commit: Callable[[list[PendingEvent]], None]
) -> Attempt:
    gate = Gate(job.step.index, job.authority, job.receipts, blobs, meter, commit)
    gate.log(EventType.STEP_START, opening(job.step, job.key))
    gate.log(EventType.REASONING_START, job.update or {})
    outcome: Output | Failure
    try:
        outcome = _adopt(job.stored, gate) if job.stored else perform(job, gate)
    except (Exception, SystemExit) as error:
        outcome = Failure.of(error)
    return Attempt(gate.drafts, gate.effects, Failure.of(gate.refusal) if gate.refusal else outcome)


def attempt_elsewhere(jobs: Iterable[StepJob], perform: Perform) -> list[Attempt]:
    """A worker's share. It has no journal, so it may have no external effect. Each blob travels once a batch."""
    blobs, meter = MemoryBlobs(), Meter(ExecutionBudget(), Counter())
    attempts = [attempt(job, perform, blobs, meter, _no_journal) for job in jobs]
    attempts[0].contents.update(blobs.contents)
    return attempts


def in_order(submit: Callable[[Item], Future[Made]], items: Iterable[Item], ahead: int) -> Generator[Made]:
    """The results in the items' order, with no more than `ahead` under way or waiting to be taken."""
    futures: deque[Future[Made]] = deque()
    try:
        for item in items:
            futures.append(submit(item))
            if len(futures) >= ahead:
                yield futures.popleft().result()
        while futures:
            yield futures.popleft().result()
    finally:
        for future in futures:
            future.cancel()


def _adopt(stored: StepRecord, gate: Gate) -> Output | Failure:
    for effect in stored.receipts.values():
        gate.serve(effect)
    return stored.output or stored.error or NO_OUTPUT


def _for_a_worker(job: StepJob) -> StepJob:
    """A worker has no store. It is handed the receipts that need no blob, and makes the other calls again."""
    earlier = job.receipts.earlier.of_subject(job.step.subject) if job.receipts.earlier else {}
    known = {key: made for key, made in {**earlier, **job.receipts.known}.items() if not made.contents}
    return replace(job, receipts=Receipts(known))


def _no_journal(drafts: list[PendingEvent]) -> None:
    raise AuthorityError("effect_not_admitted", "A worker may have no external effect.")


Dispatch = Callable[[Iterable[StepJob]], Generator[Attempt]]
"""Makes attempts somewhere else, and gives them back in order."""


BatchSize = Callable[[StepJob], int]
"""How many steps of this one's scope may share their calls."""


class Scheduler:
    def __init__(
        self,
        perform: Perform,
        batch_size: BatchSize,
        dispatch: Dispatch | None,
        cores: int,
        blobs: Blobs,
        log: EventBuffer,
        budget: ExecutionBudget,
    ) -> None:
        self._perform, self._dispatch, self._blobs, self._log = perform, dispatch, blobs, log
        self._batch_size, self._cores, self._budget = batch_size, cores, budget

    def attempts(self, task: Task, jobs: Iterable[StepJob], meter: Meter) -> Generator[Attempt]:
        """Under a budget, requests go one at a time, so that none is under way when the budget runs out.

        Only a budget of tokens or time lets steps share a request. The other limits count what each step does.
        """
        if self._dispatch and not task.reaches_outside:
            return self._dispatch(map(_for_a_worker, jobs))
        if not task.functions:  # A user's code need not be safe in threads.
            is_limited = self._budget != ExecutionBudget()
            counts_steps = self._budget.but(token_limit=None, time_limit=None, cpu_time_limit=None) != ExecutionBudget()
            if task.reaches_outside and not counts_steps:
                width = 1 if is_limited else settings().concurrent_calls
                return self._in_threads(jobs, meter, width, ahead=1 if is_limited else 2 * width)
            if not is_limited and self._cores > 1 and task.runs_local_models:  # One input cannot keep all cores busy.
                return self._in_threads(jobs, meter, self._cores, ahead=2 * self._cores)
        return (attempt(job, self._perform, self._blobs, meter, self._log.commit) for job in jobs)

    def _in_threads(self, jobs: Iterable[StepJob], meter: Meter, width: int, ahead: int) -> Generator[Attempt]:
        """When the run stops, calls under way still get their receipts, and no new one begins."""
        stopped = Flag()

        def refuse_if_stopped() -> None:
            if stopped.is_set():
                raise UnavailableError("interrupted", "The run has stopped.")

        def commit(drafts: list[PendingEvent]) -> None:
            if drafts[-1].event_type is EventType.TOOL_CALL_START:
                refuse_if_stopped()
            self._log.commit(drafts)

        def submit(batch: list[StepJob]) -> Future[dict[int, Attempt]]:
            works = [partial(attempt, job, self._perform, self._blobs, meter, commit) for job in batch]
            indexes = [job.step.index for job in batch]
            return pool.submit(lambda: dict(zip(indexes, as_batch(works, refuse_if_stopped), strict=True)))

        wanted, planned = tee(jobs)
        made: dict[int, Attempt] = {}
        with ThreadPoolExecutor(width) as pool:
            try:
                with closing(in_order(submit, self._batches(planned), ahead)) as batches:
                    for job in wanted:
                        if job.step.index not in made:
                            made |= next(batches)
                        yield made.pop(job.step.index)
            finally:
                stopped.set()

    def _batches(self, jobs: Iterator[StepJob]) -> Iterator[list[StepJob]]:
        """In the order of their first steps. A list of questions may come back to a scope after other ones."""
        waiting: deque[StepJob] = deque()
        while first := (waiting.popleft() if waiting else next(jobs, None)):
            batch = {first.step.index: first}
            if not first.stored and (size := self._batch_size(first)) > 1:
                waiting.extend(islice(jobs, _LOOK_AHEAD - len(waiting)))
                alike = (job for job in waiting if job.step.subject.scope == first.step.subject.scope)
                batch |= {job.step.index: job for job in islice(alike, size - 1)}
                waiting = deque(job for job in waiting if job.step.index not in batch)
            yield list(batch.values())
