"""The folder of journals, held against the register, so that one that was lost or put back is noticed."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from canon.core.blobs import Blobs
from canon.core.errors import CanonError
from canon.core.operating_system import sync_folder
from canon.core.private_files import FOLDER
from canon.record.events import DamagedRecordError, Event
from canon.record.header import Header
from canon.record.history import read_header
from canon.store.journal import Journal, JournalFile
from canon.store.register import Mark, Register
from canon.store.run import RunSummary

_SUFFIX = ".jsonl"
STAGED = ".erased"
_UNKNOWN_TIME = "~"
"""It sorts after every time, since a run whose start cannot be read may be the newest."""


class Glance(NamedTuple):
    """What the two ends of a journal say."""

    summary: RunSummary
    header: Header
    last: Event

    @classmethod
    def at(cls, journal: JournalFile, mark: Mark | None = None, header: Header | None = None) -> "Glance":
        """`mark` has to have been read before the journal is."""
        first, last = journal.ends()
        header = header or read_header(first, journal.run_id)
        if header.run_id != journal.run_id:
            raise DamagedRecordError.at(journal.run_id, f"{journal.path} is the journal of another run")
        if mark and mark.head != last.chain_hash and not journal.holds(mark.last_index, mark.head):
            problem = f"it had come to event {mark.last_index}, and {journal.path} was cut short or put back since"
            raise DamagedRecordError.at(journal.run_id, problem)
        return cls(RunSummary.of(header, first, last), header, last)


class Lead(NamedTuple):
    """A run that may be unfinished: it has a journal, or should have."""

    started_at: str
    run_id: str
    tenant_id: str | None
    """None where nothing readable says."""
    mark: Mark | None


class Journals:
    def __init__(self, folder: Path, register: Register, rewritten: Path) -> None:
        """`rewritten` is the file that an erasure writes, and that takes the store's name when it commits."""
        self.folder = folder
        self._register, self._rewritten = register, rewritten

    def file(self, run_id: str) -> JournalFile:
        return JournalFile(self.folder / f"{run_id}{_SUFFIX}")

    def run_ids(self) -> list[str]:
        with suppress(FileNotFoundError):
            names = os.listdir(self.folder)  # noqa: PTH208 - a Path for each of thousands is slow
            for name in names:
                if name.endswith(STAGED):
                    self.finish_erasure(name.removesuffix(STAGED))
            return sorted(name.removesuffix(_SUFFIX) for name in names if name.endswith(_SUFFIX))
        return []

    def finish_erasure(self, run_id: str) -> None:
        """Put a journal that an erasure has staged in place, if that erasure has committed."""
        path = self.file(run_id).path
        if path.with_suffix(STAGED).exists() and not self._rewritten.exists():
            with suppress(FileNotFoundError):
                path.with_suffix(STAGED).replace(path)
                sync_folder(self.folder)

    def leads(self, id_prefix: str = "") -> list[Lead]:
        """Newest first. Only a journal that the register does not know is read for this."""
        marks = self._register.marks(id_prefix) if id_prefix else self._register.open_marks()
        marks = {run_id: mark for run_id, mark in marks.items() if not mark.is_dropped}
        leads = [Lead(mark.started_at, mark.run_id, mark.tenant_id, mark) for mark in marks.values()]
        leads += [self._lead(name) for name in self.run_ids() if name.startswith(id_prefix) and name not in marks]
        return sorted(leads, key=lambda lead: lead[:2], reverse=True)

    def marks(self) -> Iterator[Mark]:
        """Of the journals as they are, for a register that is being made."""
        for run_id in self.run_ids():
            with suppress(CanonError, FileNotFoundError):
                glance = Glance.at(self.file(run_id))
                yield Mark.of(glance.summary, glance.last)

    @contextmanager
    def holding(self, run_id: str, earlier: Blobs) -> Iterator[Journal]:
        try:
            self.folder.mkdir(FOLDER, exist_ok=True)
            journal = Journal(self.file(run_id).path, earlier)
        except OSError as error:
            raise CanonError("store_failed", f"Cannot write in {self.folder}: {error.strerror}.") from error
        try:
            yield journal
        finally:
            journal.release()

    def follow(self, journal: Journal, glance: Glance) -> None:
        """Register the run, and each milestone from here on before anything is done on the strength of it."""
        journal.on_milestone = lambda event: self._register.note([Mark.of(glance.summary, event)])
        journal.on_milestone(glance.last)

    def _lead(self, run_id: str) -> Lead:
        if mark := self._register.marks(run_id).get(run_id):
            return Lead(mark.started_at, run_id, mark.tenant_id, mark)
        with suppress(CanonError, FileNotFoundError, StopIteration):
            first = next(self.file(run_id).events())
            return Lead(first.timestamp_utc, run_id, read_header(first, run_id).plan.manifest.tenant_id, None)
        return Lead(_UNKNOWN_TIME, run_id, None, None)
