"""Which cells of a returned sheet differ from what Canon wrote in them."""

import calendar
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from canon.ingest.delimited import delimited
from canon.ingest.formats import xlsx
from canon.ingest.formats.text import decoded
from canon.ingest.number_formats import displayed
from canon.ingest.sheets import column_name
from canon.ingest.skipped import parsing
from canon.interfaces.spreadsheet.csv_file import undefused
from canon.interfaces.spreadsheet.grid import ACCEPT_ROW, DOCUMENT, REVIEWERS, Grid, cell_text, typed
from canon.interfaces.spreadsheet.rows import EDITABLE, WIDTHS, Key, Row
from canon.text.quantities import Date, values

_MONTHS = {name.lower(): number for number, name in enumerate(calendar.month_abbr) if name}
_HEADER_ROWS = 50


class SheetLine(NamedTuple):
    """A row of the returned file."""

    sheet: str | None
    number: int
    cells: dict[str, str]
    """By header."""
    columns: dict[str, int]
    is_grid: bool

    def place(self, header: str | None = None) -> str:
        where = f"Cell {column_name(self.columns[header])}{self.number}" if header else f"Row {self.number}"
        return f"{where} of {self.sheet}" if self.sheet else where


def lines(content: bytes) -> Iterator[SheetLine]:
    """The rows under each header that has the column `key`. Hidden and filtered rows count."""
    for name, table in _tables(content):
        top = next((at for at in sorted(table)[:_HEADER_ROWS] if "key" in map(_name, table[at].values())), None)
        if top is None:
            if name in ("Results", "Grid"):
                raise UnmatchedError(f"The sheet {name} is hidden, or has lost the column 'key'. Undo that.")
            continue
        is_grid = name is not None and DOCUMENT in table[top].values() and "scope" not in table[top].values()
        columns = {
            text if is_grid and _name(text) != "key" else _name(text): column
            for column, text in table[top].items()
            if text
        }
        if len(columns) < sum(map(bool, table[top].values())):
            raise UnmatchedError(f"Two columns{f' of {name}' if name else ''} have the same header. Rename yours.")
        for at in sorted(table):
            cells = {header: table[at].get(column, "") for header, column in columns.items()}
            if at > top and any(cells.values()) and _name(cells["key"]) != "key":
                yield SheetLine(name, at + 1, cells, columns, is_grid)


def _tables(content: bytes) -> list[tuple[str | None, dict[int, dict[int, str]]]]:
    if not content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        table = delimited(decoded(content).text)
        return [(None, {at: dict(enumerate(map(undefused, row))) for at, row in enumerate(table) if any(row)})]
    with parsing("xlsx"):
        return [
            (sheet.name, {at: {n: cell.text for n, cell in row.items()} for at, row in sheet.cells.items()})
            for sheet in xlsx.sheets(content)
        ]


def _name(header: str) -> str:
    name = "_".join(header.lower().split())
    return name if name in WIDTHS else " ".join(header.split())


class UnmatchedError(Exception):
    """Why a part of the sheet cannot be taken, and what to do."""


@dataclass
class RowEdit:
    """What a person typed about one result, in the list and in the grid."""

    row: Row
    place: str
    cells: dict[str, str] = field(default_factory=dict)
    """The new text of those editable columns that changed."""
    is_row_accepted: bool = False


@dataclass
class EditFinder:
    """Gathers the edits of a sheet. `written` are the rows as Canon wrote them."""

    written: list[Row]
    edits: dict[int, RowEdit] = field(default_factory=dict)
    warnings: dict[str, None] = field(default_factory=dict)

    @cached_property
    def _grid(self) -> Grid:
        return Grid.of(self.written) or Grid([], {}, set())

    @cached_property
    def _documents(self) -> dict[str, dict[str, Row]]:
        return {_plain(name): cells for name, cells in self._grid.rows.items()}

    def add(self, line: SheetLine, key: Key) -> None:
        known = [DOCUMENT, *self._grid.headers, ACCEPT_ROW, REVIEWERS, "key"] if line.is_grid else WIDTHS
        for header in sorted(line.cells.keys() - known):
            if line.is_grid and not line.cells.keys() >= set(self._grid.headers):
                raise UnmatchedError(f"The header {header!r} of {line.sheet} is no question of the run. Put it back.")
            if line.cells[header]:
                self.warnings[f"The column {header!r} is not Canon's, so it was not imported."] = None
        if line.is_grid:
            self._add_grid_line(line)
        else:
            self._add_list_line(line, key)

    def _add_list_line(self, line: SheetLine, key: Key) -> None:
        if key.step is None:
            if any(line.cells.get(name) for name in ("answer", "quote", "review")):
                raise UnmatchedError(f"{line.place()} was not asked or not read, so it has no result to decide on.")
            return
        row = self.written[key.step] if key.step < len(self.written) else None
        if row is None or any(_differs(line, name, row.text(name)) for name in ("question", "scope")):
            raise UnmatchedError(
                f"{line.place()} is not the question and scope that Canon wrote there. "
                "Undo the change, or a sort of only some columns."
            )
        if _differs(line, "value", row.text("value")):
            self.warnings[f"{line.place('value')} was not imported: the value follows from the answer."] = None
        for name in EDITABLE:
            if _differs(line, name, row.text(name)):
                self._note(row, line.place(), name, line.cells[name])

    def _add_grid_line(self, line: SheetLine) -> None:
        cells = self._documents.get(_plain(line.cells[DOCUMENT]))
        if cells is None:
            raise UnmatchedError(f"{line.place(DOCUMENT)} names no document of the run. Put its name back.")
        accept = line.cells.get(ACCEPT_ROW, "").casefold()
        if accept not in ("", "no", "accepted", "accept", "yes", "x"):
            raise UnmatchedError(f"{line.place(ACCEPT_ROW)} has to be “accepted”, or empty.")
        for header in filter(line.cells.__contains__, self._grid.headers):
            row = cells.get(header)
            value = typed(row) if row and header in self._grid.typed else None
            place, text = line.place(header), cell_text(row) if row else ""
            if _differs(line, header, displayed(*value, False) if value else text):
                if "…" in line.cells[header] and "…" in text:
                    raise UnmatchedError(f"{place} shows only the start of its answer. Edit it in Results.")
                self._note(row, place, "answer", line.cells[header])
            if row and row.result and accept not in ("", "no"):
                self.edits.setdefault(row.result.step_index, RowEdit(row, place)).is_row_accepted = True

    def _note(self, row: Row | None, place: str, column: str, text: str) -> None:
        if row is None or row.result is None or row.result.review is None:
            raise UnmatchedError(f"{place} was changed, and has no result to decide on.")
        edit = self.edits.setdefault(row.result.step_index, RowEdit(row, place))
        if _plain(edit.cells.setdefault(column, text)) != _plain(text):
            raise UnmatchedError(f"{place} and {edit.place} change the same {column} in two ways. Keep one.")


def _differs(line: SheetLine, header: str, written: str) -> bool:
    old, new = _plain(written), _plain(line.cells.get(header, written))
    if header in ("status", "review"):
        return old != new.casefold()
    was_csv = not line.is_grid and line.sheet != "Results"
    return old != new and not (was_csv and (_is_respelled(old, new) or _has_lost_letters(old, new)))


def _plain(text: str) -> str:
    """Without what no one sees in a cell."""
    if not text.isascii():
        text = "".join(c for c in unicodedata.normalize("NFC", text) if unicodedata.category(c) not in ("Cf", "Co"))
    return " ".join(text.split())


def _is_respelled(old: str, new: str) -> bool:
    """A spreadsheet program that opens CSV rewrites a bare date or number: 3 March 2024 comes back as 03-Mar-24."""
    found, again = values(old), values(new)
    if len(found) != 1 or (found[0].start, found[0].end) != (0, len(old)):
        return old.casefold() in ("true", "false") and old.casefold() == new.casefold()
    [value] = found
    if not isinstance(value, Date):
        return not re.search(r"[^\W\d]", old + new) and list(map(str, again)) == [str(value)]
    if len(again) == 1 and isinstance(again[0], Date) and again[0].value and value.value:
        return again[0].value == value.value and (again[0].start, again[0].end) == (0, len(new))
    parts = [int(p[-2:]) if p.isdecimal() else _MONTHS.get(p[:3], -1) for p in re.findall(r"\d+|[^\W\d]+", new.lower())]
    return sorted(parts) == sorted(part % 100 for part in (value.year, value.month, value.day) if part)


def _has_lost_letters(old: str, new: str) -> bool:
    """Saved as plain CSV, Excel writes a question mark for each letter that its code page lacks."""
    ours, theirs = (re.sub(r"[^ ->@-~]", "", text) for text in (old, new))
    return not old.isascii() and new.count("?") > old.count("?") and ours == theirs
