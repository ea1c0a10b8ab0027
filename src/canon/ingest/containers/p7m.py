"""A file within a digital signature, as in `lease.pdf.p7m`."""

from collections.abc import Iterator
from typing import BinaryIO

from canon.ingest.containers.member import Member, member_in_memory
from canon.ingest.file_types import SUFFIXES, real_format
from canon.ingest.formats.mime import signed_content


def members(file: BinaryIO) -> Iterator[Member]:
    content = signed_content(file.read())
    found = real_format(content, "text")
    is_message = found == "text" and content[:20].lower().startswith((b"content-type:", b"mime-version:"))
    yield member_in_memory(f"signed{SUFFIXES['mail' if is_message else found][0]}", content)
