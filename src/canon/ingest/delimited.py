"""Rows of delimited text, for documents and questions files alike."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from canon.ingest.skipped import SkipError, SkipReason

_DELIMITERS = "\t;,|"
_DECLARED = re.compile(r"\"?sep=(.)\"?[ \t]*\r?\n", re.IGNORECASE)


def delimited(text: str, delimiter: str | None = None) -> list[list[str]]:
    """The rows of CSV text. Unless given or declared, the delimiter is the one that gives the most even table."""
    text = text.removeprefix("\ufeff")
    if declared := _DECLARED.match(text):
        text, delimiter = text[declared.end() :], declared[1]
    csv.field_size_limit(2**31 - 1)
    delimiter = delimiter or max(_DELIMITERS, key=lambda candidate: _evenness(text[:200_000], candidate))
    try:
        return list(_rows(text, delimiter, strict=True))
    except csv.Error:
        rows = list(_rows(text, delimiter))
    # A stray quote is harmless inside one line. Left open, it would swallow the rows after it.
    if text.count('"') % 2 and any("\n" in cell or "\r" in cell for row in rows for cell in row):
        raise SkipError(SkipReason.DAMAGED, 'a quoted cell is not closed; double each " that is part of a cell')
    return rows


def _rows(text: str, delimiter: str, strict: bool = False) -> Iterator[list[str]]:
    for row in csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=strict):
        yield [cell.strip() for cell in row]


def _evenness(text: str, delimiter: str) -> int:
    widths = Counter(len(row) for row in islice(_rows(text, delimiter), 200) if len(row) > 1)
    return max(widths.values(), default=0)
