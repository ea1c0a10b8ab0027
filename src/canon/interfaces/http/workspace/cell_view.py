"""What the page is told of one cell."""

from datetime import date
from functools import lru_cache

from canon.core.records import Json
from canon.record.values import Amount, Period, parsed
from canon.store.cells import Cell

_MONTH_SECONDS = 365.25 / 12 * 86_400


def cell_view(cell: Cell) -> dict[str, Json]:
    return {
        "step": cell.step,
        "status": cell.status,
        "answer": cell.answer if cell.uses == "answer" or cell.question is None else None,
        "value": cell.value,
        "position": cell.position,
        "confidence": cell.confidence,
        "doubt": cell.doubt,
        "measure": _measure(cell.value) if cell.value else None,
        "silence": cell.silence,
        "gap_label": cell.gap_label,
        "is_suggested": bool(cell.to_confirm and cell.to_confirm.suggested),
        "is_possible": cell.is_possible,
        "state": cell.state,
    }


@lru_cache(maxsize=4096)
def _measure(value: str) -> tuple[str, float] | None:
    """A unit and a number to sort by. Only numbers of one unit compare."""
    match parsed(value):
        case date() as day:
            return "date", day.toordinal()
        case Period(months, seconds):
            return "duration", float(months) * _MONTH_SECONDS + float(seconds)
        case Amount(number, unit):
            return unit, float(number)
    return None
