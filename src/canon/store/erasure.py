"""Taking content out of the store's files.

Deleting a row leaves its bytes in a freed page, so the DuckDB file is written anew. One rename commits the erasure.
Journals are written anew beside themselves before it, and whoever next lists them moves those into place.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress

from filelock import FileLock

from canon.core import operating_system, private_files
from canon.core.crash_points import commit_point
from canon.core.errors import ContractError, UnavailableError
from canon.record.erasure import ERASURE, Erasure
from canon.store import tables
from canon.store.grids import drop_grids
from canon.store.journal import JournalFile, blob_line
from canon.store.journals import STAGED
from canon.store.ledger import LedgerWriter
from canon.store.store import Store


def erase_from(
    store: Store,
    erasure: Erasure,
    surviving: set[str],
    payloads: Mapping[str, Mapping[int, bytes]],
    journals: Sequence[JournalFile],
    last_serial: int,
) -> None:
    """Keep only the `surviving` blobs. The caller holds the journals, and has seen the ledger up to `last_serial`."""
    with _alone(store), store.database.rewriting() as db:
        tables.copy_from_old(db, surviving, payloads)
        if tables.ledger_end(db, store.tenant_id)[0] != last_serial + 1:
            raise UnavailableError(
                "store_busy", "The store was written to meanwhile, so nothing was erased. Try again."
            )
        entry = LedgerWriter(db, store.tenant_id).append(ERASURE, erasure)
        for journal in journals:
            _stage(journal, surviving - set(erasure.blobs), payloads.get(journal.run_id, {}))
        for backup in store.database.copies():
            backup.unlink()
        drop_grids(store.database)
        commit_point("erasure_staged")
    commit_point("erasure_committed")
    store.register.note(heads=[(store.tenant_id, entry.ledger_head)])
    for journal in journals:
        store.journals.finish_erasure(journal.run_id)


@contextmanager
def _alone(store: Store) -> Iterator[None]:
    """Lock out other erasures, and remove the files that a killed erasure or run left behind."""
    with FileLock(f"{store.database.rewritten}.lock", mode=private_files.FILE):
        for leftover in list(store.journals.folder.glob(f"*{STAGED}")):
            store.journals.finish_erasure(leftover.stem)
            leftover.unlink(missing_ok=True)
        for begun in list(store.journals.folder.glob("*.new")):  # A run that was killed as it began may hold examples.
            with suppress(ContractError), store.journals.holding(begun.stem, store.blobs):
                begun.unlink(missing_ok=True)
        yield


def _stage(journal: JournalFile, surviving: set[str], payloads: Mapping[int, bytes]) -> None:
    with private_files.new_file(journal.path.with_suffix(STAGED)).open("wb") as file:
        file.writelines(blob_line(digest, content) for digest, content in journal.blobs() if digest in surviving)
        for event in journal.events():
            file.write(event._replace(content=payloads.get(event.event_index, event.content)).to_line())
        file.flush()
        operating_system.sync(file.fileno())
    operating_system.sync_folder(journal.path.parent)
