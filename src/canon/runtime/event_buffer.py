"""Events wait here as drafts, go to the journal in one sync, and only then reach observers."""

from collections.abc import Iterator, Sequence
from typing import Protocol

from canon.core.blobs import Blobs
from canon.core.crash_points import commit_point
from canon.core.errors import UnavailableError
from canon.core.records import Json, Record
from canon.record.events import Event, EventType, PendingEvent, draft


class EventSink(Blobs, Protocol):
    def append(self, drafts: Sequence[PendingEvent]) -> list[Event]:
        """Chain the drafts, and return once they and every blob put before them are on disk."""

    def events(self) -> Iterator[Event]: ...

    @property
    def event_count(self) -> int: ...


class Observer(Protocol):
    def on_event(self, event: Event) -> None:
        """Called for each event, once it is on disk."""


class EventBuffer:
    def __init__(self, journal: EventSink, observers: Sequence[Observer]) -> None:
        self.drafts: list[PendingEvent] = []
        self._journal = journal
        self._observers = tuple(observers)

    @property
    def event_count(self) -> int:
        return self._journal.event_count + len(self.drafts)

    def add(self, event_type: EventType, step_index: int | None, payload: Record | dict[str, Json] | bytes) -> None:
        self.drafts.append(draft(event_type, step_index, payload))

    def sync(self, point: str) -> None:
        drafts, self.drafts = self.drafts, []
        self.commit(drafts)
        commit_point(point)

    def commit(self, drafts: Sequence[PendingEvent]) -> None:
        """Any thread may call this, with drafts of its own."""
        self.notify(self._journal.append(drafts))

    def notify(self, events: Sequence[Event]) -> None:
        observers, done = self._observers, False
        try:
            for event in events:
                for observer in observers:
                    observer.on_event(event)
            done = True
        except UnavailableError:
            raise
        except Exception as error:
            raise UnavailableError("observer_failed", f"An observer raised {error!r}.") from error
        finally:
            if not done:
                self._observers = ()
