"""Tables of word processors and web pages, whose cells hold paragraphs and span rows and columns."""

from collections.abc import Iterator
from typing import NamedTuple

from canon.ingest.cells import EMPTY, Cell, Join, Row
from canon.ingest.layout import Part
from canon.ingest.notes import MARKS, without_marks
from canon.ingest.structure_detection import MARKER
from canon.ingest.tables import check_cells, table
from canon.record.documents import BlockKind

_MAX_CELL_CHARS = 1500
_MAX_COLUMNS = 100


class RichCell(NamedTuple):
    parts: list[Part]
    columns: int = 1
    rows: int = 1
    bold: bool = False

    @property
    def text(self) -> str:
        """List items that have no punctuation of their own are parted by semicolons."""
        text = ""
        for part in self.parts:
            if words := without_marks(part.text):
                is_listed = part.kind is BlockKind.ITEM and text[-1:].isalnum()
                text += f"; {words}" if is_listed else f" {words}"
        return text.lstrip()


def table_parts(cells: list[list[RichCell]]) -> Iterator[Part]:
    """The rows of a table. One that only lays the page out gives its paragraphs in reading order."""
    parts = [part for row in cells for cell in row for part in cell.parts]
    texts = [[cell.text for cell in row] for row in cells]
    is_nested = any(part.kind is BlockKind.ROW for part in parts)
    has_one_column = all(len(row) < 2 for row in texts)
    if _is_numbered_prose(texts) and not is_nested:
        for row in cells:
            yield from _after_number(row)
    elif is_nested or has_one_column or any(len(text) > _MAX_CELL_CHARS for row in texts for text in row):
        yield from parts
    else:
        yield Part(BlockKind.PARAGRAPH, "".join(MARKS.findall("".join(part.text for part in parts))))
        is_ocr = any(part.is_ocr for part in parts)
        for part in table(_rows(cells, texts)):
            yield (part if part.kind is BlockKind.ROW else Part(BlockKind.PARAGRAPH, part.text))._replace(is_ocr=is_ocr)


def _is_numbered_prose(texts: list[list[str]]) -> bool:
    """Some contracts are set as a table, with each clause's number in a cell of its own."""
    numbers = [row[0] for row in texts if len(row) > 1 and row[0]]
    is_narrow = all(sum(map(bool, row)) <= 2 for row in texts)
    return is_narrow and bool(numbers) and all(map(_is_marker, numbers))


def _is_marker(text: str) -> bool:
    marker = MARKER.match(f"{text} x")
    return marker is not None and marker.end() > len(text)


def _after_number(row: list[RichCell]) -> Iterator[Part]:
    parts = [part for cell in row for part in cell.parts if part.text.strip()]
    if len(parts) > 1 and _is_marker(parts[0].text.strip()):
        parts[:2] = [Part(BlockKind.PARAGRAPH, f"{parts[0].text} {parts[1].text}")]
    yield from parts


def _rows(cells: list[list[RichCell]], texts: list[list[str]]) -> list[Row]:
    rows: list[Row] = []
    reaching: dict[int, tuple[int, Cell]] = {}  # By column: the last row that a merged cell reaches, and the cell.
    count = 0
    for number, line in enumerate(zip(cells, texts, strict=True)):
        reaching = {column: merged for column, merged in reaching.items() if merged[0] >= number}
        row = {column: cell for column, (_, cell) in reaching.items()}
        column = 0
        for cell, text in zip(*line, strict=True):
            last_row = number + cell.rows - 1
            for repeat in range(min(cell.columns, _MAX_COLUMNS)):
                while column in row:
                    column += 1
                row[column] = Cell(text, cell.bold, Join.LEFT if repeat else None)
                if cell.rows > 1:
                    reaching[column] = last_row, Cell(text, cell.bold, Join.LEFT if repeat else Join.ABOVE)
        rows.append([row.get(column, EMPTY) for column in range(max(row, default=-1) + 1)])
        if (count := count + len(rows[-1])) > 100_000:
            check_cells(count)
    return rows
