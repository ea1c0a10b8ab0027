"""Telling the files that Canon wrote, also once a person has edited them. Its own answers are no evidence."""

import re
import zipfile
from contextlib import suppress

from canon.core.seals import IMPRINT, MARK
from canon.ingest.skipped import SkipError

_OWN_FOLDERS = (
    {"manifest.json", "trace", "result"},  # agent run
    {"manifest.json", "trace.jsonl", "run_meta.json"},  # reason run
    {"cases.jsonl", "summary.json"},  # reason eval
    {"attestation.json", "events.jsonl"},  # A bundle, unpacked.
)
HEAD_BYTES = 4096
_HEAD = re.compile(
    rb"PK\x03\x04.{26}attestation\.json"  # A bundle.
    rb'|\s*\{\s*"run_id":\s*"[0-9a-f-]{36}",\s*"(?:status|out|accepted|id|states)"'  # What --json prints.
    rb'|\s*\{.*"flow_id":.*"replay_acceptability":|\s*\{.*"verification_level":.*"arbitration_policy":',  # init
    re.DOTALL,
)
_KEY = r"canon3?-[0-9a-f]{8}-[0-9a-f]{4}-\d+\b"
"""Of a sheet's row."""
_IN_TEXT = re.compile(
    rf"{IMPRINT}\s+[0-9a-f]{{8}}\b"
    rf"|{_KEY}"
    r"|Run [0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12} (?:completed|failed|rejected|waiting|interrupted): \d"
)
_MARKED_PARTS = ("docProps/core.xml", "xl/workbook.xml", "meta.xml")
_SHEET_PARTS = ("xl/worksheets/sheet", "xl/sharedStrings")
_FILLED_IN_BY_0_2 = re.compile(rb"<is><t>[^<]*(?:Not reviewed|(?:Accepted|Corrected) by [^<]+)\.")


def is_own_folder(names: set[str]) -> bool:
    return any(marks <= names for marks in _OWN_FOLDERS)


def has_own_head(content: bytes) -> bool:
    """For the files that are told by their first `HEAD_BYTES`."""
    return bool(_HEAD.match(content[:HEAD_BYTES]))


def is_own_document(content: bytes, text: str) -> bool:
    return has_own_head(content) or bool(_IN_TEXT.search(text)) or (content.startswith(b"PK") and _is_marked(content))


def _is_marked(content: bytes) -> bool:
    from canon.ingest.package import Package  # Its XML parser is slow to load.

    with suppress(zipfile.BadZipFile, SkipError):
        package = Package(content)
        if any(MARK.encode() in package.read(part) for part in _MARKED_PARTS if part in package):
            return True
        names = package.archive.namelist()
        return any(_is_own_sheet(package.read(name)) for name in names if name.startswith(_SHEET_PARTS))
    return False


def _is_own_sheet(xml: bytes) -> bool:
    """Its keys lie in a hidden column, which is no part of the text."""
    is_filled_in = b"<is><t>Review</t></is>" in xml and _FILLED_IN_BY_0_2.search(xml)
    return bool(is_filled_in or re.search(_KEY.encode(), xml))
