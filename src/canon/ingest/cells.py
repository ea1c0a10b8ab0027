"""Rows of cells from delimited text and from workbooks, for documents and questions files alike."""

import csv
import datetime
import io
import re
import zipfile
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from canon.ingest.skipped import Reason, SkipError, check_size

Row = list[str]

_DELIMITERS = "\t;,|"
_DECLARED = re.compile(r"\"?sep=(.)\"?[ \t]*\r?\n", re.IGNORECASE)
_OLE = b"\xd0\xcf\x11\xe0"
_EXTENT = re.compile(rb"<(?:\w+:)?c [^>]*?\br=\"([A-Z]{1,3})(\d+)\"[^>]*(?<!/)>")
_BYTES_A_CELL = 8


def delimited(text: str, delimiter: str | None = None) -> list[Row]:
    """The rows of CSV text. Unless given or declared, the delimiter is the one that gives the most even table."""
    text = text.removeprefix("\ufeff")
    if declared := _DECLARED.match(text):
        text, delimiter = text[declared.end() :], declared[1]
    csv.field_size_limit(2**31 - 1)
    delimiter = delimiter or max(_DELIMITERS, key=lambda candidate: _evenness(text[:200_000], candidate))
    try:
        return list(_rows(text, delimiter, strict=True))
    except csv.Error:
        rows = list(_rows(text, delimiter))
    # A stray quote is harmless inside one line. Left open, it would swallow the rows after it.
    if text.count('"') % 2 and any("\n" in cell or "\r" in cell for row in rows for cell in row):
        raise SkipError(Reason.DAMAGED, 'a quoted cell is not closed; double each " that is part of a cell')
    return rows


def sheets(content: bytes) -> Iterator[tuple[str, list[Row] | None]]:
    """The name and rows of each sheet, with the last computed value of each formula. A hidden one has no rows."""
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    with office_package(content) as package:
        for name in package.namelist():
            if "worksheets/" in name and name.endswith(".xml"):
                _check_extent(package.read(name))
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
    for sheet in workbook.sheets_metadata:
        if sheet.visible != SheetVisibleEnum.Visible:
            yield sheet.name, None
        elif sheet.typ == SheetTypeEnum.WorkSheet:
            rows = workbook.get_sheet_by_name(sheet.name).to_python(skip_empty_area=False)
            yield sheet.name, [[_shown(value) for value in row] for row in rows]


def office_package(content: bytes) -> zipfile.ZipFile:
    """A DOCX or XLSX file, if it is within the size limit once unpacked."""
    if content.startswith(_OLE):
        if "EncryptedPackage".encode("utf-16-le") in content:
            raise SkipError(Reason.ENCRYPTED, "it needs a password; save a copy without one")
        raise SkipError(Reason.UNSUPPORTED, "it is in the Office 97-2003 format; save it in the current one")
    package = zipfile.ZipFile(io.BytesIO(content))
    check_size(sum(member.file_size for member in package.infolist()))
    return package


def _rows(text: str, delimiter: str, strict: bool = False) -> Iterator[Row]:
    for row in csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=strict):
        yield [cell.strip() for cell in row]


def _evenness(text: str, delimiter: str) -> int:
    widths = Counter(len(row) for row in islice(_rows(text, delimiter), 200) if len(row) > 1)
    return max(widths.values(), default=0)


def _check_extent(sheet: bytes) -> None:
    """A sheet is loaded as a full grid, so one value in a far corner makes a small file huge."""
    columns, last_row = {b"A"}, 0
    for cell in _EXTENT.finditer(sheet):
        columns.add(cell[1])
        last_row = max(last_row, int(cell[2]))
    width = max(sum((letter - 64) * 26**place for place, letter in enumerate(name[::-1])) for name in columns)
    check_size(width * last_row * _BYTES_A_CELL)


def _shown(value: object) -> str:
    match value:
        case bool():
            return str(value).upper()
        case float():
            return f"{value:.15g}"
        case datetime.datetime() if value.time() == datetime.time():
            return str(value.date())
    return str(value).strip()
