"""Erasing documents from the store and the cache, while the rest of the record goes on proving itself."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from canon.app.erase_served import Served
from canon.app.options import Options
from canon.audit.erasure import Sweep
from canon.audit.lineage import Lineage, Version
from canon.core.errors import CanonError, ContractError
from canon.core.phrases import did_you_mean
from canon.core.records import Record
from canon.ingest import cache
from canon.record.erasure import ERASURE, Erasure
from canon.record.header import DIRECTORY, RunStatus
from canon.record.scopes import in_scope, with_members
from canon.review.choices import signer
from canon.store.copies import Copies, copies_of
from canon.store.erasure import erase_from
from canon.store.ledger import whole_ledger
from canon.store.ledger_entry import LedgerEntry
from canon.store.run import StoredRun
from canon.store.store import Store


class ErasurePlan(Record):
    """What goes, and what Canon cannot reach."""

    dataset_id: str
    sources: tuple[str, ...]
    """Under every name that each has had."""
    runs: int
    results: int
    decisions: int
    unfinished: tuple[str, ...]
    """The runs that can no longer be resumed."""
    redacted: tuple[str, ...]
    """The runs of format 1, whose chain can then be verified only around the events that held text."""
    backups: tuple[str, ...]
    """The copies that migrations left. They are deleted."""
    copies: tuple[str, ...]
    """The stores that `backup` and `restore` wrote. The same is erased from each."""
    served: tuple[str, ...]
    """What the service keeps of it beside the store."""
    out_of_reach: tuple[str, ...]
    is_done: bool
    """An earlier erasure has taken all of it."""


@dataclass(frozen=True)
class _Request:
    """The same for the store and for each of its copies."""

    dataset_id: str
    dataset_key: str
    versions: frozenset[Version]
    is_whole: bool
    by: str
    reason: str


def erase(
    dataset_id: str,
    names: Sequence[str],
    by: str,
    reason: str,
    options: Options,
    confirm: Callable[[ErasurePlan], None],
) -> ErasurePlan:
    """With no names, all of the dataset. `confirm` raises to leave everything as it is."""
    by, store = signer(by), options.store()
    if not reason.strip():
        raise ContractError("bad_usage", "Say why with --reason. The ledger keeps it, so quote no document in it.")
    copies, failures = copies_of(store), dict[Path, str]()
    known, others = store.datasets(with_unfinished=True), [Store(path, store.tenant_id) for path in copies.own]
    for copy in others if not known.fitting(dataset_id) else ():  # A restore may have left it in a copy alone.
        with _noting(failures, copy):
            known = known.including(copy.datasets(with_unfinished=True).uses)
    key = known.named(dataset_id).key
    runs = store.runs_over(key)
    for copy in others:
        with _noting(failures, copy):
            runs += _readable(copy.runs_over(key), {run.run_id for run in runs})
    versions = _versions(Lineage(runs), names, known.id_of(key))
    request = _Request(known.id_of(key), key, versions, not names, by, reason.strip())
    plan = _erase_in(store, request, copies, options, confirm)
    for copy in others:
        with _noting(failures, copy):
            if copy.runs_over(key):
                _erase_in(copy, request, Copies([], [], []), replace(options, db_path=copy.database.path))
    if failures:
        advice = "Delete each of these folders, or erase again once it can be written to."
        causes = " ".join(f"{folder}: {message}" for folder, message in failures.items())
        raise CanonError("backup_not_erased", f"Erased, but not from every backup. {advice} {causes}")
    return plan


@contextmanager
def _noting(failures: dict[Path, str], copy: Store) -> Iterator[None]:
    """A copy that is damaged does not hold up the erasure of the rest."""
    try:
        yield
    except CanonError as error:
        failures[copy.database.path.parent] = error.message


def _readable(runs: list[StoredRun], but: set[str]) -> list[StoredRun]:
    """Raises for a run whose list of documents cannot be read."""
    return [run for run in runs if run.run_id not in but and run.inventory()]


def _versions(lineage: Lineage, names: Sequence[str], dataset_id: str) -> frozenset[Version]:
    known = lineage.names
    for name in names:
        if not name.strip() or not in_scope(name, known):
            hint = did_you_mean(name, known)
            raise ContractError("unknown_source", f"No run over {dataset_id} had {name!r}.{hint} Nothing was erased.")
    return lineage.versions_of({source for name in names for source in with_members(name, known)} or set(known))


def _erase_in(
    store: Store,
    request: _Request,
    copies: Copies,
    options: Options,
    confirm: Callable[[ErasurePlan], None] = lambda plan: None,
) -> ErasurePlan:
    own, dataset_id = store.runs_over(request.dataset_key), request.dataset_id
    run_ids = frozenset(run.run_id for run in own)
    sweep = Sweep(store.tenant_id, dataset_id, request.dataset_key, run_ids, request.versions, request.is_whole)
    with ExitStack() as held:
        for run in own:
            if run.summary.status is RunStatus.RUNNING:
                raise ContractError("run_alive", f"Run {run.run_id} is reading {dataset_id}. Let it end, or stop it.")
            store.enter_if_ended(run)
            if not run.summary.status.is_final:
                held.enter_context(store.journals.holding(run.run_id, store.blobs))
        with store.reading() as db:
            ledger = whole_ledger(db)
        runs = [store.entered(entry) for entry in ledger if not isinstance(entry, LedgerEntry)]
        runs += [store.journaled(journal) for journal in store.journal_files()]
        for run in runs:
            if run.run_id in sweep.runs:
                sweep.add_documents(run)
        for done, run in enumerate(runs, 1):
            sweep.add_run(run)
            options.progress("Looking through the store", done, len(runs))
        sweep.add_entries([entry for entry in ledger if isinstance(entry, LedgerEntry)], store.blobs)
        journals = [journal for journal in store.journal_files() if journal.run_id in sweep.steps]
        for run_id in {journal.run_id for journal in journals} - run_ids:
            held.enter_context(store.journals.holding(run_id, store.blobs))
        erasure, served = sweep.erasure(request.by, request.reason), Served.find(sweep, runs, options)
        plan = ErasurePlan(
            dataset_id=dataset_id,
            sources=erasure.sources,
            runs=len(erasure.steps),
            results=sum(map(len, erasure.steps.values())),
            decisions=len(erasure.decisions),
            unfinished=tuple(journal.run_id for journal in journals),
            redacted=tuple(erasure.redacted),
            backups=tuple(map(str, store.database.copies())),
            copies=tuple(map(str, copies.own)),
            served=tuple(map(str, served.paths)),
            out_of_reach=tuple(_out_of_reach(sweep, own, copies, served)),
            is_done=_is_done(erasure, sweep, store),
        )
        confirm(plan)
        cache.clear()
        served.erase()  # First, as it is told by text that the store is about to lose.
        if not plan.is_done:
            last_serial = ledger[-1].serial if ledger else 0
            erase_from(store, erasure, sweep.kept | sweep.others, sweep.payloads, journals, last_serial)
    return plan


def _is_done(erasure: Erasure, sweep: Sweep, store: Store) -> bool:
    earlier = [entry.read(Erasure) for entry in store.entries(ERASURE)]
    same = [e for e in earlier if not sweep.runs.isdisjoint(e.steps) and set(erasure.sources) <= set(e.sources)]
    is_covered = erasure.steps.keys() <= {run_id for found in same for run_id in found.steps}
    return is_covered and not (erasure.blobs or erasure.decisions or store.database.copies())


def _out_of_reach(sweep: Sweep, own: list[StoredRun], copies: Copies, served: Served) -> Iterator[str]:
    for place in sorted({run.header.dataset.location for run in own if run.run_id in sweep.steps}):
        yield f"Your own files, in {place}. A run that reads them stores them again."
    for place in (*sweep.elsewhere, *map(str, served.of_others)):
        yield f"The same text in {place}, which has to be erased too."
    yield from (f"The backup {copy.parent}, which is gone or not whole." for copy in copies.lost)
    yield from (f"The backup {copy.parent}, which belongs to another store." for copy in copies.foreign)
    labels = (run.header.platform for run in own if run.run_id in sweep.steps)
    exported = {Path(label[DIRECTORY]) for label in labels if DIRECTORY in label}
    for folder in sorted(filter(Path.exists, exported - {path.absolute() for path in served.to_delete})):
        yield f"The folder {folder}, which `reason run` or `agent run` wrote. Delete it yourself."
    yield "Bundles, memos, reports, sheets, the folders that `reason` and `agent` wrote for you, and your own copies."
    yield "What was sent to a chat model's provider."
    yield "File names and digests, which the record's proof rests on. A short answer can be guessed from its digest."
    yield "What people typed that may quote it: questions, and notes on other results, approvals and signatures."
