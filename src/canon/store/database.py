"""Holding the DuckDB file: briefly, under a lock file, and at the schema that this Canon knows.

A DuckDB writer locks out every other process, so nothing slow may happen while the file is held.
"""

import glob
import shutil
import threading
import time
from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import cache, partial
from importlib.resources import files
from pathlib import Path
from stat import S_ISDIR
from typing import Any, NamedTuple, TypeVar

import duckdb
from filelock import FileLock, Timeout

from canon.core import operating_system, private_files
from canon.core.crash_points import commit_point
from canon.core.errors import CanonError, UnavailableError
from canon.core.settings import settings

Connection = duckdb.DuckDBPyConnection
Answer = TypeVar("Answer")

MIGRATIONS = tuple(
    script.read_text(encoding="utf-8")
    for script in sorted((files("canon.store") / "migrations").iterdir(), key=str)
    if script.name.endswith(".sql")
)
"""Script N takes a store from version N - 1 to N. A released script never changes."""

# Small blocks and row groups keep the cost of adding one run flat. v1.4.0 files open in DuckDB 1.4 and later.
_WRITING = "ROW_GROUP_SIZE 8192"
_CREATING = f"{_WRITING}, BLOCK_SIZE 16384, STORAGE_VERSION 'v1.4.0'"
_READING = "READ_ONLY"
_POLL_SECONDS = 0.01
_FRESH_SECONDS = 0.5
_one_thread = threading.Lock()


class _HeldElsewhereError(Exception):
    pass


class _Stamp(NamedTuple):
    inode: int
    size: int
    modified_ns: int
    changed_ns: int


@dataclass
class _Seen:
    """This process's cache of a store's version and of query results. It is dropped when the file changes."""

    stamp: object = None
    at: float = 0
    version: int = 0
    answers: dict[tuple[object, Hashable], Any] = field(default_factory=dict)
    busy: dict[bool, tuple[float, float]] = field(default_factory=dict)
    """For reading and for writing: since when the file has been held elsewhere, and when that was last seen."""


@cache
def _seen(path: Path) -> _Seen:
    return _Seen()


@cache
def _engine() -> Connection:
    """Attaching a file to a standing connection costs a fraction of connecting to it."""
    no_extensions = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
    return duckdb.connect(config={**no_extensions, "threads": 1, "fsync_mode": "FULL"})  # FULL matters on macOS.


class Database:
    def __init__(self, path: Path, migrations: Sequence[str] = MIGRATIONS) -> None:
        self.path = path.resolve()
        self._migrations = migrations
        self._seen = _seen(self.path)

    @property
    def version(self) -> int:
        """Of the schema, as it was when the file was last held."""
        return self._seen.version

    def create(self) -> None:
        """Make the store unless it is there. It appears under its name whole, or not at all."""
        if self.exists():
            return
        try:
            private_files.make_folder(self.path.parent)
        except OSError as error:
            raise CanonError("store_failed", f"Cannot create the store {self.path}: {error.strerror}.") from error
        unnamed = self.beside("new")
        with self.locked():
            if self.exists():
                return
            for leftover in (unnamed, self.beside("new.wal")):
                leftover.unlink(missing_ok=True)
            with self._attached(unnamed, _CREATING) as db:
                private_files.make_private([unnamed])
                self._migrate(db, 0)
            commit_point("store_created")
            unnamed.replace(self.path)
            operating_system.sync_folder(self.path.parent)

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        with self._held(to_write=False) as db:
            yield db

    @contextmanager
    def writing(self, unchanged: Collection[object] = ()) -> Iterator[Connection]:
        """One transaction. `unchanged` are queries whose `remembered` answers it cannot alter."""
        with self._held(to_write=True, unchanged=unchanged) as db, _transaction(db):
            yield db

    def remembered(self, query: Callable[..., Answer], *arguments: Hashable) -> Answer:
        """`query(db, *arguments)`. Attaching takes milliseconds, so a busy process asks again only after a change."""
        answers, key = self._seen.answers, (query, arguments)
        if key not in answers or not self._is_fresh():
            with self.reading() as db:
                answers = self._seen.answers
                answers[key] = query(db, *arguments)
        answer: Answer = answers[key]
        return answer

    @contextmanager
    def locked(self) -> Iterator[None]:
        """No Canon reads or writes the file meanwhile."""
        with self._in_turn(lambda held: None, to_write=True):
            yield

    @property
    def rewritten(self) -> Path:
        return self.beside("erasing")

    @property
    def grids(self) -> Path:
        return self.beside("grids")

    @contextmanager
    def rewriting(self) -> Iterator[Connection]:
        """An empty store, with this one attached as `old`. If the block ends well, it takes this one's place."""
        with self.writing():  # It migrates.
            pass
        with self.locked():
            with self._attached(self.path, _WRITING) as db:
                db.execute("CHECKPOINT")
            for leftover in (self.rewritten, self.beside("erasing.wal")):
                leftover.unlink(missing_ok=True)
            with self._attached(self.rewritten, _CREATING) as db:
                shutil.copymode(self.path, self.rewritten)
                self._migrate(db, 0)
                private_files.new_file(_log_of(self.rewritten))
                db.execute("ATTACH '{}' AS old (TYPE duckdb, READ_ONLY)".format(str(self.path).replace("'", "''")))
                try:
                    yield db
                    db.execute("CHECKPOINT store")
                finally:
                    db.execute("DETACH old")
            self.rewritten.replace(self.path)
            operating_system.sync_folder(self.path.parent)

    def make_private(self) -> None:
        """Earlier releases left a store readable to all. One that is shared with a group alone stays so."""
        if private_files.is_public(self.path):
            folder, beside = self.path.parent, list(self.path.parent.glob(f"{glob.escape(self.path.name)}.*"))
            inside = [inner for path in beside for inner in path.rglob("*")]
            private_files.make_private([*beside, *inside, self.path, *([folder] if folder.name == ".canon" else [])])

    def copies(self) -> list[Path]:
        """The store as it was before each migration."""
        return sorted(self.path.parent.glob(f"{glob.escape(self.path.name)}.v[0-9]*"))

    @contextmanager
    def _held(self, *, to_write: bool, unchanged: Collection[object] = ()) -> Iterator[Connection]:
        if not self.exists():
            raise CanonError("no_store", f"There is no store at {self.path}. Check --db-path or CANON_DB_PATH.")
        open_file = partial(self._open_to_write, unchanged) if to_write else self._open_to_read
        with self._in_turn(open_file, to_write=to_write) as db:
            yield db

    def _open_to_read(self, held: ExitStack) -> Connection:
        db = held.enter_context(self._attached(self.path, _READING))
        if not self._is_fresh():
            self._seen.version = self._version(db)
            self._forget()
        return db

    def _open_to_write(self, unchanged: Collection[object], held: ExitStack) -> Connection:
        """Only writing migrates, so that a store in an archive can be read as it is."""
        if not self._is_fresh():
            with ExitStack() as first:
                self._open_to_read(first)
        held.callback(self._forget, unchanged)
        self.make_private()
        if self.version < len(self._migrations):
            self._upgrade(self.version)
            self._seen.version = len(self._migrations)
        return held.enter_context(self._attached(self.path, _WRITING))

    def _forget(self, unchanged: Collection[object] = ()) -> None:
        self._seen.answers = {key: answer for key, answer in self._seen.answers.items() if key[0] in unchanged}
        self._seen.stamp, self._seen.at = self._stamp(), time.monotonic()

    def _is_fresh(self) -> bool:
        """Whether the file is unchanged. Where file times are whole seconds, that is trusted only for a moment."""
        stamp = self._stamp()
        has_fine_times = stamp[0] is not None and stamp[0].modified_ns % 10**9 != 0
        return self._seen.stamp == stamp and (has_fine_times or time.monotonic() - self._seen.at < _FRESH_SECONDS)

    def _stamp(self) -> tuple[_Stamp | None, _Stamp | None, int]:
        return _stamp_of(self.path), _stamp_of(self.beside("wal")), len(self._migrations)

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
        shutil.copy(self.path, copy := self.beside(f"v{version}"))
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
    def _in_turn(self, open_file: Callable[[ExitStack], Answer], *, to_write: bool) -> Iterator[Answer]:
        """Wait for the file's lock, and open it. Threads share one deadline, so their waits do not add up."""
        while True:
            with ExitStack() as held:
                try:
                    self._lock(held, to_write=to_write)
                    opened = open_file(held)
                except (Timeout, _HeldElsewhereError):
                    self._note_busy(to_write=to_write)
                except OSError as error:
                    raise self.failed(error) from error
                else:
                    self._seen.busy.pop(to_write, None)
                    try:
                        yield opened
                    except OSError as error:
                        raise self.failed(error) from error
                    return
            time.sleep(_POLL_SECONDS)

    def _lock(self, held: ExitStack, *, to_write: bool) -> None:
        held.enter_context(_one_thread)
        try:
            held.enter_context(FileLock(self.beside("lock"), mode=private_files.FILE).acquire(timeout=0))
        except OSError as error:
            if to_write or isinstance(error, Timeout):  # A store in a read-only folder can still be read.
                raise

    def _note_busy(self, *, to_write: bool) -> None:
        now, wait = time.monotonic(), settings().store_wait_seconds
        since, last = self._seen.busy.get(to_write, (now, now))
        since = since if now - last < _FRESH_SECONDS else now
        self._seen.busy[to_write] = since, now
        if now - since > wait:
            raise UnavailableError(
                "store_busy",
                f"The store is busy: another program has held {self.path} for {wait:g} seconds. "
                "Close it, or wait longer with CANON_STORE_WAIT_SECONDS.",
            )

    @contextmanager
    def _attached(self, path: Path, options: str) -> Iterator[Connection]:
        try:
            db, log = _attach(path, options), None if options == _READING else _log_of(path)
            try:
                if log:
                    private_files.new_file(log)  # DuckDB would make it readable to all.
                yield db
            finally:
                _detach(db)
                if log and log.exists() and not log.stat().st_size:
                    log.unlink()
        except duckdb.Error as error:
            copies = self.copies()
            hint = f" The store as it was before its last migration is {copies[-1]}." if copies else ""
            raise CanonError("store_failed", f"Cannot use the store {self.path}: {error}{hint}") from error

    def exists(self) -> bool:
        try:
            status = self.path.stat()
        except (FileNotFoundError, NotADirectoryError):
            return False
        return status.st_size > 0 or S_ISDIR(status.st_mode)

    def beside(self, suffix: str) -> Path:
        return self.path.with_name(f"{self.path.name}.{suffix}")

    def failed(self, error: OSError) -> CanonError:
        return CanonError("store_failed", f"Cannot use the store {self.path}: {error.strerror}.")


def _log_of(path: Path) -> Path:
    return path.with_name(f"{path.name}.wal")


def _stamp_of(path: Path) -> _Stamp | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return _Stamp(status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


def _attach(path: Path, options: str) -> Connection:
    literal = str(path).replace("'", "''")
    try:
        return _engine().execute(f"ATTACH '{literal}' AS store (TYPE duckdb, {options}); USE store")
    except duckdb.Error as error:
        if any(sign in str(error) for sign in ("Could not set lock", "already open", "handle conflict")):
            raise _HeldElsewhereError from error
        raise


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
