"""A run as a workbook: the list of results, the grid and the summary. No cell is ever a formula."""

import io
import tempfile
from collections.abc import Sequence
from functools import cache
from typing import Any

from canon.core.errors import ContractError
from canon.core.seals import MARK, sealed_archive
from canon.interfaces.spreadsheet.grid import (
    ACCEPT_ROW,
    COMMENT_AUTHOR,
    DOCUMENT,
    LABELS,
    REVIEWERS,
    YOUR_NOTE,
    Grid,
    cell_note,
    cell_text,
    first_step,
    typed,
)
from canon.interfaces.spreadsheet.heights import LINE_POINTS, lines_of
from canon.interfaces.spreadsheet.rows import EDITABLE, WIDTHS, Cell, Key, Row, Shade, fitted, rows
from canon.interfaces.spreadsheet.summary import alerts, sections
from canon.review.results import Reviewed
from canon.store.run import StoredRun

_MOST_ROWS = 1_048_575
_READ = {*EDITABLE, "id", "question", "scope", "page", "value", "reviewed_by", "attention", "clause", "position"}
"""The columns that people read. The others are folded away."""
_CHOICES = {"status": ["answered", *map(str, LABELS)], "review": ["accepted", "corrected", "confirmed", "open"]}
_GRID_WIDTH, _SUMMARY_WIDTH = 28, 24
_A4 = 9
_DEPARTS = "#A1261D"

Worksheet = Any


def workbook_bytes(run: StoredRun) -> bytes:
    import xlsxwriter

    reviewed, content = Reviewed(run), io.BytesIO()
    listed = list(rows(reviewed))
    if len(listed) > _MOST_ROWS:
        raise ContractError("too_large", f"A sheet holds {_MOST_ROWS:,} rows, and this run has more. Write CSV.")
    with tempfile.TemporaryDirectory() as scratch:
        book = xlsxwriter.Workbook(content, {"constant_memory": True, "tmpdir": scratch})
        book.set_properties({"keywords": MARK})
        writer = _Writer(book, reviewed)
        writer.results(listed)  # First, where programs look for it.
        if grid := Grid.of(listed):
            writer.grid(grid)
        writer.summary(listed)
        try:
            book.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise error.args[0] from None  # The OSError that it wraps.
    return sealed_archive(content.getvalue())


class _Writer:
    def __init__(self, book: Any, reviewed: Reviewed) -> None:
        self._book, self._reviewed = book, reviewed
        self._style = cache(lambda **properties: book.add_format({"valign": "top", "text_wrap": True} | properties))
        self._header = self._style(bold=True, bg_color="#1F3552", font_color="#FFFFFF")
        self._own_header = self._style(bold=True, bg_color="#2E6B4F", font_color="#FFFFFF")

    def results(self, listed: Sequence[Row]) -> None:
        sheet, text, other = self._sheet("Results"), self._style(num_format="@"), self._style(align="left")
        for column, (name, width) in enumerate(WIDTHS.items()):
            is_shown = name in _READ and (name in (*EDITABLE, "reviewed_by") or any(row.text(name) for row in listed))
            folded = {} if is_shown else {"hidden": True, "level": 1}
            sheet.set_column(column, column, width, text if name in EDITABLE else other, folded)
            sheet.write_string(0, column, name, self._own_header if name in EDITABLE else self._header)
            if name in _CHOICES:
                _offer(sheet, (1, column, len(listed), column), _CHOICES[name])
        for number, row in enumerate(listed, 1):
            lines = max(lines_of(row.text(name), WIDTHS[name]) for name in ("question", "answer", "quote", "attention"))
            sheet.set_row(number, LINE_POINTS * min(lines, 10))
            for column, name in enumerate(WIDTHS):
                style = self._shaded(row.shade) if name in ("status", "answer", "review") else None
                _put(sheet, number, column, row.cells.get(name), style)
        sheet.freeze_panes(1, 0)
        sheet.autofilter(0, 0, len(listed), len(WIDTHS) - 1)
        sheet.repeat_rows(0)
        sheet.print_area(0, 0, len(listed), list(WIDTHS).index("quote"))
        sheet.fit_to_pages(1, 0)

    def grid(self, grid: Grid) -> None:
        sheet, top, headers = self._sheet("Grid"), 3, [DOCUMENT, *grid.headers, ACCEPT_ROW, REVIEWERS, "key"]
        accept, last_row = len(grid.headers) + 1, top + len(grid.rows)
        sheet.set_column(0, accept - 1, _GRID_WIDTH)
        sheet.set_column(accept, accept + 1, 16)
        sheet.set_column(accept + 2, accept + 2, 30, None, {"hidden": True})
        positions = (row.text("position") for cells in grid.rows.values() for row in cells.values())
        red = " Red type departs from your standard." if "deviation" in positions else ""
        self._title(sheet, f"Point at a cell for its quote. Type over it to correct it.{red}")
        sheet.write_string(1, 0, "Colours:", self._style(font_size=9, align="right"))
        for column, shade in enumerate(Shade, 1):
            sheet.write_string(1, column, shade.value[0], self._shaded(shade, text_wrap=False, font_size=9))
        sheet.set_row(top, LINE_POINTS * min(5, max(lines_of(header, _GRID_WIDTH - 3) for header in headers)) + 4)
        for column, header in enumerate(headers):
            _put(sheet, top, column, fitted(header), self._own_header if column == accept else self._header)
            if lines_of(header, _GRID_WIDTH - 3) > 5:
                _attach(sheet, top, column, fitted(f"{header}\n\n{YOUR_NOTE}"))
        for number, (document, cells) in enumerate(grid.rows.items(), top + 1):
            texts = {header: cell_text(row) for header, row in cells.items()}
            lines = max(lines_of(text, _GRID_WIDTH) for text in (document, *texts.values()))
            sheet.set_row(number, LINE_POINTS * min(lines, 8) + 4)
            _put(sheet, number, 0, document, self._shaded(Shade.PLAIN, bold=True))
            for column, header in enumerate(grid.headers, 1):
                if row := cells.get(header):
                    content, code = (header in grid.typed and typed(row)) or (texts[header], "@")
                    departs = {"bold": True, "font_color": _DEPARTS} if row.text("position") == "deviation" else {}
                    style = self._shaded(row.shade, num_format=code, align="left", **departs)
                    _put(sheet, number, column, content, style)
                    _attach(sheet, number, column, cell_note(row))
            names = ", ".join(sorted({row.text("reviewed_by") for row in cells.values()} - {""}))
            key = Key.of(self._reviewed)._replace(step=first_step(cells))
            for column, text in enumerate(("", names, str(key)), accept):
                _put(sheet, number, column, text, self._shaded(Shade.PLAIN))
        _offer(sheet, (top + 1, accept, last_row, accept), ["accepted"])
        sheet.freeze_panes(top + 1, 1)
        sheet.autofilter(top, 0, last_row, len(headers) - 1)
        sheet.repeat_rows(top)
        sheet.repeat_columns(0)
        sheet.set_print_scale(70)
        sheet.hide_gridlines(2)
        sheet.activate()

    def summary(self, listed: Sequence[Row]) -> None:
        sheet, number, width = self._sheet("Summary"), 1, 5
        sheet.set_column(0, width - 1, _SUMMARY_WIDTH)
        self._title(sheet)
        for section in sections(self._reviewed, listed):
            number += 1
            for column, name in enumerate([*section.header, *[""] * width][:width]):
                _put(sheet, number, column, name, self._header)
            for line in section.lines:
                number += 1
                cells, style = [fitted(c) if isinstance(c, str) else c for c in line], self._style(align="left")
                room = [*[1] * (len(cells) - 1), width - len(cells) + 1]
                lines = (lines_of(str(cell), span * _SUMMARY_WIDTH) for cell, span in zip(cells, room, strict=True))
                sheet.set_row(number, LINE_POINTS * min(max(lines), 20))
                if len(cells) < width:
                    sheet.merge_range(number, len(cells) - 1, number, width - 1, "", style)
                for column, cell in enumerate(cells):
                    _put(sheet, number, column, cell, style)
            number += 1
        sheet.hide_gridlines(2)
        sheet.fit_to_pages(1, 0)

    def _sheet(self, name: str) -> Worksheet:
        sheet = self._book.add_worksheet(name)
        sheet.set_landscape()
        sheet.set_paper(_A4)
        sheet.set_margins(0.4, 0.4, 0.5, 0.6)
        sheet.set_footer(f"&LRun {self._reviewed.run.run_id[:8]}&RPage &P of &N")
        sheet.set_comments_author(COMMENT_AUTHOR)
        sheet.ignore_errors({"number_stored_as_text": "A1:XFD1048576"})
        return sheet

    def _title(self, sheet: Worksheet, advice: str = "") -> None:
        sheet.set_row(0, 22)
        name, alert = fitted(self._reviewed.run.name), " ".join(alerts(self._reviewed))
        _put(sheet, 0, 0, name, self._style(bold=True, font_size=14, text_wrap=False, valign="vcenter"))
        _, _, ink = (Shade.MISSING if alert else Shade.SILENT).value
        _put(sheet, 0, 1, f"{alert} {advice}".strip(), self._style(font_color=ink, text_wrap=False, valign="vcenter"))

    def _shaded(self, shade: Shade, **more: object) -> object:
        """As text unless told otherwise, so that Excel leaves what a person types as it is."""
        _, fill, ink = shade.value
        usual = {"num_format": "@", "font_color": ink, "border": 1, "border_color": "#D0D7DE"}
        return self._style(**usual | ({"bg_color": fill} if fill else {}) | more)


def _put(sheet: Worksheet, row: int, column: int, cell: Cell, style: object) -> None:
    if isinstance(cell, int | float):
        sheet.write_number(row, column, cell, style)
    elif cell:
        sheet.write_string(row, column, cell, style)
    elif style:
        sheet.write_blank(row, column, None, style)


def _attach(sheet: Worksheet, row: int, column: int, note: str) -> None:
    height = min(16 * lines_of(note, 62) + 20, 600)
    sheet.write_comment(row, column, note, {"width": 420, "height": height, "font_size": 10})


def _offer(sheet: Worksheet, cells: tuple[int, int, int, int], choices: list[str]) -> None:
    sheet.data_validation(*cells, {"validate": "list", "source": choices, "show_error": False})
