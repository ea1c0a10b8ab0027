"""The runs that people have open. Each is read once, and from then on only for what is new."""

import threading
import uuid
from abc import ABC, abstractmethod
from collections import OrderedDict, deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from itertools import islice

from canon.interfaces.report.approvals import Matter
from canon.record.erasure import ERASURE
from canon.record.events import STEP_ENDS, Event, EventType
from canon.record.header import RunMode, RunState, RunStatus
from canon.record.history import History, StepRecord, StepVerdict, state_at
from canon.record.review import Review
from canon.review.cells import cell_of
from canon.review.grid import changed_steps, grid_of
from canon.review.results import Reviewed
from canon.store.cells import Cell
from canon.store.results import Result
from canon.store.run import StoredRun
from canon.store.store import Store

_KEPT_RUNS, _KEPT_STEPS = 32, 30_000


class FollowedRun(ABC):
    reviewed: Reviewed
    documents: dict[str, str]
    """By source, the id of each that a step retrieved from."""

    def __init__(self, run: StoredRun) -> None:
        self.run = run
        self._epoch, self._changes = uuid.uuid4().hex, list[int]()
        self._cells: dict[int, Cell] = {}
        self._held: dict[int, Review] = {}

    @abstractmethod
    def record(self, step: int) -> StepRecord | None: ...

    @abstractmethod
    def standing(self) -> RunState | None: ...

    @abstractmethod
    def approvals(self) -> list[Matter]: ...

    @abstractmethod
    def catch_up(self, run: StoredRun) -> bool:
        """False if it has to be read afresh: it has ended, or gone on after a pause, or something was erased."""

    @property
    def revision(self) -> str:
        return f"{self._epoch} {len(self._changes)}"

    def result(self, record: StepRecord) -> Result:
        """With any decision that waits for the run to end."""
        result = self.reviewed.result(record)
        if (held := self._held.get(record.step.index)) is None:
            return result
        return result.but(review=held, position=result.position if held.answer == result.answer else None)

    def show_held(self, held: dict[int, Review]) -> None:
        before, self._held = self._held, held
        self._draw(index for index in {*before, *held} if before.get(index) != held.get(index))

    def knows(self, revision: str) -> bool:
        epoch, _, number = revision.partition(" ")
        return epoch == self._epoch and number.isdecimal()

    def cells_after(self, revision: str) -> list[Cell]:
        start = int(revision.partition(" ")[2]) if self.knows(revision) else 0
        return [self._cells[index] for index in dict.fromkeys(self._changes[start:])]

    def _draw(self, steps: Iterable[int]) -> None:
        self._show(cell_of(self.result(record)) for record in map(self.record, steps) if record)

    def _show(self, cells: Iterable[Cell]) -> None:
        for cell in cells:
            self._cells[cell.step] = cell
            self._changes.append(cell.step)


class EndedRun(FollowedRun):
    """It is shown from its grid, and a step is read when somebody looks at it."""

    def __init__(self, run: StoredRun) -> None:
        super().__init__(run)
        self.grid = grid_of(run)
        self.documents = self.grid.documents
        self._show(self.grid.cells)

    @cached_property
    def reviewed(self) -> Reviewed:  # type: ignore[override]
        return Reviewed(self.run)

    def record(self, step: int) -> StepRecord | None:
        return next(self.run.steps_at({step}), None) if step in self._cells else None

    def standing(self) -> RunState:
        return self.grid.standing

    def approvals(self) -> list[Matter]:
        return self._approvals if self.grid.has_approvals else []

    def catch_up(self, run: StoredRun) -> bool:
        if run.summary != self.run.summary or run.read_entries(ERASURE) != self.run.read_entries(ERASURE):
            return False
        before, self.grid = self.grid, grid_of(self.run, self.grid)
        if self.grid is not before:
            vars(self).pop("reviewed", None)
            self._show(cell for cell, was in zip(self.grid.cells, before.cells, strict=True) if cell is not was)
        return True

    @cached_property
    def _approvals(self) -> list[Matter]:
        history = self.run.history()
        return _approved(history.steps(), history.flow.values())


class UnfinishedRun(FollowedRun):
    def __init__(self, run: StoredRun) -> None:
        super().__init__(run)
        self.reviewed, self.documents = Reviewed(run), {}
        self.records: dict[int, StepRecord] = {}
        self._unread: deque[Event | None] = deque(islice(run.read_events(), 1))
        self._events = 1
        self.history = History(iter(self._unread.popleft, None), run.run_id)
        self._steps = self.history.steps_so_far()
        self._pace: list[str] = []
        self._read_on()

    @property
    def is_running(self) -> bool:
        return self.run.summary.status is RunStatus.RUNNING

    def record(self, step: int) -> StepRecord | None:
        return self.records.get(step)

    def standing(self) -> RunState | None:
        return None if self.is_running else state_at(self.history.last)

    def approvals(self) -> list[Matter]:
        return _approved(self.records.values(), self.history.flow.values())

    def seconds_left(self) -> float | None:
        """At the pace since the run last started or resumed. The first step is left out, as it loads the models."""
        if len(self._pace) < 3:
            return None
        taken = datetime.fromisoformat(self._pace[-1]) - datetime.fromisoformat(self._pace[0])
        return taken.total_seconds() / (len(self._pace) - 1) * (self.run.summary.steps - len(self.records))

    def catch_up(self, run: StoredRun) -> bool:
        has_moved, before = run.summary != self.run.summary, self.reviewed.decisions
        if run.summary.status.is_final or (has_moved and not self.is_running):
            return False
        entries = run.read_entries(None)
        if sum(entry.kind == ERASURE for entry in entries) != len(before.erasures):
            return False
        self.run = run if has_moved else self.run
        if has_moved or len(entries) != len(before.entries):
            self.reviewed = Reviewed(self.run)
        if len(entries) != len(before.entries):
            self._draw(changed_steps(before, self.reviewed.decisions))
        if has_moved:
            self._read_on()
        return True

    def _read_on(self) -> None:
        """While the run goes on, the history is asked only for steps known to have ended, so it never runs dry."""
        ended, run = 0, self.run
        for event in run.read_tail(self._events) if run.read_tail else islice(run.read_events(), self._events, None):
            self._unread.append(event)
            self._events += 1
            if event.event_type is EventType.RUN_RESUMED:
                self._pace.clear()
            elif event.event_type in STEP_ENDS:
                self._pace.append(event.timestamp_utc)
                ended += 1
        if not self.is_running:
            self._unread.append(None)
        for record in islice(self._steps, ended if self.is_running else None):
            if self.run.summary.mode is not RunMode.DRY_RUN:
                self.records[record.step.index] = record
                self.documents |= record.seen
                self._draw([record.step.index])


def _approved(records: Iterable[StepRecord], flow: Iterable[StepVerdict]) -> list[Matter]:
    of_steps = [Matter.of(record.review, record) for record in records if record.review.approval]
    return of_steps + [Matter.of(verdict) for verdict in flow if verdict.approval]


@dataclass
class _Slot:
    lock: threading.Lock = field(default_factory=threading.Lock)
    followed: EndedRun | UnfinishedRun | None = None
    steps: int = 0


class FollowedRuns:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._slots: OrderedDict[tuple[str, str], _Slot] = OrderedDict()

    @contextmanager
    def holding(self, store: Store, run_id: str) -> Iterator[EndedRun | UnfinishedRun]:
        """The run as it now stands, for one thread at a time."""
        with self._lock:
            slot = self._slots.setdefault(key := (store.tenant_id, run_id), _Slot())
            self._slots.move_to_end(key)
            while (
                len(self._slots) > _KEPT_RUNS or sum(s.steps for s in self._slots.values()) > _KEPT_STEPS + slot.steps
            ):
                self._slots.popitem(last=False)
        with slot.lock:
            run, followed, slot.followed = store.locate(run_id), slot.followed, None  # One that fails is not kept.
            if run.summary.status is not RunStatus.RUNNING:  # Until it ends or pauses, only its chain is checked.
                run = store.to_view(run).verified()
            if followed is None or followed.run.run_id != run.run_id or not followed.catch_up(run):
                followed = EndedRun(run) if run.summary.status.is_final else UnfinishedRun(run)
            slot.followed, slot.steps = followed, run.summary.steps
            yield followed
