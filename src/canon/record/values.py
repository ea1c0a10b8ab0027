"""A result's `value`, read back from its standard form: `2024-03-01`, `P1Y6M`, `10 business days` or `500 EUR`."""

import re
from contextlib import suppress
from datetime import date
from decimal import Decimal
from typing import NamedTuple

_N = r"(-?\d{1,40}(?:\.\d{1,40})?)"
_PERIOD = re.compile(rf"P(?:{_N}Y)?(?:{_N}M)?(?:{_N}W)?(?:{_N}D)?(?:T(?:{_N}H)?(?:{_N}M)?(?:{_N}S)?)?")
_PERIOD_UNITS = ("year", "month", "week", "day", "hour", "minute", "second")
_AMOUNT = re.compile(rf"{_N}(?: (.+))?")
_MONTHS = "January February March April May June July August September October November December"
DAY = 86_400


class Period(NamedTuple):
    """Months have no fixed length, so they are kept apart from the rest."""

    months: Decimal
    seconds: Decimal

    def __str__(self) -> str:
        (years, months), (days, seconds) = divmod(self.months, 12), divmod(self.seconds, DAY)
        hours, seconds = divmod(seconds, 3600)
        whole, part = (
            "".join(f"{count.normalize():f}{letter}" for count, letter in counts if count)
            for counts in (((years, "Y"), (months, "M"), (days, "D")), ((hours, "H"), (seconds, "S")))
        )
        return f"P{whole}T{part}" if part else f"P{whole or '0D'}"


class Amount(NamedTuple):
    """Business days are an amount too, as only a calendar of holidays could make a period of them."""

    number: Decimal
    unit: str

    def __str__(self) -> str:
        return f"{self.number.normalize():f} {self.unit}".strip()


Value = date | Period | Amount


def parsed(value: str) -> Value | None:
    """None for a date that names no day."""
    if period := _PERIOD.fullmatch(value):
        years, months, weeks, days, hours, minutes, seconds = (Decimal(part or 0) for part in period.groups())
        return Period(12 * years + months, (7 * weeks + days) * DAY + 3600 * hours + 60 * minutes + seconds)
    if amount := _AMOUNT.fullmatch(value):
        return Amount(Decimal(amount[1]), amount[2] or "")
    with suppress(ValueError):
        return date.fromisoformat(value)
    return None


def in_words(value: str) -> str:
    """`1 March 2024`, `1 year 6 months`, `1,000,000 EUR`."""
    if period := _PERIOD.fullmatch(value):
        counts = zip(period.groups(), _PERIOD_UNITS, strict=True)
        return " ".join(f"{count} {unit}{'' if count == '1' else 's'}" for count, unit in counts if count)
    found = parsed(value)
    if isinstance(found, date):
        return f"{found.day} {_MONTHS.split()[found.month - 1]} {found.year}"
    return f"{found.number.normalize():,f} {found.unit}" if isinstance(found, Amount) and found.unit else value
