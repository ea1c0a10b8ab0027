"""Validating a whole store: every run, every blob, and each tenant's ledger."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial

from canon.audit.decisions import Decisions
from canon.audit.validate.review import decision_problems, signature_problems
from canon.core.errors import CanonError
from canon.core.progress import Progress, silent
from canon.core.records import Record
from canon.record.erasure import ERASURE, Erasure
from canon.record.events import GENESIS
from canon.record.memo_calls import MEMO_CALL, MemoCall
from canon.record.review import DECISION, SIGNATURE, Decision, RunSignature
from canon.store import tables
from canon.store.journal import JournalFile
from canon.store.ledger import whole_ledger
from canon.store.ledger_entry import LedgerEntry
from canon.store.register import Checkpoint
from canon.store.run import RunSummary, StoredRun, ledger_link
from canon.store.store import Store, lost
from canon.store.verification import Presence, problems_in
from canon.store.views import changed_views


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


def validate_store(
    store: Store,
    known_head: str | None = None,
    progress: Progress = silent,
    more_problems: Callable[[StoredRun], Iterable[str]] = lambda run: (),
) -> Validation:
    """Covers all tenants. `known_head` is a ledger head from an earlier day, which has to be still in a ledger.

    `more_problems` is given each finished run that is sound.
    """
    checkpoints, heads, journals = store.register.checkpoints(), store.register.heads(), store.journal_files()
    with store.reading() as db:
        entries = whole_ledger(db)
        counts, blobs = tables.event_counts(db), tables.blob_digests(db)
        changed = changed_views(db, store.database.version)
    altered = {digest for digest, is_intact in blobs if not is_intact}
    presence = partial(_presence, kept={digest for digest, _ in blobs}, altered=altered)
    ledgers: dict[str, Ledger] = {}
    problems, reviewed = _entry_problems(entries, presence)
    for number, entry in enumerate(entries, 1):
        tenant_id = entry.tenant_id if isinstance(entry, LedgerEntry) else entry.summary.tenant_id
        ledger = ledgers.get(tenant_id, Ledger(runs=0, head=GENESIS))
        if isinstance(entry, LedgerEntry):
            run_id, found, what = None, [], f"the {entry.kind} of {entry.recorded_at}"
            is_linked = entry.previous == ledger.head and entry.ledger_head == entry.link(ledger.head)
            ledger = ledger.but(entries=ledger.entries + 1)
        else:
            run = store.entered(entry)
            run_id, found, what = run.run_id, problems_in(run, presence), "this run"
            stored = counts.pop(entry.serial, None)
            if not found and stored != sum(1 for _ in run.read_events()):
                found.append("it has events after its last one")
            if not found and run.run_id in reviewed:
                found += _review_problems(run, entries)
            if not found:
                found += more_problems(run)
            is_linked = entry.ledger_head == ledger_link(ledger.head, entry.summary)
            ledger = ledger.but(runs=ledger.runs + 1)
        if not is_linked:
            place = ledger.runs + ledger.entries
            found.append(f"the ledger breaks at entry {place}: {what} was changed, or one before it removed")
        problems += [Problem(run_id=run_id, message=message) for message in found]
        ledgers[tenant_id] = ledger.but(head=entry.ledger_head)
        progress("Validating", number, len(entries))
    entered = {entry.summary.run_id: entry.summary for entry in entries if isinstance(entry, tables.LedgerRun)}
    for run_id in sorted({journal.run_id for journal in journals} | checkpoints.keys()):
        found = list(
            _journal_problems(store.journals.file(run_id), checkpoints.get(run_id), entered.get(run_id), store)
        )
        problems += [Problem(run_id=run_id, message=message) for message in found]
    loose = [f"the events of entry {serial} belong to no run, so a run was removed" for serial in counts]
    loose += [f"the content kept as {digest} was altered" for digest in sorted(altered)]
    loose += [f"the view {name} was changed or dropped" for name in changed]
    passed = {GENESIS, *(entry.ledger_head for entry in entries)}
    loose += [f"the ledger of {name!r} has lost its last entries" for name in heads if heads[name] not in passed]
    if known_head and known_head not in passed - {GENESIS}:
        loose.append(f"no ledger passes through {known_head}, so runs were removed or rewritten since it was taken")
    problems += [Problem(run_id=None, message=message) for message in loose]
    runs = sum(ledger.runs for ledger in ledgers.values())
    return Validation(runs=runs, unfinished=len(journals), ledgers=ledgers, problems=tuple(problems))


def _entry_problems(ledger: list[tables.LedgerRun | LedgerEntry], presence: Presence) -> tuple[list[Problem], set[str]]:
    """What can be told of people's entries without reading a run, and the runs that they name."""
    entered, named, erased, remarks, found = set(), set(), set[str](), [], []
    for entry in ledger:
        if not isinstance(entry, LedgerEntry):
            entered.add((entry.summary.tenant_id, entry.summary.run_id))
            continue
        what = f"the {entry.kind} of {entry.recorded_at}"
        try:
            if entry.kind == ERASURE:
                erased.update(entry.read(Erasure).blobs)
            elif entry.kind == MEMO_CALL:
                remarks += [(what, digest) for digest in entry.read(MemoCall).effect.kept]
            elif entry.kind in (DECISION, SIGNATURE):
                made = entry.read(Decision) if entry.kind == DECISION else entry.read(RunSignature)
                if (entry.tenant_id, made.run_id) not in entered:
                    found.append(f"{what} names no run before it")
                named.add(made.run_id)
                remarks.append((what, made.remarks))
        except CanonError:
            found.append(f"{what} cannot be read")
    found += [f"the text of {what} {fault}" for what, at in remarks if at not in erased and (fault := presence(at))]
    return [Problem(run_id=None, message=message) for message in found], named


def _review_problems(run: StoredRun, ledger: list[tables.LedgerRun | LedgerEntry]) -> list[str]:
    try:
        decisions = Decisions(run)
        own = (one for one in ledger if isinstance(one, LedgerEntry) and one.tenant_id == run.summary.tenant_id)
        return [*decision_problems(decisions, decisions.all), *signature_problems(decisions, own)]
    except CanonError as error:
        return [error.message]


def _presence(digest: str, *, kept: set[str], altered: set[str]) -> str | None:
    return "was altered" if digest in altered else None if digest in kept else "is missing"


def _journal_problems(
    journal: JournalFile, checkpoint: Checkpoint | None, entered: RunSummary | None, store: Store
) -> Iterator[str]:
    try:
        if entered:
            if checkpoint and checkpoint.is_entered and checkpoint.head != entered.chain_head:
                yield "it is not the run that was entered"
            if journal.ends()[1].chain_hash != entered.chain_head:
                yield f"it has ended, and {journal.path} differs from its record. Move that file away"
            return
        run = store.journaled(journal, checkpoint)
        kept = {digest for digest, _ in journal.blobs()}
    except FileNotFoundError:
        is_known_gone = checkpoint and checkpoint.is_dropped
        if not entered and not is_known_gone and not store.database.remembered(tables.entered_heads, journal.run_id):
            yield lost(journal.run_id).message
        return
    except CanonError as error:
        yield error.message
        return
    presence = cache(lambda digest: None if digest in kept or digest in store.blobs else "is missing")
    yield from problems_in(run, presence)
