"""Telling corrections from cells that were sorted or shifted without the rest of their rows."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from canon.interfaces.spreadsheet.grid import LABELS
from canon.record.claims import Status
from canon.record.review import ReviewState

_COMMONPLACE = {"", "yes", "no", *Status, *ReviewState, *(label.casefold() for label in LABELS.values())}
"""Texts that two rows may well swap when both are corrected."""


class ColumnCell(NamedTuple):
    place: str
    written: str
    returned: str
    """The very same as `written` if it was not changed."""


def moved_cells(column: Sequence[ColumnCell]) -> list[ColumnCell]:
    """The changed cells that hold another row's text, if the column looks moved and not corrected."""
    if shifted := _shifted(column):
        return shifted
    changed = [cell for cell in column if cell.returned != cell.written]
    vacated, moved = Counter(cell.written for cell in changed), []
    for cell in changed:
        if vacated[cell.returned]:
            vacated[cell.returned] -= 1
            moved.append(cell)
    if len(moved) < 2 or 2 * len(moved) <= len(changed):
        return []
    written = Counter(cell.written for cell in column)
    telling = [cell for cell in moved if cell.returned.casefold().rstrip(".") not in _COMMONPLACE]
    has_unique_texts = sum(written[cell.returned] == 1 for cell in telling) > 1
    is_shuffled = bool(telling) and len(moved) == len(changed)
    corrected = set(changed) - set(moved)
    is_sorted = _is_in_order([cell.returned for cell in column if cell not in corrected])
    return moved if has_unique_texts or is_shuffled or is_sorted else []


def _shifted(column: Sequence[ColumnCell]) -> list[ColumnCell]:
    """Two neighbours that each hold what only the next row had, or the one before, as after deleting a cell."""
    written = Counter(cell.written for cell in column)
    for cells in (column, column[::-1]):
        for three in zip(cells, cells[1:], cells[2:], strict=False):
            taken = [cell.returned for cell, other in pairwise(three) if cell.written != cell.returned == other.written]
            if sum(written[text] == 1 and text.casefold().rstrip(".") not in _COMMONPLACE for text in taken) == 2:
                return list(three[:2])
    return []


def _is_in_order(texts: list[str]) -> bool:
    """Up or down, as a spreadsheet program sorts: it ignores case and most punctuation, and puts empty cells last."""
    keys = [re.sub(r"[^\w ]", "", text.casefold()) for text in texts if text]
    is_monotonic = all(a <= b for a, b in pairwise(keys)) or all(a >= b for a, b in pairwise(keys))
    return is_monotonic and all(texts[: len(keys)])
