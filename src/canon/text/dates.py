"""The dates that a text states, however they are written. The names of months in other languages come from ICU."""

import datetime
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import NamedTuple

_LANGUAGES = ("en", "de", "fr", "es", "it", "pt", "nl", "sv", "da", "nb", "fi", "pl", "cs", "ro", "tr", "ru")
_UNITS = "first second third fourth fifth sixth seventh eighth ninth"
_TEENS = "tenth eleventh twelfth thirteenth fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth"
_ORDINAL_WORDS = [*_UNITS.split(), *_TEENS.split(), *(f"twenty-{unit}" for unit in _UNITS.split())]
ORDINALS = {word: number for number, word in enumerate([*_ORDINAL_WORDS, "thirtieth", "thirty-first"], 1)}
ORDINAL = "|".join(word.replace("-", r"[\s-]") for word in reversed(ORDINALS))

_DAY = rf"(?P<day>\d\d?|{ORDINAL})(?:\s?(?:s\s?t|n\s?d|r\s?d|t\s?h|er|º|°)\b|\.)?(?:\s\(\d\d?\w\w\))?"
_MONTH = r"(?P<month>[^\W\d_]{3,12})\.?"
_YEAR = r"(?P<year>[12]\d{3})"
_GAP = r"[\s,_]{0,9}"
_FORMS = [
    re.compile(rf"(?:(?<![^\W_年月])|(?<=\bof))(?<!\d[.,/-]){form}(?![.,/]?\d)", re.IGNORECASE)
    for form in (
        rf"{_YEAR}\s?[-/.年]\s?(?P<month>\d\d?)\s?[-/.月]\s?(?P<day>\d\d?)日?",
        rf"(?P<day>\d\d?)(?P<mark>[-/.])(?P<month>\d\d?)(?P=mark){_YEAR}",
        r"(?P<day>\d\d?)/(?P<month>\d\d?)/(?P<year>\d\d)",
        rf"(?P<day>\d\d?)-{_MONTH}-(?P<year>\d\d|\d{{4}})",
        rf"{_DAY}{_GAP}(?:day{_GAP})?(?:(?:of|de)\b{_GAP})?{_MONTH}{_GAP}(?:(?:of|de|in the year)\s)?{_YEAR}",
        rf"{_MONTH}{_GAP}(?:the\s)?{_DAY}{_GAP}(?<!\d){_YEAR}",
        rf"{_MONTH}{_GAP}(?:of\s)?{_YEAR}",
    )
]
_HAS_A_YEAR = re.compile(r"[12]\d{3}|[/-]\d\d\b")
_STATED_ORDER = re.compile(r"\b(dd[./-]mm|mm[./-]dd)[./-]yy", re.IGNORECASE)
_FIRST_YEAR = 1960
"""Of the hundred that a year in two digits may mean."""


class WrittenDate(NamedTuple):
    readings: tuple[str, ...]
    """In ISO 8601, to the day or the month. 03/04/2025 has two, of which the first is the day-first one."""
    start: int
    end: int
    day_first: bool | None = None
    """Of a date in digits that can be read in only one order."""


def dates(text: str) -> list[WrittenDate]:
    found = []
    for form in _FORMS if _HAS_A_YEAR.search(text) else ():
        for date in _matches(form, text):
            found.append(date)
            text = text[: date.start] + "\0" * (date.end - date.start) + text[date.end :]
    return sorted(found, key=lambda date: date.start)


def is_day_first(text: str) -> bool | None:
    """The order of a document's dates in digits: as it says, as its other such dates show, or as it spells one out."""
    if said := {order[:2].lower() == "dd" for order in _STATED_ORDER.findall(text)}:
        return said.pop() if len(said) == 1 else None
    found = dates(text)
    settled = {date.readings[0] for date in found if len(date.readings) == 1}
    orders = {date.day_first for date in found if date.day_first is not None}
    for either in (date.readings for date in found if len(date.readings) == 2):
        orders |= {reading == either[0] for reading in either if reading in settled}
    return orders.pop() if len(orders) == 1 else None


def ordinal(word: str) -> int:
    return int(word) if word.isdecimal() else ORDINALS["-".join(word.lower().split())]


def _matches(form: re.Pattern[str], text: str) -> Iterator[WrittenDate]:
    for match in form.finditer(text):
        parts = match.groupdict()
        year, name = int(parts["year"]), parts["month"]
        year = _FIRST_YEAR + (year - _FIRST_YEAR) % 100 if year < 100 else year
        month = int(name) if name.isdecimal() else _months().get(name.casefold(), 0)
        if "day" not in parts:
            if month and (name[0].isupper() or len(name) > 4):
                yield WrittenDate((f"{year}-{month:02}",), *match.span())
            continue
        day = ordinal(parts["day"])
        has_two_orders = name.isdecimal() and match.start("day") < match.start("year") and day != month
        ours, other = _iso(year, month, day), _iso(year, day, month) if has_two_orders else None
        if readings := tuple(filter(None, (ours, other))):
            yield WrittenDate(readings, *match.span(), bool(ours) if has_two_orders and len(readings) == 1 else None)


def _iso(year: int, month: int, day: int) -> str | None:
    with suppress(ValueError):
        return datetime.date(year, month, day).isoformat()
    return None


@cache
def _months() -> dict[str, int]:
    from icu4py.messageformat import MessageFormat

    found = {"sept": 9}
    for language in reversed(_LANGUAGES):
        for pattern in ("MMMM", "MMM") if language == "en" else ("MMMM",):
            form = MessageFormat(f"{{day,date,{pattern}}}", language)
            found |= {form.format({"day": datetime.date(2001, month, 15)}).casefold(): month for month in range(1, 13)}
    return found
