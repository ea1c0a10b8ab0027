"""The rows of a workbook or CSV file that a person has worked in."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from xlsxwriter.utility import xl_rowcol_to_cell

from canon.ingest.delimited import delimited
from canon.ingest.formats import xlsx
from canon.ingest.formats.text import decoded
from canon.ingest.sheets import Sheet, column_name
from canon.ingest.skipped import parsing
from canon.interfaces.spreadsheet.csv_file import undefused
from canon.interfaces.spreadsheet.grid import COMMENT_AUTHOR, DOCUMENT, YOUR_NOTE, closing_line
from canon.interfaces.spreadsheet.rows import WIDTHS

_HEADER_ROWS = 50


class UnmatchedError(Exception):
    """Why a part of the sheet cannot be taken, and what to do."""


class SheetLine(NamedTuple):
    """A row of the returned file."""

    sheet: str | None
    number: int
    cells: dict[str, str]
    """By header."""
    comments: dict[str, str]
    """What people wrote in comments on its cells, by header."""
    columns: dict[str, int]
    is_grid: bool

    def place(self, header: str | None = None) -> str:
        where = f"Cell {column_name(self.columns[header])}{self.number}" if header else f"Row {self.number}"
        return f"{where} of {self.sheet}" if self.sheet else where


class _Table(NamedTuple):
    name: str | None
    cells: dict[int, dict[int, str]]
    comments: dict[int, dict[int, str]]
    """Both by row, then column."""


def read_lines(content: bytes, warnings: list[str]) -> Iterator[SheetLine]:
    """The rows under each header that has the column `key`. Hidden and filtered rows count."""
    for table in _tables(content):
        taken = set()
        for line in _lines(table):
            taken |= {(line.number - 1, line.columns[header]) for header in line.comments}
            yield line
        for row, column in sorted({(row, at) for row, found in table.comments.items() for at in found} - taken):
            place = f"{column_name(column)}{row + 1} of {table.name}"
            warnings.append(f"The comment on {place} is on no result, so it was not recorded.")


def _lines(table: _Table) -> Iterator[SheetLine]:
    name, rows = table.name, table.cells
    top = next((at for at in sorted(rows)[:_HEADER_ROWS] if "key" in map(_name, rows[at].values())), None)
    if top is None:
        if name in ("Results", "Grid"):
            raise UnmatchedError(f"The sheet {name} is hidden, or has lost the column 'key'. Undo that.")
        return
    is_grid = name is not None and DOCUMENT in rows[top].values() and "scope" not in rows[top].values()
    columns = {
        text if is_grid and _name(text) != "key" else _name(text): column for column, text in rows[top].items() if text
    }
    if len(columns) < sum(map(bool, rows[top].values())):
        raise UnmatchedError(f"Two columns{f' of {name}' if name else ''} have the same header. Rename yours.")
    for at in sorted(rows):
        cells = {header: rows[at].get(column, "") for header, column in columns.items()}
        if at > top and any(cells.values()) and _name(cells["key"]) != "key":
            found = table.comments.get(at, {})
            comments = {header: found[column] for header, column in columns.items() if column in found}
            yield SheetLine(name, at + 1, cells, comments, columns, is_grid)


def _tables(content: bytes) -> list[_Table]:
    if not content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        rows = enumerate(delimited(decoded(content).text))
        return [_Table(None, {at: dict(enumerate(map(undefused, row))) for at, row in rows if any(row)}, {})]
    with parsing("xlsx"):
        return [
            _Table(
                sheet.name,
                {at: {column: cell.text for column, cell in row.items()} for at, row in sheet.cells.items()},
                _comments(sheet),
            )
            for sheet in xlsx.sheets(content)
        ]


def _comments(sheet: Sheet) -> dict[int, dict[int, str]]:
    """A cell has one comment at most, so where Canon wrote one, a person writes on under its last line."""
    found: defaultdict[int, dict[int, str]] = defaultdict(dict)
    for (row, column), author, text in sheet.comments:
        if YOUR_NOTE in text:
            if (line := closing_line(text.partition(YOUR_NOTE)[0])) not in text:
                where = xl_rowcol_to_cell(row, column)
                raise UnmatchedError(f"Canon's part of the comment on {where} was changed. Type under its last line.")
            text = text.partition(line)[2]
        elif author == COMMENT_AUTHOR:
            text = ""
        if text := " ".join(text.removeprefix(f"{author}:").split()):
            found[row][column] = f"{found[row].get(column, '')} {text}".strip()
    return found


def _name(header: str) -> str:
    name = "_".join(header.lower().split())
    return name if name in WIDTHS else " ".join(header.split())


def plain(text: str) -> str:
    """Without what no one sees in a cell."""
    if not text.isascii():
        text = "".join(c for c in unicodedata.normalize("NFC", text) if unicodedata.category(c) not in ("Cf", "Co"))
    return " ".join(text.split())
