"""The folders under a caller's root: what they hold, and adding or deleting a document."""

import os
import re
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from canon.app.access_limits import AccessLimits
from canon.core.errors import CanonError, ContractError
from canon.core.operating_system import sync
from canon.core.records import Record
from canon.core.settings import settings
from canon.ingest.file_types import format_of

_UNFIT_NAME = re.compile(
    r'[\0-\x1f\x7f<>:"\\|?*\u202a-\u202e\u2066-\u2069]|^(?:\.|~\$|$)|[. ]$|^(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$)',
    re.IGNORECASE,
)
"""What some system cannot store, or would hide or show as another name."""
_LONGEST_NAME = 255
_KEPT_FREE = 512 * 1024 * 1024
"""Uploads leave this much of the disk to the store."""


class Listing(Record):
    folders: list[str]
    files: list[str]


def listing(access: AccessLimits, folder: str) -> Listing:
    try:
        entries = [path for path in access.locate(folder).iterdir() if _is_text(path.name)]
        entries = list(filter(access.holds, entries))
        return Listing(
            folders=[path.name for path in entries if path.is_dir()],
            files=[path.name for path in entries if path.is_file()],
        )
    except OSError as error:
        raise ContractError("unknown_folder", f"The folder “{folder}” cannot be opened: {error.strerror}.") from error


def _is_text(name: str) -> bool:
    return not re.search("[\ud800-\udfff]", name)


def check_upload_size(size: int) -> None:
    if size > (limit := settings().max_upload_bytes):
        shown = f"{limit / 2**20:,.0f} MB" if limit >= 10 * 2**20 else f"{limit:,} bytes"
        raise ContractError("too_large", f"It is larger than the limit of {shown} (CANON_MAX_UPLOAD_BYTES).")


@contextmanager
def new_document(access: AccessLimits, name: str, size: int, *, overwrite: bool) -> Iterator[BinaryIO]:
    """A file to write, which appears under its name whole or not at all. Missing folders are made."""
    check_upload_size(size)
    target = _target(access, name)
    draft = access.root / f".canon-{uuid.uuid4().hex}.part"
    try:
        if os.path.lexists(target) and not overwrite:
            raise _taken()
        if shutil.disk_usage(access.root).free - size < _KEPT_FREE:
            raise CanonError("write_failed", "The disk is nearly full.")
        with draft.open("xb") as file:
            yield file
            file.flush()
            sync(file.fileno())
        target.parent.mkdir(parents=True, exist_ok=True)
        if not overwrite:
            _claim(target)
        draft.replace(target)
    except OSError as error:
        raise CanonError("write_failed", f"It could not be saved: {error.strerror}.") from error
    finally:
        draft.unlink(missing_ok=True)


def delete_document(access: AccessLimits, name: str) -> None:
    """Only a file that could have been added."""
    try:
        _target(access, name).unlink()
    except OSError as error:
        raise ContractError("not_deleted", f"It could not be deleted: {error.strerror}.") from error


def _target(access: AccessLimits, name: str) -> Path:
    """Only documents are taken, so that nobody can leave a program or a policy on the server."""
    for part in name.split("/"):
        if _UNFIT_NAME.search(part) or len(part.encode()) > _LONGEST_NAME:
            raise ContractError("bad_name", f"“{part}” cannot be the name of a file or a folder here. Rename it.")
    if not (Path(name).suffix and format_of(name)):
        raise ContractError("unsupported", "Canon does not read this kind of file. Save it as PDF, Word or text.")
    return access.locate(name)


def _claim(target: Path) -> None:
    """Create the file, or fail if it exists, so that of two uploads under one name only one succeeds."""
    try:
        target.touch(exist_ok=False)
    except FileExistsError as error:
        raise _taken() from error


def _taken() -> ContractError:
    return ContractError("name_taken", "A file of this name is already there.")
