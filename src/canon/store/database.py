"""Holding the DuckDB file: briefly, under a lock file, and at the schema that this Canon knows.

A DuckDB writer locks out every other process, so nothing slow may happen while the file is held.
"""

import glob
import shutil
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache
from importlib.resources import files
from pathlib import Path

import duckdb
from filelock import FileLock, Timeout

from canon.core.crash_points import commit_point
from canon.core.errors import CanonError, UnavailableError
from canon.core.settings import settings

Connection = duckdb.DuckDBPyConnection

MIGRATIONS = tuple(
    script.read_text(encoding="utf-8")
    for script in sorted((files("canon.store") / "migrations").iterdir(), key=str)
    if script.name.endswith(".sql")
)
"""Script N takes a store from version N - 1 to N. A released script never changes."""

# Small blocks and row groups keep the cost of adding one run flat. v1.4.0 files open in DuckDB 1.4 and later.
_WRITING = "ROW_GROUP_SIZE 8192"
_CREATING = f"{_WRITING}, BLOCK_SIZE 16384, STORAGE_VERSION 'v1.4.0'"
_POLL_SECONDS = 0.01
_one_thread = threading.Lock()


@cache
def _engine() -> Connection:
    """Attaching a file to a standing connection costs a fraction of connecting to it."""
    no_extensions = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
    return duckdb.connect(config={**no_extensions, "threads": 1, "fsync_mode": "FULL"})  # FULL matters on macOS.


class Database:
    def __init__(self, path: Path, migrations: Sequence[str] = MIGRATIONS) -> None:
        self.path = path.resolve()
        self.version = 0
        """Of the schema, as it was when the file was last held."""
        self._migrations = migrations

    def create(self) -> None:
        """Make the store unless it is there. It appears under its name whole, or not at all."""
        if self._exists():
            return
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise CanonError("store_failed", f"Cannot create the store {self.path}: {error.strerror}.") from error
        unnamed = self._beside("new")
        with self._locked(to_write=True):
            if self._exists():
                return
            for leftover in (unnamed, self._beside("new.wal")):
                leftover.unlink(missing_ok=True)
            with self._attached(unnamed, _CREATING) as db:
                self._migrate(db, 0)
            commit_point("store_created")
            unnamed.replace(self.path)

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        with self._held(to_write=False) as db:
            yield db

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """One transaction."""
        with self._held(to_write=True) as db, _transaction(db):
            yield db

    @contextmanager
    def _held(self, *, to_write: bool) -> Iterator[Connection]:
        """Only writing migrates, so that a store in an archive can be read as it is."""
        if not self._exists():
            raise CanonError("no_store", f"There is no store at {self.path}. Check --db-path or CANON_DB_PATH.")
        with self._locked(to_write=to_write):
            with self._attached(self.path, "READ_ONLY") as db:
                self.version = self._version(db)
                if not to_write:
                    yield db
                    return
            if self.version < len(self._migrations):
                self._upgrade(self.version)
                self.version = len(self._migrations)
            with self._attached(self.path, _WRITING) as db:
                yield db

    def _version(self, db: Connection) -> int:
        try:
            ((version,),) = db.execute("SELECT max(version) FROM canon_schema").fetchall()
        except duckdb.CatalogException as error:
            raise CanonError("not_a_store", f"{self.path} is not a Canon store. Name another --db-path.") from error
        if version not in range(1, len(self._migrations) + 1):
            raise CanonError(
                "newer_format",
                f"{self.path} has schema version {version}, and this Canon knows up to {len(self._migrations)}. "
                "Upgrade Canon. The store was left as it is.",
            )
        return int(version)

    def _upgrade(self, version: int) -> None:
        with self._attached(self.path, _WRITING) as db:
            db.execute("CHECKPOINT")
        shutil.copyfile(self.path, copy := self._beside(f"v{version}"))
        try:
            with self._attached(self.path, _WRITING) as db:
                self._migrate(db, version)
        except CanonError as error:
            raise CanonError("migration_failed", f"{error} The store as it was before is {copy}.") from error

    def _migrate(self, db: Connection, version: int) -> None:
        with _transaction(db):
            for script in self._migrations[version:]:
                db.execute(script)
            db.execute("UPDATE canon_schema SET version = ?", [len(self._migrations)])
        commit_point("migration_committed")
        db.execute("CHECKPOINT")
        commit_point("migration_checkpointed")

    @contextmanager
    def _locked(self, *, to_write: bool) -> Iterator[None]:
        try:
            with _one_thread, ExitStack() as held:
                try:
                    lock = FileLock(self._beside("lock"))
                    held.enter_context(lock.acquire(settings().store_wait_seconds, _POLL_SECONDS))
                except Timeout as error:
                    raise self._busy() from error
                except OSError:
                    if to_write:  # A store in a folder that cannot be written to can still be read.
                        raise
                yield
        except OSError as error:
            raise CanonError("store_failed", f"Cannot use the store {self.path}: {error.strerror}.") from error

    @contextmanager
    def _attached(self, path: Path, options: str) -> Iterator[Connection]:
        try:
            db = self._attach(path, options)
            try:
                yield db
            finally:
                _detach(db)
        except duckdb.Error as error:
            copies = sorted(self.path.parent.glob(f"{glob.escape(self.path.name)}.v[0-9]*"))
            hint = f" The store as it was before its last migration is {copies[-1]}." if copies else ""
            raise CanonError("store_failed", f"Cannot use the store {self.path}: {error}{hint}") from error

    def _attach(self, path: Path, options: str) -> Connection:
        deadline = time.monotonic() + settings().store_wait_seconds
        literal = str(path).replace("'", "''")
        while True:
            try:
                return _engine().execute(f"ATTACH '{literal}' AS store (TYPE duckdb, {options}); USE store")
            except duckdb.Error as error:
                if not any(sign in str(error) for sign in ("Could not set lock", "already open", "handle conflict")):
                    raise
                if time.monotonic() > deadline:
                    raise self._busy() from error
                time.sleep(5 * _POLL_SECONDS)

    def _exists(self) -> bool:
        return self.path.exists() and (self.path.is_dir() or self.path.stat().st_size > 0)

    def _beside(self, suffix: str) -> Path:
        return self.path.with_name(f"{self.path.name}.{suffix}")

    def _busy(self) -> UnavailableError:
        return UnavailableError(
            "store_busy",
            f"The store is busy: another program has held {self.path} for {settings().store_wait_seconds:g} seconds. "
            "Close it, or wait longer with CANON_STORE_WAIT_SECONDS.",
        )


@contextmanager
def _transaction(db: Connection) -> Iterator[None]:
    db.begin()
    try:
        yield
    except BaseException:
        db.rollback()
        raise
    db.commit()


def _detach(db: Connection) -> None:
    """A connection that cannot let go of the file, after a fatal error, is replaced."""
    try:
        db.execute("USE memory; DETACH store")
    except duckdb.Error:
        _engine.cache_clear()
        db.close()
        raise
