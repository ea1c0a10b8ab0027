"""The list of results as CSV. No cell is ever read as a formula."""

import csv
import io
import re

from canon.core.seals import sealed
from canon.interfaces.spreadsheet.rows import WIDTHS, Cell, Key, rows
from canon.review.results import Reviewed
from canon.store.run import StoredRun

_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r\n]")


def csv_bytes(run: StoredRun) -> bytes:
    """The seal follows the last row's key."""
    text, reviewed = io.StringIO(newline=""), Reviewed(run)
    writer = csv.DictWriter(text, list(WIDTHS), quoting=csv.QUOTE_NONNUMERIC)
    writer.writeheader()
    writer.writerows({name: _defused(cell) for name, cell in row.cells.items()} for row in rows(reviewed))
    content = text.getvalue().encode("utf-8-sig")  # Excel takes a file without a BOM for ANSI.
    if (start := content.rfind(f'"{Key.of(reviewed)}'.encode())) < 0:
        return content
    end = content.index(b'"', start + 1)
    return sealed(content[:end] + b" ", content[end:])


def _defused(cell: Cell) -> Cell:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def undefused(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text, 1) else text
