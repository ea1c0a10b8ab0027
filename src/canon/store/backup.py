"""Copying a store's files while runs go on, and putting such a copy in the store's place."""

import shutil
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from canon.core import operating_system, private_files
from canon.core.crash_points import commit_point
from canon.core.errors import CanonError
from canon.store import tables
from canon.store.grids import drop_grids
from canon.store.journal import JournalFile
from canon.store.register import Checkpoint
from canon.store.store import Store
from canon.store.verification import forget_passes

NAME = "runs.duckdb"
"""The DuckDB file's name in a backup. It is renamed to this last, so a backup that has it is complete."""


class Unfinished(NamedTuple):
    """What a restore did with the runs that the restored database does not hold."""

    from_backup: list[str]
    dropped: list[str]


def copy_into(folder: Path, store: Store) -> Store:
    """Copy the store's files, whether or not they are damaged.

    No run enters the database meanwhile, so each is in the journals or in the database. The register is copied first,
    so that everything it lists is in the files that are copied after it.
    """
    copy = Store(folder / NAME, store.tenant_id)
    unnamed = copy.database.beside("new")
    with store.database.locked():
        with suppress(CanonError):  # A damaged one is made anew.
            store.register.copy_to(copy.register.path)
        copy.journals.folder.mkdir(private_files.FOLDER)
        pairs = [(journal.path, copy.journals.file(journal.run_id).path) for journal in store.journal_files()]
        pairs += [(store.database.beside("wal"), copy.database.beside("wal")), (store.database.path, unnamed)]
        for source, target in pairs:
            with suppress(FileNotFoundError):
                _copy(source, target)
    for _, target in pairs:
        with suppress(FileNotFoundError):
            _sync(target)
    operating_system.sync_folder(copy.journals.folder)
    commit_point("backup_copied")
    if unnamed.exists():
        unnamed.replace(copy.database.path)
    for holder in (folder, folder.parent):
        operating_system.sync_folder(holder)
    return copy


def put_back(backup: Store, store: Store) -> Unfinished:
    """Restore a backup. The register is updated last, so a restore that is cut off shows, and can be repeated."""
    checkpoints = store.register.checkpoints()
    with store.database.locked():
        drop_grids(store.database)
        store.database.beside("wal").unlink(missing_ok=True)
        _replace(backup.database.path, store.database.path)
        if backup.database.beside("wal").exists():
            _replace(backup.database.beside("wal"), store.database.beside("wal"))
    commit_point("restore_database_replaced")
    forget_passes()
    with store.reading() as db:
        entered = {entry.summary.run_id: entry.summary for entry in tables.entries(db)}
        heads = [(tenant, tables.ledger_end(db, tenant)[1]) for tenant in {run.tenant_id for run in entered.values()}]
    from_backup, dropped = [], []
    for run_id in sorted({*store.journals.run_ids(), *backup.journals.run_ids(), *checkpoints} - entered.keys()):
        checkpoint, theirs = checkpoints.get(run_id), backup.journals.file(run_id)
        with store.journals.holding(run_id, store.blobs) as journal:
            if _is_sound(store.journals.file(run_id), checkpoint, store):
                continue
            if _is_sound(theirs, checkpoint, store):
                _replace(theirs.path, journal.path)
                from_backup.append(run_id)
            else:
                journal.remove()
                dropped.append(run_id)
    for run_id in entered.keys() & store.journals.run_ids():
        with store.journals.holding(run_id, store.blobs) as journal:
            journal.remove()
    commit_point("restore_journals_replaced")
    store.create()
    store.register.restart(dropped, ((run.chain_head, run.run_id) for run in entered.values()))
    store.register.note(store.journals.checkpoints(), heads)
    return Unfinished(
        from_backup, [run_id for run_id in dropped if not (run_id in checkpoints and checkpoints[run_id].is_dropped)]
    )


def _is_sound(journal: JournalFile, checkpoint: Checkpoint | None, store: Store) -> bool:
    """A journal that ends before its checkpoint is not sound: resuming it could repeat calls already made."""
    try:
        store.journaled(journal, checkpoint).verified()
        for _ in journal.blobs():
            pass
    except (CanonError, FileNotFoundError):
        return False
    return True


def _replace(source: Path, target: Path) -> None:
    unnamed = target.with_name(f"{target.name}.new")
    _copy(source, unnamed)
    _sync(unnamed)
    if target.exists() and not private_files.is_public(target):
        shutil.copymode(target, unnamed)
    unnamed.replace(target)
    operating_system.sync_folder(target.parent)


def _copy(source: Path, target: Path) -> None:
    with source.open("rb") as original, private_files.new_file(target).open("wb") as copy:
        shutil.copyfileobj(original, copy)


def _sync(path: Path) -> None:
    with path.open("r+b") as file:
        operating_system.sync(file.fileno())
