"""Why a file or a record gives no document."""

from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum

from canon.core.errors import CanonError
from canon.core.records import Record
from canon.core.settings import settings


class SkipReason(StrEnum):
    NO_TEXT = "no_text"
    ENCRYPTED = "encrypted"
    DAMAGED = "damaged"
    TOO_LARGE = "too_large"
    UNSUPPORTED = "unsupported"
    UNREADABLE = "unreadable"
    LINK = "link"
    DUPLICATE = "duplicate"
    OWN_OUTPUT = "own_output"


NO_EVIDENCE = "Canon wrote it, and its own answers are no evidence"
NEEDS_PASSWORD = "it needs a password; save a copy without one"
MAX_NESTED_FILES = 20
"""Of files within files."""
_MAX_DEPTH = 256
"""Also the limit of libxml2."""


class Skipped(Record):
    source: str
    reason: SkipReason
    detail: str = ""


class SkipError(CanonError):
    """Content that gives no document. Its code is a `SkipReason`."""

    def __init__(self, code: str, message: str, record: str = "") -> None:
        super().__init__(code, message)
        self.record = record


def over_limit() -> str:
    return f"it is over the limit of {settings().max_document_bytes:,} bytes (CANON_MAX_DOCUMENT_BYTES)"


def check_size(unpacked: int) -> None:
    if unpacked > settings().max_document_bytes:
        raise SkipError(SkipReason.TOO_LARGE, f"once unpacked or laid out in memory, {over_limit()}")


def check_depth(depth: int, limit: int = _MAX_DEPTH) -> None:
    if depth > limit:
        raise too_deep(limit)


def too_deep(limit: int) -> SkipError:
    return SkipError(SkipReason.TOO_LARGE, f"it is nested deeper than the limit of {limit:,}")


@contextmanager
def parsing(format_name: str) -> Iterator[None]:
    """Turns a parser's failure into a `SkipError`.

    Parsers raise errors of every kind for a damaged file, and a panic in Rust is not even an `Exception`.
    """
    try:
        yield
    except (CanonError, MemoryError, ImportError, KeyboardInterrupt, SystemExit):
        raise
    except RecursionError as error:
        raise SkipError(SkipReason.TOO_LARGE, "it is nested too deeply") from error
    except BaseException as error:
        if "Excessive depth" in str(error):
            raise too_deep(_MAX_DEPTH) from error
        raise SkipError(SkipReason.DAMAGED, f"it cannot be read as {format_name.upper()} ({error})") from error
