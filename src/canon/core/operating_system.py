"""What differs between Linux, macOS and Windows."""

import ctypes
import os
import re
import shlex
import struct
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path, PurePath
from urllib.parse import unquote

IS_WINDOWS = sys.platform == "win32"
IS_MACOS = sys.platform == "darwin"
_JUNCTION = 0xA0000003
_REMOVAL_WAITS = (0.01, 0.05, 0.2, 0.5)
_AT_FDCWD, _STATX_BTIME = -100, 0x800
_STATX = struct.Struct("=I76xqI164x")
"""Of Linux's `struct statx`: which fields are filled in, and the seconds and nanoseconds of the birth time."""


def sync(handle: int) -> None:
    """Return once the file's content would survive a power cut."""
    if IS_MACOS:  # Its fsync leaves the data in the drive's cache.
        import fcntl

        with suppress(OSError):  # A network drive may offer only fsync.
            fcntl.fcntl(handle, getattr(fcntl, "F_FULLFSYNC"))  # noqa: B009 - only macOS has the name
            return
    getattr(os, "fdatasync", os.fsync)(handle)


def sync_folder(folder: Path) -> None:
    """Make a new name in the folder survive a power cut. Windows cannot open a folder, and needs no such sync."""
    with suppress(PermissionError):
        handle = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)


def remove_if_free(path: Path) -> None:
    """Windows removes no file that a reader or a virus scanner has open. One that stays open is left in place."""
    for wait in _REMOVAL_WAITS:
        with suppress(PermissionError):
            path.unlink(missing_ok=True)
            return
        time.sleep(wait)


def is_junction(entry: os.DirEntry[str]) -> bool:
    """Windows' other kind of link to a folder, which Python takes for a real folder."""
    return IS_WINDOWS and getattr(entry.stat(follow_symlinks=False), "st_reparse_tag", 0) == _JUNCTION


def created_at(path: Path) -> float | None:
    """In seconds since 1970. None where the file system does not say. On Linux, Python's own `stat` never does."""
    if sys.platform != "linux":
        with suppress(OSError, AttributeError):
            return float(getattr(path.stat(), "st_ctime" if IS_WINDOWS else "st_birthtime"))
        return None
    found = ctypes.create_string_buffer(_STATX.size)
    if statx := getattr(ctypes.CDLL(None), "statx", None):
        statx(_AT_FDCWD, os.fsencode(path), 0, _STATX_BTIME, found)  # A failure leaves every field empty.
    filled, seconds, nanoseconds = _STATX.unpack(found)
    return seconds + nanoseconds / 1e9 if filled & _STATX_BTIME else None


def uri_paths(uri: str) -> tuple[str, ...]:
    """The paths that a path or a `file:` URI may stand for, the likeliest first.

    People write `file://docs/a.txt` for a relative path, and leave a percent sign as it is.
    """
    if not (match := re.fullmatch(r"file:(?://(?:localhost(?=/))?|(?=/))(.*)", uri, re.IGNORECASE | re.DOTALL)):
        return (uri,)
    paths = [match[1], unquote(match[1])]
    if IS_WINDOWS:
        paths = [re.sub(r"^/(?=[A-Za-z]:)", "", path) for path in paths]
        paths += [f"//{path}" for path in paths if re.match(r"\w[\w.-]*/[^/]", path)]  # file://server/share
    return tuple(dict.fromkeys(paths))


def relative_path(target: PurePath, start: PurePath) -> str:
    """With forward slashes. No relative path leads to another drive, so that one stays absolute."""
    if target.drive.lower() != start.drive.lower():
        return target.as_posix()
    return Path(os.path.relpath(target, start)).as_posix()


def command_line(*words: object) -> str:
    """Quoted for this system's shell."""
    return (subprocess.list2cmdline if IS_WINDOWS else shlex.join)([str(word) for word in words])
