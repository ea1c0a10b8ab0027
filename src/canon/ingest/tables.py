"""A table as passages: one for each row, with every value after the name of its column or its label."""

from collections import Counter
from collections.abc import Iterator, Sequence

from canon.core.settings import settings
from canon.ingest.cells import EMPTY, TEXT, Cell, Join, Row, filled, is_field_name, kind
from canon.ingest.layout import Part
from canon.ingest.skipped import NO_EVIDENCE, SkipError, SkipReason, check_size
from canon.ingest.table_headers import (
    SAMPLE_ROWS,
    column_names,
    continues_header,
    could_be_header,
    header_rows,
    heads_typed_columns,
    is_form,
    without_joined,
)
from canon.record.documents import BlockKind

TITLE_LEVEL = 8
_MAX_TITLE_CHARS = 200
_MAX_KEY_CHARS = 120
_MAX_ROW_WEIGHT = 1000
_BYTES_A_CELL = 32
_OF_RESULTS = {"other_citations", "nearest", "confidence", "quote"}
"""Columns of the sheets that `--out` writes. None of them is hidden there."""


def table(cells: Sequence[Sequence[str | Cell]], has_header: bool | None = None) -> Iterator[Part]:
    """The passages of a table, after its title, which is any sparse rows at its top.

    If `has_header` is True, the first row is the header if it can be one. If None, it has to look like one. If False,
    there is no header.
    """
    rows = grid(cells)
    indexes = [at for at, row in enumerate(rows) if any(cell.text for cell in row)]
    if not (rows := [rows[at] for at in indexes]):
        return
    if _OF_RESULTS.issubset(cell.text for cell in rows[0]):
        raise SkipError(SkipReason.OWN_OUTPUT, NO_EVIDENCE)
    first = _first_row(rows[: 10 * SAMPLE_ROWS])
    if title := " ".join(cell.text for row in rows[:first] for cell in filled(row) if not cell.join):
        role = BlockKind.HEADING if len(title) < _MAX_TITLE_CHARS else BlockKind.PARAGRAPH
        yield Part(role, title, TITLE_LEVEL, row=indexes[0])
    rows = _without_empty_columns(rows[first:])
    texts: Iterator[tuple[int, str]]
    if has_header is not False and is_form(rows):
        texts = ((at, pair) for at, row in enumerate(rows) for pair in _pairs(without_joined(row)))
    else:
        count = 0 if has_header is False else header_rows(rows[:SAMPLE_ROWS], expected=bool(has_header))
        texts = _rows(rows[:count], rows[count:])
        first += count
    size, limit = 0, settings().max_document_bytes
    for at, text in texts:
        yield Part(BlockKind.ROW, text, row=indexes[first + at])
        if (size := size + len(text)) > limit:
            check_size(size)


def grid(cells: Sequence[Sequence[str | Cell]]) -> list[Row]:
    """Rows of one width."""
    width = max(map(len, cells), default=0)
    check_cells(width * len(cells))
    return [
        [(Cell(" ".join(cell.split())) if cell else EMPTY) if isinstance(cell, str) else cell for cell in row]
        + [EMPTY] * (width - len(row))
        for row in cells
    ]


def check_cells(count: int) -> None:
    check_size(count * _BYTES_A_CELL)


def _first_row(rows: list[Row]) -> int:
    widths = [len(filled(row)) for row in rows]
    usual = Counter(width for width in widths if width > 1).most_common(1)
    if not usual or widths.count(1) > 0.8 * len(widths) > 4:
        return 0
    first = next(at for at, width in enumerate(widths) if width > max(1, usual[0][0] // 2))
    if first and widths[first - 1] > 1 and rows[first + 1 :] and _is_sparse_header(rows[first - 1], rows[first:]):
        return first - 1
    while first and rows[first + 1 :] and _is_group_row(rows[first - 1]):
        if not continues_header(rows[first - 1], rows[first], rows[first + 1 :]):
            break
        first -= 1
    top, *below = rows[first : first + SAMPLE_ROWS]
    if len(below) > 1 and widths[first] < widths[first + 1] and not continues_header(top, below[0], below[1:]):
        if all(cell.text for cell in top[1:]) and not is_field_name(below[0][0].text):
            return first  # Only the corner above the rows' names is empty.
        return first + (could_be_header(below[0], below[1:]) and not could_be_header(below[1], below[2:]))
    return first


def _is_sparse_header(row: Row, below: list[Row]) -> bool:
    """Whether a sparse row is the header, because the row below it cannot be."""
    return heads_typed_columns(row, below) and not could_be_header(below[0], below[1:])


def _is_group_row(row: Row) -> bool:
    """Whether the row names groups of columns. A title, by contrast, stands alone in the first column."""
    return any(cell.text and not cell.join for cell in row[1:])


def _without_empty_columns(rows: list[Row]) -> list[Row]:
    used = [at for at in range(len(rows[0])) if any(row[at].text and row[at].join is not Join.LEFT for row in rows)]
    return rows if len(used) == len(rows[0]) else [[row[at] for at in used] for row in rows]


def _pairs(row: Row) -> Iterator[str]:
    for at in range(0, len(row), 2):
        label, value = row[at].text, row[at + 1].text if at + 1 < len(row) else ""
        if label or value:
            yield f"{label.rstrip(':： ')}: {value}" if label and value else label or value


def _rows(header: list[Row], body: list[Row]) -> Iterator[tuple[int, str]]:
    names = [name.rstrip(":") for name in column_names(header)] if header else [""] * len(body[0])
    repeated = [[cell.text for cell in row] for row in header]
    lone = {at for at, row in enumerate(body) if len(row) > 1 and row[0].text and len(filled(row)) == 1}
    has_sections = 0 in lone and len(lone) > 1 and len(names) > 2
    section: list[str] = []
    unused = [column for column, name in enumerate(names) if name and not is_field_name(name)]
    for at, row in enumerate(body):
        if at in lone and (has_sections or row[0].bold or row[1].join is Join.LEFT):
            is_title = len(row[0].text) <= _MAX_KEY_CHARS and at + 1 < len(body) and at + 1 not in lone
            section = [row[0].text] if is_title else []
            if not is_title:
                yield at, row[0].text
        elif [cell.text for cell in row] not in repeated:
            for piece in _pieces([*section, *_named(row, names)], len(section) + _key_width(row)):
                yield at, piece
            unused = [column for column in unused if not row[column].text]
    yield from ((len(body) - 1, names[column]) for column in unused)  # Such as a note beside the header.


def _named(row: Row, names: list[str]) -> Iterator[str]:
    """A value that is merged across named columns holds for each of them."""
    for at, (name, cell) in enumerate(zip(names, row, strict=True)):
        if cell.text and not (cell.join is Join.LEFT and name in ("", names[at - 1])):
            yield f"{name}: {cell.text}" if name else cell.text


def _key_width(row: Row) -> int:
    """How many of a row's first values identify it, such as a number and a name.

    Each piece of a long row repeats them.
    """
    is_name = [kind(cell.text) == TEXT for cell in filled(row[:3])] if len(row) > 3 else []
    return max((at + 1 for at in range(len(is_name)) if is_name[at] and not any(is_name[: max(at - 1, 0)])), default=1)


def _pieces(values: list[str], key_width: int) -> Iterator[str]:
    """A row too long for a model is cut between its cells, and each piece starts with what the row is about."""
    whole = " | ".join(values)
    if len(whole) <= _MAX_ROW_WEIGHT // 3 or _weight(whole) <= _MAX_ROW_WEIGHT:
        yield whole
        return
    key = [value for value in values[:key_width] if len(value) <= _MAX_KEY_CHARS]
    piece: list[str] = []
    weight = 0
    for at, value in enumerate(values):
        if at > key_width and weight + _weight(value) > _MAX_ROW_WEIGHT:
            yield " | ".join(piece)
            piece, weight = [*key], sum(map(_weight, key))
        piece.append(value)
        weight += _weight(value)
    yield " | ".join(piece)


def _weight(value: str) -> int:
    """Its length with a separator. A digit counts thrice, as numbers take a model more tokens than words do."""
    return len(value) + 3 + 2 * sum(map(str.isdigit, value))
