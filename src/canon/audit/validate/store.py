"""Validating a whole store: every run, every blob, and each tenant's ledger."""

from collections.abc import Iterator
from functools import cache, partial

from canon.audit.validate.run import problems_in
from canon.core.errors import CanonError
from canon.core.progress import Progress, silent
from canon.core.records import Record
from canon.record.events import GENESIS
from canon.store import tables
from canon.store.journal import JournalFile
from canon.store.run import ledger_link
from canon.store.store import Store


class Problem(Record):
    run_id: str | None
    message: str

    def __str__(self) -> str:
        return self.message if not self.run_id or self.run_id in self.message else f"Run {self.run_id}: {self.message}."


class Ledger(Record):
    runs: int
    head: str


class Validation(Record):
    runs: int
    unfinished: int
    ledgers: dict[str, Ledger]
    """By tenant. Keep a head somewhere else, and no earlier run can be changed or dropped unnoticed."""
    problems: tuple[Problem, ...]


def validate_store(store: Store, known_head: str | None = None, progress: Progress = silent) -> Validation:
    """Covers all tenants. `known_head` is a ledger head from an earlier day, which has to be still in a ledger."""
    journals = store.journal_files()
    with store.database.reading() as db:
        entries = sorted(tables.entries(db), key=lambda entry: entry.serial)
        counts, digests = tables.event_counts(db), tables.blob_digests(db)
    altered = {digest for digest, is_intact in digests if not is_intact}
    presence = partial(_presence, kept={digest for digest, _ in digests}, altered=altered)
    ledgers: dict[str, Ledger] = {}
    problems = []
    for number, entry in enumerate(entries, 1):
        run, ledger = store.entered(entry), ledgers.get(entry.summary.tenant_id, Ledger(runs=0, head=GENESIS))
        found = problems_in(run, presence)
        if not found and counts.get(entry.serial) != sum(1 for _ in run.read_events()):
            found.append("it has events after its last one")
        if entry.ledger_head != ledger_link(ledger.head, entry.summary):
            found.append(
                f"the ledger breaks at entry {ledger.runs + 1}: this run was changed, or one before it removed"
            )
        problems += [Problem(run_id=run.run_id, message=message) for message in found]
        ledgers[entry.summary.tenant_id] = Ledger(runs=ledger.runs + 1, head=entry.ledger_head)
        counts.pop(entry.serial, None)
        progress("Validating", number, len(entries))
    for journal in journals:
        problems += [Problem(run_id=journal.run_id, message=message) for message in journal_problems(journal, store)]
    loose = [f"the events of entry {serial} belong to no run, so a run was removed" for serial in counts]
    loose += [f"the content kept as {digest} was altered" for digest in sorted(altered)]
    if known_head and known_head not in {entry.ledger_head for entry in entries}:
        loose.append(f"no ledger passes through {known_head}, so runs were removed or rewritten since it was taken")
    problems += [Problem(run_id=None, message=message) for message in loose]
    return Validation(runs=len(entries), unfinished=len(journals), ledgers=ledgers, problems=tuple(problems))


def _presence(digest: str, *, kept: set[str], altered: set[str]) -> str | None:
    return "was altered" if digest in altered else None if digest in kept else "is missing"


def journal_problems(journal: JournalFile, store: Store) -> Iterator[str]:
    try:
        run = store.journaled(journal)
        kept = {digest for digest, _ in journal.blobs()}
    except FileNotFoundError:
        return
    except CanonError as error:
        yield error.message
        return
    presence = cache(lambda digest: None if digest in kept or digest in store.blobs else "is missing")
    yield from problems_in(run, presence)
