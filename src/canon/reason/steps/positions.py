"""Positions of a playbook: what one may say, and how a result stands to it."""

import math
import operator
import re
from collections.abc import Callable, Mapping
from datetime import date
from decimal import Decimal
from functools import lru_cache
from typing import Any, NamedTuple

from canon.record.claims import Position, Status
from canon.record.plan import AnswerType, Subject
from canon.record.values import DAY, Amount, Period, parsed
from canon.text.typed_values import stated_values
from canon.text.words import words

_COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    **dict.fromkeys(("<=", "≤", "=<", "at most", "up to", "no more than", "not more than", "within"), operator.le),
    **dict.fromkeys(("max", "max.", "maximum", "by"), operator.le),
    **dict.fromkeys((">=", "≥", "=>", "at least", "no less than", "not less than"), operator.ge),
    **dict.fromkeys(("min", "min.", "minimum"), operator.ge),
    **dict.fromkeys(("<", "less than", "under", "before"), operator.lt),
    **dict.fromkeys((">", "more than", "over", "after"), operator.gt),
    **dict.fromkeys(("=", "==", ""), operator.eq),
}
_COMPARISON = re.compile(
    rf"^({'|'.join(map(re.escape, sorted(_COMPARISONS, key=len, reverse=True)))})\s*", re.IGNORECASE
)
_VERDICT = re.compile(r"(yes|no)(?:$|[^\w\s]| if| unless| only| except)", re.IGNORECASE)
_JOINING_WORDS = frozenset(("of", "and", "the", "de", "la", "&"))
_PART_OF_A_LONGER_NAME = frozenset(("new", "north", "northern", "south", "southern", "west", "western", "east"))
_OF_COUNTRIES = (
    "english:england scots:scotland scottish:scotland irish:ireland german:germany french:france swiss:switzerland "
    "dutch:netherlands belgian:belgium italian:italy spanish:spain swedish:sweden danish:denmark norwegian:norway "
    "austrian:austria israeli:israel indian:india japanese:japan chinese:china prc:china"
)
_ADJECTIVES = dict(pair.split(":") for pair in _OF_COUNTRIES.split())
"""Laws are often named by one: "governed by English law"."""
_AROUND_A_PLACE = re.compile(
    r"(?i)\b(?:the|laws?(?: of)?|(?:state|commonwealth|province|(?:people.s )?republic) of)\b|(?:and|&) wales"
)
_SHORTEST_SENTENCE = 5
"""Fewer words around a figure, with no full stop, were meant as a comparison."""
_LONGEST_NAME = 80
_FEWEST_DAYS = (0, 28, 59, 89, 120, 150, 181, 212, 242, 273, 303, 334)
_MOST_DAYS = (0, 31, 62, 92, 123, 153, 184, 215, 245, 276, 306, 337, 366)
"""In so many months in a row."""
ABSENT, PRESENT, SENTENCE = "absent", "present", "sentence"


class Demand(NamedTuple):
    """One of the alternatives of a position."""

    kind: str
    """`absent`, `present`, `sentence`, or the type of answer that it is about."""
    text: str
    """For a date, a duration or an amount, its standard form."""
    compare: Callable[[Any, Any], bool] = operator.eq


class Found(NamedTuple):
    """As much of a result as a position is about."""

    status: Status
    answer: str | None
    value: str | None
    is_absent: bool
    verdicts: Mapping[str, str | None]
    """Of the sentences that were checked."""


@lru_cache(maxsize=1024)
def demands(position: str) -> tuple[Demand, ...]:
    """Raises ValueError, with words for the user, if it cannot be read."""
    found = []
    for demand in (_demand(" ".join(part.split())) for part in position.split("|")):
        names = re.split(r",? or |, |; | ?/ ?", demand.text) if demand.kind == AnswerType.NAME else [demand.text]
        found += [demand._replace(text=name) for name in names if name]
    return tuple(found)


def position_of(subject: Subject, found: Found) -> Position | None:
    """A fallback counts only where the standard is surely not met, and a deviation only where neither is."""
    if not subject.standard:
        return None
    for position, given in ((Position.STANDARD, subject.standard), (Position.FALLBACK, subject.fallback)):
        outcomes = [_meets(demand, found) for demand in demands(given)] if given else []
        if any(outcomes):
            return position
        if None in outcomes:
            return Position.UNKNOWN
    return Position.DEVIATION


def _demand(text: str) -> Demand:
    word = text.casefold().removesuffix(".")
    word = {"y": "yes", "true": "yes", "n": "no", "false": "no"}.get(word, word)
    if word == "none":
        raise ValueError("'none' may mean two things; write absent or no, or leave the cell empty")
    if not word:
        raise ValueError("one side of | is empty")
    if word in ("yes", "no", ABSENT, PRESENT):
        return Demand(AnswerType.YES_NO if word in ("yes", "no") else word, word)
    _, sign, rest = _COMPARISON.split(text.removesuffix("."), maxsplit=1)
    found = stated_values(rest)
    if len(found) == 1 and not rest[: found[0].start].strip() and not rest[found[0].end :].strip():
        if not found[0].value or not parsed(found[0].value):
            raise ValueError(f"{rest!r} names no one day or figure; write it like 2025-04-03 or 30 days")
        return Demand(found[0].kind, found[0].value, _COMPARISONS[sign.lower()])
    if text[0] in "<>=≤≥!" or (found and len(text.split()) <= _SHORTEST_SENTENCE and not text.endswith(".")):
        raise ValueError(f"{text!r} is no comparison that Canon can read; write it like <= 60 days or >= 1,000 EUR")
    plain = [word for word in text.split() if word[0].islower() and word not in _JOINING_WORDS]
    is_sentence = len(text.split()) > 2 and (len(plain) > 1 or (bool(plain) and text.endswith(".")))
    return Demand(SENTENCE if is_sentence else AnswerType.NAME, text)


def _meets(demand: Demand, found: Found) -> bool | None:
    """None where that cannot be told. Silence meets only `absent`, though it is no deviation from a `no`."""
    if found.is_absent:
        is_open = demand.kind == SENTENCE or (demand.kind, demand.text) == (AnswerType.YES_NO, "no")
        return None if is_open else demand.kind == ABSENT
    if found.status is not Status.ANSWERED or not found.answer:
        return None
    verdict = _VERDICT.match(found.answer)
    if demand.kind in (ABSENT, PRESENT):
        says_no = verdict is not None and verdict[1].lower() == "no"
        return None if says_no else demand.kind == PRESENT
    if demand.kind == AnswerType.YES_NO:
        return verdict[1].lower() == demand.text if verdict else None
    if demand.kind == SENTENCE:
        if words(found.answer) == words(demand.text):
            return True
        return {Status.SUPPORTED.value: True, Status.CONTRADICTED.value: False}.get(
            found.verdicts.get(demand.text) or ""
        )
    if demand.kind == AnswerType.NAME:
        return None if verdict else is_named(demand.text, found.answer)
    return _compares(demand, found.value) if found.value else None


def is_named(name: str, answer: str) -> bool | None:
    """Ireland is not Northern Ireland. A whole passage may name a place for another reason, so it settles nothing."""
    wanted, given = _of_places(name), ["", *_of_places(answer)]
    places = (at for at in range(1, len(given)) if given[at : at + len(wanted)] == wanted)
    is_there = bool(wanted) and any(given[at - 1] not in _PART_OF_A_LONGER_NAME for at in places)
    return is_there if len(answer) <= _LONGEST_NAME else None


def _of_places(text: str) -> list[str]:
    return [_ADJECTIVES.get(word, word) for word in words(_AROUND_A_PLACE.sub(" ", text))]


def _compares(demand: Demand, value: str) -> bool | None:
    match parsed(value), parsed(demand.text):
        case date() as ours, date() as limit:
            return demand.compare(ours, limit)
        case Amount() as ours, Amount() as limit if ours.unit == limit.unit:
            return demand.compare(ours.number, limit.number)
        case Period() as ours, Period() as limit:
            months, seconds = ours.months - limit.months, ours.seconds - limit.seconds
            least, most = sorted(days.copy_sign(months) * DAY + seconds for days in _days_in(abs(months)))
            gaps = (least, most, 0) if least < 0 < most else (least, most)
            outcomes = {demand.compare(gap, 0) for gap in gaps}
            return outcomes.pop() if len(outcomes) == 1 else None
    return None


def _days_in(months: Decimal) -> tuple[Decimal, Decimal]:
    """Bounds on their length, wherever in the calendar they lie. So two months may or may not be 60 days."""
    years, rest = divmod(months, 12)
    return 365 * years + _FEWEST_DAYS[math.floor(rest)], 366 * years + _MOST_DAYS[math.ceil(rest)]
