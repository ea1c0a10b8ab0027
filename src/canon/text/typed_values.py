"""The typed value of a short answer: a date, a duration or an amount."""

import re

from canon.text.quantities import Date, Value, as_dates, values

_PERIODS = {
    "second": "PT{}S",
    "minute": "PT{}M",
    "hour": "PT{}H",
    "day": "P{}D",
    "week": "P{}W",
    "month": "P{}M",
    "year": "P{}Y",
    "business day": "{} business days",  # ISO 8601 has no form for these.
}
_WORDS_BESIDE_A_VALUE = 3


def value_of(answer: str, answer_type: str = "text") -> str | None:
    """A date or a duration in ISO 8601, or a number with its unit. None unless the answer states just one.

    With no type given, the answer has to be little more than that value.
    """
    typed = [(value, *_typed(value, answer_type)) for value in values(answer)]
    found = {text: value for value, kind, text in typed if answer_type in (kind, "text")}
    if len(found) != 1:
        return None
    [(text, value)] = found.items()
    if answer_type != "text":
        return text
    before, after = (len(re.findall(r"\w+", rest)) for rest in (answer[: value.start], answer[value.end :]))
    is_measured = isinstance(value, Date) or value.measure
    is_alone = before + after <= _WORDS_BESIDE_A_VALUE if is_measured else before == 0 and after <= 1
    return text if is_alone else None


def _typed(value: Value, wanted: str) -> tuple[str, str | None]:
    """03/04/2024 may be either of two days, so it has no value."""
    if isinstance(value, Date):
        return "date", None if value.ambiguous or not value.year else str(value)
    if value.unit in _PERIODS:
        return "duration", _PERIODS[value.unit].format(f"{value.value.normalize():f}")
    is_year = wanted == "date" and as_dates(value)
    return "date" if is_year else "amount", str(value)
