"""The tables that share one sheet or CSV file, below and beside each other."""

from collections.abc import Iterator
from itertools import groupby, pairwise

from canon.ingest.cells import TEXT, Row, filled, is_field_name, kind
from canon.ingest.layout import Part
from canon.ingest.table_headers import SAMPLE_ROWS, continues_header, could_be_header, heads_typed_columns, is_bold
from canon.ingest.tables import TITLE_LEVEL, table
from canon.record.documents import BlockKind

_UNTITLED = Part(BlockKind.HEADING, "Another table", TITLE_LEVEL)


def sheet_tables(rows: list[Row]) -> Iterator[Part]:
    """`rows` have one width, and include the empty ones."""
    has_title, is_first = False, True
    for cells in (
        block
        for side in _split_horizontally(rows)
        for band in _split_vertically(side)
        for block in _split_horizontally(band)
    ):
        parts = table(cells, has_header=True)
        if first := next(parts, None):
            if has_title and first.kind is not BlockKind.HEADING:
                yield _UNTITLED  # Or its rows would stand under the title of the table before.
            # A title and a few lines such as `Made by | Ann` introduce the table below.
            is_preamble = is_first and len(cells) < 6 and max(len(filled(row)) for row in cells) <= 2 < len(rows[0])
            has_title, is_first = first.kind is BlockKind.HEADING and not is_preamble, False
            yield first
            yield from parts


def _split_vertically(rows: list[Row]) -> Iterator[list[Row]]:
    """A table ends where another header stands out: after an empty row, after a title, or in bold."""
    current: list[Row] = []
    waiting: list[Row] = []  # Lone cells, which are the next table's title or this one's section rows.
    after_gap = False
    for at, row in enumerate(rows):
        if (width := len(filled(row))) < 2:
            after_gap |= not width
            if width:
                waiting.append(row)
            continue
        stands_out = after_gap or waiting or (current and is_bold(row) and not is_bold(current[-1]))
        if stands_out and current and _is_new_header(row, current, rows[at + 1 : at + SAMPLE_ROWS], after_gap):
            yield current
            current = []
        current += [*waiting, row]
        waiting, after_gap = [], False
    if after_gap and current:
        yield current
        current = []
    yield current + waiting


def _is_new_header(row: Row, before: list[Row], after: list[Row], after_gap: bool) -> bool:
    if not after or not filled(after[0]):
        after = after[1:] if sum(len(filled(other)) > 1 for other in before[:SAMPLE_ROWS]) == 1 else []
    after = _until_gap(after)
    head, *body = [other for other in before[:SAMPLE_ROWS] if len(filled(other)) > 1] or [[]]
    if not head or not after or not could_be_header(row, after):
        return False
    if [cell.text for cell in row] == [cell.text for cell in head]:
        return after_gap
    if not body:
        return len(filled(head)) < len(filled(row)) and not continues_header(head, row, after)
    if is_bold(row) and not is_bold(after[0]) and (after_gap or not is_bold(body[-1])):
        return all(kind(cell.text) == TEXT for cell in filled(row)) or heads_typed_columns(row, after)
    if heads_typed_columns(row, body) and heads_typed_columns(row, after):
        has_title_only = [at for at, other in enumerate(before[:SAMPLE_ROWS]) if len(filled(other)) == 1] == [0]
        return len(after) == 1 or after_gap or has_title_only or _share_of_fields([row]) > 0
    is_wider = after_gap and any(
        cell.text and not any(other[at].text for other in (head, *body)) for at, cell in enumerate(row)
    )
    is_worded = _share_of_fields([row]) >= 0.5 and _share_of_fields(body) < 0.25
    is_retyped = (heads_typed_columns(row, after) or heads_typed_columns(row, body)) and not _has_same_kinds(
        body, after
    )
    return after_gap and (is_wider or is_worded or is_retyped)


def _until_gap(rows: list[Row]) -> list[Row]:
    end = next((at for at, row in enumerate(rows) if not filled(row)), len(rows))
    return rows[:end]


def _has_same_kinds(first: list[Row], second: list[Row]) -> bool:
    return all(not a or not b or a & b for a, b in zip(_kinds(first), _kinds(second), strict=True))


def _kinds(rows: list[Row]) -> list[set[str]]:
    return [{kind(cell.text) for cell in column} - {""} for column in zip(*rows, strict=True)]


def _share_of_fields(rows: list[Row]) -> float:
    cells = [cell for row in rows for cell in filled(row)]
    return sum(is_field_name(cell.text) for cell in cells) / len(cells)


def _split_horizontally(rows: list[Row]) -> Iterator[list[Row]]:
    """An empty column parts two tables, unless it only spaces out one."""
    wide = [row for row in rows if len(filled(row)) > 1]
    used = [any(row[at].text for row in wide) for at in range(len(wide[0]))] if wide else []
    runs = [[at for at, _ in run] for is_used, run in groupby(enumerate(used), lambda pair: pair[1]) if is_used]
    cuts = [right[0] for left, right in pairwise(runs) if _are_two_tables(wide, left, right)]
    if not cuts:
        yield rows
        return
    for start, end in pairwise([0, *cuts, len(used)]):
        yield [row[start:end] for row in rows]


def _are_two_tables(rows: list[Row], *sides: list[int]) -> bool:
    left, right = ([cells for row in rows if filled(cells := row[side[0] : side[-1] + 1])] for side in sides)
    if min(map(len, sides)) < 2 or min(len(left), len(right)) < 2:
        return False
    left_kinds, right_kinds = _kinds(left[1:][-SAMPLE_ROWS:]), _kinds(right[1:][-SAMPLE_ROWS:])
    shares_names = {cell.text for cell in filled(left[0])} & {cell.text for cell in filled(right[0])}
    starts_anew = left_kinds[0] == right_kinds[0] == {TEXT} and TEXT not in left_kinds[-1] | right_kinds[-1]
    is_keyed = right_kinds[0] == {TEXT} or left[0][0].text == right[0][0].text
    return starts_anew or (is_keyed and (len(left) != len(right) or bool(shares_names)))
