"""One attempt at one step. It can be made in any thread or process: it judges nothing and ends nothing."""

from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field, replace
from typing import TypeVar

from canon.core.blobs import Blobs, MemoryBlobs
from canon.core.errors import AuthorityError
from canon.record.events import EventType, PendingEvent
from canon.record.history import Effect, StepRecord, opening
from canon.record.output import Failure, Output
from canon.record.plan import Step, Task
from canon.runtime.budget import ExecutionBudget, Meter
from canon.runtime.gate import Authority, Gate, Receipts

Item = TypeVar("Item")
Made = TypeVar("Made")


@dataclass(frozen=True)
class StepJob:
    step: Step
    task: Task
    """Without its list of subjects."""
    authority: Authority
    receipts: Receipts
    inputs: Sequence[StepRecord] = ()
    """The steps that a user's step depends on."""
    stored: StepRecord | None = None
    """An earlier run's record of this step, to be taken as it is and verified again."""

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
    gate.log(EventType.STEP_START, opening(job.step))
    gate.log(EventType.REASONING_START, {})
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


def in_order(submit: Callable[[Item], Future[Made]], items: Iterable[Item], ahead: int) -> Iterator[Made]:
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
    return stored.output or stored.error or Output()


def _no_journal(drafts: list[PendingEvent]) -> None:
    raise AuthorityError("effect_not_admitted", "A worker may have no external effect.")
