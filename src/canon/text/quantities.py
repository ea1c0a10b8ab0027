"""The amounts and dates that a text states. Digits are read in any language, words in English.

Released checks judge by this code, so what it gives for a text never changes. Build on it in another file.
"""

import datetime
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from enum import Enum

_ONES = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_MONTH_NAMES = "january february march april may june july august september october november december"

_SMALL = {word: n for n, word in enumerate(_ONES.split())} | {w: 10 * n for n, w in enumerate(_TENS.split(), 2)}
_SCALES = {"hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}
_MONEY_SCALES = {"k": 10**3, "m": 10**6, "mn": 10**6, "bn": 10**9}
_MONTHS = {name[:n]: month for month, name in enumerate(_MONTH_NAMES.split(), 1) for n in (3, 4, None)}

_UNITS: dict[str, tuple[str, int | str, str]] = {
    # unit: what it measures, its size in that, and its other spellings
    "second": ("time", 1, "sec"),
    "minute": ("time", 60, "min"),
    "hour": ("time", 3600, "hr h"),
    "day": ("time", 86_400, ""),
    "week": ("time", 604_800, ""),
    "month": ("months", 1, ""),
    "year": ("months", 12, "yr"),
    "business day": ("business days", 1, ""),
    "%": ("share", 1, "percent"),
    "USD": ("USD", 1, "$ us$ dollar"),
    "EUR": ("EUR", 1, "€ euro"),
    "GBP": ("GBP", 1, "£ pound"),
    "JPY": ("JPY", 1, "¥ yen"),
    "CHF": ("CHF", 1, "franc"),
    "mg": ("mass", "0.001", "milligram"),
    "g": ("mass", 1, "gram"),
    "kg": ("mass", 1000, "kilogram kilo"),
    "mm": ("length", "0.001", "millimetre millimeter"),
    "cm": ("length", "0.01", "centimetre centimeter"),
    "m": ("length", 1, "metre meter"),
    "km": ("length", 1000, "kilometre kilometer"),
    "mile": ("length", "1609.344", ""),
    "MB": ("data", 1, "megabyte"),
    "GB": ("data", 1000, "gigabyte"),
    "TB": ("data", 10**6, "terabyte"),
}
_SPELLINGS = {name: unit for unit, (*_, others) in _UNITS.items() for name in (unit.lower(), *others.split())}
_SPELLINGS |= {"per cent": "%", "working day": "business day", "calendar day": "day", "calendar month": "month"}
_ROUGH_SECONDS = {"time": 1, "months": 2_629_800, "business days": 120_960}
_NOT_COUNTED = "a an and are as at but by for from in is of on or per than that the to was were when which with"

_SCALE = "|".join(_SCALES)
_BELOW_100 = (
    rf"(?:(?:{'|'.join(_TENS.split())})(?:[- ](?:{'|'.join(_ONES.split()[1:10])}))?|{_ONES.replace(' ', '|')})\b"
)
_IN_WORDS = rf"\b{_BELOW_100}(?:\s(?:{_SCALE})\b(?:(?:\sand)?\s{_BELOW_100})?)*"
_DIGITS = r"\d{1,3}(?:['’\u00a0\u202f\u2009]\d{3})+(?:[.,]\d+)?|\d+(?:[.,]\d+)*|(?<![^\s(=<>])\.\d+"
_IN_DIGITS = rf"(?:(?<![^\s(])[-−])?(?:{_DIGITS})(?:\s(?:{_SCALE})\b)?"
_CURRENCY = r"us\$|[$€£¥]|\b(?:usd|eur|gbp|jpy|chf)"

NUMERAL = re.compile(f"{_IN_DIGITS}|{_IN_WORDS}", re.IGNORECASE)
"""One number, in digits or words, without its unit."""

_AMOUNT = re.compile(
    rf"(?:(?P<currency>{_CURRENCY})\s?|(?<![a-z\d])(?<![a-z]-)(?<!\d[.,]))(?P<numeral>{NUMERAL.pattern})"
    rf"(?(currency)(?P<scale>{'|'.join(_MONEY_SCALES)})?\b|(?:st\b|nd\b|rd\b|th\b)?)"
    rf"(?:\s?\((?:{NUMERAL.pattern})\))?",
    re.IGNORECASE,
)
_UNIT = re.compile(r"\)?[\s-]?(per cent\b|(?:business|working|calendar)\s[a-z]+|[%$€£¥]|[^\W\d_]+)", re.IGNORECASE)

_DIGIT = re.compile(r"\d")
_DAY = r"(?P<day>\d{1,2})(?:st|nd|rd|th)?"
_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})\b\.?"
_YEAR = r"(?P<year>\d{4})"
_DATES = [
    re.compile(rf"(?<![a-z\d])(?<!\d[.,/-]){form}(?![.,]?\d)", re.IGNORECASE)
    for form in (
        rf"{_YEAR}[-/.年](?P<month>\d\d?)[-/.月](?P<day>\d\d?)日?",
        rf"(?P<day>\d\d?)[-/.](?P<month>\d\d?)[-/.]{_YEAR}",
        rf"{_DAY}\.?[\s-](?:day\s)?(?:of\s)?{_MONTH},?[\s-]{_YEAR}",
        rf"{_MONTH}\s{_DAY},?\s{_YEAR}",
        rf"{_MONTH},?\s(?:of\s)?{_YEAR}",
        rf"{_DAY}\s(?:of\s)?(?-i:(?=[A-Z])){_MONTH}(?<!\.)",
        rf"(?-i:(?=[A-Z])){_MONTH}\s{_DAY}\b",
    )
]


class Match(Enum):
    """How one value stands to another."""

    SAME = "same"
    CLOSE = "close"
    """Neither the same nor at odds: 30 days and a month, or March 2024 and 3 March 2024."""
    DIFFERENT = "different"
    UNRELATED = "unrelated"
    """They measure different things."""


@dataclass(frozen=True, slots=True)
class Quantity:
    value: Decimal
    unit: str
    """A known unit ("day", "%", "EUR"), else the word that follows in the singular ("car"), else empty."""
    start: int
    end: int
    """In characters. The range takes in a known unit, and no other."""

    @property
    def measure(self) -> str | None:
        """What a known unit measures. Quantities of one measure convert exactly."""
        return _UNITS[self.unit][0] if self.unit in _UNITS else None

    @property
    def size(self) -> Decimal:
        """The value in the base unit of its measure."""
        return self.value * Decimal(_UNITS[self.unit][1]) if self.measure else self.value

    def __str__(self) -> str:
        return f"{self.value.normalize():f} {self.unit if self.measure else ''}".strip()


@dataclass(frozen=True, slots=True)
class Date:
    year: int | None
    month: int
    day: int | None
    start: int
    end: int
    ambiguous: bool = False
    """Written like 03/04/2024: it is read day first, and may mean month first."""

    @property
    def value(self) -> datetime.date | None:
        """None unless the text names one day beyond doubt."""
        if self.year and self.month and self.day and not self.ambiguous:
            return datetime.date(self.year, self.month, self.day)
        return None

    def readings(self) -> Sequence[tuple[int | None, ...]]:
        return [(self.year, self.month, self.day), (self.year, self.day, self.month)][: 1 + self.ambiguous]

    def __str__(self) -> str:
        return "-".join(f"{part:02}" for part in self.readings()[0] if part)


Value = Quantity | Date


def values(text: str) -> list[Value]:
    """In the order of the text. Digits inside a name (B12, COVID-19) and a "one" that measures nothing are left out."""
    found: list[Value] = []
    for form in _DATES if _DIGIT.search(text) else ():
        for match in form.finditer(text):
            if date := _date(match):
                found.append(date)
                text = text[: date.start] + "\0" * (date.end - date.start) + text[date.end :]
    return sorted([*found, *_quantities(text)], key=lambda value: value.start)


def compare(a: Value, b: Value) -> Match:
    """The same whichever comes first. A number with no known unit is compared by its value alone."""
    if isinstance(a, Quantity) and isinstance(b, Quantity):
        return _compare_quantities(a, b)
    ours, theirs = as_dates(a), as_dates(b)
    if not ours or not theirs:
        return Match.UNRELATED
    if set(ours) & set(theirs):
        return Match.SAME
    fits = (all(p == q or None in (p, q) for p, q in zip(x, y, strict=True)) for x in ours for y in theirs)
    return Match.CLOSE if any(fits) else Match.DIFFERENT


def _compare_quantities(a: Quantity, b: Quantity) -> Match:
    if not a.measure or not b.measure:
        if a.value == b.value:
            return Match.SAME
        return Match.UNRELATED if a.measure or b.measure else Match.DIFFERENT
    if a.measure == b.measure:
        return Match.SAME if a.size == b.size else Match.DIFFERENT
    if a.measure in _ROUGH_SECONDS and b.measure in _ROUGH_SECONDS:
        x, y = a.size * _ROUGH_SECONDS[a.measure], b.size * _ROUGH_SECONDS[b.measure]
        return Match.CLOSE if abs(x - y) * 11 <= max(x, y) else Match.DIFFERENT
    return Match.UNRELATED


def as_dates(value: Value) -> Sequence[tuple[int | None, ...]]:
    if isinstance(value, Date):
        return value.readings()
    is_year = not value.measure and 1000 <= value.value < 3000 and value.end - value.start == 4
    return [(int(value.value), None, None)] if is_year else []


def _date(match: re.Match[str]) -> Date | None:
    parts = match.groupdict()
    year, day = (int(parts[name]) if name in parts else None for name in ("year", "day"))
    month = int(parts["month"]) if parts["month"].isdecimal() else _MONTHS.get(parts["month"].casefold(), 0)
    either_order = parts["month"].isdecimal() and match.start("day") < match.start("year")
    if either_order and day and month > 12:
        month, day = day, month
    with suppress(ValueError):
        datetime.date(2000 if year is None else year, month, 1 if day is None else day)
        return Date(year, month, day, *match.span(), ambiguous=either_order and month != day and (day or 0) <= 12)
    return None


def _quantities(text: str) -> Iterator[Quantity]:
    for match in _AMOUNT.finditer(text):
        value, end = _number(match["numeral"].casefold()), match.end()
        if value is None:
            continue
        unit = ""
        if match["currency"]:
            unit = _SPELLINGS[match["currency"].casefold()]
            value *= _MONEY_SCALES.get((match["scale"] or "").casefold(), 1)
        elif following := _UNIT.match(text, end):
            word = " ".join(following[1].casefold().split())
            unit = "" if word in _NOT_COUNTED.split() else word.removesuffix("s")
            if unit in _SPELLINGS and word != "ms":
                unit, end = _SPELLINGS[unit], following.end()
            elif unit in _UNITS:
                unit = word
        if match[0].casefold() != "one" or unit in _UNITS:
            yield Quantity(value, unit, match.start(), end)


def _number(numeral: str) -> Decimal | None:
    """None for what only looks like a number, such as clause 4.2.1."""
    total = group = Decimal(0)
    for word in re.findall(rf"[a-z]+|{_DIGITS}", numeral.lstrip("-−")):
        if word == "hundred":
            group *= 100
        elif word in _SCALES:
            total, group = total + group * _SCALES[word], Decimal(0)
        elif word.isalpha():
            group += _SMALL.get(word, 0)
        elif (digits := _decimal(re.sub(r"[^\d.,]", "", word))) is not None:
            group = digits
        else:
            return None
    return -(total + group) if numeral[0] in "-−" else total + group


def _decimal(digits: str) -> Decimal | None:
    """1,000 is a thousand and 1.000 is one, as in English; 1,5 and 1.000,50 can only be read the other way."""
    if re.fullmatch(r"\d{0,40}(\.\d{1,40})?|[1-9]\d{0,2}(,\d\d){0,9}(,\d{3}){1,9}(\.\d{1,40})?", digits):
        return Decimal(digits.replace(",", ""))
    if re.fullmatch(r"(\d{1,40}|\d{1,3}(\.\d{3}){1,9})(,\d{1,40})?", digits):
        return Decimal(digits.replace(".", "").replace(",", "."))
    return None
