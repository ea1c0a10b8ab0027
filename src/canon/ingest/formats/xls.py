"""Workbooks of Excel 97-2003."""

import io
from collections.abc import Iterator
from itertools import pairwise

import xlrd

from canon.ingest.file_types import OLE
from canon.ingest.formats.exports import read_export
from canon.ingest.formats.xls_records import add_texts, sheet_starts
from canon.ingest.layout import Layout, ReadInner
from canon.ingest.number_formats import BUILT_IN
from canon.ingest.sheets import Piece, Sheet, Style, workbook
from canon.ingest.skipped import NEEDS_PASSWORD, SkipError, SkipReason
from canon.ingest.visibility import BLACK, WHITE, Appearance

_NO_FILL, _SOLID_FILL = 0, 1
_BEFORE_EXCEL_5 = (b"\t\0\4\0", b"\t\2", b"\t\4\6", b"\t\b")
_EXCEL_97 = 80
_SHORT_DATES = (14, 22)


def read(content: bytes, read_inner: ReadInner) -> Layout:
    is_binary = content.startswith((OLE, *_BEFORE_EXCEL_5))
    return workbook(sheets(content)) if is_binary else read_export(content, read_inner, plain="csv")


def sheets(content: bytes) -> Iterator[Sheet]:
    try:
        book = xlrd.open_workbook(
            file_contents=content, formatting_info=True, on_demand=True, ragged_rows=True, logfile=io.StringIO()
        )
    except xlrd.XLRDError as error:
        if "encrypted" in str(error):
            raise SkipError(SkipReason.ENCRYPTED, NEEDS_PASSWORD) from error
        raise
    styles = [_style(book, style) for style in book.xf_list]
    stream = bytes(book.mem[book.base : book.base + book.stream_len]) if book.biff_version >= _EXCEL_97 else b""
    starts = sheet_starts(stream)
    for index in range(book.nsheets):
        source = book.sheet_by_index(index)
        sheet = Sheet(source.name, is_hidden=bool(source.visibility), from_1904=bool(book.datemode))
        if not sheet.is_hidden:
            _fill(sheet, source, styles)
        if sheet.name in starts:
            add_texts(sheet, stream, starts[sheet.name][0])
        book.unload_sheet(index)
        yield sheet
    for name, (start, is_chart) in starts.items():
        if is_chart:
            add_texts(sheet := Sheet(name), stream, start)
            yield sheet


def _style(book: xlrd.Book, style: xlrd.formatting.XF) -> Style:
    font, key = book.font_list[style.font_index], style.format_key
    stored = book.format_map[key].format_str if key in book.format_map else None
    code = BUILT_IN[key] if key in BUILT_IN and (key in _SHORT_DATES or not stored) else stored or "General"
    fill = style.background
    backgrounds = {_NO_FILL: WHITE, _SOLID_FILL: book.colour_map.get(fill.pattern_colour_index)}
    appearance = Appearance(
        is_struck=bool(font.struck_out),
        points=font.height / 20 or None,
        colour=book.colour_map.get(font.colour_index) or BLACK,
        background=backgrounds.get(fill.fill_pattern),
    )
    return Style(code, font.name, font.weight >= 700, appearance)


def _fill(sheet: Sheet, source: xlrd.sheet.Sheet, styles: list[Style]) -> None:
    sheet.hidden_rows = {at for at, row in source.rowinfo_map.items() if row.hidden}
    sheet.hidden_columns = {at for at, column in source.colinfo_map.items() if column.hidden or not column.width}
    sheet.merged = [((top, left), (bottom - 1, right - 1)) for top, bottom, left, right in source.merged_cells]
    sheet.comments = [(place, note.author, note.text) for place, note in sorted(source.cell_note_map.items())]
    for row in range(source.nrows):
        for column, cell in enumerate(source.row(row)):
            if cell.ctype not in (xlrd.XL_CELL_EMPTY, xlrd.XL_CELL_BLANK):
                runs = source.rich_text_runlist_map.get((row, column), [])
                sheet.put((row, column), _value(cell, runs, source.book), styles[cell.xf_index or 0])


def _value(cell: xlrd.sheet.Cell, runs: list[tuple[int, int]], book: xlrd.Book) -> float | list[Piece]:
    """`runs` say at which characters another font starts."""
    if isinstance(text := cell.value, str):
        fonts = [None, *(bool(book.font_list[font].struck_out) for _, font in runs)]
        bounds = pairwise([0, *(start for start, _ in runs), len(text)])
        return [Piece(text[start:end], struck) for (start, end), struck in zip(bounds, fonts, strict=True)]
    if cell.ctype == xlrd.XL_CELL_BOOLEAN:
        return [Piece("TRUE" if cell.value else "FALSE")]
    if cell.ctype == xlrd.XL_CELL_ERROR:
        return [Piece(xlrd.error_text_from_code[int(cell.value)])]
    return float(cell.value)
