"""What is plainly at odds between a statement and its quotes, from edition 4 on.

Earlier editions refused true statements for their wording. This one fails only a value that the quotes do not give,
and a sentence of theirs that is repeated with its negation turned around. The rest is for a model to judge.
"""

import re
from collections.abc import Sequence
from decimal import Decimal

from canon.checks.agreement import NEGATION, disagreements
from canon.checks.wording import unsupported
from canon.record.claims import Stance
from canon.text.negation import clauses, opposed
from canon.text.quantities import Match, Quantity, Value, compare, values

_ABOUT = re.compile(r"\b(?:about|around|roughly|approximately|nearly|almost|some|circa)\s$", re.IGNORECASE)
_OR_SO = re.compile(r",?\s(?:or so|or thereabouts|more or less|give or take|roughly)\b", re.IGNORECASE)
_BOUND = re.compile(r"(?<!no )(?<!not )\b(?:(more|longer|greater) than|(over)|(?:less|fewer|shorter) than|under)\s$")
_ROUGHLY = Decimal("0.1")
_PERIODS = {
    r"\b(?:daily|(?:each|every|per|a) day)\b": "1 day",
    r"\b(?:weekly|(?:each|every|per|a) week)\b": "1 week",
    r"\bfortnight": "2 weeks",
    r"\b(?:monthly|(?:each|every|per|a) month)\b": "1 month",
    r"\bquarter": "3 months",
    r"\b(?:semi-?annual|half-yearly|twice (?:a|per|each) year)": "6 months",
    r"(?<![\w-])(?:annual|yearly|anniversary|per annum|(?:each|every|per|a) year)": "1 year",
}
"""Words that give a period with no figure."""
_EXCEPTS = re.compile(r"\b(?:other than|except|unless)\b", re.IGNORECASE)
_REPEATED = 0.9
"""The share of a statement's terms that a sentence must hold, for the statement to be a repetition of it."""
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?=[A-Z(\"“])")
_BREAKS_OFF = re.compile(r"(?:[:,–—-]|\b(?:not|to|shall|will|may|that|which))\s*$", re.IGNORECASE)


def at_odds(statement: str, stance: Stance, grounds: Sequence[str], headings: Sequence[str]) -> list[str]:
    """A value may also stand in a heading above the quotes."""
    faults = [fault.detail for fault in unsupported(statement, stance, grounds)]
    if not faults:
        return []
    given = [value for text in (*grounds, *headings) for value in values(text)]
    implied = [text for word, text in _PERIODS.items() if any(re.search(word, one, re.IGNORECASE) for one in grounds)]
    exact = statement
    for value in reversed(values(statement)):
        if _is_borne_out(value, statement, given) or _is_in(value, [*headings, *implied]):
            exact = exact[: value.start] + exact[value.end :]
    excused = set(disagreements(statement, grounds)) - set(disagreements(exact, grounds)) - {NEGATION}
    if not _is_turned_around(statement, grounds):
        excused.add(NEGATION)
    return [fault for fault in faults if fault not in excused]


def _is_in(value: Value, texts: Sequence[str]) -> bool:
    return any(compare(value, other) is Match.SAME for text in texts for other in values(text))


def _is_borne_out(value: Value, statement: str, given: Sequence[Value]) -> bool:
    """60 days bear out "about two months", "about 55 days" and "more than a month"."""
    if not isinstance(value, Quantity):
        return False
    before = statement[: value.start]
    is_rough, bound = _ABOUT.search(before) or _OR_SO.match(statement, value.end), _BOUND.search(before.casefold())
    for other in (other for other in given if isinstance(other, Quantity)):
        if is_rough and compare(value, other) is Match.CLOSE:
            return True
        if (value.measure or value.unit) == (other.measure or other.unit):
            if is_rough and abs(value.size - other.size) <= _ROUGHLY * abs(other.size):
                return True
            if bound and (other.size > value.size if bound[1] or bound[2] else other.size < value.size):
                return True
    return False


def _is_turned_around(statement: str, grounds: Sequence[str]) -> bool:
    """Whether sentences repeat the statement, and all that do differ from it in negation."""
    if _EXCEPTS.search(statement):  # "Not for any purpose other than this" is also said as "for this purpose".
        return False
    lead_ins = [text for text in grounds if _BREAKS_OFF.search(text)]
    sentences = [sentence for text in grounds if text not in lead_ins for sentence in _SENTENCE_END.split(text)]
    ours = _terms([statement])
    readings = [[sentence, *lead_ins] for sentence in sentences] or [lead_ins]
    alike = [texts for texts in readings if len(ours & _terms(texts)) >= _REPEATED * len(ours)]
    return bool(alike) and all(
        opposed(statement, texts) or NEGATION in disagreements(statement, texts) for texts in alike
    )


def _terms(texts: Sequence[str]) -> set[str]:
    return {term for text in texts for clause in clauses(text) for term in clause.terms}
