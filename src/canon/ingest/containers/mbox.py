"""Mailboxes (RFC 4155). A message is named by its place, as its subject is text that an erasure has to remove."""

import codecs
import re
from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from typing import BinaryIO

from canon.ingest.containers.member import Member, check_count

_SEPARATOR = re.compile(rb"From (?:.*\d:\d\d.*\d{4}.*|-? ?)\r?\n")
"""Some programs leave a body's line that starts with `From ` unquoted, so a separator also needs its time."""
_QUOTED = re.compile(rb"^>(>*From )", re.MULTILINE)
_LONGEST_LINE = 1000


def members(file: BinaryIO) -> Iterator[Member]:
    bounds: list[tuple[int, int]] = []  # Where each separator starts and ends.
    at = file.seek(0)
    for line in iter(partial(file.readline, _LONGEST_LINE), b""):
        if _SEPARATOR.fullmatch(line.removeprefix(codecs.BOM_UTF8)):
            bounds.append((at, at + len(line)))
            check_count(len(bounds))
        elif not bounds and line.strip():
            raise ValueError("it does not start with a message")
        at += len(line)
    for number, ((_, start), (end, _)) in enumerate(pairwise([*bounds, (at, at)]), 1):
        yield Member(f"{number:05}.eml", end - start, partial(_read, file, start, end))


def _read(file: BinaryIO, start: int, end: int) -> bytes:
    """The empty line before the next separator is no part of the message."""
    file.seek(start)
    return _QUOTED.sub(rb"\1", file.read(end - start)).rstrip(b"\r\n") + b"\n"
