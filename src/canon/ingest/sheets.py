"""A workbook's sheet as a person sees it, whichever format it came from."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

from canon.ingest.appendices import appendices, comment
from canon.ingest.cells import EMPTY, Cell, Join, Row
from canon.ingest.layout import Layout, Part, compose
from canon.ingest.notes import MARKS, NoteMark, counted, omission_warnings, short_list, without_marks
from canon.ingest.number_formats import displayed, hides_text
from canon.ingest.sheet_tables import sheet_tables
from canon.ingest.symbols import from_symbol_font
from canon.ingest.tables import check_cells
from canon.ingest.visibility import Appearance
from canon.record.documents import BlockKind

Place = tuple[int, int]
"""A row and a column, counted from 0."""
LAST_ROW, LAST_COLUMN = 1_048_576, 16_384
_MARGIN_CODE = re.compile(r'&(?:"[^"]*"|\d{1,3}|K\w\w[\w+-]\w{3}|P[+-]\d+|.)')
_PLAIN = Appearance()


class Style(NamedTuple):
    code: str = "General"
    font: str = ""
    bold: bool = False
    appearance: Appearance = _PLAIN


class Piece(NamedTuple):
    """Text within a cell. Without a font of its own, it is struck if the cell is."""

    text: str
    struck: bool | None = None


class VisibleCells(NamedTuple):
    """The rows and columns that show something, and their indexes in the sheet."""

    rows: list[Row]
    row_indexes: list[int]
    column_indexes: list[int]


@dataclass
class Sheet:
    name: str
    is_hidden: bool = False
    from_1904: bool = False
    has_embedded_file: bool = False
    cells: dict[int, dict[int, Cell]] = field(default_factory=dict)
    """By row, then column."""
    lines: dict[Place, str] = field(default_factory=dict)
    """The text of cells that have line breaks, with those."""
    hidden_rows: set[int] = field(default_factory=set)
    hidden_columns: set[int] = field(default_factory=set)
    merged: list[tuple[Place, Place]] = field(default_factory=list)
    """The first and the last cell of each."""
    comments: list[tuple[Place, str, str]] = field(default_factory=list)
    """Each with its author and text."""
    drawn: list[Part] = field(default_factory=list)
    """The text of its shapes, charts and diagrams."""
    margins: list[str] = field(default_factory=list)
    """The lines of its page headers and footers."""
    uncomputed: list[Place] = field(default_factory=list)
    """Formulas whose value the file does not store."""
    marks: list[tuple[str, Place]] = field(default_factory=list)

    def put(self, place: Place, value: float | list[Piece], style: Style) -> None:
        appearance = style.appearance
        if isinstance(value, list):
            pieces = (
                (appearance if struck is None else appearance._replace(is_struck=struck)).shown(text)
                for text, struck in value
            )
            text = NoteMark.HIDDEN if hides_text(style.code) else from_symbol_font("".join(pieces), style.font)
        else:
            text = appearance.shown(displayed(value, style.code, self.from_1904))
            text = text or (NoteMark.HIDDEN if value else "")
        if not text.isascii():
            self.marks += [(mark, place) for mark in MARKS.findall(text)]
        if words := without_marks(text):
            self.cells.setdefault(place[0], {})[place[1]] = Cell(words, style.bold)
            if "\n" in text:
                self.lines[place] = "\n".join(map(without_marks, text.strip().splitlines()))

    def add_drawn(self, place: Place, parts: Iterable[Part]) -> None:
        for part in parts:
            self.marks += [(mark, place) for mark in MARKS.findall(part.text)]
            if text := without_marks(part.text):
                self.drawn.append(part._replace(text=text))

    def add_margin(self, code: str) -> None:
        """A page header or footer in Excel's codes (ECMA-376, part 1, 18.3.1.36), such as `&LDraft&RPage &P`."""
        plain = {"&&": "&", "&A": self.name, "&L": "\n", "&C": "\n", "&R": "\n", "&S": NoteMark.STRUCK}
        for line in _MARGIN_CODE.sub(lambda found: plain.get(found[0], ""), code).splitlines():
            if (text := without_marks("".join(line.split(NoteMark.STRUCK)[::2]))) != self.name:
                self.margins.append(text)

    def grid(self, keep_lines: bool = False) -> VisibleCells:
        """The visible cells.

        A run of empty rows or columns is cut to two, so that a value in a far corner costs no memory.
        """
        rows = _kept(self.cells, self.hidden_rows)
        used = {at for cells in self.cells.values() for at in cells}
        columns = _kept(used, self.hidden_columns)
        check_cells(area := len(rows) * len(columns))
        merged_area = 0
        grid = [[cells.get(at, EMPTY) for at in columns] for cells in (self.cells.get(row, {}) for row in rows)]
        for (row, column), text in self.lines.items() if keep_lines else ():
            if self.is_shown((row, column)):
                grid[bisect_left(rows, row)][bisect_left(columns, column)] = self.cells[row][column]._replace(text=text)
        for (top, left), (bottom, right) in self.merged:
            cell = self.cells.get(top, {}).get(left, EMPTY)
            down = range(bisect_left(rows, top), bisect_right(rows, bottom))
            across = range(bisect_left(columns, left), bisect_right(columns, right))
            merged_area += len(down) * len(across)
            if merged_area > 2 * area:
                raise ValueError(f"merged cells of sheet {self.name!r} overlap")
            for y in down:
                for x in across:
                    join = Join.LEFT if x > across[0] else Join.ABOVE if y > down[0] else None
                    grid[y][x] = cell._replace(join=join)
        return VisibleCells(grid, rows, columns)

    def is_shown(self, place: Place) -> bool:
        return place[0] not in self.hidden_rows and place[1] not in self.hidden_columns

    def notes(self) -> Iterator[str]:
        if self.is_hidden:
            yield f"the hidden sheet {self.name!r} was not read"
            return
        found = omission_warnings(
            ((mark, cell_name(place)) for mark, place in self.marks if self.is_shown(place)), "cell"
        )
        if self.has_embedded_file:
            found.append("an embedded file was not read")
        if rows := sorted(self.hidden_rows & self.cells.keys()):
            found.append(f"hidden rows were not read: {short_list(_runs(rows))}")
        if columns := sorted({at for cells in self.cells.values() for at in self.hidden_columns & cells.keys()}):
            found.append(f"hidden columns were not read: {short_list(list(map(column_name, columns)))}")
        if cells := [cell_name(place) for place in self.uncomputed if self.is_shown(place)]:
            found.append(
                f"the file stores no value for the formula in {counted('cell', cells)}; "
                "open it in a spreadsheet program and save it again"
            )
        yield from (f"in sheet {self.name!r}, {note}" for note in found)


def workbook(sheets: Iterable[Sheet]) -> Layout:
    """Each visible sheet's tables under its name."""
    parts: list[Part] = []
    comments: list[Part] = []
    notes: list[str] = []
    margins: list[str] = []
    for sheet in sheets:
        notes += sheet.notes()
        margins += sheet.margins
        if found := [*sheet_tables(sheet.grid().rows), *sheet.drawn]:
            parts += [Part(BlockKind.HEADING, sheet.name, level=1), *found]
        for place, author, text in sheet.comments:
            if sheet.is_shown(place) and text.strip():
                subject = f"{sheet.name}!{cell_name(place)} {sheet.cells.get(place[0], {}).get(place[1], EMPTY).text}"
                comments.append(comment(author, without_marks(text.removeprefix(f"{author}:")), subject))
    return compose([*parts, *appendices(comments=comments, margins=map(without_marks, margins))], notes)


def column_name(column: int) -> str:
    return (column_name(column // 26 - 1) if column >= 26 else "") + chr(ord("A") + column % 26)


def cell_name(place: Place) -> str:
    return f"{column_name(place[1])}{place[0] + 1}"


def _kept(used: Iterable[int], hidden: set[int]) -> list[int]:
    visible = set(used) - hidden
    last = max(visible, default=0)
    spacing = {at + step for at in visible for step in (1, 2) if at + 1 not in visible and at + step < last}
    return sorted(visible | (spacing - hidden))


def _runs(rows: list[int]) -> list[str]:
    runs = ([row + 1 for _, row in run] for _, run in groupby(enumerate(rows), lambda pair: pair[1] - pair[0]))
    return [f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs]
