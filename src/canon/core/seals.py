"""What Canon puts in a file that it hands out, so as to know it again wherever it turns up.

A mark says that Canon wrote the file, and outlasts editing. A seal is a digest of the rest of the file, and shows that
nobody has changed it. Anyone can forge either: they guard against slips.
"""

import io
import re
import zipfile

from canon.core.canonical import sha256

MARK = "written_by_canon"
"""A keyword of a document, or a defined name of a workbook."""
IMPRINT = "Written by Canon from review"
"""With the start of a run's id, it stands in a file's text, and so outlasts printing to PDF."""
_PREFIX, _DIGITS = b"canon-seal-", 32
_SEAL = re.compile(_PREFIX + rb"[0-9a-f]{%d}" % _DIGITS)


def sealed(before: bytes, after: bytes = b"") -> bytes:
    return before + _PREFIX + sha256(before + after)[:_DIGITS].encode() + after


def sealed_page(html: str) -> bytes:
    return sealed(f"{html}\n<!-- ".encode(), b" -->\n")


def sealed_archive(content: bytes) -> bytes:
    """The seal is the ZIP archive's comment."""
    room, archive = len(_PREFIX) + _DIGITS, io.BytesIO(content)
    with zipfile.ZipFile(archive, "a") as opened:
        opened.comment = b" " * room
    return sealed(archive.getvalue()[:-room])


def is_seal_unbroken(content: bytes) -> bool:
    seal = _SEAL.match(content, content.rfind(_PREFIX))
    return seal is not None and sealed(content[: seal.start()], content[seal.end() :]) == content
