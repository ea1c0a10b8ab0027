"""Backing a store up, and restoring it. Each validates the copy, and a restore destroys nothing."""

import shutil
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from canon.app.options import Options
from canon.audit.validate.store import Validation, validate_store
from canon.core.errors import CanonError, ContractError
from canon.core.operating_system import command_line
from canon.core.private_files import make_folder
from canon.core.records import Record
from canon.record.erasure import ERASURE, Erasure
from canon.store.backup import NAME, copy_into, put_back
from canon.store.copies import copies_of, note_copy, note_restored
from canon.store.ledger import read_entries
from canon.store.ledger_entry import LedgerEntry
from canon.store.store import Store


class Backup(Record):
    path: str
    validation: Validation


class Restored(Record):
    runs: int
    set_aside: str | None
    """The folder that holds the store as it was."""
    from_backup: tuple[str, ...]
    """Unfinished runs that stand where they stood at the backup."""
    dropped: tuple[str, ...]
    """Runs that ended or went on after the backup, and of which no sound journal is left."""


def back_up(folder: Path, options: Options) -> Backup:
    """A copy of a damaged store is kept all the same. Its validation says what is wrong."""
    store = options.store()
    with store.reading():  # It fails if there is no store.
        pass
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise ContractError("already_exists", f"{folder} is not empty. Name a new folder for each backup.")
    store.create()
    return Backup(path=str(folder), validation=validate_store(_copied(store, folder), progress=options.progress))


def restore(path: Path, options: Options) -> Restored:
    """`path` is a backup's folder, or the DuckDB file in it."""
    store = options.store()
    backup = Store(path / NAME if path.is_dir() else path, store.tenant_id)
    if not backup.database.exists():
        raise ContractError("bad_backup", f"{path} holds no whole backup. Name a folder that `canon backup` wrote.")
    if backup.database.path == store.database.path:
        raise ContractError("bad_backup", f"{path} is the store itself. Name a folder that `canon backup` wrote.")
    validation = validate_store(backup, progress=options.progress)
    if problems := validation.problems:
        raise CanonError("record_damaged", f"The backup is damaged, so nothing was restored. {problems[0]}")
    for journal in store.journal_files():
        if journal.is_held():
            raise ContractError("run_alive", f"Run {journal.run_id} is running. Let it end, or stop it.")
    _refuse_if_erased_since(backup, store)
    aside, own_copies = None, copies_of(store).own
    make_folder(store.database.path.parent)
    if store.database.exists() or store.journal_files():
        aside = store.database.beside("replaced") / f"{datetime.now(UTC):%Y-%m-%d-%H%M%S-%f}"
        _copied(store, aside)
    unfinished = put_back(backup, store)
    note_restored(backup, store, own_copies)
    return Restored(runs=validation.runs, set_aside=str(aside) if aside else None, **unfinished._asdict())


def _refuse_if_erased_since(backup: Store, store: Store) -> None:
    """A backup that an erasure could not reach would bring the documents back."""
    entries: list[LedgerEntry] = []
    with suppress(CanonError), store.reading() as db:  # A store that is lost cannot say.
        entries = read_entries(db, kind=ERASURE)
    for entry in entries:
        erasure = entry.read(Erasure)
        if missed := _not_erased_from(Store(backup.database.path, entry.tenant_id), erasure):
            why = ("--by", erasure.by, "--reason", erasure.reason)
            where = ("--db-path", backup.database.path, "--tenant-id", entry.tenant_id)
            dataset = f"{erasure.dataset_id}@{erasure.dataset_key}" if erasure.dataset_key else erasure.dataset_id
            command = command_line("canon", "erase", dataset, *missed[:20], *why, *where)
            raise ContractError(
                "erased",
                f"The backup has runs over documents that {erasure.by} has since erased, so nothing was restored. "
                f"Erase them from it first: {command}",
            )


def _not_erased_from(backup: Store, erasure: Erasure) -> list[str]:
    """Of the erasure's sources. A run may hold a document's text though none of its results cites it."""
    done = [entry.read(Erasure) for entry in backup.entries(ERASURE)]
    missed: set[str] = set()
    key = erasure.dataset_key
    for run in backup.runs_over(key) if key else backup.find(dataset_id=erasure.dataset_id):
        if run.run_id in erasure.steps:
            gone = {source for other in done if run.run_id in other.steps for source in other.sources}
            missed |= (run.inventory().keys() & erasure.sources) - gone
    return sorted(missed)


def _copied(store: Store, folder: Path) -> Store:
    """The store notes the place first, so that an erasure knows of it whatever happens next."""
    note_copy(store, folder)
    try:
        make_folder(folder)
        return copy_into(folder, store)
    except (OSError, CanonError) as error:
        shutil.rmtree(folder, ignore_errors=True)
        cause = error.__cause__ or error
        if isinstance(cause, OSError):
            raise CanonError("file_failed", f"Cannot copy the store to {folder}: {cause.strerror}.") from error
        raise
