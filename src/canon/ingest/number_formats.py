"""A spreadsheet's number as its format code displays it (ECMA-376, part 1, 18.8.31)."""

import datetime
import operator
import re
from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction
from functools import lru_cache

_TOKEN = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].|general|am/pm|a/p|e[+-]|y+|m+|d+|h+|s+|.', re.IGNORECASE | re.DOTALL)
_CONDITION = re.compile(r"\[([<>=]{1,2}) ?(-?[\d.]+)\]")
_COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "=": operator.eq}
_TIME = re.compile(r"y+|m+|d+|h+|s+|\[(?:h+|m+|s+)\]", re.IGNORECASE)
_DIGITS = ("0", "#", "?")
_PRECISE = Context(prec=400, rounding=ROUND_HALF_UP)
_MONTHS = "January February March April May June July August September October November December".split()  # noqa: SIM905
_WEEKDAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday".split()  # noqa: SIM905
_ISO = "yyyy-mm-dd"

BUILT_IN = {
    1: "0",
    2: "0.00",
    3: "#,##0",
    4: "#,##0.00",
    9: "0%",
    10: "0.00%",
    11: "0.00E+00",
    12: "# ?/?",
    13: "# ??/??",
    15: "d-mmm-yy",
    16: "d-mmm",
    17: "mmm-yy",
    18: "h:mm AM/PM",
    19: "h:mm:ss AM/PM",
    20: "h:mm",
    21: "h:mm:ss",
    22: f"{_ISO} h:mm",
    45: "mm:ss",
    46: "[h]:mm:ss",
    47: "mm:ss",
    48: "0.0E+0",
    32: "h:mm",
    33: "h:mm:ss",
    **dict.fromkeys((5, 6, 37, 38, 41, 42), "#,##0;(#,##0)"),
    **dict.fromkeys((7, 8, 39, 40, 43, 44), "#,##0.00;(#,##0.00)"),
    **dict.fromkeys((14, *range(27, 32), 34, 35, 36, *range(50, 59)), _ISO),
}
"""By id. The dates that follow the reader's own settings are given as ISO dates."""


def displayed(value: float, code: str, from_1904: bool = False) -> str:
    """Empty where the format shows nothing. Month names are English, and the decimal mark is a point."""
    tokens, value = _section(value, _sections(code))
    if any(_TIME.fullmatch(token) for token in tokens):
        try:
            return _moment(value, tokens, from_1904).strip()
        except (OverflowError, ValueError):
            return _general(value)
    if any(token in _DIGITS for token in tokens):
        text = _number(abs(value), tokens)
    else:
        text = "".join(
            _general(abs(value)) if token.lower() in ("general", "@") else _literal(token) for token in tokens
        )
    sign = "-" if value < 0 and re.search("[1-9]", text) else ""
    return sign + text.strip()


def hides_text(code: str) -> bool:
    sections = _sections(code)
    return len(sections) > 3 and not sections[3]


@lru_cache(maxsize=1000)
def _sections(code: str) -> list[list[str]]:
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(code[:255] or "General"):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    return sections


def _section(value: float, sections: list[list[str]]) -> tuple[list[str], float]:
    """The section that applies. One for negative numbers writes its own sign, so it gets the value without."""
    conditions = [next(filter(None, map(_CONDITION.fullmatch, tokens)), None) for tokens in sections[:3]]
    if any(conditions):
        for tokens, test in zip(sections, conditions, strict=False):
            if not test or _COMPARISONS.get(test[1], operator.ne)(value, float(test[2])):
                return tokens, abs(value) if test and test[1][0] == "<" and float(test[2]) <= 0 else value
        return ["General"], value
    if value < 0 and len(sections) > 1 and "@" not in sections[1]:
        is_only_coloured = sections[1] and [*filter(_literal, sections[1])] == [*filter(_literal, sections[0])]
        return sections[1], value if is_only_coloured else -value
    return sections[2 if value == 0 and len(sections) > 2 else 0], value


def _literal(token: str) -> str:
    if token.startswith("[$"):
        return token[2:-1].partition("-")[0]
    return {'"': token[1:-1], "\\": token[1:], "[": "", "_": "", "*": ""}.get(token[0], token)


def _general(value: float) -> str:
    return f"{value:.15g}"


def _number(value: float, tokens: list[str]) -> str:
    places = [at for at, token in enumerate(tokens) if token in _DIGITS]
    first = places[0] - (tokens[places[0] - 1 : places[0]] == ["."])
    before, pattern, after = tokens[:first], tokens[first : places[-1] + 1], tokens[places[-1] + 1 :]
    number = Decimal(_general(value)).scaleb(2 * tokens.count("%"))
    while after[:1] == [","]:
        number, after = number.scaleb(-3), after[1:]
    if "/" in tokens[first:] and (fraction := re.match(r"([#0?]+ +)?[#0?]+/(\?+|\d+)", "".join(tokens[first:]))):
        text, after = _fraction(number, bool(fraction[1]), fraction[2]), tokens[first + fraction.end() :]
    elif any(token.lower() in ("e+", "e-") for token in pattern):
        decimals = re.search(r"\.([0#?]*)", "".join(pattern))
        text = f"{float(number):.{len(decimals[1]) if decimals else 0}E}"
    else:
        text = _decimal(number, pattern)
    return "".join([*map(_literal, before), text, *map(_literal, after)])


def _decimal(number: Decimal, pattern: list[str]) -> str:
    point = pattern.index(".") if "." in pattern else len(pattern)
    whole, decimals = pattern[:point], [token for token in pattern[point:] if token in _DIGITS]
    rounded = number.quantize(Decimal(1).scaleb(-len(decimals)), context=_PRECISE)
    digits, _, fraction = f"{rounded:f}".partition(".")
    digits = digits.lstrip("0").zfill(whole.count("0"))
    fraction = fraction.rstrip("0").ljust(decimals.count("0"), "0")
    if "," in whole:
        text = re.sub(r"(?<=\d)(?=(?:\d{3})+$)", ",", digits)
    else:
        text = ""
        for token in reversed(whole):  # From the right, around literals such as the dashes of a phone number.
            piece, digits = (digits[-1:], digits[:-1]) if token in _DIGITS else (_literal(token), digits)
            text = piece + text
        text = digits + text
    return f"{text}.{fraction}" if fraction else text


def _fraction(number: Decimal, is_mixed: bool, below: str) -> str:
    whole = int(number) if is_mixed else 0
    rest = Fraction(number) - whole
    denominator = (int(below) or 1) if below.isdigit() else rest.limit_denominator(10 ** len(below) - 1).denominator
    numerator = round(rest * denominator)
    if is_mixed and numerator in (0, denominator):
        return str(whole + bool(numerator))
    return f"{whole or ''} {numerator}/{denominator}".strip()


def _moment(days: float, tokens: list[str], from_1904: bool) -> str:
    """A date whose day and month could be read the other way round is followed by its ISO form."""
    if days < 0:
        raise ValueError("no date is negative")
    start = datetime.datetime(1904, 1, 1) if from_1904 else datetime.datetime(1899, 12, 31 if days < 60 else 30)
    seconds = round(days * 86400)
    moment = start + datetime.timedelta(seconds=seconds)
    if any(token.upper() in ("[$-F800]", "[$-X-SYSDATE]") for token in tokens):
        return f"{moment.day} {_MONTHS[moment.month - 1]} {moment.year}"
    codes = _time_codes(tokens)
    hour = (moment.hour % 12 or 12) if "am/pm" in codes or "a/p" in codes else moment.hour
    numbers = {"d": moment.day, "m": moment.month, "h": hour, "n": moment.minute, "s": moment.second}
    numbers |= {"[h": seconds // 3600, "[m": seconds // 60, "[s": seconds}
    month, weekday = _MONTHS[moment.month - 1], _WEEKDAYS[moment.weekday()]
    names = {"mmm": month[:3], "mmmm": month, "mmmmm": month[0], "ddd": weekday[:3], "dddd": weekday}
    names |= {"y": f"{moment:%y}", "yy": f"{moment:%y}", "yyy": str(moment.year), "yyyy": str(moment.year)}
    names |= {"am/pm": "AM" if moment.hour < 12 else "PM", "a/p": "A" if moment.hour < 12 else "P"}

    def piece(code: str, token: str) -> str:
        if code in names or not _TIME.fullmatch(token):
            return names.get(code, _literal(token))
        return str(numbers.get(code[:2] if code[0] == "[" else code[0], "")).zfill(len(code.strip("[]")))

    text = "".join(map(piece, codes, tokens))
    order = "".join(code[0] for code in codes if code in ("d", "dd", "m", "mm", "yy", "yyyy"))
    is_ambiguous = order in ("dmy", "mdy") and moment.day <= 12 and moment.day != moment.month
    return f"{text} ({moment.date()})" if is_ambiguous else text


def _time_codes(tokens: list[str]) -> list[str]:
    """The tokens in lower case, with `n` for an `m` that means minutes: one after hours or before seconds."""
    codes = [token.lower() for token in tokens]
    places = [at for at, token in enumerate(tokens) if _TIME.fullmatch(token)]
    units = ["", *(codes[at].lstrip("[")[0] for at in places), ""]
    for number, at in enumerate(places):
        if codes[at] in ("m", "mm") and (units[number] == "h" or units[number + 2] == "s"):
            codes[at] = "n" * len(codes[at])
    return codes
