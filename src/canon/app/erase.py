"""Erasing documents from the store and the cache, while the rest of the record goes on proving itself."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from canon.app.options import Options
from canon.audit.erasure import Sweep
from canon.core.errors import CanonError, ContractError
from canon.core.phrases import did_you_mean
from canon.core.records import Record
from canon.ingest import cache
from canon.record.erasure import ERASURE, Erasure
from canon.record.header import RunStatus
from canon.record.scopes import in_scope, with_members
from canon.review.choices import signer
from canon.store.copies import copies_of
from canon.store.erasure import erase_from
from canon.store.ledger import whole_ledger
from canon.store.ledger_entry import LedgerEntry
from canon.store.run import StoredRun
from canon.store.store import Store

_KEPT_BY_THE_SERVICE = "The service's items, lists of questions and reasoning runs. Those runs hold documents' text."


class ErasurePlan(Record):
    """What goes, and what Canon cannot reach."""

    dataset_id: str
    sources: tuple[str, ...]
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
    out_of_reach: tuple[str, ...]
    is_done: bool
    """An earlier erasure has taken all of it."""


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
    known = store.datasets(with_unfinished=True)
    key = known.named(dataset_id).key
    own, dataset_id = store.runs_over(key), known.id_of(key)
    _check_names(own, names, dataset_id)
    plan, failures = _erase_in(dataset_id, own, names, by, reason, options, confirm), []
    for copy in map(Path, plan.copies):
        theirs = replace(options, db_path=copy)
        try:
            if runs := theirs.store().runs_over(key):
                _erase_in(dataset_id, runs, names, by, reason, theirs, lambda plan: None)
        except CanonError as error:
            failures.append(f"{copy.parent}: {error.message}")
    if failures:
        advice = "Delete each of these folders, or erase again once it can be written to."
        raise CanonError("backup_not_erased", f"Erased, but not from every backup. {advice} {' '.join(failures)}")
    return plan


def _erase_in(
    dataset_id: str,
    own: list[StoredRun],
    names: Sequence[str],
    by: str,
    reason: str,
    options: Options,
    confirm: Callable[[ErasurePlan], None],
) -> ErasurePlan:
    store, known = options.store(), _sources(own)
    sources = frozenset(source for name in names for source in with_members(name, known)) if names else frozenset(known)
    key = store.datasets().key_of(own[0].summary)
    sweep = Sweep(store.tenant_id, dataset_id, key, frozenset(run.run_id for run in own), sources, is_whole=not names)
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
        for run_id in {journal.run_id for journal in journals} - {run.run_id for run in own}:
            held.enter_context(store.journals.holding(run_id, store.blobs))
        erasure = sweep.erasure(by, reason.strip())
        plan = _plan(erasure, sweep, own, [journal.run_id for journal in journals], store)
        confirm(plan)
        cache.clear()
        if sources and not plan.is_done:
            last_serial = ledger[-1].serial if ledger else 0
            erase_from(store, erasure, sweep.kept | sweep.others, sweep.payloads, journals, last_serial)
    return plan


def _sources(runs: list[StoredRun]) -> tuple[str, ...]:
    lists = {run.header.dataset.inventory: run for run in runs}
    return tuple(sorted({name for run in lists.values() for name in run.inventory()}))


def _check_names(runs: list[StoredRun], names: Sequence[str], dataset_id: str) -> None:
    sources = _sources(runs)
    for name in names:
        if not name.strip() or not in_scope(name, sources):
            hint = did_you_mean(name, sources)
            raise ContractError("unknown_source", f"No run over {dataset_id} had {name!r}.{hint} Nothing was erased.")


def _plan(erasure: Erasure, sweep: Sweep, own: list[StoredRun], unfinished: list[str], store: Store) -> ErasurePlan:
    earlier = [entry.read(Erasure) for entry in store.entries(ERASURE)]
    same = [e for e in earlier if not sweep.runs.isdisjoint(e.steps) and sweep.sources.issubset(e.sources)]
    is_covered = erasure.steps.keys() <= {run_id for found in same for run_id in found.steps}
    places = sorted({run.header.dataset.location for run in own if run.run_id in erasure.steps})
    copies, served = copies_of(store), store.database.beside("tenants")
    out_of_reach = (
        *(f"Your own files, in {place}. A run that reads them stores them again." for place in places),
        *(f"The same text in {place}, which has to be erased too." for place in sweep.elsewhere),
        *(f"The backup {copy.parent}, which is gone or not whole." for copy in copies.lost),
        *(f"The backup {copy.parent}, which belongs to another store." for copy in copies.foreign),
        *([f"{_KEPT_BY_THE_SERVICE} They lie in {served}."] if served.exists() else []),
        "Bundles, reports, sheets, the folders that `reason` and `agent` wrote, and your own copies of the store.",
        "What was sent to a chat model's provider.",
    )
    return ErasurePlan(
        dataset_id=erasure.dataset_id,
        sources=erasure.sources,
        runs=len(erasure.steps),
        results=sum(map(len, erasure.steps.values())),
        decisions=len(erasure.decisions),
        unfinished=tuple(unfinished),
        redacted=tuple(erasure.redacted),
        backups=tuple(map(str, store.database.copies())),
        copies=tuple(map(str, copies.own)),
        out_of_reach=out_of_reach,
        is_done=is_covered and not (erasure.blobs or erasure.decisions or store.database.copies()),
    )
