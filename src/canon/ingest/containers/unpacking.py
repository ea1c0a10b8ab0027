"""The one way from a container to its members, to any depth and within limits. Nothing is written to disk."""

import io
import re
import threading
from collections.abc import Callable, Iterator
from functools import lru_cache
from importlib import import_module
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, BinaryIO, NamedTuple

from canon.core.settings import settings
from canon.ingest.containers.member import Member, check_count
from canon.ingest.file_types import ARCHIVES, format_of, real_format
from canon.ingest.layout import without_surrogates
from canon.ingest.skipped import MAX_NESTED_FILES, SkipError, SkipReason, check_size, parsing, too_deep
from canon.ingest.walk import file_or_skipped, is_clutter

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

CONTAINERS = (*ARCHIVES, "pdf", "docx", "mail")
Names = tuple[str, ...]
"""The way to a member: its name, after those of the members that it lies in."""

_STREAMED = ("zip", "mbox")
"""Read from the disk in pieces, so they may be of any size."""
_MAX_EXPANSION = 20
_MAX_NAME_CHARS = 500
_UNPRINTABLE = re.compile("[\0-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")
_READING = threading.Lock()


class Found(NamedTuple):
    names: Names
    size: int
    error: SkipError | None = None


def unpack(path: Path, size: int, is_wanted: Callable[[Names], bool]) -> list[Found]:
    """All the members of a container that may be documents. One that is past a limit is refused as a whole."""
    _listing.cache_clear()
    limit = max(settings().max_document_bytes, _MAX_EXPANSION * size)
    found, unpacked = [], 0
    for count, (member, is_document) in enumerate(_descendants(_of_file(path), (), is_wanted), 1):
        check_count(count)
        if (unpacked := unpacked + member.size) > limit:
            raise SkipError(SkipReason.TOO_LARGE, f"it unpacks to more than its limit of {limit:,} bytes")
        if is_document:
            found.append(member)
    return found


def read_member(path: Path, names: Names) -> bytes:
    with _READING, parsing("a part of its container"):
        path.stat()  # A file that is gone fails as it would on reading.
        return _content(path, str(file_or_skipped(path, "")), names)


def has_unread_members(name: str, content: bytes, real: str) -> bool:
    """Whether it holds files that were not unpacked, because its suffix is not that of a container."""
    try:
        return real in CONTAINERS and format_of(name) not in CONTAINERS and bool(_of_bytes(content, real))
    except SkipError:
        return False


def _descendants(
    members: dict[str, Member], outer: Names, is_wanted: Callable[[Names], bool]
) -> Iterator[tuple[Found, bool]]:
    """Each member, with whether it is a document. All are given before any is opened, so that limits come first."""
    if len(outer) >= MAX_NESTED_FILES:
        yield from ((Found((*outer, name), 0, too_deep(MAX_NESTED_FILES)), True) for name in members)
        return
    for name, member in members.items():
        is_document = not member.is_inline and format_of(name) not in ARCHIVES and is_wanted((*outer, name))
        yield Found((*outer, name), member.size), is_document
    for name, member in members.items():
        if (named := format_of(name)) in CONTAINERS:
            try:
                check_size(member.size)
                with parsing(named):
                    inner = _of_bytes(member.read(), named)
            except SkipError as error:  # A document says the same when it is read.
                yield Found((*outer, name), 0, error), named in ARCHIVES
            else:
                yield from _descendants(inner, (*outer, name), is_wanted)


def _content(path: Path, stamp: str, names: Names) -> bytes:
    if (member := _listing(path, stamp, names[:-1]).get(names[-1])) is None:
        raise SkipError(SkipReason.UNREADABLE, "it is no longer in its container")
    check_size(member.size)
    return member.read()


@lru_cache(maxsize=4)
def _listing(path: Path, stamp: str, names: Names) -> dict[str, Member]:
    """The members of a file, or of a container within it.

    It is cached, or reading every member would take quadratic time. `stamp` changes whenever the file does.
    """
    return _of_bytes(_content(path, stamp, names), format_of(names[-1]) or "") if names else _of_file(path)


def _of_file(path: Path) -> dict[str, Member]:
    if (named := format_of(path.name) or "") in _STREAMED:
        return _members(io.BufferedReader(_Reopened(path), 2**16), named)
    check_size(path.stat().st_size)
    return _of_bytes(path.read_bytes(), named)


def _of_bytes(content: bytes, named: str) -> dict[str, Member]:
    found = real_format(content, named)
    return _members(io.BytesIO(content), found) if found in CONTAINERS else {}


def _members(file: BinaryIO, format_name: str) -> dict[str, Member]:
    """By names that are safe to show, and differ. Hidden files are left out, as they are in a folder."""
    found: dict[str, Member] = {}
    repeats: dict[str, int] = {}
    with parsing(format_name):
        for member in import_module(f"canon.ingest.containers.{format_name}").members(file):
            name = given = _safe(member.name)
            while name in found:
                repeats[given], suffix = repeats.get(given, 1) + 1, PurePosixPath(given).suffix
                name = f"{given.removesuffix(suffix)} ({repeats[given]}){suffix}"
            if not any(map(is_clutter, name.split("/"))):
                found[name] = member
    if not found and format_name in ARCHIVES:
        raise SkipError(SkipReason.NO_TEXT, "it is empty")
    return found


def _safe(name: str) -> str:
    """A relative path that stays within its container, wherever someone may put it."""
    parts = re.split(r"[/\\]", _UNPRINTABLE.sub("_", without_surrogates(name[-_MAX_NAME_CHARS:])))
    return "/".join(part for part in parts if not re.fullmatch(r"\.*|[A-Za-z]:", part)) or "unnamed"


class _Reopened(io.RawIOBase):
    """A file that is open only during each read, since Windows lets nobody move or delete an open one."""

    def __init__(self, path: Path) -> None:
        self._path, self._at = path, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._at = offset + (self._path.stat().st_size if whence == io.SEEK_END else self._at if whence else 0)
        if self._at < 0:
            raise OSError("there is nothing before the start of the file")
        return self._at

    def readinto(self, buffer: "WriteableBuffer") -> int:
        with self._path.open("rb") as file:
            file.seek(self._at)
            self._at += (count := file.readinto(buffer))
        return count
