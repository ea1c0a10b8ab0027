"""What programs export under Word's and Excel's old suffixes, as those open it all the same: markup, or plain text."""

import re

from canon.ingest.formats import excel_xml, word_xml
from canon.ingest.formats.text import BOM, decoded
from canon.ingest.layout import Layout, ReadInner
from canon.ingest.package import parsed_xml
from canon.ingest.sheets import workbook

_ROOT = re.compile(r"(?:\s*(?:<\?[^>]*>|<!--.*?-->))*+\s*<(?:\w+:)?(\w*)", re.DOTALL)
_MIME = re.compile(r"^MIME-Version:|^Content-Type: *multipart/", re.IGNORECASE | re.MULTILINE)


def read_export(content: bytes, read_inner: ReadInner, plain: str) -> Layout:
    """`plain` is the format of text without markup."""
    start = decoded(content).text[:4000].removeprefix(BOM)
    root = _ROOT.match(start)
    if root is None:
        return read_inner(content, "mhtml" if _MIME.search(start) else plain)
    if root[1] == "Workbook":
        return workbook(excel_xml.sheets(parsed_xml(content)))
    if root[1] in ("package", "wordDocument"):
        return read_inner(word_xml.as_docx(parsed_xml(content)), "docx")
    return read_inner(content, "html")
