"""A table as passages: one for each row, with every value after the name of its column."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, repeat

from canon.core.settings import settings
from canon.ingest.cells import Row
from canon.ingest.layout import Part
from canon.ingest.skipped import NO_EVIDENCE, Reason, SkipError, check_size
from canon.record.documents import BlockKind

_NUMBER = re.compile(r"[\W\d]*\d[\W\d]*")
_YEAR = re.compile(r"(?:19|20)\d\d")
_MAX_NAME_CHARS = 120
_TITLE_LEVEL = 8
_OF_RESULTS = {"other_citations", "span_start", "span_end", "claim_id"}
"""Columns of the sheets that `--out` writes."""


def table(rows: list[Row], has_header: bool | None = None) -> Iterator[Part]:
    """Sparse rows above the header are its title. If `has_header` is None, the rows' look decides."""
    rows = [[" ".join(cell.split()) for cell in row] for row in rows if any(row)]
    if not rows:
        return
    if _OF_RESULTS.issubset(rows[0]):
        raise SkipError(Reason.OWN_OUTPUT, NO_EVIDENCE)
    first = _first_row(rows)
    if title := " ".join(" ".join(filter(None, row)) for row in rows[:first]):
        yield Part(BlockKind.HEADING if len(title) < 200 else BlockKind.PARAGRAPH, title, _TITLE_LEVEL)
    rows = rows[first:]
    has_header = max(map(_filled, rows[:2])) > 2 if has_header is None else has_header
    names = rows.pop(0) if has_header and len(rows) > 1 and _is_header(rows[0]) else []
    size, limit = 0, settings().max_document_bytes
    for row in rows:
        cells = (
            f"{name}: {cell}" if name else cell
            for name, cell in zip(chain(names, repeat("")), row, strict=False)
            if cell
        )
        yield Part(BlockKind.ROW, text := " | ".join(cells))
        if (size := size + len(text)) > limit:
            check_size(size)


def _first_row(rows: list[Row]) -> int:
    usual = Counter(map(_filled, rows)).most_common(1)[0][0]
    first = next(at for at, row in enumerate(rows) if _filled(row) > usual // 2)
    top, *below = rows[first : first + 3]
    names_follow = len(below) == 2 and _is_header(below[0]) and not _is_header(below[1])
    return first + 1 if names_follow and _filled(top) < _filled(below[0]) else first


def _filled(row: Row) -> int:
    return len(row) - row.count("")


def _is_header(row: Row) -> bool:
    return all(len(cell) <= _MAX_NAME_CHARS and (_YEAR.fullmatch(cell) or not _NUMBER.fullmatch(cell)) for cell in row)
