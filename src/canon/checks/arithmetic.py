"""The calculator that a reader may call, and that the checks run again. What it gives for a request never changes."""

from datetime import date
from decimal import Decimal

from canon.core.records import Json
from canon.record.values import DAY, Amount, Period, Value, in_words, parsed


class _LackingError(Exception):
    """What it would take to go on. The words enter the chain, so they repeat nothing of a document."""


def calculate(request: Json) -> Json:
    return _add_up(request["terms"]) if request.get("operation") == "sum" else _subtract(request)


def _subtract(request: Json) -> Json:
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


def _add_up(terms: list[list[str]]) -> Json:
    """From left to right. Each term is a sign and a value in its standard form."""
    try:
        total = _whole(terms[0][1])
        for sign, value in terms[1:]:
            total = _combined(total, 1 if sign == "+" else -1, _whole(value))
    except _LackingError as error:
        return {"lacking": str(error)}
    if isinstance(total, Period) and min(total) < 0:
        return {"lacking": "a date to count from" if max(total) > 0 else "a result that is not below zero"}
    written = " ".join(f"{sign} {in_words(value)}" for sign, value in terms).removeprefix("+ ")
    return {"value": str(total), "working": f"{written} = {in_words(str(total))}"}


def _whole(value: str) -> Value:
    if (found := parsed(value)) is None:
        raise _LackingError("the day of a date")
    return found


def _combined(a: Value, sign: int, b: Value) -> Value:
    match a, b:
        case date(), Period():
            return _shifted(a, sign, b)
        case Period(), date() if sign > 0:
            return _shifted(b, sign, a)
        case date(), date() if sign < 0:
            return Period(Decimal(0), Decimal((a - b).days * DAY))
        case Period(), Period():
            return Period(a.months + sign * b.months, a.seconds + sign * b.seconds)
        case Amount(), Amount() if a.unit == b.unit:
            return Amount(a.number + sign * b.number, a.unit)
    if any(isinstance(side, Amount) and side.unit.startswith("business") for side in (a, b)):
        raise _LackingError("a calendar of business days")
    raise _LackingError("values in units that go together")


def _shifted(day: date, sign: int, by: Period) -> date:
    """A month after 31 January is the last day of February."""
    from dateutil.relativedelta import relativedelta

    if by.months % 1 or by.seconds % DAY:
        raise _LackingError("a period of whole months or days")
    try:
        return day + sign * relativedelta(months=int(by.months), days=int(by.seconds // DAY))
    except (ValueError, OverflowError) as error:
        raise _LackingError("a result within the calendar") from error
