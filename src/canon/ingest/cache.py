"""Bytes by key in one SQLite file. Whatever goes wrong with it is a miss, so the cache can only cost time.

Every operation opens its own connection, which makes it safe across threads and processes.
"""

import sqlite3
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress

from canon.core.crash_points import commit_point
from canon.core.private_files import is_public, make_private, new_file
from canon.core.settings import settings

_SCHEMA = "CREATE TABLE IF NOT EXISTS entries (key TEXT PRIMARY KEY, checksum INTEGER, content BLOB)"
_SELECT = "SELECT checksum, CAST(content AS BLOB) FROM entries WHERE key = ?"
_DAMAGE = ("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR")


def get(key: str) -> bytes | None:
    return get_many([key]).get(key)


def get_many(keys: Iterable[str]) -> dict[str, bytes]:
    found = {}
    with suppress(sqlite3.Error, OSError), _transaction("DEFERRED") as database:
        for key in keys:
            checksum, content = database.execute(_SELECT, (key,)).fetchone() or (None, None)
            if content is not None and checksum == _checksum(key, content):
                found[key] = content
    return found


def put(contents: Mapping[str, bytes]) -> None:
    if not contents:
        return
    rows = [(key, _checksum(key, content), content) for key, content in contents.items()]
    with suppress(sqlite3.Error, OSError, OverflowError), _transaction("IMMEDIATE") as database:
        database.executemany("INSERT OR REPLACE INTO entries VALUES (?, ?, ?)", rows)
        commit_point("cache_filled")


def clear() -> None:
    """Deletes the whole file.

    An erasure needs that, as indexes mix documents and SQLite's freed pages keep their bytes.
    """
    for path in settings().cache_dir.glob("cache.sqlite*"):
        path.unlink(missing_ok=True)


@contextmanager
def _transaction(mode: str) -> Iterator[sqlite3.Connection]:
    folder = settings().cache_dir
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    path = folder / "cache.sqlite"
    if not path.exists() or is_public(path):
        make_private([new_file(path)])
    try:
        with closing(sqlite3.connect(path, timeout=10, isolation_level=None)) as database:
            database.execute("PRAGMA synchronous = OFF")
            database.execute(_SCHEMA)
            database.execute(f"BEGIN {mode}")
            yield database
            database.execute("COMMIT")
    except sqlite3.Error as error:
        if getattr(error, "sqlite_errorname", "").startswith(_DAMAGE):
            path.unlink()
        raise


def _checksum(key: str, content: bytes) -> int:
    return zlib.crc32(content, zlib.crc32(key.encode()))
