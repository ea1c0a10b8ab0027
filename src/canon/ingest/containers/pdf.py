"""The files attached to a PDF or to its pages. A portfolio is a cover page with such files."""

import re
from collections.abc import Iterator
from contextlib import closing
from typing import BinaryIO

import pypdfium2

from canon.ingest.containers.member import Member, member_in_memory
from canon.ingest.pages.pdf_annotations import MAY_HOLD_FILES, attachments
from canon.ingest.pages.pictures import PDFIUM, open_pdf


def members(file: BinaryIO) -> Iterator[Member]:
    if not MAY_HOLD_FILES.search(content := file.read()):
        return
    with open_pdf(content) as document, PDFIUM:
        found = [_file(document.get_attachment(at)) for at in range(document.count_attachments())]
        for index in range(len(document)):
            with closing(document[index]) as page:
                found += (_file(pypdfium2.PdfAttachment(handle, document)) for handle in attachments(page))
    for name, data in dict.fromkeys(found):
        yield member_in_memory(name, data)


def _file(attachment: pypdfium2.PdfAttachment) -> tuple[str, bytes]:
    """Acrobat starts the name of a file in a portfolio's folder with that folder's number, as in `<2>lease.pdf`."""
    name = re.sub(r"^<\d+>|^.*[\\/]", "", attachment.get_name())
    try:
        return name, bytes(attachment.get_data())
    except pypdfium2.PdfiumError:
        return name, b""
