"""The store as one tenant sees it: finished runs in DuckDB, and unfinished ones in their journals beside it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from functools import cache, lru_cache
from itertools import chain, count, islice, pairwise, repeat
from pathlib import Path

from canon.core.blobs import Blobs
from canon.core.crash_points import commit_point
from canon.core.errors import CanonError, ContractError
from canon.record.erasure import ERASURE, Erased, Erasure
from canon.record.events import DamagedRecordError, Event, EventType, draft
from canon.record.header import Header, ReplayKind, RunStatus
from canon.record.manifest import DatasetDescriptor, DatasetState
from canon.store import tables
from canon.store.backlog import backlog_of
from canon.store.blobs import ReadOnlyBlobs, WithoutErased
from canon.store.database import Connection, Database
from canon.store.datasets import Datasets, Use
from canon.store.journal import Journal, JournalFile
from canon.store.journals import JournalEnds, Journals, OpenRun
from canon.store.ledger import LedgerWriter, dataset_entries, has_any_entry, read_entries
from canon.store.ledger_entry import LedgerEntry
from canon.store.register import Checkpoint, Register
from canon.store.run import LONG_RUN, RunSummary, StoredRun, ledger_link
from canon.store.verification import verify

_PAGE = 16384
_FIRST_BYTES_AHEAD, _BYTES_AHEAD = (1 << 19, 1 << 20, 1 << 21, 1 << 22), 1 << 24
"""How much is fetched with a blob. It grows, so that a server holds little for each short run that it shows."""


class Store:
    def __init__(self, path: Path, tenant_id: str) -> None:
        self.database = Database(path)
        self.tenant_id = tenant_id
        self.register = Register(self.database.beside("register"))
        self.journals = Journals(self.database.beside("journals"), self.register, self.database.rewritten)
        self._bytes_ahead = chain(_FIRST_BYTES_AHEAD, repeat(_BYTES_AHEAD))
        self.blobs: Blobs = ReadOnlyBlobs(self._blobs_from, lambda digest: not self.missing([digest]))

    def create(self) -> None:
        """Make the store if there is none. If one was there and its file is lost, refuse."""
        self._refuse_if_lost()
        self.database.create()
        if not self.register.path.exists():
            with self.database.reading():  # Nothing is made beside a file that is not a store.
                if not self.register.path.exists():
                    self.register.create(self.journals.checkpoints())

    def runs(self, limit: int | None = None, *, id_prefix: str = "", **equal: str) -> list[RunSummary]:
        """Newest first. `equal` names fields of the summary and the values that they have to have."""
        return [run.summary for run in self.find(limit, id_prefix=id_prefix, **equal)]

    def find(self, limit: int | None = None, *, id_prefix: str = "", **equal: str) -> list[StoredRun]:
        """As `runs`. Unless it is asked for by id, a damaged journal is left out: see `unreadable_journals`."""
        return self._find(limit, id_prefix, equal, is_strict=bool(id_prefix))

    def datasets(self, *, with_unfinished: bool = False) -> Datasets:
        """Those that finished runs have read. Unfinished runs count only if asked for, as each is a file to open."""
        self._refuse_if_lost()
        known = self.database.remembered(tables.datasets, self.tenant_id) if self.database.exists() else Datasets(())
        runs = [run for _, run in self._unfinished(self.journals.open_runs())] if with_unfinished else []
        return known.including(Use.of(run.summary) for run in runs if isinstance(run, StoredRun)) if runs else known

    def runs_over(self, key: str) -> list[StoredRun]:
        """The runs of one dataset, newest first."""
        known = self.datasets(with_unfinished=True)
        ids = known.by_key[key].declared_ids if key in known.by_key else ()
        found = (run for name in ids for run in self.find(dataset_id=name) if known.key_of(run.summary) == key)
        return sorted(found, key=lambda run: run.summary.started_at, reverse=True)

    def data_read_by(self, *run_ids: str) -> dict[str, tables.DataRead]:
        """Of finished runs, which are not verified for this."""
        return self.database.remembered(tables.data_read_by, *run_ids) if run_ids else {}

    def open(self, reference: str) -> StoredRun:
        """The run with this id, this start of an id, or `latest`, once it has been verified."""
        return self.locate(reference).verified()

    def open_to_view(self, reference: str) -> StoredRun:
        return self.to_view(self.locate(reference)).verified()

    def to_view(self, run: StoredRun) -> StoredRun:
        """A long run whose head the register confirms is only skimmed."""
        checkpoint, listed = self.register.checkpoints(run.run_id).get(run.run_id), run.summary
        vouched = (
            (checkpoint.head, checkpoint.tenant_id, checkpoint.dataset_id, checkpoint.started_at)
            if checkpoint and checkpoint.is_entered
            else None
        )
        is_same = vouched == (listed.chain_head, listed.tenant_id, listed.dataset_id, listed.started_at)
        return run.skimmed() if is_same and run.is_long else run

    def locate(self, reference: str) -> StoredRun:
        """As `open`, but it is verified only when more than its summary or its raw events is asked for."""
        prefix = reference.strip().lower()
        if prefix == "latest":
            found = self._find(1, "", {}, is_strict=True)
        else:
            found = self.find(2, id_prefix=prefix) if prefix else []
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
        replay_of, form = run.summary.replay_of, run.summary.replay_form
        return self.open(replay_of) if replay_of and form is not ReplayKind.OBSERVED else None

    def held_run(self, journal: Journal, header: Header | None = None) -> StoredRun:
        """The run whose journal this process holds. It wrote or verified every event, so none is verified again."""
        run = self._in_journal(journal, JournalEnds.at(journal, header=header))
        return replace(run, is_written_here=journal.is_in_memory)

    def mentioning(self, text: str) -> Iterator[StoredRun]:
        """The runs in which a step's output may hold this text: unfinished ones, then the rest, newest first."""
        for _, run in self._unfinished(self.journals.open_runs()):
            if isinstance(run, StoredRun) and any(text.encode() in event.content for event in run.read_events()):
                yield run
        with self.reading() as db:
            run_ids = tables.runs_mentioning(db, self.tenant_id, text)
        yield from map(self.open, run_ids)

    def check_dataset(self, dataset: DatasetDescriptor, content_hash: str) -> None:
        """One version of a dataset has one content, and its state only moves forward."""
        key = (dataset.dataset_id, dataset.dataset_version)
        uses = self.register.dataset_uses(self.tenant_id, *key)
        uses += self.database.remembered(tables.dataset_uses, self.tenant_id, *key)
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
        with self.journals.holding(header.run_id, self.blobs) as journal:
            journal.begin(draft(EventType.RUN_START, None, header), blobs)
            try:
                self.journals.follow(journal, JournalEnds.at(journal, header=header))
            except CanonError:
                journal.remove()  # Nobody has been told of the run.
                raise
            yield journal

    @contextmanager
    def take_up(self, run_id: str) -> Iterator[Journal | None]:
        """The run's journal, verified afresh, or None if the run has ended. It is then in the database."""
        self.create()
        with self.journals.holding(run_id, self.blobs) as journal:
            self._enter_ended([journal])
            if not journal.path.exists() or self.database.remembered(tables.entered_heads, run_id):
                yield None
                return
            ends = JournalEnds.at(journal, self.register.checkpoints(run_id).get(run_id))
            held = {digest for digest, _ in journal.blobs()}
            verify(self._in_journal(JournalFile(journal.path), ends), lambda needed: self.missing({*needed} - held))
            self.journals.follow(journal.take_up(), ends)
            yield journal

    def finalize(self, journal: Journal, header: Header, *, may_wait: bool = False) -> None:
        """Move an ended run from its journal into the database. `may_wait` lets that wait, to share a transaction."""
        if may_wait:
            backlog_of(self.database.path).add(journal.run_id, self._enter_by_id)
        else:
            self.catch_up()
            self._enter([(journal, JournalEnds.at(journal, header=header))])

    def catch_up(self) -> None:
        """Enter the runs that this process has left waiting."""
        backlog_of(self.database.path).clear(self._enter_by_id)

    def enter_if_ended(self, run: StoredRun) -> None:
        """Move the run into the database, if it ended and its process was killed before doing so."""
        if run.summary.status.is_final and self.journals.file(run.run_id).path.exists():
            with self.take_up(run.run_id):
                pass

    def entries(self, kind: str | None = None) -> list[LedgerEntry]:
        """The tenant's ledger entries other than runs, oldest first."""
        return list(self.database.remembered(read_entries, self.tenant_id, kind))

    def entries_on(self, key: str, kind: str) -> list[LedgerEntry]:
        """Those of one dataset."""
        is_known = key in self.datasets().by_key
        return self._dataset_entries(self.tenant_id, kind, key) if is_known else []

    @contextmanager
    def appending(self) -> Iterator[LedgerWriter]:
        """All that is appended is kept, or none of it. The store is held meanwhile, so use only the writer."""
        self.catch_up()
        with self.database.writing() as db:
            yield LedgerWriter(db, self.tenant_id)
            _, head = tables.ledger_end(db, self.tenant_id)
        self.register.note(heads=[(self.tenant_id, head)])

    def entered(self, entry: tables.LedgerRun) -> StoredRun:
        """A finished run, read from the database a page of events at a time."""

        @lru_cache(maxsize=1)
        def page(start: int, end: int) -> list[Event]:
            with self.database.reading() as db:
                return tables.events(db, entry.serial, start, end - start)

        def events() -> Iterator[Event]:
            first = 1 if entry.summary.steps > LONG_RUN else _PAGE  # Often only a long run's header is wanted.
            for start, end in pairwise(chain([0], count(first, _PAGE))):
                for event in page(start, end):
                    yield event
                    if event.chain_hash == entry.summary.chain_head:
                        return
                if not page(start, end):
                    raise DamagedRecordError.at(entry.summary.run_id, "its last events are missing")

        def verification(run: StoredRun) -> None:
            with self.database.reading() as db:
                before = tables.head_before(db, entry)
            verify(run, self.missing, self.database.path)
            if entry.ledger_head != ledger_link(before, entry.summary):
                raise DamagedRecordError.at(run.run_id, "it is not the run that the ledger took in at its place")

        return replace(self._stored(entry.summary, events, self.blobs), verification=verification)

    def journaled(self, journal: JournalFile, checkpoint: Checkpoint | None = None) -> StoredRun:
        """A run that is read from its journal, which has to have come as far as the register's `checkpoint`."""
        is_held = journal.is_held()
        run = self._in_journal(journal, JournalEnds.at(journal, checkpoint))
        if is_held and not run.summary.status.is_final:
            run = replace(run, summary=run.summary.but(status=RunStatus.RUNNING, trace_hash=None))

        def missing(needed: Iterable[str]) -> set[str]:
            with suppress(FileNotFoundError):
                needed = set(needed) - journal.blob_offsets().keys()
            return self.missing(needed)

        return replace(run, verification=lambda run: verify(run, missing, journal.path))

    def journal_files(self) -> list[JournalFile]:
        return list(map(self.journals.file, self.journals.run_ids()))

    def unreadable_journals(self) -> Iterator[str]:
        """What is wrong with each run that listings have to leave out."""
        for open_run, run in self._unfinished(self.journals.open_runs()):
            if isinstance(run, CanonError) and not self.database.remembered(tables.entered_heads, open_run.run_id):
                yield run.message

    def _find(self, limit: int | None, id_prefix: str, equal: dict[str, str], *, is_strict: bool) -> list[StoredRun]:
        """Journals are read first, so a run that finishes meanwhile is seen in one place or both."""

        def is_wanted(run: StoredRun | CanonError) -> bool:
            if isinstance(run, CanonError):
                return is_strict
            return all(getattr(run.summary, key) == value for key, value in equal.items())

        unfinished = self._unfinished(self.journals.open_runs(id_prefix))
        journaled = list(islice(((open_run, run) for open_run, run in unfinished if is_wanted(run)), limit))
        with self.reading() as db:
            entries = tables.entries(db, limit, id_prefix=id_prefix, tenant_id=self.tenant_id, **equal)
            entered = tables.entered_heads(db, *(open_run.run_id for open_run, _ in journaled)) if journaled else {}
            wrong = set() if is_strict else tables.misdescribed(db, entries)
        if entry := next((entry for entry in entries if entry.serial in wrong), None):
            raise DamagedRecordError.at(entry.summary.run_id, "its row in run_log differs from its events")
        found = [(open_run.started_at, run) for open_run, run in journaled if open_run.run_id not in entered]
        found += [(entry.summary.started_at, self.entered(entry)) for entry in entries]
        return [_unless_damaged(run) for _, run in sorted(found, key=lambda pair: pair[0], reverse=True)[:limit]]

    def _unfinished(self, open_runs: Iterable[OpenRun]) -> Iterator[tuple[OpenRun, StoredRun | CanonError]]:
        """What the journals of this tenant's runs give. A run that is in the database needs none."""
        for open_run in open_runs:
            if open_run.tenant_id in (self.tenant_id, None):
                try:
                    yield open_run, self.journaled(self.journals.file(open_run.run_id), open_run.checkpoint)
                except FileNotFoundError:
                    yield open_run, lost(open_run.run_id)
                except CanonError as error:
                    yield open_run, error

    def _in_journal(self, journal: JournalFile, ends: JournalEnds) -> StoredRun:
        """If the run is entered while it is being read, reading goes on in the database."""
        summary, length = ends.summary, ends.last.event_index + 1

        def events(start: int = 0) -> Iterator[Event]:
            try:
                yield from islice(journal.events_from(start) if start else journal.events(), max(length - start, 0))
            except FileNotFoundError:
                yield from islice(self.locate(journal.run_id).read_events(), start, length)

        def find(digest: str) -> dict[str, bytes]:
            with suppress(FileNotFoundError, KeyError):
                return {digest: journal.blob(digest)}
            return self._blobs_from(digest)

        blobs = ReadOnlyBlobs(find, lambda digest: digest in find(digest))
        return replace(self._stored(summary, events, blobs), known_header=ends.header, read_tail=events)

    def _stored(self, summary: RunSummary, events: Callable[[], Iterator[Event]], blobs: Blobs) -> StoredRun:
        """Erasures are read once for the run, and other entries each time that they are asked for."""
        erasures = cache(lambda: list(self.database.remembered(read_entries, summary.tenant_id, ERASURE)))
        erased = cache(lambda: Erased.of(summary.run_id, (entry.read(Erasure) for entry in erasures())).blobs)

        def entries(kind: str | None) -> list[LedgerEntry]:
            if kind == ERASURE:
                return erasures()
            dataset = summary.dataset_key or Use.of(summary)
            return self._dataset_entries(summary.tenant_id, kind, dataset)

        return StoredRun(summary, events, WithoutErased(blobs, erased), entries, store_path=self.database.path)

    def _dataset_entries(self, tenant_id: str, kind: str | None, dataset: str | Use) -> list[LedgerEntry]:
        if not self.database.remembered(has_any_entry):
            return []
        return list(self.database.remembered(dataset_entries, tenant_id, kind, dataset))

    def _enter_by_id(self, run_ids: list[str]) -> None:
        with ExitStack() as held:
            journals = []
            for run_id in run_ids:
                with suppress(ContractError):  # Whoever holds it enters it.
                    journals.append(held.enter_context(self.journals.holding(run_id, self.blobs)))
            self._enter_ended(journals)

    def _enter_ended(self, journals: Iterable[Journal]) -> None:
        all_ends = [(journal, JournalEnds.at(journal)) for journal in journals if journal.path.exists()]
        if ended := [(journal, ends) for journal, ends in all_ends if ends.summary.status.is_final]:
            self._enter(ended)

    def _enter(self, ended: Sequence[tuple[Journal, JournalEnds]]) -> None:
        """Move ended runs into the database. After the commit, remove each journal that matches what was entered."""
        with self.database.writing(unchanged=(read_entries, has_any_entry)) as db:
            entered = tables.entered_heads(db, *(journal.run_id for journal, _ in ended))
            new = [
                tables.EndedRun(ends.summary, journal.verified_events(), journal.blobs())
                for journal, ends in ended
                if journal.run_id not in entered
            ]
            heads = tables.enter(db, new)
            commit_point("run_loaded")
        commit_point("run_committed")
        entered |= {run.summary.run_id: run.summary.chain_head for run in new}
        same = [(journal, ends) for journal, ends in ended if entered[journal.run_id] == ends.last.chain_hash]
        self.register.note([Checkpoint.of(ends.summary, ends.last, is_entered=True) for _, ends in same], heads.items())
        for journal, _ in same:
            journal.remove()

    def _refuse_if_lost(self) -> None:
        """Refuse if the DuckDB file is missing or empty while journals or a register show that there was a store."""
        if self.database.exists():
            return
        if traces := list(filter(Path.exists, (self.register.path, self.journals.folder, self.database.grids))):
            raise CanonError(
                "record_damaged",
                f"There was a store at {self.database.path}, and the file is now empty or gone. Put it back with "
                f"`canon restore`. To begin a new store there, first remove {' and '.join(map(str, traces))}.",
            )

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        self._refuse_if_lost()
        with self.database.reading() as db:
            yield db

    def _blobs_from(self, digest: str) -> dict[str, bytes]:
        with self.database.reading() as db:
            return tables.blobs_from(db, digest, next(self._bytes_ahead))

    def missing(self, digests: Iterable[str]) -> set[str]:
        if not (digests := set(digests)):
            return set()
        with self.database.reading() as db:
            return tables.missing_blobs(db, digests)


def lost(run_id: str) -> CanonError:
    return DamagedRecordError.at(run_id, "it began in this store, which has neither its journal nor its events")


def _unless_damaged(run: StoredRun | CanonError) -> StoredRun:
    if isinstance(run, CanonError):
        raise run
    return run
