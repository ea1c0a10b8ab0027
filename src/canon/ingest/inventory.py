"""What each file of a folder holds. Only files that changed since the last look are read, and only new content is
extracted.
"""

import codecs
import hashlib
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from io import BufferedReader
from pathlib import Path
from typing import NamedTuple

import orjson

from canon.core.canonical import sha256
from canon.core.progress import Progress
from canon.core.settings import settings
from canon.ingest import cache, ocr_jobs
from canon.ingest.containers.unpacking import CONTAINERS, Names, has_unread_members, read_member, unpack
from canon.ingest.extraction import extract, extractor
from canon.ingest.file_types import ARCHIVES, format_of, real_format, unsupported
from canon.ingest.own_output import HEAD_BYTES, has_own_head
from canon.ingest.parallel import spread
from canon.ingest.skipped import NO_EVIDENCE, SkipError, SkipReason, over_limit
from canon.ingest.versions import extractor_versions
from canon.ingest.walk import File
from canon.record.documents import Document, Outline

_BATCH_BYTES = 1_000_000
_BATCH_ENTRIES = 1000
_SETTLED_NS = 2_000_000_000
"""Some disks keep file times to two seconds. A newer file could change again unnoticed, so it is not remembered."""


class Entry(NamedTuple):
    """A file, one line of a JSONL file, or a member of a container, and what came of reading it."""

    file: str
    start: int
    size: int
    line: int = 0
    sha256: str = ""
    name: str = ""
    language: str = ""
    text_size: int = 0
    reason: str = ""
    """Why it is skipped, if it is."""
    note: str = ""
    scanned_pages: int = 0
    """How many of its pages still wait for OCR."""
    member: str = ""
    """Its name within the file, after those of the members that it lies in, a line each."""
    format: str = ""

    @property
    def source(self) -> str:
        if self.member:
            return "#".join([self.file, *self.member.split("\n")])
        return f"{self.file}#{self.name or self.line}" if self.line else self.file

    @property
    def key(self) -> str:
        """The cache key of the extracted document. It depends on the bytes and the extractor, and not on the path."""
        return sha256(f"{self.sha256} {extractor(self.format)}".encode())

    def read(self, root: Path) -> bytes:
        if self.member:
            return read_member(root / self.file, tuple(self.member.split("\n")))
        with (root / self.file).open("rb") as file:
            file.seek(self.start)
            return file.read(self.size if self.line else self.size + 1)  # One more shows a file that has grown.

    def skipped(self, reason: str, note: str) -> "Entry":
        return self._replace(reason=str(reason), note=note.encode(errors="replace").decode())


def inventory(
    root: Path, files: list[File], is_wanted: Callable[[str], bool], key: str, rehash: bool, progress: Progress
) -> list[Entry]:
    """The entries of the files, in their order. `key` names this set of files from one look to the next."""
    limit = settings().max_document_bytes
    key = "folder " + sha256(ascii((key, extractor_versions(), limit, settings().max_members)).encode())
    settled = time.time_ns() - _SETTLED_NS
    before = {} if rehash else orjson.loads(cache.get(key) or b"{}")
    entries: dict[str, list[Entry]] = {}
    for file in files:
        stamp, rows = before.get(file.name, ("", ()))
        entries[file.name] = list(map(Entry._make, rows)) if stamp == file.stamp else []
    if unread := [entry for file in files if not entries[file.name] for entry in _unread(root, file, is_wanted)]:
        done, size = (
            0,
            sum(entry.size for entry in unread if entry.format not in ("", *ARCHIVES) and entry.size <= limit),
        )
        for batch in spread(partial(_read, root, ocr_jobs.postpone), list(_batches(unread)), size):
            for entry in batch:
                entries[entry.file].append(entry)
            progress("Reading documents", done := done + len(batch), len(unread))
        scans = [entry for found in entries.values() for entry in found if entry.scanned_pages]
        read = dict(zip(scans, _read_scans(root, scans, progress), strict=True))
        entries |= {name: [read.get(entry, entry) for entry in entries[name]] for name in {one.file for one in scans}}
        lasting = {
            file.name: (file.stamp, entries[file.name])
            for file in files
            if file.changed_ns < settled and all(entry.reason != SkipReason.UNREADABLE for entry in entries[file.name])
        }
        cache.put({key: orjson.dumps(lasting, default=tuple)} if lasting else {})
    return [entry for file in files for entry in entries[file.name]]


def serialise(document: Document) -> bytes:
    return document.outline.model_dump_json(exclude_defaults=True).encode() + b"\n" + document.text


def deserialise(content: bytes, source: str) -> Document:
    outline, _, text = content.partition(b"\n")
    return Document(Outline.model_validate_json(outline).but(source=source), text)


def _unread(root: Path, file: File, is_wanted: Callable[[str], bool]) -> list[Entry]:
    whole = Entry(file.name, 0, file.size, format=format_of(file.name) or "")
    if whole.format in CONTAINERS:
        return _with_members(root, whole, is_wanted)
    if whole.format != "jsonl":
        return [whole]
    try:
        with (root / file.name).open("rb") as stream:
            lines = list(_lines(stream, file.name))
    except OSError as error:
        return [whole.skipped(SkipReason.UNREADABLE, str(error.strerror))]
    return lines or [whole.skipped(SkipReason.NO_TEXT, "it holds no records")]


def _with_members(root: Path, whole: Entry, is_wanted: Callable[[str], bool]) -> list[Entry]:
    def entry(names: Names, size: int = 0) -> Entry:
        return Entry(whole.file, 0, size, member="\n".join(names), format=format_of(names[-1]) or "")

    try:
        found = unpack(root / whole.file, whole.size, lambda names: is_wanted(entry(names).source))
    except OSError as error:
        return [whole.skipped(SkipReason.UNREADABLE, str(error.strerror))]
    except SkipError as error:
        is_refused = whole.format in ARCHIVES or error.code == SkipReason.TOO_LARGE
        return [whole.skipped(error.code, error.message) if is_refused else whole]
    members = [
        entry(names).skipped(failure.code, failure.message) if failure else entry(names, size)
        for names, size, failure in found
    ]
    return [whole, *members]


def _lines(stream: BufferedReader, file: str) -> Iterator[Entry]:
    """An entry for each line that is not blank.

    Lines are read in pieces, as one may be past the size limit. After one that is far past it, the rest of the file is
    not read.
    """
    hopeless = settings().max_document_bytes + 100 * _BATCH_BYTES
    start, size, number, blank = 0, 0, 1, True
    while piece := stream.readline(_BATCH_BYTES):
        size, blank = size + len(piece), blank and not piece.removeprefix(codecs.BOM_UTF8).strip()
        if size > hopeless:
            note = f"{over_limit()}, and the lines after it were not read"
            yield Entry(file, start, size, number, format="jsonl").skipped(SkipReason.TOO_LARGE, note)
            return
        if piece.endswith(b"\n") or not stream.peek(1):
            if not blank:
                yield Entry(file, start, size - len(piece) + len(piece.rstrip(b"\r\n")), number, format="jsonl")
            start, size, number, blank = start + size, 0, number + 1, True


def _batches(entries: list[Entry]) -> Iterator[list[Entry]]:
    batch: list[Entry] = []
    size = 0
    for entry in entries:
        if batch and (size + entry.size > _BATCH_BYTES or len(batch) == _BATCH_ENTRIES):
            yield batch
            batch, size = [], 0
        batch.append(entry)
        size += entry.size
    yield batch


def _read_scans(root: Path, scans: list[Entry], progress: Progress) -> list[Entry]:
    """Reads the files that need OCR. They come last, so that their pages can be counted and spread over all cores."""
    if not scans:
        return []
    files = ThreadPoolExecutor(ocr_jobs.width())
    with files, ocr_jobs.on_all_cores(sum(entry.scanned_pages for entry in scans), progress) as runner:
        batches = ([entry._replace(scanned_pages=0)] for entry in scans)
        return [entry for batch in files.map(partial(_read, root, runner), batches) for entry in batch]


def _read(root: Path, runner: ocr_jobs.Runner, batch: list[Entry]) -> list[Entry]:
    limit = settings().max_document_bytes
    hashed = [_hashed(root, entry, limit) for entry in batch]
    known = cache.get_many(f"summary {entry.key} {limit}" for entry, _ in hashed if _has_text(entry))
    new: dict[str, bytes] = {}
    entries = []
    for entry, content in hashed:
        if _has_text(entry):
            key = f"summary {entry.key} {limit}"
            if key not in known:
                try:
                    with ocr_jobs.run_by(runner):
                        known[key] = new[key] = orjson.dumps(_summary(entry, content, new))
                except ocr_jobs.PostponedError as postponed:
                    known[key] = orjson.dumps({"scanned_pages": postponed.pages})
            entry = entry._replace(**orjson.loads(known[key]))
            if has_unread_members(entry.source, content, entry.format):
                advice = f"the files within it were not read; give it the suffix .{entry.format}"
                entry = entry._replace(note="; ".join(filter(None, [entry.note, advice])))
        entries.append(entry)
    cache.put(new)
    return entries


def _has_text(entry: Entry) -> bool:
    return not entry.reason and entry.format not in ARCHIVES


def _hashed(root: Path, entry: Entry, limit: int) -> tuple[Entry, bytes]:
    """The entry with its digest and its real format, and its bytes if they are to be read."""
    is_archive = entry.format in ARCHIVES and not entry.member
    if entry.reason and (entry.member or entry.line or entry.size > limit):
        return entry, b""
    if entry.size > limit and not is_archive:
        return entry.skipped(SkipReason.TOO_LARGE, over_limit()), b""
    try:
        if not entry.member and (entry.reason or is_archive or not entry.format):
            with (root / entry.file).open("rb") as file:
                is_own = has_own_head(file.peek(HEAD_BYTES))
                entry = entry._replace(sha256=hashlib.file_digest(file, "sha256").hexdigest())
            if is_own:
                return entry.skipped(SkipReason.OWN_OUTPUT, NO_EVIDENCE), b""
            if entry.format:
                return entry, b""
        if not entry.format or (entry.member and entry.format == "jsonl"):
            raise SkipError(SkipReason.UNSUPPORTED, "unpack it first") if entry.format else unsupported()
        content = entry.read(root)
        if len(content) != entry.size and not entry.member:
            raise SkipError(SkipReason.UNREADABLE, "it changed while it was being read")
        entry = entry._replace(sha256=sha256(content), size=len(content))
        return entry._replace(format=real_format(content, entry.format)), content
    except OSError as error:
        return entry.skipped(SkipReason.UNREADABLE, str(error.strerror)), b""
    except SkipError as error:
        return entry.skipped(error.code, error.message), b""


def _summary(entry: Entry, content: bytes, to_cache: dict[str, bytes]) -> dict[str, str | int]:
    """The fields of an entry that its content decides."""
    try:
        document = extract(content, entry.format)
    except SkipError as error:
        return {"name": error.record, "reason": error.code, "note": error.message.encode(errors="replace").decode()}
    to_cache[entry.key] = serialise(document)
    outline = document.outline
    note = "; ".join(outline.notes)
    return {"name": outline.source, "language": outline.language, "text_size": len(document.text), "note": note}
