"""The files under a folder that belong to its dataset. No file is opened here."""

import os
import re
import stat
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from canon.core.operating_system import is_junction
from canon.core.settings import settings
from canon.ingest.file_types import ARCHIVES, format_of
from canon.ingest.own_output import is_own_folder
from canon.ingest.selection import Selection
from canon.ingest.skipped import NO_EVIDENCE, Skipped, SkipReason
from canon.record.scopes import glob_matcher

_HIDDEN_PREFIXES = (".", "~$")
_SYSTEM_NAMES = frozenset(("thumbs.db", "desktop.ini", "__macosx", "$recycle.bin"))
_OF_A_STORE = re.compile(r"\.duckdb(?:\.(?:wal|lock|journals|register(?:-journal)?|replaced|tenants|erasing.*|v\d+))?$")


class File(NamedTuple):
    name: str
    """Its path under the folder, with forward slashes."""
    size: int
    changed_ns: int
    stamp: str
    """Differs whenever the file has been written or replaced; on Windows, unless its size and time were kept."""


def walk(path: Path, selection: Selection, leave_out: Iterable[Path]) -> Iterator[File | Skipped]:
    """`path` is resolved. A link is followed only to a file inside the folder.

    An archive that is not included is given all the same, since its members may be.
    """
    included, excluded = glob_matcher(selection.include), glob_matcher(selection.exclude)
    unwanted = set(map(os.path.realpath, (*leave_out, settings().cache_dir, settings().model_dir)))
    folders = [(str(path), "")]
    while folders:
        folder, prefix = folders.pop()
        try:
            entries = list(os.scandir(folder))
        except OSError as error:
            yield Skipped(source=prefix or ".", reason=SkipReason.UNREADABLE, detail=str(error.strerror))
            continue
        if prefix and is_own_folder({entry.name for entry in entries}):
            yield Skipped(source=prefix, reason=SkipReason.OWN_OUTPUT, detail=NO_EVIDENCE)
            continue
        for entry in entries:
            name = prefix + entry.name
            if is_clutter(entry.name) or entry.path in unwanted or excluded(name):
                continue
            if not _is_unicode(name):
                shown = os.fsencode(name).decode(errors="backslashreplace")
                yield Skipped(
                    source=shown, reason=SkipReason.UNREADABLE, detail="its name is not valid UTF-8; rename it"
                )
            elif entry.is_dir(follow_symlinks=False) and not is_junction(entry):
                folders.append((entry.path, name + "/"))
            elif selection.include and not included(name) and format_of(name) not in ARCHIVES:
                continue
            elif entry.is_symlink() and (objection := _why_not_followed(Path(os.path.realpath(entry)), path, unwanted)):
                yield Skipped(source=name, reason=SkipReason.LINK, detail=f"it is a link {objection}")
            else:
                yield file_or_skipped(entry, name)


def file_or_skipped(entry: os.DirEntry[str] | Path, name: str) -> File | Skipped:
    try:
        status = os.stat(entry)  # noqa: PTH116 - on Windows an entry's own stat may be stale, and has no file id
    except OSError as error:
        return Skipped(source=name, reason=SkipReason.UNREADABLE, detail=str(error.strerror))
    if stat.S_ISDIR(status.st_mode):
        return Skipped(
            source=name, reason=SkipReason.LINK, detail="it is a link to a folder, which is read where it lies"
        )
    if not stat.S_ISREG(status.st_mode):
        return Skipped(source=name, reason=SkipReason.UNSUPPORTED, detail="it is not a regular file")
    stamp = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {status.st_ino}"
    return File(name, status.st_size, max(status.st_mtime_ns, status.st_ctime_ns), stamp)


def _why_not_followed(target: Path, root: Path, unwanted: set[str]) -> str | None:
    if not target.is_relative_to(root):
        return "that leaves the folder"
    if any(map(target.is_relative_to, unwanted)):
        return "to one of Canon's own files"
    return "to a hidden file" if any(map(is_clutter, target.relative_to(root).parts)) else None


def is_clutter(name: str) -> bool:
    return name.startswith(_HIDDEN_PREFIXES) or bool(_OF_A_STORE.search(name)) or name.lower() in _SYSTEM_NAMES


def _is_unicode(name: str) -> bool:
    return name.isascii() or not any("\ud800" <= character <= "\udfff" for character in name)
