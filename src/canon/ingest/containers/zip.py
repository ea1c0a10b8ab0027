"""ZIP archives."""

import os
import stat
import zipfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from typing import BinaryIO, NoReturn

from canon.core.settings import settings
from canon.ingest.containers.member import Member, check_count
from canon.ingest.own_output import is_own_folder
from canon.ingest.package import unzipped
from canon.ingest.skipped import NO_EVIDENCE, SkipError, SkipReason

_MAX_FOLDER_DEPTH = 30
_DIRECTORY_ENTRY = b"PK\x01\x02"
_BYTES_AN_ENTRY = 400
_NAME_IS_UTF8 = 0x800


def members(file: BinaryIO) -> Iterator[Member]:
    # `zipfile` parses the whole directory at once, so a vast one is refused by a look at the file's end.
    file.seek(max(0, file.seek(0, os.SEEK_END) - _BYTES_AN_ENTRY * settings().max_members))
    check_count(file.read().count(_DIRECTORY_ENTRY))
    archive = zipfile.ZipFile(file)
    files = [(_name(member), member) for member in archive.infolist() if not member.filename.endswith(("/", "\\"))]
    own = _own_folders(name for name, _ in files)
    if "" in own:
        _refuse_own()
    yield from (Member(folder.rstrip("/"), 0, _refuse_own) for folder in own)
    for name, member in files:
        if not name.startswith(own):
            yield Member(name, member.file_size, partial(_read, archive, member))


def _own_folders(names: Iterable[str]) -> tuple[str, ...]:
    """The folders that Canon itself wrote, each with its last slash."""
    contents: dict[str, set[str]] = defaultdict(set)
    for name in names:
        folder = ""
        for part in name.split("/", _MAX_FOLDER_DEPTH):
            contents[folder].add(part)
            folder += f"{part}/"
    return tuple(folder for folder, found in contents.items() if is_own_folder(found))


def _refuse_own() -> NoReturn:
    raise SkipError(SkipReason.OWN_OUTPUT, NO_EVIDENCE)


def _read(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    if stat.S_ISLNK(member.external_attr >> 16):
        raise SkipError(SkipReason.LINK, "it is a link within an archive")
    return unzipped(archive, member)


def _name(member: zipfile.ZipInfo) -> str:
    """The member's name. macOS and Linux write it in UTF-8 without saying so."""
    with suppress(UnicodeError):
        if not member.flag_bits & _NAME_IS_UTF8:
            return member.filename.encode("cp437").decode()
    return member.filename
