"""Plain text, hard-wrapped or one paragraph a line, whose structure shows only in how its lines look."""

import re
from collections.abc import Iterator
from itertools import pairwise

import chardet

from canon.ingest.layout import Layout, Region, without_surrogates
from canon.ingest.sentences import Range
from canon.ingest.skipped import SkipError, SkipReason
from canon.ingest.structure_detection import continues_sentence, infer_structure, starts_item
from canon.record.documents import BlockKind, Offsets

BOM = "\ufeff"
LINE_END = re.compile(r"\r\n|\r|\n")
_LINE = re.compile(r"[^\r\n\f]+")
_MAILBOX = re.compile(r"From .{0,200}\d:\d\d.{0,40}\n[\w-]+: ")
_WRAP_WIDTHS = range(45, 135)
_RULE = re.compile(r"[-=_*~#]{3,}|- ?\d{1,3} ?-")
"""A line that only parts the text, or numbers a page."""


def read(content: bytes) -> Layout:
    layout = decoded(content)
    layout.regions = regions(layout.text)
    if _MAILBOX.match(layout.text):
        layout.notes.append(
            "it is a mailbox, whose encoded messages and attachments were not read; give it the suffix .mbox"
        )
    return layout


def decoded(content: bytes) -> Layout:
    """A text with no regions yet. Only UTF-8 keeps the offsets of the file, its BOM included."""
    encoding = encoding_of(content)
    if encoding is None and b"\0" in content:
        raise SkipError(SkipReason.UNSUPPORTED, "it holds binary data, not text")
    encoding = (encoding or "utf-8").removesuffix("-SIG")  # ASCII with many control characters is given none.
    text = content.decode(encoding, "replace")
    if without_surrogates(text).encode() == content:
        return Layout(text, [], Offsets.FILE)
    return Layout(text, [], notes=[f"not UTF-8, so it was read as {encoding}"])


def encoding_of(content: bytes) -> str | None:
    return chardet.detect(content, max_bytes=max(1, len(content)), prefer_superset=True)["encoding"]


def regions(text: str) -> list[Region]:
    return list(infer_structure(text, [Region(BlockKind.PARAGRAPH, *span) for span in _paragraphs(text)]))


def _paragraphs(text: str) -> Iterator[Range]:
    lines = [
        (match.end() - len(match[0].lstrip()), stripped, len(match[0].rstrip()))
        for match in _LINE.finditer(text, text.startswith(BOM))
        if (stripped := match[0].strip()) and not _RULE.fullmatch(stripped)
    ]
    if not lines:
        return
    width = sorted(length for *_, length in lines)[len(lines) * 9 // 10]
    start = lines[0][0]
    for (at, line, length), (next_at, next_line, _) in pairwise(lines):
        gap = text[at + len(line) : next_at]
        full = width in _WRAP_WIDTHS and length + len(next_line.split(maxsplit=1)[0]) >= width * 0.85
        is_apart = len(LINE_END.findall(gap)) > 1 and not (
            re.search(r"\d", gap) and continues_sentence(line, next_line)
        )
        if is_apart or starts_item(line, next_line) or not (full or continues_sentence(line, next_line)):
            yield start, at + len(line)
            start = next_at
    yield start, lines[-1][0] + len(lines[-1][1])
