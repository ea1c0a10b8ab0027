"""The store as one tenant sees it: finished runs in DuckDB, and unfinished ones in their journals beside it."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cache, lru_cache, partial
from itertools import count, islice
from pathlib import Path
from typing import NamedTuple

from canon.core.blobs import Blobs, MissingBlobError
from canon.core.canonical import sha256
from canon.core.crash_points import commit_point
from canon.core.errors import CanonError, ContractError
from canon.record.events import DamagedRecordError, Event, EventType, draft, verified
from canon.record.header import Header, ReplayKind, RunStatus
from canon.record.history import read_header
from canon.record.manifest import DatasetDescriptor, DatasetState
from canon.store import tables
from canon.store.cache import RecentBlobs
from canon.store.database import Database
from canon.store.journal import Journal, JournalFile
from canon.store.ledger import FIRST_SCHEMA, LedgerEntry, LedgerWriter, read_entries
from canon.store.run import RunSummary, StoredRun

_PAGE = 4096


class _ReadOnlyBlobs:
    def __init__(self, find: Callable[[str], dict[str, bytes]], has: Callable[[str], bool]) -> None:
        """`find` gives the blob if it is there, and may give others with it."""
        self._find, self._has = find, has
        self._recent = RecentBlobs()

    def get(self, digest: str) -> bytes:
        return self._recent.get(digest, lambda: self._checked(digest))

    def put(self, content: bytes) -> str:
        raise CanonError("record_closed", "Nothing can be added to a stored run.")

    def __contains__(self, digest: str) -> bool:
        return self._has(digest)

    def _checked(self, digest: str) -> bytes:
        found = self._find(digest)
        if (content := found.pop(digest, None)) is None:
            raise MissingBlobError.of(digest)
        for other, extra in found.items():
            if sha256(extra) == other:
                self._recent.add(other, extra)
        if sha256(content) != digest:
            raise MissingBlobError(
                "record_damaged", f"The content kept as {digest} was altered. Run: canon validate db"
            )
        return content


class Census(NamedTuple):
    """All that a store holds, for all tenants, as it was at one moment."""

    ledger: list[tables.LedgerRun | LedgerEntry]
    """In the order in which it was written."""
    event_counts: dict[int, int]
    """By serial."""
    blobs: list[tuple[str, bool]]
    """Each digest, and whether its content still has it."""


class Store:
    def __init__(self, path: Path, tenant_id: str) -> None:
        self.database = Database(path)
        self.tenant_id = tenant_id
        self.journals = self.database.path.with_name(f"{self.database.path.name}.journals")
        self.blobs: Blobs = _ReadOnlyBlobs(self._blobs_from, self._has_blob)

    def runs(self, limit: int | None = None, *, id_prefix: str = "", **equal: str) -> list[RunSummary]:
        """Newest first. `equal` names fields of the summary and the values that they have to have."""
        return [run.summary for run in self.find(limit, id_prefix=id_prefix, **equal)]

    def find(self, limit: int | None = None, *, id_prefix: str = "", **equal: str) -> list[StoredRun]:
        """As `runs`. Journals are listed first, so a run that finishes meanwhile is seen in one place or both."""
        found = {
            run.run_id: run
            for run in self._unfinished(id_prefix)
            if all(getattr(run.summary, key) == value for key, value in equal.items())
        }
        with self.database.reading() as db:
            entries = tables.entries(db, limit, id_prefix=id_prefix, tenant_id=self.tenant_id, **equal)
        found |= {entry.summary.run_id: self.entered(entry) for entry in entries}
        return sorted(found.values(), key=lambda run: run.summary.started_at, reverse=True)[:limit]

    def open(self, reference: str) -> StoredRun:
        """The run with this id, this start of an id, or `latest`."""
        prefix = reference.strip().lower()
        found = self.find(1) if prefix == "latest" else self.find(2, id_prefix=prefix) if prefix else []
        if len(found) > 1:
            raise ContractError("ambiguous_run", f"More than one run id starts with {reference!r}. Give more of it.")
        if not found:
            raise ContractError(
                "unknown_run",
                f"Tenant {self.tenant_id!r} has no run {reference!r} in {self.database.path}. "
                "Check --tenant-id and --db-path; `canon runs` lists the runs.",
            )
        return found[0]

    def original_of(self, run: StoredRun) -> StoredRun | None:
        """The run that this one replays. An observed one may lie in someone else's store, and does not count."""
        summary = run.summary
        return (
            self.open(summary.replay_of)
            if summary.replay_of and summary.replay_form is not ReplayKind.OBSERVED
            else None
        )

    def as_left(self, journal: Journal) -> StoredRun | None:
        """The run that this process has had to give up, if its journal can be read. The database is not touched."""
        with suppress(CanonError, OSError):
            return self.journaled(journal, is_ours=True)
        return None

    def mentioning(self, text: str) -> Iterator[StoredRun]:
        """The runs in which a step's output may hold this text: unfinished ones, then the rest, newest first."""
        yield from self._unfinished("")
        with self.database.reading() as db:
            run_ids = tables.runs_mentioning(db, self.tenant_id, text)
        yield from map(self.open, run_ids)

    def check_dataset(self, dataset: DatasetDescriptor, content_hash: str) -> None:
        """One version of a dataset has one content, and its state only moves forward."""
        key = (dataset.dataset_id, dataset.dataset_version)
        unfinished = [run.summary for run in self._unfinished("")]
        uses = [(r.dataset_hash, str(r.dataset_state)) for r in unfinished if (r.dataset_id, r.dataset_version) == key]
        with self.database.reading() as db:
            uses += tables.dataset_uses(db, self.tenant_id, *key)
        named, states = f"Version {key[1]} of the dataset {key[0]}", list(DatasetState)
        for earlier_hash, earlier_state in uses:
            if earlier_hash != content_hash:
                message = f"{named} has been run with other content ({earlier_hash}). Give it a new dataset_version."
                raise ContractError("dataset_version_taken", message)
            if earlier_state in states[states.index(dataset.dataset_state) + 1 :]:
                message = f"{named} is {earlier_state} in this store, and cannot go back to {dataset.dataset_state}."
                raise ContractError("dataset_state", message)

    @contextmanager
    def begin(self, header: Header, blobs: Iterable[bytes]) -> Iterator[Journal]:
        with self._holding(header.run_id) as journal:
            yield journal.begin(draft(EventType.RUN_START, None, header), blobs)

    @contextmanager
    def take_up(self, run_id: str) -> Iterator[Journal | None]:
        """The run's journal, or None if the run has been entered and its journal removed."""
        with self._holding(run_id) as journal:
            yield journal.take_up() if journal.path.exists() else None

    def finalize(self, journal: Journal, header: Header) -> None:
        """Enter an ended run in one idempotent transaction, and remove its journal only after the commit."""
        summary = RunSummary.of(header, *journal.ends())
        with self.database.writing() as db:
            tables.enter(db, summary, verified(journal.events(), journal.run_id), journal.blobs())
            commit_point("run_loaded")
        commit_point("run_committed")
        journal.remove()

    def entries(self, kind: str | None = None) -> list[LedgerEntry]:
        """The tenant's ledger entries other than runs, oldest first."""
        with self.database.reading() as db:
            return read_entries(db, self.tenant_id, kind) if self.database.version >= FIRST_SCHEMA else []

    @contextmanager
    def appending(self) -> Iterator[LedgerWriter]:
        """All that is appended is kept, or none of it. The store is held meanwhile, so use only the writer."""
        with self.database.writing() as db:
            yield LedgerWriter(db, self.tenant_id)

    def census(self) -> Census:
        with self.database.reading() as db:
            others = read_entries(db) if self.database.version >= FIRST_SCHEMA else []
            ledger: list[tables.LedgerRun | LedgerEntry] = [*tables.entries(db), *others]
            ledger.sort(key=lambda entry: entry.serial)
            return Census(ledger, tables.event_counts(db), tables.blob_digests(db))

    def entered(self, entry: tables.LedgerRun) -> StoredRun:
        @lru_cache(maxsize=1)
        def page(start: int) -> list[Event]:
            with self.database.reading() as db:
                return tables.events(db, entry.serial, start, _PAGE)

        def events() -> Iterator[Event]:
            for start in count(0, _PAGE):
                for event in page(start):
                    yield event
                    if event.chain_hash == entry.summary.chain_head:
                        return
                if not page(start):
                    raise DamagedRecordError.at(entry.summary.run_id, "its last events are missing")

        return StoredRun(entry.summary, events, self.blobs, partial(self._entries_on, entry.summary))

    def journaled(self, journal: JournalFile, *, is_ours: bool = False) -> StoredRun:
        """If the run is entered while it is being read, reading goes on in the database."""
        is_held = not is_ours and journal.is_held()
        first, last = journal.ends()
        summary = RunSummary.of(read_header(first, journal.run_id), first, last)
        if is_held and not summary.status.is_final:
            summary = summary.but(status=RunStatus.RUNNING, trace_hash=None)
        offsets = cache(journal.blob_offsets)

        def events() -> Iterator[Event]:
            try:
                yield from islice(journal.events(), last.event_index + 1)
            except FileNotFoundError:
                yield from islice(self.open(journal.run_id).read_events(), last.event_index + 1)

        def find(digest: str) -> dict[str, bytes]:
            with suppress(FileNotFoundError, KeyError):
                return {digest: journal.blob_at(offsets()[digest])}
            return self._blobs_from(digest)

        run = StoredRun(summary, events, _ReadOnlyBlobs(find, lambda digest: digest in find(digest)))
        return run if is_ours else replace(run, read_entries=partial(self._entries_on, summary))

    def journal_files(self) -> list[JournalFile]:
        return [JournalFile(path) for path in sorted(self.journals.glob("*.jsonl"))]

    def unreadable_journals(self) -> Iterator[str]:
        """What is wrong with each journal that listings have to leave out."""
        for journal in self.journal_files():
            try:
                with suppress(FileNotFoundError):
                    self.journaled(journal)
            except CanonError as error:
                yield error.message

    def _unfinished(self, id_prefix: str) -> Iterator[StoredRun]:
        """A damaged journal fails whoever asks for its run, and `validate db`; it does not stop all other work."""
        for journal in self.journal_files():
            if journal.run_id.startswith(id_prefix):
                with suppress(FileNotFoundError, *(() if id_prefix else (CanonError,))):
                    if (run := self.journaled(journal)).summary.tenant_id == self.tenant_id:
                        yield run

    @contextmanager
    def _holding(self, run_id: str) -> Iterator[Journal]:
        try:
            self.journals.mkdir(exist_ok=True)
            journal = Journal(self.journals / f"{run_id}.jsonl", self.blobs)
        except OSError as error:
            raise CanonError("store_failed", f"Cannot write in {self.journals}: {error.strerror}.") from error
        try:
            yield journal
        finally:
            journal.release()

    def _entries_on(self, run: RunSummary, kind: str | None) -> list[LedgerEntry]:
        with self.database.reading() as db:
            return (
                read_entries(db, run.tenant_id, kind, run.dataset_id) if self.database.version >= FIRST_SCHEMA else []
            )

    def _blobs_from(self, digest: str) -> dict[str, bytes]:
        with self.database.reading() as db:
            return tables.blobs_from(db, digest)

    def _has_blob(self, digest: str) -> bool:
        with self.database.reading() as db:
            return tables.has_blob(db, digest)
