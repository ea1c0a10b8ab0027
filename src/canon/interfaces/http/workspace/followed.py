"""The runs that people have open. Each is read once, and from then on only for what is new."""

import json
import threading
import uuid
from collections import OrderedDict, deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import date, datetime
from itertools import islice
from textwrap import shorten

from canon.core.records import Json
from canon.record.claims import Status
from canon.record.erasure import ERASURE
from canon.record.events import Event, EventType
from canon.record.formulas import input_steps
from canon.record.header import RunMode, RunStatus
from canon.record.history import History, StepRecord
from canon.record.review import Review
from canon.record.values import Amount, Period, parsed
from canon.review.doubt import doubt, gap_label, is_possible, silence
from canon.review.results import Reviewed
from canon.store.results import Result
from canon.store.run import StoredRun
from canon.store.store import Store

_ENDINGS = (EventType.STEP_END, EventType.STEP_FAILED)
_KEPT_RUNS, _KEPT_STEPS = 32, 30_000
_OUTPUT_CHARS = 400
_MONTH_SECONDS = 365.25 / 12 * 86_400


class FollowedRun:
    def __init__(self, run: StoredRun) -> None:
        self.run, self.reviewed = run, Reviewed(run)
        self.records: dict[int, StepRecord] = {}
        self.documents: dict[str, str] = {}
        """By source, the id of each that a step retrieved from."""
        self._unread: deque[Event | None] = deque(islice(run.read_events(), 1))
        self._events = 1
        self.history = History(iter(self._unread.popleft, None), run.run_id)
        self._steps = self.history.steps_so_far()
        self._epoch, self._changes = uuid.uuid4().hex, list[int]()
        self._cells: dict[int, dict[str, Json]] = {}
        self._pace: list[str] = []
        self._held: dict[int, Review] = {}
        self._read_on()

    @property
    def is_running(self) -> bool:
        return self.run.summary.status is RunStatus.RUNNING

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
        for index in self.records.keys() & {*before, *held}:
            if before.get(index) != held.get(index):
                self._draw(self.records[index])

    def knows(self, revision: str) -> bool:
        epoch, _, number = revision.partition(" ")
        return epoch == self._epoch and number.isdecimal()

    def cells_after(self, revision: str) -> list[dict[str, Json]]:
        start = int(revision.partition(" ")[2]) if self.knows(revision) else 0
        return [self._cells[index] for index in dict.fromkeys(self._changes[start:])]

    def seconds_left(self) -> float | None:
        """At the pace since the run last started or resumed. The first step is left out, as it loads the models."""
        if len(self._pace) < 3:
            return None
        taken = datetime.fromisoformat(self._pace[-1]) - datetime.fromisoformat(self._pace[0])
        return taken.total_seconds() / (len(self._pace) - 1) * (self.run.summary.steps - len(self.records))

    def catch_up(self, run: StoredRun) -> bool:
        """False if it has to be read afresh: it has gone on after a pause, or something was erased."""
        has_moved, before = run.summary != self.run.summary, self.reviewed.decisions
        if has_moved and not self.is_running:
            return False
        entries = run.read_entries(None)
        if sum(entry.kind == ERASURE for entry in entries) != len(before.erasures):
            return False
        self.run = run if has_moved else self.run
        if has_moved or len(entries) != len(before.entries):
            self.reviewed = Reviewed(self.run)
        if len(entries) != len(before.entries):
            was, now = ({index: d.id for index, d in made.shown.items()} for made in (before, self.reviewed.decisions))
            changed = {index for index, _ in was.items() ^ now.items()}
            for formula, inputs in input_steps(self.history.header.plan).items():
                changed |= set() if changed.isdisjoint(inputs) else {formula}
            for index in self.records.keys() & changed:
                self._draw(self.records[index])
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
            elif event.event_type in _ENDINGS:
                self._pace.append(event.timestamp_utc)
                ended += 1
        if not self.is_running:
            self._unread.append(None)
        for record in islice(self._steps, ended if self.is_running else None):
            if self.run.summary.mode is not RunMode.DRY_RUN:
                self.records[record.step.index] = record
                self.documents |= record.seen
                self._draw(record)

    def _draw(self, record: StepRecord) -> None:
        self._cells[record.step.index] = cell_of(self.result(record))
        self._changes.append(record.step.index)


def output_of(result: Result) -> str | None:
    """What a step of the user's gave."""
    if result.question or result.output is None:
        return None
    return result.output if isinstance(result.output, str) else json.dumps(result.output, indent=2, ensure_ascii=False)


def cell_of(result: Result) -> dict[str, Json]:
    shown, output = result.leading, output_of(result)
    short_output = output and shorten(output, _OUTPUT_CHARS, placeholder=" …")
    return {
        "step": result.step_index,
        "status": shown.status,
        "answer": shown.answer if result.uses == "answer" else short_output,
        "value": shown.value,
        "position": result.position,
        "confidence": shown.confidence,
        "doubt": doubt(shown),
        "measure": _measure(shown.value),
        "silence": silence(shown) if shown.gap else None,
        "gap_label": gap_label(shown),
        "is_suggested": bool(result.review and result.review.suggested),
        "is_possible": is_possible(shown),
        "state": result.review.state if result.review and result.status is not Status.ERASED else None,
    }


def _measure(value: str | None) -> tuple[str, float] | None:
    """A unit and a number to sort by. Only numbers of one unit compare."""
    match parsed(value) if value else None:
        case date() as day:
            return "date", day.toordinal()
        case Period(months, seconds):
            return "duration", float(months) * _MONTH_SECONDS + float(seconds)
        case Amount(number, unit):
            return unit, float(number)
    return None


@dataclass
class _Slot:
    lock: threading.Lock = field(default_factory=threading.Lock)
    followed: FollowedRun | None = None
    steps: int = 0


class FollowedRuns:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._slots: OrderedDict[tuple[str, str], _Slot] = OrderedDict()

    @contextmanager
    def holding(self, store: Store, run_id: str) -> Iterator[FollowedRun]:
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
                run = store.open_to_view(run.run_id)
            if followed is None or followed.run.run_id != run.run_id or not followed.catch_up(run):
                followed = FollowedRun(run)
            slot.followed, slot.steps = followed, run.summary.steps
            yield followed
