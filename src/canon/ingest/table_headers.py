"""Which cells of a table name the others: rows at its top, or a label to the left of each value."""

import re
from collections import Counter
from itertools import pairwise

from canon.ingest.cells import DATE, NUMBER, TEXT, Join, Row, filled, is_field_name, is_specific_field_name, kind

SAMPLE_ROWS = 30
"""How many rows are looked at to tell what the columns hold."""
_MAX_HEADER_ROWS = 4
_MAX_NAME_CHARS = 300
_YEAR = re.compile(r"(?:19|20)\d\d(?:[-/–]\d{2,4})?[A-Za-z*]?")


def header_rows(rows: list[Row], expected: bool) -> int:
    """How many of the first rows are the header.

    A table of two columns needs clear signs of one, unless it is `expected`.
    """
    if len(rows) < 2 or not could_be_header(rows[0], rows[1:]):
        return 0
    if not expected and len(rows[0]) == 2 and not _shows_header(rows):
        return 0
    count = 1
    while count < min(_MAX_HEADER_ROWS, len(rows) - 1) and continues_header(
        rows[count - 1], rows[count], rows[count + 1 :]
    ):
        count += 1
    return count


def column_names(header: list[Row]) -> list[str]:
    """Each column's names from the top down. A group's name reaches right over the empty cells beside it."""
    grid = [[cell.text for cell in row] for row in header]
    for depth, (row, below) in enumerate(pairwise(grid)):
        is_merged = any(cell.join is Join.LEFT for cell in header[depth])
        for at in range(1, len(row)):
            new_group = depth and grid[depth - 1][at] != grid[depth - 1][at - 1]
            if not (row[at] or is_merged or new_group) and below[at] and below[at - 1]:
                row[at] = row[at - 1]
    return [" ".join(dict.fromkeys(filter(None, names))) for names in zip(*grid, strict=True)]


def could_be_header(row: Row, below: list[Row]) -> bool:
    """Whether the row can be a header.

    One with years, dates or other numbers needs a further sign, such as bold type.
    """
    cells = filled(row)
    if not cells or any(len(cell.text) > _MAX_NAME_CHARS for cell in cells):
        return False
    values = {at: cell.text for at, cell in enumerate(row) if kind(cell.text) not in ("", TEXT)}
    if not values or (is_bold(row) and not all(map(is_bold, below[:2]))):
        return True
    if all(_is_period(text) for text in values.values()):
        alike = (_is_period(other[at].text) for at in values for other in below[:3])
        return not all(alike) and (len(values) > 1 or not _is_mostly(min(values), below, DATE))
    numbers = [int(text) for text in values.values() if text.isdecimal() and len(text) < 9]
    counts_up = len(numbers) == len(values) > 2 and all(b == a + 1 for a, b in pairwise(numbers))
    unlike = all(kind(text) != NUMBER and not _is_mostly(at, below, kind(text)) for at, text in values.items())
    has_corner = not row[0].text and any(other[0].text for other in below[:1])
    return counts_up or (len(values) > 1 and (has_corner or (unlike and _is_typed(min(values), below))))


def continues_header(top: Row, row: Row, below: list[Row]) -> bool:
    """Whether `row` is a further row of the header that ends in `top`."""
    if len(filled(row)) < 2 or not below or not could_be_header(row, below):
        return False
    under_group = [(a, b) for (_, a), (over, b) in pairwise(zip(top, row, strict=True)) if over.join is Join.LEFT]
    splits_group = any(a.text and b.text and b.join is not Join.LEFT for a, b in under_group)
    if splits_group and (row[0].join is Join.ABOVE or not row[0].text or is_bold(row)):
        return True
    if is_bold(top) and is_bold(row) and not all(map(is_bold, below[:2])):
        return not any(kind(cell.text) == NUMBER and not _is_period(cell.text) for cell in row)
    names = [cell.text for cell in filled(row)]
    gaps = [at for at, (over, cell) in enumerate(zip(top, row, strict=True)) if cell.text and not over.text]
    has_gaps = is_field_name(row[0].text) if gaps == [0] else bool(gaps)  # An empty corner alone shows little.
    hangs = not row[0].text or row[0].join is Join.ABOVE
    repeats = len(set(names)) < len(names)
    if repeats and (splits_group or (has_gaps and hangs)):
        return True
    starts = [at for at, cell in enumerate(top) if cell.text]
    is_spaced = all(b - a > 1 for a, b in pairwise([*starts, len(top)])) and not any(":" in c.text for c in top)
    groups = splits_group or hangs or (is_spaced and len(starts) > 1) or (has_gaps and (repeats or not top[0].text))
    return groups and heads_typed_columns(row, below)


def heads_typed_columns(row: Row, below: list[Row]) -> bool:
    """Whether there are columns of numbers or dates, and the row has a name for each of them that it fills."""
    named = [
        kind(cell.text) == TEXT or (_is_period(cell.text) and not _is_period(below[0][at].text))
        for at, cell in enumerate(row)
        if kind(cell.text) and _is_typed(at, below)
    ]
    return bool(named) and all(named)


def is_form(rows: list[Row]) -> bool:
    """Whether the columns are labels and their values by turns."""
    rows = [cells for row in rows[:SAMPLE_ROWS] if len(cells := without_joined(row)) > 1]
    if not rows or len(rows[0]) % 2 or len(rows[0]) > 6 or any(len(row) % 2 for row in rows):
        return False
    labels = [cell for row in rows for cell in row[::2] if cell.text]
    values = [cell for row in rows for cell in row[1::2] if cell.text]
    if not values or not labels or any(kind(cell.text) not in ("", TEXT) or len(cell.text) > 80 for cell in labels):
        return False
    if is_bold(rows[0]) and not all(map(is_bold, rows)):
        return False
    if sum(cell.text.endswith((":", "：")) for cell in labels) > 0.7 * len(labels):
        return True
    if any(is_field_name(cell.text) for cell in rows[0][1::2]):
        return False
    if all(cell.bold for cell in labels) and not any(cell.bold for cell in values):
        return len(rows[0]) > 2 or not _shows_header(rows)
    if len({cell.text for cell in labels}) < len(labels) and len(rows[0]) == 2:
        return False
    label_columns, value_columns = range(0, len(rows[0]), 2), range(1, len(rows[0]), 2)
    is_first_pair = is_specific_field_name(rows[0][0].text) and not _is_period(rows[0][1].text)
    if all(_share_of_fields(at, rows) > 0.5 for at in label_columns) and (is_first_pair or not _shows_header(rows)):
        return True
    kinds = [_kinds(at, rows[1:]) for at in value_columns]
    mixed = [len(found) > 1 and max(found.values()) <= 0.6 * found.total() for found in kinds]
    first_is_value = any(kind(cell.text) not in ("", TEXT) and not _is_period(cell.text) for cell in rows[0][1::2])
    return all(mixed) or (any(mixed) and first_is_value)


def is_bold(row: Row) -> bool:
    cells = filled(row)
    return bool(cells) and all(cell.bold for cell in cells)


def without_joined(row: Row) -> Row:
    return [cell for cell in row if cell.join is not Join.LEFT]


def _shows_header(rows: list[Row]) -> bool:
    top, *below = rows[:SAMPLE_ROWS]
    if not below:
        return False
    return (is_bold(top) and not is_bold(below[-1])) or is_field_name(top[-1].text) or heads_typed_columns(top, below)


def _is_period(text: str) -> bool:
    return bool(_YEAR.fullmatch(text)) or kind(text) == DATE


def _kinds(column: int, rows: list[Row]) -> Counter[str]:
    texts = (row[column].text for row in rows[:SAMPLE_ROWS] if column < len(row))
    return Counter(filter(None, map(kind, texts)))


def _is_mostly(column: int, rows: list[Row], wanted: str) -> bool:
    kinds = _kinds(column, rows)
    return kinds[wanted] > kinds.total() / 2


def _is_typed(column: int, rows: list[Row]) -> bool:
    """Whether the column holds numbers, amounts or dates, and nearly all of one kind."""
    kinds = _kinds(column, rows)
    return any(name != TEXT and count > 0.6 * kinds.total() for name, count in kinds.items())


def _share_of_fields(column: int, rows: list[Row]) -> float:
    return sum(is_field_name(row[column].text) for row in rows if column < len(row)) / len(rows)
