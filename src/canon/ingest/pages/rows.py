"""A table on a page, and which of its lines make one row."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from canon.ingest.cells import EMPTY, Cell, Join
from canon.ingest.layout import Part
from canon.ingest.pages.lines import Line, WordRun
from canon.ingest.pages.page import Word
from canon.ingest.pages.paragraphs import dehyphenated
from canon.ingest.tables import table
from canon.record.documents import BlockKind

Row = list[list[WordRun]]
"""A cell for each column. A run that spans columns is in each of them."""
Column = tuple[float, float]
Frame = list[list[WordRun]]
"""Boxes that only divide a page. The runs of each are read like a page of their own."""

_FIGURE = re.compile(r"(?:[A-Z]{3} ?)?[\W\d]*\d[\W\d]*(?:[A-Z]{3}|[kKmM]|bn)?")
_YEAR = re.compile(r"(?:19|20)\d\d")


@dataclass(eq=False)
class Table:
    page: int
    columns: list[Column]
    """Empty for a form, whose boxes do not stand in columns."""
    rows: list[Row]
    later_pages: dict[int, int] = field(default_factory=dict)
    """Of the rows that are not on its first page."""
    cut_off: set[WordRun] = field(default_factory=set)
    """The ends of rows that began a page earlier."""

    @property
    def runs(self) -> Iterator[WordRun]:
        return (run for row in self.rows for cell in row for run in cell)

    def takes(self, other: "Table | Line") -> bool:
        """Add what stands at the top of the next page, if that is the rest of this table."""
        if isinstance(other, Line):
            other = Table(other.page, [(run.left, run.right) for run in other.runs], [[[run] for run in other.runs]])
        if not (rows := self._in_own_columns(other)):
            return False
        header, last, first = ([_text(cell) for cell in row] for row in (self.rows[0], self.rows[-1], rows[0]))
        names_figures = [not is_figure(b) for a, b in zip(last, first, strict=True) if is_figure(a) and len(b) > 3]
        if first != header and names_figures and all(names_figures):
            return False
        rows = rows[1:] if first == header else rows
        if rows and not rows[0][0] and continues(self.rows[-1], rows[0]):  # The page break cuts a row.
            self.cut_off.update(run for cell in rows[0] for run in cell)
            self.rows[-1] = [a + b for a, b in zip(self.rows[-1], rows.pop(0), strict=True)]
        self.later_pages |= dict.fromkeys(range(len(self.rows), len(self.rows) + len(rows)), other.page)
        self.rows += rows
        return True

    def _in_own_columns(self, other: "Table") -> list[Row]:
        """The other's rows, if each of its columns lies under one of these. A column may be empty on its page."""
        if not max(2, len(self.columns) / 2) <= len(other.columns) <= len(self.columns):
            return []
        is_whole = len(other.columns) == len(self.columns)
        for by in (0, other.columns[0][0] - self.columns[0][0]):  # Facing pages have different margins.
            under = [
                [at for at, (a, b) in enumerate(self.columns) if a + 1 < right - by and left - by < b - 1]
                for left, right in other.columns
            ]
            if is_whole and all(at in found for at, found in enumerate(under)):
                return other.rows
            if not by and len({found[0] for found in under if len(found) == 1}) == len(under):
                placed = ({at: cell for (at,), cell in zip(under, row, strict=True)} for row in other.rows)
                return [[row.get(at, []) for at in range(len(self.columns))] for row in placed]
        return []


def table_parts(found: Table, vocabulary: set[str]) -> Iterator[tuple[Part, int, list[Word]]]:
    """Each passage of the table, with its page and its words there."""
    cells: list[list[Cell]] = []
    for above, row in pairwise([[], *found.rows]):
        cells.append([])
        for at, cell in enumerate(row):
            text = "".join(text for _, text in dehyphenated(cell, vocabulary))
            join = Join.LEFT if at and cell == row[at - 1] else Join.ABOVE if cell in above[at : at + 1] else None
            is_bold = all(word.is_bold for run in cell for word in run.words)
            cells[-1].append(Cell(text, is_bold, join) if cell else EMPTY)
    if found.columns:
        labels = sum(row[0].text.endswith(":") for row in cells)
        is_form = cells[0][0].text.endswith(":") and labels > len(cells) / 2 and EMPTY in cells[0]
        parts = table(cells, False if is_form or _starts_like_the_rest(cells) else None)
    else:
        parts = (Part(BlockKind.ROW, " | ".join(cell.text for cell in row), row=at) for at, row in enumerate(cells))
    for part in parts:
        words = [
            word for cell in found.rows[part.row] for run in cell if run not in found.cut_off for word in run.words
        ]
        yield part, found.later_pages.get(part.row, found.page), words


def _starts_like_the_rest(cells: list[list[Cell]]) -> bool:
    """Whether the first row is data, as `Schedule 1` is above `Schedule 2` and `Schedule 3`."""
    return len(cells) > 2 and any(
        len({re.sub(r"\d+", "0", cell.text) for cell in column}) == 1
        and any(map(str.isalpha, column[0].text))
        and not column[1].join
        for column in zip(*cells[:3], strict=True)
    )


def _text(cell: list[WordRun]) -> str:
    return " ".join(run.text for run in cell)


def is_figure(text: str) -> bool:
    """Whether it is a number or an amount. A year does not count, as it may well name a column."""
    return len(text) < 40 and bool(_FIGURE.fullmatch(text)) and not _YEAR.fullmatch(text)


def rows_of(groups: list[list[Row]], is_ruled: bool) -> list[Row]:
    """The rows of a table's lines, which come in the groups that rules or wider spacing set apart.

    A group is one row with wrapped cells, unless its lines show that they are several.
    """
    is_spaced = len(groups) > 2
    is_ruled = is_ruled and (is_spaced or max(map(len, groups)) < 3)
    rows: list[Row] = []
    for first, *lines in groups:
        if rows and not any(rows[-1][1:]) and not is_ruled and continues(rows[-1], first):  # A label that wraps.
            lines.insert(0, first)
        else:
            rows.append([list(cell) for cell in first])
        for line in lines:
            if _starts_row(rows[-1], line, is_ruled, is_spaced or (len(rows) == 1 and len(groups) > 1)):
                rows.append([[] for _ in line])
            for cell, more in zip(rows[-1], line, strict=True):
                cell += more
    return rows


def continues(row: Row, line: Row) -> bool:
    """Whether a cell of the line reads as the rest of the cell above it."""
    return any(
        above and below and below[0].starts_midway and below[0].text[0].islower() and not above[0].starts_midway
        for above, below in zip(row, line, strict=True)
    )


def _starts_row(row: Row, line: Row, is_ruled: bool, is_spaced: bool) -> bool:
    shared = [(above[-1], below[0]) for above, below in zip(row, line, strict=True) if above and below]
    figures = sum(is_figure(above.text) and is_figure(below.text) for above, below in shared)
    if is_ruled:
        return bool(figures and row[0] and line[0]) and not continues(row, line)
    if figures or (line[0] and any(is_figure(below.text) for _, below in shared[1:])):
        return True
    if not shared or continues(row, line):
        return False
    filled = sum(map(bool, line))
    if is_spaced:
        return bool(row[0] and line[0]) and filled >= max(2, sum(map(bool, row)))
    return bool(line[0]) or (bool(row[0]) and filled == len(line) - 1 > 1)
