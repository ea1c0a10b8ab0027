"""Which cells of a returned sheet differ from what Canon wrote in them."""

import calendar
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from canon.core.phrases import listed
from canon.ingest.number_formats import displayed
from canon.interfaces.spreadsheet.grid import ACCEPT_ROW, DOCUMENT, REVIEWERS, Grid, cell_text, first_step, typed
from canon.interfaces.spreadsheet.moved_cells import ColumnCell, moved_cells
from canon.interfaces.spreadsheet.returned_sheet import SheetLine, UnmatchedError, plain
from canon.interfaces.spreadsheet.rows import EDITABLE, WIDTHS, Key, Row
from canon.record.claims import Status
from canon.text.quantities import Date, values

_MONTHS = {name.lower(): number for number, name in enumerate(calendar.month_abbr) if name}
_SILENCE_IN_0_2 = "No evidence found"
"""Workbooks of that release have it for every gap, and it is no edit there."""
_PARTLY_SORTED = "Undo the change, or a sort of only some columns."


@dataclass
class RowEdit:
    """What a person typed about one result, in the list and in the grid."""

    row: Row
    place: str
    cells: dict[str, str] = field(default_factory=dict)
    """The new text of those editable columns that changed."""
    comments: list[str] = field(default_factory=list)
    is_row_accepted: bool = False

    @property
    def note(self) -> str:
        """Empty unless they wrote one. A comment adds to the note that the row has."""
        texts = [self.cells.get("note", self.row.text("note") if self.comments else ""), *self.comments]
        return " ".join(dict.fromkeys(filter(None, texts)))


@dataclass
class EditFinder:
    """Gathers the edits of a sheet. `written` are the rows as Canon wrote them."""

    written: list[Row]
    edits: dict[int, RowEdit] = field(default_factory=dict)
    names: dict[int, str] = field(default_factory=dict)
    """By step, the name that was typed under "Reviewed by"."""
    warnings: dict[str, None] = field(default_factory=dict)
    _columns: defaultdict[tuple[str | None, str], list[tuple[Row, ColumnCell]]] = field(
        default_factory=lambda: defaultdict(list)
    )
    """By sheet and header, the cells that a person may change, in the file's order."""

    @cached_property
    def _grid(self) -> Grid:
        return Grid.of(self.written) or Grid([], {}, set())

    @cached_property
    def _documents(self) -> dict[str, dict[str, Row]]:
        return {plain(name): cells for name, cells in self._grid.rows.items()}

    def add(self, line: SheetLine, key: Key) -> None:
        known = [DOCUMENT, *self._grid.headers, ACCEPT_ROW, REVIEWERS, "key"] if line.is_grid else WIDTHS
        for header in sorted(line.cells.keys() - known):
            if line.is_grid and not line.cells.keys() >= set(self._grid.headers):
                raise UnmatchedError(f"The header {header!r} of {line.sheet} is no question of the run. Put it back.")
            if line.cells[header]:
                self.warnings[f"The column {header!r} is not Canon's, so it was not imported."] = None
        if line.is_grid:
            self._add_grid_line(line, key)
        else:
            self._add_list_line(line, key)

    def moved_columns(self) -> Iterator[str]:
        """Once every line is added: a message for each column that was sorted or shifted on its own."""
        meant = {step for step, edit in self.edits.items() if edit.cells.get("review", "").casefold() == "corrected"}
        for (_, header), found in self._columns.items():
            cells = [cell for row, cell in found if header == "review" or row.step not in meant]
            if moved := moved_cells(cells):
                yield (
                    f"{listed([cell.place for cell in moved], 3)} hold what Canon wrote in other rows, as after a sort "
                    "of only some columns. Undo that. If you did mean these, choose “corrected” for each in Results."
                )

    def _add_list_line(self, line: SheetLine, key: Key) -> None:
        if key.step is None:
            if line.comments or any(line.cells.get(name) for name in ("answer", "quote", "review")):
                raise UnmatchedError(f"{line.place()} was not asked or not read, so it has no result to decide on.")
            return
        row = self.written[key.step] if key.step < len(self.written) else None
        if row is None or any(_differs(line, name, row.text(name)) for name in ("question", "scope")):
            raise UnmatchedError(
                f"{line.place()} is not the question and scope that Canon wrote there. {_PARTLY_SORTED}"
            )
        if _differs(line, "value", row.text("value")):
            self.warnings[f"{line.place('value')} was not imported: the value follows from the answer."] = None
        for name in filter(line.cells.__contains__, EDITABLE):
            if self._has_changed(line, name, row, row.text(name)):
                self._note(row, line.place(), name, line.cells[name])
        for comment in line.comments.values():
            self._edit(row, line.place()).comments.append(comment)
        if _differs(line, "reviewed_by", row.text("reviewed_by")) and line.cells["reviewed_by"]:
            self.names[key.step] = line.cells["reviewed_by"]

    def _add_grid_line(self, line: SheetLine, key: Key) -> None:
        cells = self._documents.get(plain(line.cells[DOCUMENT]))
        if cells is None:
            raise UnmatchedError(f"{line.place(DOCUMENT)} names no document of the run. Put its name back.")
        if key.step not in (None, first_step(cells)):
            raise UnmatchedError(f"{line.place(DOCUMENT)} is not the document that Canon wrote there. {_PARTLY_SORTED}")
        accept = line.cells.get(ACCEPT_ROW, "").casefold()
        if accept not in ("", "no", "accepted", "accept", "yes", "x"):
            raise UnmatchedError(f"{line.place(ACCEPT_ROW)} has to be “accepted”, or empty.")
        name = _added_name(line.cells.get(REVIEWERS, ""), {row.text("reviewed_by") for row in cells.values()})
        on_the_row = [text for header, text in line.comments.items() if header not in self._grid.headers]
        for header in filter(line.cells.__contains__, self._grid.headers):
            row = cells.get(header)
            value = typed(row) if row and header in self._grid.typed else None
            place, text = line.place(header), cell_text(row) if row else ""
            if row and row.text("status") == Status.INSUFFICIENT and line.cells[header] == _SILENCE_IN_0_2:
                text = _SILENCE_IN_0_2
            if self._has_changed(line, header, row, displayed(*value, False) if value else text):
                if "…" in line.cells[header] and "…" in text:
                    raise UnmatchedError(f"{place} shows only the start of its answer. Edit it in Results.")
                self._note(row, place, "answer", line.cells[header])
            if header in line.comments:
                self._edit(row, place).comments.append(line.comments[header])
            if row and row.step is not None:
                if accept not in ("", "no"):
                    self._edit(row, place).is_row_accepted = True
                if on_the_row:
                    self._edit(row, place).comments += on_the_row
                if name:
                    self.names.setdefault(row.step, name)

    def _has_changed(self, line: SheetLine, header: str, row: Row | None, written: str) -> bool:
        differs, written = _differs(line, header, written), plain(written)
        if row:
            cell = ColumnCell(line.place(header), written, plain(line.cells[header]) if differs else written)
            self._columns[line.sheet, header].append((row, cell))
        return differs

    def _edit(self, row: Row | None, place: str) -> RowEdit:
        if row is None or row.result is None or row.result.review is None:
            raise UnmatchedError(f"{place} was changed, and has no result to decide on.")
        return self.edits.setdefault(row.result.step_index, RowEdit(row, place))

    def _note(self, row: Row | None, place: str, column: str, text: str) -> None:
        edit = self._edit(row, place)
        if plain(edit.cells.setdefault(column, text)) != plain(text):
            raise UnmatchedError(f"{place} and {edit.place} change the same {column} in two ways. Keep one.")


def _added_name(cell: str, written: set[str]) -> str:
    """The grid lists all who have decided on a document, and a person adds their name or types over the others."""
    known = {part.strip() for name in written for part in name.split(",")}
    return ", ".join(part for part in map(str.strip, plain(cell).split(",")) if part and part not in known)


def _differs(line: SheetLine, header: str, written: str) -> bool:
    old, new = plain(written), plain(line.cells.get(header, written))
    if header in ("status", "review"):
        return old != new.casefold()
    was_csv = not line.is_grid and line.sheet != "Results"
    return old != new and not (was_csv and (_is_respelled(old, new) or _has_lost_letters(old, new)))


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
