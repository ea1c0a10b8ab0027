"""A queue below the gate, so that one request can serve the calls of many steps.

The steps of a batch take turns, in order: each runs until it ends or queues a call. Then the calls that can go together
are served, and their steps go on. No timer is involved, so the same steps always make the same requests.
"""

import threading
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import Future
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


@dataclass(frozen=True)
class _Queued:
    key: Hashable
    item: Any
    serve: Callable[[list[Any]], Sequence[Any]]
    result: Future[Any] = field(default_factory=Future)


class _Member(Generic[Result]):
    """One step of a batch, on a thread that runs only while it has the turn."""

    def __init__(self, work: Callable[[], Result]) -> None:
        self.queued: _Queued | None = None
        self.outcome: Future[Result] = Future()
        self._has_turn, self._turn_over = threading.Semaphore(0), threading.Semaphore(0)
        threading.Thread(target=self._run, args=(work,), daemon=True).start()

    def take_turn(self) -> None:
        self.queued = None
        self._has_turn.release()
        self._turn_over.acquire()

    def wait_for(self, queued: _Queued) -> Any:
        self.queued = queued
        self._turn_over.release()
        self._has_turn.acquire()
        return queued.result.result()

    def _run(self, work: Callable[[], Result]) -> None:
        self._has_turn.acquire()
        _member.set(self)
        try:
            self.outcome.set_result(work())
        except BaseException as error:
            self.outcome.set_exception(error)
        self._turn_over.release()


_member: ContextVar[_Member[Any] | None] = ContextVar("member", default=None)


def together(key: Hashable, item: Item, serve: Callable[[list[Item]], Sequence[Result]]) -> Result:
    """Called inside a call's `act`. Items with the same key go to one `serve`, which gives a result for each.

    If it raises, each of their steps gets that error. Outside a batch the item is served alone.
    """
    member = _member.get()
    result: Result = member.wait_for(_Queued(key, item, serve)) if member else serve([item])[0]
    return result


def as_batch(works: Sequence[Callable[[], Result]], before_serving: Callable[[], None]) -> list[Result]:
    """The result of each work. `before_serving` may raise, and the waiting calls then fail with that error."""
    if len(works) == 1:
        return [works[0]()]
    members = list(map(_Member, works))
    ready = members
    while ready:
        for member in ready:
            member.take_turn()
        waiting = {member: member.queued for member in members if member.queued}
        first = next(iter(waiting.values()), None)
        ready = [member for member, queued in waiting.items() if first and queued.key == first.key]
        if ready:
            _serve([waiting[member] for member in ready], before_serving)
    return [member.outcome.result() for member in members]


def _serve(calls: list[_Queued], before_serving: Callable[[], None]) -> None:
    try:
        before_serving()
        results = list(zip(calls, calls[0].serve([call.item for call in calls]), strict=True))
    except BaseException as error:
        for call in calls:
            call.result.set_exception(error)
    else:
        for call, result in results:
            call.result.set_result(result)
