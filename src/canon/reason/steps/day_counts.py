"""Which days belong to a period. A year that begins on 1 March ends in February; a year after 1 March is 1 March."""

import re
from datetime import date

from canon.checks.arithmetic import calculate
from canon.reason.readers.interface import Proposal
from canon.record.values import Period, parsed

ONE_DAY = "P1D"
INITIAL_TERM = "Initial term"
"""The role of the link that gives it."""
_BEGINS = re.compile(
    r"\b(?:commenc|begin|start)(?:e|es|s|ing|ning)?\b(?!\s+date)"
    r"|\b(?:effective|effect|force)\s+(?:on|upon|as\s+(?:of|from)|from)\b"
    r"|\bfrom,?\s+and\s+including\b|\bon\s+and\s+from\b",
    re.IGNORECASE,
)
_INCLUDED = re.compile(r"from,?\s+(?:and\s+including|\(and\s+including\))|on\s+and\s+from", re.IGNORECASE)
_EXCLUDED = re.compile(r"after|following|anniversary|from,?\s+\(?but\s+(?:excluding|not\s+including)", re.IGNORECASE)
_EITHER = re.compile(r"(?:from|therefrom|thereafter)\b", re.IGNORECASE)
_BEFORE_THE_CUE = re.compile(r"\W*(?:(?:period|term|immediately|next)\s+)*", re.IGNORECASE)
_GOES_ON_AFTER = re.compile(r"\bcontinu\w+\s+(?:in\s+(?:\w+\s+){1,4})?thereafter\s+for\b", re.IGNORECASE)
_CLEAR = re.compile(r"\bclear\b", re.IGNORECASE)


def counts_its_first_day(term: Proposal, start: Proposal | None = None) -> bool | None:
    """None where the words leave it open, as "two years from 1 March" does: courts have read that both ways."""
    for link in _links(term):
        if link.mark and link.quotes:
            if "anniversary" in link.mark.text.lower():
                return False
            rest = link.quotes[0].text.encode()[link.mark.span[1] - link.quotes[0].span[0] :].decode()
            rest = _BEFORE_THE_CUE.sub("", rest, count=1)
            for cue, counts in ((_INCLUDED, True), (_EXCLUDED, False), (_EITHER, None)):
                if cue.match(rest):
                    return counts
    links = [*_links(term), *(_links(start) if start else ())]
    if _GOES_ON_AFTER.search(term.statement):
        return None
    return True if any(_BEGINS.search(link.statement) for link in links) else None


def has_its_anniversary(first_day: str, period: str) -> bool:
    """A year from 29 February has none, and the sum is already its last day."""
    day, length = parsed(first_day), parsed(period)
    later = parsed(calculate({"operation": "sum", "terms": [["+", first_day], ["+", period]]}).get("value", ""))
    is_by_months = isinstance(length, Period) and not length.seconds
    return not (is_by_months and isinstance(day, date) and isinstance(later, date) and later.day < day.day)


def is_of_clear_days(period: Proposal) -> bool:
    """Neither the day of the notice nor that of the event is among them."""
    return any(link.mark and _CLEAR.search(link.mark.text) for link in _links(period))


def _links(last: Proposal) -> list[Proposal]:
    return [last, *(link for earlier in last.builds_on for link in _links(earlier))]
