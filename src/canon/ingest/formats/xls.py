"""Workbooks of Excel 97-2003."""

import io
from collections.abc import Iterator
from itertools import pairwise

import xlrd

from canon.ingest.layout import Layout
from canon.ingest.number_formats import BUILT_IN
from canon.ingest.sheets import Piece, Sheet, Style, workbook
from canon.ingest.skipped import NEEDS_PASSWORD, SkipError, SkipReason

_WHITE = (255, 255, 255)
_SHORT_DATES = (14, 22)


def read(content: bytes) -> Layout:
    return workbook(sheets(content))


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
    for index in range(book.nsheets):
        source = book.sheet_by_index(index)
        sheet = Sheet(source.name, is_hidden=bool(source.visibility), from_1904=bool(book.datemode))
        if not sheet.is_hidden:
            _fill(sheet, source, styles)
        book.unload_sheet(index)
        yield sheet


def _style(book: xlrd.Book, style: xlrd.formatting.XF) -> Style:
    font, key = book.font_list[style.font_index], style.format_key
    stored = book.format_map[key].format_str if key in book.format_map else None
    code = BUILT_IN[key] if key in BUILT_IN and (key in _SHORT_DATES or not stored) else stored or "General"
    is_invisible = book.colour_map.get(font.colour_index) == _WHITE and not style.background.fill_pattern
    return Style(code, font.name, font.weight >= 700, bool(font.struck_out), is_invisible)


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
