"""The cells of a table, and what kind of thing the text of one is."""

import re
from enum import Enum
from typing import NamedTuple


class Join(Enum):
    """The side on which a cell is merged with its neighbour, whose text it repeats."""

    LEFT = "left"
    ABOVE = "above"


class Cell(NamedTuple):
    text: str
    bold: bool = False
    """Also true for a cell that the format marks as a header."""
    join: Join | None = None


Row = list[Cell]
EMPTY = Cell("")

TEXT, DATE, NUMBER = "text", "date", "number"
_MONTH = r"(?:jan|feb|m[aä]r|apr|ma[iy]|jun|jul|aug|sep|o[ck]t|nov|de[cz])[a-z]{0,6}\.?"
_DAY = r"\d\d?(?:st|nd|rd|th|\.)?"
_DATE = re.compile(
    rf"(?:\w{{3,9}}, )?(?:\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{{2,4}}|\d{{4}}-\d\d|\d\d/\d{{4}}|"
    rf"(?:{_DAY}[- ])?{_MONTH}[- ](?:{_DAY},? )?\d{{2,4}}|{_DAY}[- ]{_MONTH})(?:[ T][\d:]+Z?)?(?: \([\d-]+\))?",
    re.IGNORECASE,
)
_QUANTITY = re.compile(r"(?P<code>[A-Z]{3} ?)?(?P<sign>[^\w]*)\d[\d\W]*?(?P<unit>[%€$£]|[^\W\d]+(?: [^\W\d]+)?)?\W*")
_IN_THOUSANDS = re.compile(r"\(?(?:[A-Z]{3}|[$£€]|['’])[ '’]*000s?\)?")
"""A unit such as `£000`."""
_NO_VALUE = frozenset(("", "-", "–", "—", "?", "n/a", "n.a.", "na", "none", "null", "nil", "tbd", "tbc", "unknown"))
_FIELD_NAMES = (
    "action address agent amount answer author balance borrower buyer cap category city client code comment company "
    "contact contractor cost count country cover currency customer date deadline definition department deposit "
    "description detail duration email employee employer end excess expiry fee frequency function grade guarantor id "
    "insurer interest item jurisdiction landlord law lender level licensee licensor limit location manager meaning "
    "name no note notice number owner party payment period phone position premium price priority product project "
    "provider purpose quantity question rate reference region renewal rent requirement response responsibility result "
    "role royalty salary seller service site start status subject supplier target tenant term territory time title "
    "total type unit value vendor version year"
)
_FIELDS = frozenset(_FIELD_NAMES.split())
_GENERAL = re.compile(
    r"(?:action|category|description|detail|function|grade|item|level|position|role|service|term|type)s?\W*$",
    re.IGNORECASE,
)


def kind(text: str) -> str:
    """`DATE`, `NUMBER`, a number's unit, or `TEXT`. Empty for a cell that holds no value."""
    if len(text) > 40 or _IN_THOUSANDS.fullmatch(text):
        return TEXT
    if text.lower() in _NO_VALUE:
        return ""
    if _DATE.fullmatch(text):
        return DATE
    if quantity := _QUANTITY.fullmatch(text):
        unit = quantity["code"] or quantity["sign"].strip("(-−+<>~ ") or quantity["unit"] or ""
        return _unit(unit.strip().lower()) or NUMBER
    return TEXT


def is_field_name(text: str) -> bool:
    """Whether it is what English forms and tables commonly call a field, such as `Start date`."""
    words = re.findall(r"[a-z]+", text.partition("(")[0].lower())
    return 0 < len(words) < 5 and (words[-1] in _FIELDS or words[-1].removesuffix("s") in _FIELDS)


def is_specific_field_name(text: str) -> bool:
    """Whether it names one field, as `Landlord` does. A general word such as `Item` may head a column of fields."""
    return is_field_name(text) and not _GENERAL.search(text)


def filled(row: Row) -> list[Cell]:
    """The cells that hold a text of their own."""
    return [cell for cell in row if cell.text and cell.join is not Join.LEFT]


def _unit(word: str) -> str:
    return "time" if re.search(r"(?:minute|hour|day|week|month|year)s?$", word) else word.removesuffix("s")
