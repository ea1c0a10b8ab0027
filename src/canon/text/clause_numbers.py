"""The numbers of clauses, such as 12.3: the one that opens a text, and those that a text refers to."""

import re

_NUMBER = r"\d{1,2}(?:\.\d{1,2})*"
_OPENING = re.compile(rf"[\s#*]*(?:(?:section|clause|article|§)\s*)?({_NUMBER})[.):\s]", re.IGNORECASE)
_REFERENCE = re.compile(
    rf"(?:\b(?:section|clause|article|paragraph)s?|§)\s*((?:{_NUMBER}(?:\(\w\))?(?:,? and |, )?)+)", re.IGNORECASE
)


def opening_number(text: str) -> str | None:
    return found[1] if (found := _OPENING.match(text)) else None


def references(text: str) -> list[str]:
    return [number for found in _REFERENCE.findall(text) for number in re.findall(_NUMBER, found)]


def overlap(first: str, second: str) -> bool:
    """Whether either clause is the other, or a part of it."""
    return f"{first}.".startswith(f"{second}.") or f"{second}.".startswith(f"{first}.")
