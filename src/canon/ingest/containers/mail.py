"""The attachments of a message. Each is read as a part of the message, unless it is an archive."""

import re
from collections.abc import Iterator
from typing import BinaryIO

from canon.ingest.containers.member import Member, member_in_memory
from canon.ingest.file_types import ARCHIVES, OLE, format_of
from canon.ingest.formats.mail import Attachment, contents, parsed

_MAY_HOLD_FILES = re.compile(rb"(?i)application/|message/|\0")


def members(file: BinaryIO) -> Iterator[Member]:
    content = file.read()
    if content.startswith(OLE) or _MAY_HOLD_FILES.search(content):
        for part in contents(parsed(content)):
            if isinstance(part, Attachment):
                name = f"attachment {part.number}{part.suffix}"
                yield member_in_memory(name, part.content, is_inline=format_of(name) not in ARCHIVES)
