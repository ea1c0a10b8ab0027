"""A file within another."""

from collections.abc import Callable
from typing import NamedTuple

from canon.core.settings import settings
from canon.ingest.skipped import SkipError, SkipReason


class Member(NamedTuple):
    name: str
    """As the container gives it. It is never used as a path on disk."""
    size: int
    read: Callable[[], bytes]
    is_inline: bool = False
    """Its text is part of its container's, so only the files that it holds in turn are documents."""


def member_in_memory(name: str, content: bytes, is_inline: bool = False) -> Member:
    return Member(name, len(content), lambda: content, is_inline)


def check_count(count: int) -> None:
    if count > (limit := settings().max_members):
        raise SkipError(SkipReason.TOO_LARGE, f"it holds more than the limit of {limit:,} files (CANON_MAX_MEMBERS)")
