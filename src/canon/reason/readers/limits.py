"""A rule applied to a case: "within 4 hours" is "within 72 hours" too, and "twice a year" is not "quarterly".

Models are poor at this. So they are asked about the passage's own figure, and the two figures are compared here.
"""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from canon.text.quantities import Match, Quantity, compare, values

_DAY = 86_400
_SECONDS = {"time": 1, "months": 365.25 * _DAY / 12, "business days": 1.4 * _DAY}
_DAYS_APART = {
    "hourly|(?:every|each|once an|once per) hour": 1 / 24,
    "twice (?:daily|a day)": 0.5,
    "daily|nightly|(?:every|each|once a|once per) (?:day|night)": 1,
    "weekly|(?:every|each|once a|once per) week": 7,
    "fortnightly": 14,
    "monthly|(?:every|each|once a|once per) month": 365.25 / 12,
    "quarterly|(?:every|each|once a|once per) quarter|four times a year": 365.25 / 4,
    "(?:bi|semi)-? ?annual(?:ly)?|half-yearly|twice (?:yearly|a year|per year)": 365.25 / 2,
    "annual(?:ly)?|yearly|(?:every|each|once a|once per) year": 365.25,
}
_FREQUENCY = re.compile(rf"(?<![\w-])(?:{'|'.join(f'({forms})' for forms in _DAYS_APART)})\b", re.IGNORECASE)
_BOUND = re.compile(
    r"\b(?:(?P<cap>up to|(?:maximum|limit)(?: \w+)? of)"
    r"|(?P<most>within|at most|not? (?:\w+ ){0,2}(?:(?:more|later|longer) than|exceed))"
    r"|(?P<least>at least|minimum(?: \w+)? of|not? (?:\w+ ){0,2}(?:less|fewer) than)"
    r"|(?P<below>(?:less|fewer|younger) than|under|below)|(?P<above>(?:more|longer|older) than|over|above|exceeds?)"
    r"|(?P<every>every))\W+$",
    re.IGNORECASE,
)
_OR_MORE = re.compile(r"(?: \w+){0,2} or (?:more|older|over|longer)\b")
_CASE = re.compile(r"\b(?:can|could|may|if|enough)\b|\ban? [$€£]?\d", re.IGNORECASE)
_HAIR = 1e-9


class _Figure(NamedTuple):
    measure: str
    low: float
    high: float
    """The sizes that it admits."""
    start: int
    end: int
    """In its text. The words of a strict bound are part of it: "over 50" is nothing like "50"."""
    quantity: Quantity | None = None
    is_cap: bool = False
    """It says what the limit is. A rule of "up to 30 days" does not allow "up to 90"."""

    @property
    def is_exact(self) -> bool:
        return self.low == self.high


class Comparison(NamedTuple):
    claim: str
    """The question or statement, with the passage's figure in place of its own."""
    holds: bool
    """Whether what is true of the passage's figure is true of the claim's own."""


def with_limits(claim: str, passage: str, is_question: bool, judge: Callable[[str], Sequence[float]]) -> list[float]:
    """The probabilities of yes, undecided and no. `judge` gives a model's own, for a claim."""
    if comparison := compared(claim, passage, is_question):
        yes, undecided, no = judge(comparison.claim)
        if yes > 0.5:
            return [yes, undecided, no] if comparison.holds else [no, undecided, yes]
        if no > 0.5 and comparison.holds:
            return [yes, undecided, no]
    return list(judge(claim))


def compared(claim: str, passage: str, is_question: bool) -> Comparison | None:
    """None unless each has one figure of a kind, they differ, and the numbers decide."""
    pairs = [(a, b) for a in _figures(claim) for b in _figures(passage) if a.measure == b.measure]
    if len(pairs) != 1:
        return None
    [(ours, theirs)] = pairs
    if ours.quantity and theirs.quantity and compare(ours.quantity, theirs.quantity) in (Match.SAME, Match.CLOSE):
        return None
    if ours.measure == "frequency":
        if math.isclose(ours.high, theirs.high, rel_tol=0.05):
            return None
        holds = theirs.high < ours.high and (is_question or "at least" in claim)
    elif not ours.is_exact:
        is_same_way = theirs.is_exact or math.isinf(ours.high) == math.isinf(theirs.high)
        if not is_same_way:
            return None
        holds = ours.low <= theirs.low and theirs.high <= ours.high and not ours.is_cap
    elif is_question and not theirs.is_exact and _CASE.search(claim):
        holds = theirs.low <= ours.low <= theirs.high
    else:
        return None
    return Comparison(claim[: ours.start] + passage[theirs.start : theirs.end] + claim[ours.end :], holds)


def _figures(text: str) -> Iterator[_Figure]:
    for found in _FREQUENCY.finditer(text):
        seconds = list(_DAYS_APART.values())[(found.lastindex or 1) - 1] * _DAY
        yield _Figure("frequency", seconds, seconds, *found.span())
    for value in values(text):
        if isinstance(value, Quantity) and (value.measure or value.unit):
            yield _bounded(value, text)


def _bounded(value: Quantity, text: str) -> _Figure:
    size = float(value.size) * _SECONDS.get(value.measure or "", 1)
    figure = _Figure(
        "time" if value.measure in _SECONDS else value.measure or value.unit, size, size, value.start, value.end, value
    )
    bound = _BOUND.search(text, max(0, value.start - 40), value.start)
    if not bound:
        return figure._replace(high=math.inf) if _OR_MORE.match(text, value.end) else figure
    return {
        "cap": figure._replace(low=-math.inf, is_cap=True),
        "most": figure._replace(low=-math.inf),
        "least": figure._replace(high=math.inf),
        "below": figure._replace(low=-math.inf, high=size * (1 - _HAIR), start=bound.start()),
        "above": figure._replace(low=size * (1 + _HAIR), high=math.inf, start=bound.start()),
        "every": figure._replace(measure="frequency", start=bound.start()),
    }[bound.lastgroup or ""]
