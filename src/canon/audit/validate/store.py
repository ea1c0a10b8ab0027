"""Validating a whole store: every run, every blob, and each tenant's ledger."""

from collections.abc import Iterator
from functools import cache, partial

from canon.audit.validate.run import problems_in
from canon.core.errors import CanonError
from canon.core.progress import Progress, silent
from canon.core.records import Record
from canon.record.events import GENESIS
from canon.store.journal import JournalFile
from canon.store.ledger import LedgerEntry
from canon.store.run import ledger_link
from canon.store.store import Store


class Problem(Record):
    run_id: str | None
    message: str

    def __str__(self) -> str:
        return self.message if not self.run_id or self.run_id in self.message else f"Run {self.run_id}: {self.message}."


class Ledger(Record):
    runs: int
    entries: int = 0
    """Other than runs."""
    head: str


class Validation(Record):
    runs: int
    unfinished: int
    ledgers: dict[str, Ledger]
    """By tenant. Keep a head somewhere else, and no earlier run can be changed or dropped unnoticed."""
    problems: tuple[Problem, ...]


def validate_store(store: Store, known_head: str | None = None, progress: Progress = silent) -> Validation:
    """Covers all tenants. `known_head` is a ledger head from an earlier day, which has to be still in a ledger."""
    journals, census = store.journal_files(), store.census()
    counts, altered = census.event_counts, {digest for digest, is_intact in census.blobs if not is_intact}
    presence = partial(_presence, kept={digest for digest, _ in census.blobs}, altered=altered)
    ledgers: dict[str, Ledger] = {}
    problems = []
    for number, entry in enumerate(census.ledger, 1):
        tenant_id = entry.tenant_id if isinstance(entry, LedgerEntry) else entry.summary.tenant_id
        ledger = ledgers.get(tenant_id, Ledger(runs=0, head=GENESIS))
        if isinstance(entry, LedgerEntry):
            run_id, found, head, what = None, [], entry.link(ledger.head), f"the {entry.kind} of {entry.recorded_at}"
            ledger = ledger.but(entries=ledger.entries + 1)
        else:
            run = store.entered(entry)
            run_id, found, what = run.run_id, problems_in(run, presence), "this run"
            stored = counts.pop(entry.serial, None)
            if not found and stored != sum(1 for _ in run.read_events()):
                found.append("it has events after its last one")
            head, ledger = ledger_link(ledger.head, entry.summary), ledger.but(runs=ledger.runs + 1)
        if entry.ledger_head != head:
            place = ledger.runs + ledger.entries
            found.append(f"the ledger breaks at entry {place}: {what} was changed, or one before it removed")
        problems += [Problem(run_id=run_id, message=message) for message in found]
        ledgers[tenant_id] = ledger.but(head=entry.ledger_head)
        progress("Validating", number, len(census.ledger))
    for journal in journals:
        problems += [Problem(run_id=journal.run_id, message=message) for message in journal_problems(journal, store)]
    loose = [f"the events of entry {serial} belong to no run, so a run was removed" for serial in counts]
    loose += [f"the content kept as {digest} was altered" for digest in sorted(altered)]
    if known_head and known_head not in {entry.ledger_head for entry in census.ledger}:
        loose.append(f"no ledger passes through {known_head}, so runs were removed or rewritten since it was taken")
    problems += [Problem(run_id=None, message=message) for message in loose]
    runs = sum(ledger.runs for ledger in ledgers.values())
    return Validation(runs=runs, unfinished=len(journals), ledgers=ledgers, problems=tuple(problems))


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
