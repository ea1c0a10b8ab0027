"""A run's journal: one file of JSON lines that only grows, synced once a step.

A line is an event or a blob. A last line without its line break was torn by a crash and never acknowledged, so it
is dropped. Damage anywhere else is reported.
"""

import threading
from base64 import b64decode, b64encode
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Self

from filelock import FileLock, Timeout

from canon.core import operating_system, private_files
from canon.core.blobs import Blobs
from canon.core.canonical import sha256
from canon.core.crash_points import commit_point
from canon.core.errors import CanonError, ContractError, UnavailableError
from canon.record.events import DamagedRecordError, Event, EventType, PendingEvent, verified
from canon.store.blobs import RecentBlobs

_BLOB_START, _BLOB_MIDDLE, _BLOB_END = b'{"blob":"', b'","base64":"', b'"}\n'
_DIGEST = slice(len(_BLOB_START), len(_BLOB_START) + 64)
_CONTENT = slice(_DIGEST.stop + len(_BLOB_MIDDLE), -len(_BLOB_END))
_BYTES_IN_MEMORY = 60_000_000
_MILESTONES = (
    EventType.RUN_WAITING,
    EventType.EXECUTION_INTERRUPTED,
    EventType.HUMAN_INTERVENTION,
    EventType.TOOL_CALL_START,
)
"""Noted in the register: resuming a copy of the journal from before one could repeat an approval or a call."""


class JournalFile:
    """Reads a journal, also while its run goes on."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.run_id = path.stem
        self._offsets: dict[str, int] = {}

    def lines(self) -> Iterator[tuple[int, bytes]]:
        """Each whole line, with the offset at which it starts."""
        offset = 0
        with self.path.open("rb") as file:
            for line in file:
                if line.endswith(b"\n"):
                    yield offset, line
                offset += len(line)

    def events(self) -> Iterator[Event]:
        return self.events_from(0)

    def events_from(self, start: int) -> Iterator[Event]:
        """The lines before it are not parsed."""
        lines = (line for line in self.lines() if not line[1].startswith(_BLOB_START))
        return (self._event(*line) for line in islice(lines, start, None))

    def ends(self) -> tuple[Event, Event]:
        """The first and the last event, with no check of what lies between."""
        first = last = None
        for line in self.lines():
            if not line[1].startswith(_BLOB_START):
                first, last = first or line, line
        if first is None or last is None:
            raise DamagedRecordError.at(self.run_id, f"its journal {self.path} holds no event")
        return self._event(*first), self._event(*last)

    def blob_offsets(self) -> dict[str, int]:
        return {_digest(line): offset for offset, line in self.lines() if line.startswith(_BLOB_START)}

    def blobs(self) -> Iterator[tuple[str, bytes]]:
        return (self._blob(*line) for line in self.lines() if line[1].startswith(_BLOB_START))

    def blob(self, digest: str) -> bytes:
        """`KeyError` if it was not there when the first one was asked for."""
        self._offsets = self._offsets or self.blob_offsets()
        return self._blob_at(self._offsets[digest])

    def _blob_at(self, offset: int) -> bytes:
        with self.path.open("rb") as file:
            file.seek(offset)
            return self._blob(offset, file.readline())[1]

    def holds(self, index: int, chain_hash: str) -> bool:
        """Whether it has come as far as this event."""
        return any((event.event_index, event.chain_hash) == (index, chain_hash) for event in self.events())

    def is_held(self) -> bool:
        """Whether some process is running it."""
        if not self.path.exists():  # Trying the lock would leave its file behind.
            return False
        try:
            with self._lock().acquire(timeout=0):
                return False
        except Timeout:
            return True
        except OSError:
            return False

    def _lock(self) -> FileLock:
        return FileLock(self.path.with_suffix(".lock"), mode=private_files.FILE, thread_local=False)

    def _event(self, offset: int, line: bytes) -> Event:
        try:
            return Event.from_line(line)
        except ValueError as error:
            raise self._damage(offset) from error

    def _blob(self, offset: int, line: bytes) -> tuple[str, bytes]:
        with suppress(ValueError):
            content = b64decode(line[_CONTENT], validate=True)
            is_framed = line.startswith(_BLOB_MIDDLE, _DIGEST.stop) and line.endswith(_BLOB_END)
            if is_framed and sha256(content) == _digest(line):
                return _digest(line), content
        raise self._damage(offset)

    def _damage(self, offset: int) -> CanonError:
        return DamagedRecordError.at(self.run_id, f"the line at byte {offset} of {self.path} cannot be read")


def blob_line(digest: str, content: bytes) -> bytes:
    return _BLOB_START + digest.encode() + _BLOB_MIDDLE + b64encode(content) + _BLOB_END


def _digest(line: bytes) -> str:
    return line[_DIGEST].decode(errors="replace")


class Journal(JournalFile):
    """Writes a journal. Whoever holds it is the one process that runs the run."""

    def __init__(self, path: Path, earlier: Blobs) -> None:
        """`earlier` serves the blobs that the store holds already."""
        super().__init__(path)
        self._earlier = earlier
        self._recent = RecentBlobs()
        self._tip: tuple[int, Event | None] = (0, None)
        """Where the next line goes, and the event before it. Bytes past that place are of a write that failed."""
        self._events: list[Event] | None = None
        """The events in memory, if this process wrote them all and there are not too many. Else None."""
        self._event_bytes = 0
        self.on_milestone: Callable[[Event], None] = lambda event: None
        self._is_torn = True
        self._writing = threading.Lock()
        self._holder = self._lock()
        try:
            self._holder.acquire(timeout=1)
        except Timeout as error:
            raise ContractError("run_alive", f"Run {self.run_id} is still running in another process.") from error

    def begin(self, first: PendingEvent, blobs: Iterable[bytes]) -> Self:
        """The file appears under its name only once it holds its first event."""
        unnamed, self._events = self.path.with_suffix(".new"), []
        with private_files.new_file(unnamed).open("wb", buffering=0) as self._file:
            for content in blobs:
                self.put(content)
            self.append([first])
        unnamed.replace(self.path)
        operating_system.sync_folder(self.path.parent)
        self._file = self.path.open("r+b", buffering=0)
        self._file.seek(self._tip[0])
        commit_point("journal_begun")
        return self

    def take_up(self) -> Self:
        """Go on from the last whole line."""
        size = sum(len(line) for _, line in self.lines())
        self._tip, self._offsets = (size, self.ends()[1]), self.blob_offsets()
        self._file = self.path.open("r+b", buffering=0)
        return self

    @property
    def event_count(self) -> int:
        return self._tip[1].event_index + 1 if self._tip[1] else 0

    def append(self, drafts: Sequence[PendingEvent]) -> list[Event]:
        with self._writing:
            last, events = self._tip[1], []
            for draft in drafts:
                last = Event.after(last, draft)
                events.append(last)
            lines = b"".join(map(Event.to_line, events))
            self._write(lines, last, sync=True)
            self._event_bytes += len(lines)
            if self._events is not None and self._event_bytes <= _BYTES_IN_MEMORY:
                self._events += events
            else:
                self._events = None
            if events and events[-1].event_type in _MILESTONES:
                self.on_milestone(events[-1])
        return events

    @property
    def is_in_memory(self) -> bool:
        return bool(self._events)

    def events(self) -> Iterator[Event]:
        return iter(self._events[:]) if self._events else super().events()

    def verified_events(self) -> Iterator[Event]:
        return self.events() if self._events else verified(self.events(), self.run_id)

    def ends(self) -> tuple[Event, Event]:
        return (self._events[0], self._events[-1]) if self._events else super().ends()

    def blob(self, digest: str) -> bytes:
        return self._recent.get(digest, lambda: self._blob_at(self._offsets[digest]))

    def blobs(self) -> Iterator[tuple[str, bytes]]:
        return ((digest, self.blob(digest)) for digest in self._offsets) if self._events else super().blobs()

    def put(self, content: bytes) -> str:
        digest = sha256(content)
        with self._writing:
            if digest not in self._offsets:
                offset, last = self._tip
                self._write(blob_line(digest, content), last)
                self._offsets[digest] = offset
        self._recent.add(digest, content)
        return digest

    def get(self, digest: str) -> bytes:
        return self.blob(digest) if digest in self._offsets else self._earlier.get(digest)

    def __contains__(self, digest: str) -> bool:
        return digest in self._offsets

    def release(self) -> None:
        if hasattr(self, "_file"):
            self._file.close()
        self._holder.release()
        if not self.path.exists():
            for suffix in (".new", ".lock"):
                with suppress(OSError):
                    self.path.with_suffix(suffix).unlink()

    def remove(self) -> None:
        """Delete the file. If that fails, it is left as after a crash, and `resume` clears it later."""
        if hasattr(self, "_file"):
            self._file.close()
        operating_system.remove_if_free(self.path)

    def _write(self, lines: bytes, last: Event | None, *, sync: bool = False) -> None:
        size = self._tip[0]
        try:
            if self._is_torn:
                self._file.truncate(size)
                self._file.seek(size)
            self._is_torn = True
            rest = memoryview(lines)
            while rest:
                rest = rest[self._file.write(rest) :]
            if sync:
                operating_system.sync(self._file.fileno())
        except OSError as error:
            message = f"Cannot write the journal {self.path}: {error.strerror}. Make room, then resume the run."
            raise UnavailableError("journal_failed", message) from error
        self._tip, self._is_torn = (size + len(lines), last), False
