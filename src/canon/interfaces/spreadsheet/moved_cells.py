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


def _is_in_order(texts: list[str]) -> bool:
    """Up or down, as a spreadsheet program sorts: it ignores case and most punctuation, and puts empty cells last."""
    keys = [re.sub(r"[^\w ]", "", text.casefold()) for text in texts if text]
    is_monotonic = all(a <= b for a, b in pairwise(keys)) or all(a >= b for a, b in pairwise(keys))
    return is_monotonic and all(texts[: len(keys)])
