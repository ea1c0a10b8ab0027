"""An index of what the store should contain: each run, how far its journal has come, and the ledger's last head.

It is a file of its own, so that the journals and the DuckDB file can be checked against it. It is SQLite because any
number of processes can write to that in a millisecond. It holds no text, and nothing that a run's record needs.
"""

import sqlite3
import threading
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple, Self

from canon.core.errors import CanonError
from canon.core.private_files import new_file
from canon.core.records import Json
from canon.core.settings import settings
from canon.record.events import Event
from canon.store.run import RunSummary

_SCHEMA = """
CREATE TABLE runs (
    run_id PRIMARY KEY, tenant_id, started_at, last_index, head, is_entered,
    dataset_id, dataset_version, dataset_hash, dataset_state, is_dropped
);
CREATE INDEX unfinished ON runs (tenant_id, dataset_id, dataset_version, dataset_hash, dataset_state)
WHERE NOT is_entered AND NOT is_dropped;
CREATE TABLE heads (tenant_id PRIMARY KEY, head);
CREATE TABLE backups (path PRIMARY KEY);
"""
_one_thread = threading.RLock()
"""SQLite makes a second writer sleep and try again, which is slower than a queue."""


class Checkpoint(NamedTuple):
    """A run, and an event that its record is known to have reached."""

    run_id: str
    tenant_id: str
    started_at: str
    last_index: int
    head: str
    is_entered: bool
    dataset_id: str
    dataset_version: str
    dataset_hash: str
    dataset_state: str
    is_dropped: bool = False
    """A restore left the run out. The checkpoint stays, so that no older journal of it can be taken up."""

    @classmethod
    def of(cls, run: RunSummary, last: Event, *, is_entered: bool = False) -> Self:
        dataset = run.dataset_id, run.dataset_version, run.dataset_hash, run.dataset_state.value
        return cls(run.run_id, run.tenant_id, run.started_at, last.event_index, last.chain_hash, is_entered, *dataset)


@dataclass(eq=False)
class _Note:
    checkpoints: list[Checkpoint]
    heads: list[tuple[str, str]]
    is_written: bool = False


@cache
def _waiting_for(register: Path) -> list[_Note]:
    return []


class Register:
    """A store may have no register, as when only its DuckDB file was copied. It is then not checked against one."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def create(self, checkpoints: Iterable[Checkpoint]) -> None:
        """It appears under its name whole. The caller holds the store's lock."""
        draft = Register(self.path.with_name(f"{self.path.name}.new"))
        new_file(draft.path).write_bytes(b"")
        with draft._connected() as db:
            db.executescript(f"BEGIN; {_SCHEMA} COMMIT;")
        draft.note(checkpoints)
        draft.path.with_name(f"{draft.path.name}-journal").unlink(missing_ok=True)
        draft.path.replace(self.path)

    def note(self, checkpoints: Iterable[Checkpoint] = (), heads: Iterable[tuple[str, str]] = ()) -> None:
        """`heads` gives tenants and the heads of their ledgers. Threads that have to wait share one transaction."""
        if not self.path.exists():
            return
        own, waiting = _Note(list(checkpoints), list(heads)), _waiting_for(self.path)
        waiting.append(own)
        try:
            with _one_thread:
                if not own.is_written:
                    self._write([note for note in waiting.copy() if not note.is_written])
        finally:
            waiting.remove(own)

    def restart(self, dropped: Iterable[str], entered: Iterable[tuple[str, str]]) -> None:
        """After a restore, some runs and the ledgers' later entries are gone. `entered` gives heads and their runs."""
        with self._connected() as db:
            db.execute("UPDATE runs SET is_dropped = 0")
            db.executemany("UPDATE runs SET is_dropped = 1 WHERE run_id = ?", zip(dropped))
            db.executemany("UPDATE runs SET is_entered = 1, head = ? WHERE run_id = ?", entered)
            db.execute("DELETE FROM heads")

    def copy_to(self, path: Path) -> None:
        if self.path.exists():
            with self._connected() as db, closing(sqlite3.connect(new_file(path))) as copy:
                db.backup(copy)

    def checkpoints(self, id_prefix: str = "") -> dict[str, Checkpoint]:
        return self._checkpoints("run_id >= ? AND run_id < ?", id_prefix, f"{id_prefix}\U0010ffff")

    def open_checkpoints(self) -> dict[str, Checkpoint]:
        """Of the runs that have not been entered, and of the one that started last."""
        newest = "rowid = (SELECT rowid FROM runs WHERE NOT is_dropped ORDER BY rowid DESC LIMIT 1)"
        return self._checkpoints("NOT is_entered AND NOT is_dropped") | self._checkpoints(newest)

    def dataset_uses(self, tenant_id: str, dataset_id: str, version: str) -> list[tuple[str, str]]:
        """Each hash and state under which a run that has not been entered uses that version."""
        return self._rows(
            "SELECT DISTINCT dataset_hash, dataset_state FROM runs "
            "WHERE NOT is_entered AND NOT is_dropped AND tenant_id = ? AND dataset_id = ? AND dataset_version = ?",
            tenant_id,
            dataset_id,
            version,
        )

    def heads(self) -> dict[str, str]:
        return dict(self._rows("SELECT tenant_id, head FROM heads"))

    def backups(self) -> dict[Path, str | None]:
        """Each with the path that the store had when it made it. None for one that 0.2.0 made."""
        has_makers = self._rows("SELECT 1 FROM sqlite_master WHERE name = 'backup_makers'")
        makers = dict(self._rows("SELECT path, store FROM backup_makers")) if has_makers else {}
        return {Path(path): makers.get(path) for (path,) in self._rows("SELECT path FROM backups ORDER BY rowid")}

    def note_backup(self, path: Path, maker: str) -> None:
        with self._connected() as db:
            db.execute("CREATE TABLE IF NOT EXISTS backup_makers (path PRIMARY KEY, store)")
            db.execute("REPLACE INTO backups VALUES (?)", [str(path)])
            db.execute("REPLACE INTO backup_makers VALUES (?, ?)", [str(path), maker])

    def _write(self, notes: list[_Note]) -> None:
        with self._connected() as db:
            for note in notes:
                db.executemany(
                    "INSERT INTO runs VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET last_index = "
                    "excluded.last_index, head = excluded.head, is_entered = excluded.is_entered, is_dropped = 0",
                    note.checkpoints,
                )
                db.executemany("REPLACE INTO heads VALUES (?, ?)", note.heads)
        for note in notes:
            note.is_written = True

    def _checkpoints(self, condition: str, *values: str) -> dict[str, Checkpoint]:
        return {row[0]: Checkpoint(*row) for row in self._rows(f"SELECT * FROM runs WHERE {condition}", *values)}

    def _rows(self, query: str, *values: str) -> list[Json]:
        if not self.path.exists():
            return []
        with self._connected() as db:
            return db.execute(query, values).fetchall()

    @contextmanager
    def _connected(self) -> Iterator[sqlite3.Connection]:
        """One transaction, which is on disk when it ends."""
        try:
            with _one_thread, closing(sqlite3.connect(self.path, settings().store_wait_seconds)) as db:
                db.executescript("PRAGMA journal_mode = TRUNCATE; PRAGMA fullfsync = ON")
                with db:
                    yield db
        except sqlite3.Error as error:
            is_damaged = getattr(error, "sqlite_errorname", "") in ("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR")
            advice = "Remove it, and Canon makes it anew." if is_damaged else "Check that its disk has room."
            raise CanonError("store_failed", f"Cannot use {self.path}: {error}. {advice}") from error
