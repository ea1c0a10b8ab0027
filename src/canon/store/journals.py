"""The folder of journals. Each is compared with the register, so a lost or rolled-back one is noticed."""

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
from canon.store.register import Checkpoint, Register
from canon.store.run import RunSummary

_SUFFIX = ".jsonl"
STAGED = ".erased"
_UNKNOWN_TIME = "~"
"""It sorts after every time, since a run whose start cannot be read may be the newest."""


class JournalEnds(NamedTuple):
    """What a journal's first and last events say about its run."""

    summary: RunSummary
    header: Header
    last: Event

    @classmethod
    def at(
        cls, journal: JournalFile, checkpoint: Checkpoint | None = None, header: Header | None = None
    ) -> "JournalEnds":
        """Read the checkpoint before calling this, or a run that goes on meanwhile could seem to be cut short."""
        first, last = journal.ends()
        header = header or read_header(first, journal.run_id)
        if header.run_id != journal.run_id:
            raise DamagedRecordError.at(journal.run_id, f"{journal.path} is the journal of another run")
        if (
            checkpoint
            and checkpoint.head != last.chain_hash
            and not journal.holds(checkpoint.last_index, checkpoint.head)
        ):
            problem = (
                f"it had come to event {checkpoint.last_index}, and {journal.path} was cut short or put back since"
            )
            raise DamagedRecordError.at(journal.run_id, problem)
        return cls(RunSummary.of(header, first, last), header, last)


class OpenRun(NamedTuple):
    """A run that may be unfinished: it has a journal, or should have."""

    started_at: str
    run_id: str
    tenant_id: str | None
    """None if neither the register nor the journal can tell."""
    checkpoint: Checkpoint | None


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

    def open_runs(self, id_prefix: str = "") -> list[OpenRun]:
        """Newest first. Only a journal that the register does not know is read for this."""
        checkpoints = self._register.checkpoints(id_prefix) if id_prefix else self._register.open_checkpoints()
        checkpoints = {run_id: checkpoint for run_id, checkpoint in checkpoints.items() if not checkpoint.is_dropped}
        open_runs = [
            OpenRun(checkpoint.started_at, checkpoint.run_id, checkpoint.tenant_id, checkpoint)
            for checkpoint in checkpoints.values()
        ]
        open_runs += [
            self._open_run(name) for name in self.run_ids() if name.startswith(id_prefix) and name not in checkpoints
        ]
        return sorted(open_runs, key=lambda lead: lead[:2], reverse=True)

    def checkpoints(self) -> Iterator[Checkpoint]:
        """A checkpoint for each journal as it now stands, to fill a new register."""
        for run_id in self.run_ids():
            with suppress(CanonError, FileNotFoundError):
                ends = JournalEnds.at(self.file(run_id))
                yield Checkpoint.of(ends.summary, ends.last)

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

    def follow(self, journal: Journal, ends: JournalEnds) -> None:
        """Add the run to the register, and note each later milestone there before the run acts on it."""
        journal.on_milestone = lambda event: self._register.note([Checkpoint.of(ends.summary, event)])
        journal.on_milestone(ends.last)

    def _open_run(self, run_id: str) -> OpenRun:
        if checkpoint := self._register.checkpoints(run_id).get(run_id):
            return OpenRun(checkpoint.started_at, run_id, checkpoint.tenant_id, checkpoint)
        with suppress(CanonError, FileNotFoundError, StopIteration):
            first = next(self.file(run_id).events())
            return OpenRun(first.timestamp_utc, run_id, read_header(first, run_id).plan.manifest.tenant_id, None)
        return OpenRun(_UNKNOWN_TIME, run_id, None, None)
