"""The dates, durations and amounts that a text states, each in its standard form. No unit is guessed."""

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

from canon.text.dates import ORDINAL, dates, is_day_first, ordinal
from canon.text.quantities import NUMERAL, Quantity, values

DATE, DURATION, AMOUNT = "date", "duration", "amount"

_CODES = (
    "AED ARS AUD BRL CAD CHF CLP CNY COP CZK DKK EGP EUR GBP HKD HUF IDR ILS INR JPY KES KRW MXN MYR NGN NOK NZD PHP "
    "PKR PLN QAR RON RUB SAR SEK SGD THB TRY TWD UAH USD VND ZAR"
)
_DOLLARS = {
    # currency: what stands before the sign, and before the word
    "USD": (r"US|U\.S\.", r"US|U\.S\.?|United States|American"),
    "AUD": ("AUS?|A", "Australian"),
    "CAD": ("CAN?|CDN|C", "Canadian"),
    "NZD": ("NZ", "New Zealand|NZ"),
    "HKD": ("HK", "Hong Kong|HK"),
    "SGD": ("SG?", "Singapore"),
    "TWD": ("NT", "(?:New )?Taiwan"),
}
_CURRENCIES = {code: rf"(?-i:{code})(?: ?[$€£¥])?" for code in _CODES.split()} | {"$": r"\$|dollars?", "¥": "¥"}
for _code, _spellings in {
    **{code: rf"(?-i:{sign}) ?\$|(?:{name}) dollars?" for code, (sign, name) in _DOLLARS.items()},
    "EUR": "€|euros?|eur",
    "GBP": "£|pounds?(?: sterling)?|gbp",
    "JPY": "(?:Japanese )?yen",
    "CHF": "Swiss francs?",
    "CNY": "RMB ?¥?|renminbi|yuan",
    "INR": r"₹|Indian rupees?",
    "BRL": r"(?-i:R)\$",
    "KRW": "₩",
}.items():
    _CURRENCIES[_code] += f"|{_spellings}"
_CURRENCY = rf"(?:(?<![a-z])|(?=[$€£¥]))(?:{'|'.join(_CURRENCIES.values())}|usd)(?![a-z])"
_SCALES = {"k": 10**3, "m": 10**6, "mm": 10**6, "mn": 10**6, "mio": 10**6, "b": 10**9, "bn": 10**9}

_NUMBER = rf"(?:{NUMERAL.pattern})"
_STARTS = r"(?<![a-z\d])(?<!\d[.,])"
_FIGURE = rf"(?P<number>{_NUMBER})(?:\s?(?P<scale>{'|'.join(_SCALES)})\b)?"
_MONEY = (
    rf"(?=[$€£¥₹₩]|(?-i:[A-Z])|usd|eur|gbp)(?!dollar|pound|euro)(?P<before>{_CURRENCY})\s{{0,3}}{_FIGURE}"
    rf"(?:\s(?P<after>{_CURRENCY})(?!\s?\d))?",
    rf"{_STARTS}{_FIGURE}(?: and \w\w/100)?\s?(?P<after>{_CURRENCY})",
)
"""They take long to compile, so that waits until a text has a currency."""
_PERIODS = {"second": "PT{}S", "minute": "PT{}M", "hour": "PT{}H", "day": "P{}D", "week": "P{}W", "month": "P{}M"}
_PERIODS |= {"year": "P{}Y"}
_SHORT_UNITS = {"sec": "second", "min": "minute", "hr": "hour", "h": "hour", "yr": "year"}
_KINDS_OF_PERIOD = "additional|calendar|clear|consecutive|contract|full|further|successive|subsequent|fiscal|renewal"
_DURATION = re.compile(
    rf"{_STARTS}(?:(?P<number>{_NUMBER}(?:-hundred(?:[ -]{_NUMBER})?)?)(?P<half> and (?:a|one)[ -]half)?"
    rf"(?:\s{{0,3}}[(\[]\s?(?:(?P<again>{_NUMBER})|[Il])\s?[)\]]|\))?|(?<=for )(?:an?)(?= year| month))"
    rf"[\s-]{{0,4}}(?:(?:{_KINDS_OF_PERIOD})\s){{0,3}}(?P<business>(?:business|working)\s)?"
    rf"(?P<unit>{'|'.join([*_PERIODS, *_SHORT_UNITS])})s?\b"
    rf"|\b(?P<nth>{ORDINAL}|\d\d?(?=st|nd|rd|th))\w{{0,2}}(?:\s?\(\d\d?\s?\w\s?\w\))?\s(?:(?:annual|year)\s)?anniversary",
    re.IGNORECASE,
)
_ONE_PERIOD = re.compile(r"P(\d+)Y P(\d+)M|P(\d+[YM]) P(\d+)D")
_NO_VALUE = re.compile(
    r"\b(?:section|clause|article|paragraph|schedule|exhibit|annex|appendix|page|no\.)s?\s?\d[\d.]*(?:\(\w+\))*"
    r"|§+\s?\d[\d.]*|\(\d\d?\)(?=\s[^\d])(?<![a-z]\s\(\d\))(?<![a-z]\s\(\d\d\))"
    r"|^\s*\d\d?(?:\.\d\d?)*(?:\.|(?<=\.\d)|(?<=\.\d\d))(?=\s+(?-i:[A-Z][a-z]|[A-Z]{4}))",
    re.IGNORECASE,
)
_SAID_OF_DOLLARS = re.compile(
    r"(?:\b(?:amounts|sums|payments|prices|fees|currency|references to)\b|[\"“](?:\$|dollars?)[\"”])[^.;]{0,120}?"
    r"\b(?:in|to|means?)\s(?:the )?(?:lawful (?:money|currency) of (?:the )?)?(?P<named>[A-Z][\w. ]{2,25})",
    re.IGNORECASE,
)
_YEAR = re.compile(r"19\d\d|20\d\d|[/-]\d\d\b")
_UNIT_OF_TIME = re.compile("|".join(f"{unit}|{unit.title()}|{unit.upper()}" for unit in (*_PERIODS, "anniversary")))
_LONGEST_VALUE = 70
_WORDS_BESIDE_A_VALUE = 3


class Stated(NamedTuple):
    kind: str
    readings: tuple[str, ...]
    """More than one where the text leaves it open, as in "thirty (45) days" and 03/04/2025."""
    start: int
    end: int

    @property
    def value(self) -> str | None:
        return self.readings[0] if len(self.readings) == 1 else None


class Conventions(NamedTuple):
    """What a document settles about the way that it writes values."""

    day_first: bool | None = None
    dollar: str = "$"

    @classmethod
    def of(cls, text: str) -> "Conventions":
        said = {code for found in _SAID_OF_DOLLARS.finditer(text) if (code := _dollar_named(found["named"]))}
        return cls(is_day_first(text), said.pop() if len(said) == 1 else "$")

    def settle(self, stated: Stated) -> Stated:
        if stated.kind == DATE and len(stated.readings) == 2 and self.day_first is not None:
            return stated._replace(readings=(stated.readings[not self.day_first],))
        return stated._replace(readings=tuple(reading.replace("$", self.dollar) for reading in stated.readings))


def stated_values(text: str) -> list[Stated]:
    """In the order of the text. The numbers of clauses and pages are no values."""
    found: list[Stated] = []
    rest = _NO_VALUE.sub(lambda number: "\0" * len(number[0]), text)
    for find in (_dates, _durations, _money, _other_amounts):
        for stated in list(find(rest)):
            found.append(stated)
            rest = _without(rest, stated)
    return _joined(sorted(found, key=lambda stated: stated.start), text)


def dates_and_durations(text: str) -> list[Stated]:
    """For a whole document: only the words that lead up to a year or a unit are read."""
    found = []
    for ending, find in ((_YEAR, _dates), (_UNIT_OF_TIME, _durations)):
        parts: list[list[int]] = []
        for start, end in (word.span() for word in ending.finditer(text)):
            if parts and start - _LONGEST_VALUE <= parts[-1][1]:
                parts[-1][1] = end + 12
            else:
                parts.append([max(0, start - _LONGEST_VALUE), end + 12])
        for start, end in parts:
            found += [one._replace(start=one.start + start, end=one.end + start) for one in find(text[start:end])]
    return _joined(sorted(found, key=lambda stated: stated.start), text)


def value_of(answer: str, answer_type: str = "text", conventions: Conventions = Conventions()) -> str | None:  # noqa: B008
    """A date or a duration in ISO 8601, or a number with its unit. None unless the answer states just one.

    With no type given, the answer has to be little more than that value.
    """
    found = {stated.readings: stated for stated in map(conventions.settle, of_type(answer, answer_type))}
    if len(found) != 1:
        return None
    [stated] = found.values()
    if answer_type != "text":
        return stated.value
    before, after = (len(re.findall(r"\w+", rest)) for rest in (answer[: stated.start], answer[stated.end :]))
    is_measured = stated.kind != AMOUNT or " " in stated.readings[0]
    is_alone = before + after <= _WORDS_BESIDE_A_VALUE if is_measured else before == 0 and after <= 1
    return stated.value if is_alone else None


def of_type(text: str, answer_type: str) -> list[Stated]:
    """A year counts as a date, and a bare number as an amount, only where the text has nothing better."""
    found = stated_values(text)
    own = [stated for stated in found if answer_type in (stated.kind, "text")]
    if answer_type == DATE and not own:
        years = (stated for stated in found if re.fullmatch(r"[12]\d{3}", text[stated.start : stated.end]))
        return [year._replace(kind=DATE) for year in years]
    return [stated for stated in own if answer_type == AMOUNT and " " in stated.readings[0]] or own


def _without(text: str, stated: Stated) -> str:
    return text[: stated.start] + "\0" * (stated.end - stated.start) + text[stated.end :]


def _dates(text: str) -> Iterator[Stated]:
    return (Stated(DATE, date.readings, date.start, date.end) for date in dates(text))


def _durations(text: str) -> Iterator[Stated]:
    for match in _DURATION.finditer(text):
        if match["nth"]:
            yield Stated(DURATION, (f"P{ordinal(match['nth'])}Y",), *match.span())
            continue
        unit = _SHORT_UNITS.get(match["unit"].lower(), match["unit"].lower())
        form = f"{{}} business {unit}s" if match["business"] else _PERIODS[unit]
        first = _number(match["number"] or "1")
        numbers = (first and first + Decimal("0.5") * bool(match["half"]), match["again"] and _number(match["again"]))
        if readings := tuple(dict.fromkeys(form.format(_plain(n)) for n in numbers if isinstance(n, Decimal))):
            yield Stated(DURATION, readings, *match.span())


def _money(text: str) -> Iterator[Stated]:
    for form in _MONEY if re.search(_CURRENCY, text, re.IGNORECASE) else ():
        for match in re.finditer(form, text, re.IGNORECASE):
            if (number := _number(match["number"])) is not None:
                named = [_currency(name) for name in (match.groupdict().get("before"), match["after"]) if name]
                number *= _SCALES.get((match["scale"] or "").lower(), 1)
                stated = Stated(AMOUNT, (f"{_plain(number)} {max(named, key=len)}",), *match.span())
                text = _without(text, stated)
                yield stated


def _other_amounts(text: str) -> Iterator[Stated]:
    for found in values(text):
        if isinstance(found, Quantity):
            again = re.search(rf"\(({_NUMBER})\)", text[found.start : found.end], re.IGNORECASE)
            numbers = (found.value, _number(again[1]) if again else None)
            unit = found.unit if found.measure else ""
            readings = dict.fromkeys(f"{_plain(number)} {unit}".strip() for number in numbers if number is not None)
            yield Stated(AMOUNT, tuple(readings), found.start, found.end)


def _joined(found: list[Stated], text: str) -> list[Stated]:
    """One value may be written in two parts: "two years and six months", or "ten dollars ($10)"."""
    joined: list[Stated] = []
    for stated in found:
        last = joined[-1] if joined else None
        between = text[last.end : stated.start].strip() if last and last.kind == stated.kind else None
        if last and between in ("and", "") and _ONE_PERIOD.fullmatch(f"{last.value} {stated.value}"):
            joined[-1] = last._replace(readings=(f"{last.value}{stated.readings[0][1:]}",), end=stated.end)
        elif last and between == "(" and text.startswith(")", stated.end) and (both := _restated(last, stated)):
            joined[-1] = last._replace(readings=both, end=stated.end + 1)
        else:
            joined.append(stated)
    return joined


def _restated(first: Stated, second: Stated) -> tuple[str, ...]:
    """The readings of an amount and of its figure in brackets. None if their units differ."""
    parts = [reading.partition(" ") for reading in (*first.readings, *second.readings)]
    units = {unit for *_, unit in parts} - {""}
    units -= {"$"} if units.intersection(_DOLLARS) else set()
    if first.kind != AMOUNT or len(units) != 1:
        return ()
    return tuple(dict.fromkeys(f"{number} {min(units)}" for number, *_ in parts))


def _number(numeral: str) -> Decimal | None:
    found = values(re.sub(r"(?i)-(?=hundred)|(?<=hundred)-", " ", numeral) + " days")
    return found[0].value if len(found) == 1 and isinstance(found[0], Quantity) else None


def _plain(number: Decimal) -> str:
    return f"{number.normalize():f}"


def _currency(name: str) -> str:
    return next((code for code, form in _CURRENCIES.items() if re.fullmatch(form, name, re.IGNORECASE)), "USD")


def _dollar_named(words: str) -> str | None:
    """`words` follow "all amounts are in"."""
    for code, (_, name) in _DOLLARS.items():
        if re.match(rf"{code}\b|(?:{name}) (?:dollars|currency|funds)", words, re.IGNORECASE):
            return code
    return None
