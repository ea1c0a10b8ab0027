"""Bytes by key in one SQLite file. Whatever goes wrong with it is a miss, so the cache can only cost time.

Every operation opens its own connection, which makes it safe across threads and processes.
"""

import sqlite3
import time
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from itertools import repeat

from canon.core.crash_points import commit_point
from canon.core.private_files import is_public, make_private, new_file
from canon.core.settings import settings

_SCHEMA = """
PRAGMA synchronous = OFF;
CREATE TABLE IF NOT EXISTS entries (key TEXT PRIMARY KEY, checksum INTEGER, content BLOB);
CREATE TABLE IF NOT EXISTS uses (key TEXT PRIMARY KEY, used INTEGER) WITHOUT ROWID;
"""
_SELECT = "SELECT checksum, CAST(content AS BLOB), used FROM entries LEFT JOIN uses USING (key) WHERE key = ?"
_OLDEST_FIRST = "SELECT key, length(content) FROM entries LEFT JOIN uses USING (key) ORDER BY used, entries.rowid"
_DAMAGE = ("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR")
_NOTED_EVERY = 600
"""In seconds. An entry's use is noted at most this often, so that most reads write nothing."""
_TRIMMED_TO = 0.9
"""Of the limit, so that a full cache is not trimmed at every write."""


def get(key: str) -> bytes | None:
    return get_many([key]).get(key)


def get_many(keys: Iterable[str]) -> dict[str, bytes]:
    found, to_note, recently = {}, [], time.time() - _NOTED_EVERY
    with suppress(sqlite3.Error, OSError), _transaction("DEFERRED") as database:
        for key in keys:
            checksum, content, used = database.execute(_SELECT, (key,)).fetchone() or (None, None, None)
            if content is not None and checksum == _checksum(key, content):
                found[key] = content
                if not isinstance(used, int) or used < recently:
                    to_note.append(key)
    if to_note:
        with suppress(sqlite3.Error, OSError), _transaction("IMMEDIATE") as database:
            _note_use(database, to_note)
    return found


def put(contents: Mapping[str, bytes]) -> None:
    if not contents:
        return
    rows = [(key, _checksum(key, content), content) for key, content in contents.items()]
    with suppress(sqlite3.Error, OSError, OverflowError), _transaction("IMMEDIATE") as database:
        database.executemany("INSERT OR REPLACE INTO entries VALUES (?, ?, ?)", rows)
        _note_use(database, contents)
        _trim(database)
        commit_point("cache_filled")


def clear() -> None:
    """Deletes the whole file.

    An erasure needs that, as indexes mix documents and SQLite's freed pages keep their bytes.
    """
    for path in settings().cache_dir.glob("cache.sqlite*"):
        path.unlink(missing_ok=True)


def _note_use(database: sqlite3.Connection, keys: Iterable[str]) -> None:
    database.executemany("REPLACE INTO uses VALUES (?, ?)", zip(keys, repeat(int(time.time()))))


def _trim(database: sqlite3.Connection) -> None:
    """Over the limit, drop the entries that were used least recently."""
    pages = "pragma_page_count, pragma_freelist_count, pragma_page_size"
    ((size,),) = database.execute(f"SELECT (page_count - freelist_count) * page_size FROM {pages}")
    if size <= (limit := settings().max_cache_bytes):
        return
    dropped = []
    for key, length in database.execute(_OLDEST_FIRST).fetchall():
        if size <= limit * _TRIMMED_TO:
            break
        dropped.append((key,))
        size -= length or 0
    for table in ("entries", "uses"):
        database.executemany(f"DELETE FROM {table} WHERE key = ?", dropped)


@contextmanager
def _transaction(mode: str) -> Iterator[sqlite3.Connection]:
    folder = settings().cache_dir
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    path = folder / "cache.sqlite"
    if not path.exists() or is_public(path):
        make_private([new_file(path)])
    try:
        with closing(sqlite3.connect(path, timeout=10, isolation_level=None)) as database:
            if not path.stat().st_size:
                database.execute("PRAGMA auto_vacuum = FULL")  # So that the file shrinks when it is trimmed.
            database.executescript(_SCHEMA)
            database.execute(f"BEGIN {mode}")
            yield database
            database.execute("COMMIT")
    except sqlite3.Error as error:
        if getattr(error, "sqlite_errorname", "").startswith(_DAMAGE):
            path.unlink()
        raise


def _checksum(key: str, content: bytes) -> int:
    return zlib.crc32(content, zlib.crc32(key.encode()))
