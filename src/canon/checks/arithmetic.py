"""The calculator that a reader may call, and that the checks run again."""

from datetime import date
from decimal import Decimal

from canon.core.records import Json


def subtract(request: Json) -> Json:
    """In the smaller of the two units; for dates, in days."""
    a, b = request["operands"]
    if "date" in a:
        gap, unit = Decimal((date.fromisoformat(a["date"]) - date.fromisoformat(b["date"])).days), "day"
    else:
        finer = min(a, b, key=lambda operand: Decimal(operand["scale"]))
        x, y = (Decimal(side["amount"]) * Decimal(side["scale"]) / Decimal(finer["scale"]) for side in (a, b))
        gap, unit = x - y, finer["unit"]
    plural = "s" if abs(gap) != 1 and len(unit) > 2 and unit.islower() else ""
    return {
        "difference": f"{round(abs(gap), 6).normalize():,f} {unit}{plural}".strip(),
        "larger": "first" if gap > 0 else "second" if gap else "neither",
    }
