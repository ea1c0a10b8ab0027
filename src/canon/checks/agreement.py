"""Whether a claim's numbers, dates and negation agree with its quotes.

Agreement is necessary for support, and not enough: this does not judge whether the quotes mean what the claim says.
"""

import re
from collections.abc import Iterator, Sequence

from canon.text.negation import AUXILIARIES, clauses, opposed
from canon.text.quantities import NUMERAL, Date, Match, Quantity, Value, compare, values

NEGATION = "the statement and its quotes differ in negation"


def disagreements(statement: str, quotes: Sequence[str]) -> list[str]:
    """What is at odds, if anything. A message may name a value of the statement, never of a quote."""
    statement, quotes = " ".join(statement.split()), [" ".join(quote.split()) for quote in quotes]
    if holders := [quote for quote in quotes if any(_whole_occurrences(statement, quote))]:
        return [NEGATION] if all(_drops_negation(statement, quote) for quote in holders) else []
    quoted = [value for quote in quotes for value in values(quote)]
    problems = [
        f"the quotes do not give the {'date' if isinstance(value, Date) else 'number'} {value}"
        for value in values(statement)
        if not _is_given(value, quoted)
    ]
    if not problems and any(statement in quote for quote in quotes):
        problems.append("the statement cuts a number of its quote in two")
    if opposed(statement, quotes):
        problems.append(NEGATION)
    return list(dict.fromkeys(problems))


def _whole_occurrences(statement: str, quote: str) -> Iterator[re.Match[str]]:
    """The places where the quote holds the statement and neither end falls inside a number."""
    for found in re.finditer(re.escape(statement), quote):
        if not any(
            numeral.start() < edge < numeral.end() for numeral in NUMERAL.finditer(quote) for edge in found.span()
        ):
            yield found


def _drops_negation(part: str, quote: str) -> bool:
    """A phrase may be lifted out of a negated clause, as a short answer is. The clause itself may not."""
    for ours in clauses(part):
        terms = ours.terms
        around = [clause for clause in clauses(quote) if terms and terms <= clause.terms]
        has_verb = not AUXILIARIES.isdisjoint(ours.words)
        whole = has_verb or (len(terms) > 1 and any(terms == clause.terms for clause in around))
        if whole and around and not ours.negated and all(c.negated and c.words[0] != "without" for c in around):
            return True
    return False


def _is_given(value: Value, quoted: list[Value]) -> bool:
    if (thing := _counted(value)) and thing in map(_counted, quoted):
        quoted = [other for other in quoted if _counted(other) in (thing, "")]
    return any(compare(value, other) is Match.SAME or _is_part_of(value, other) for other in quoted)


def _is_part_of(value: Value, other: Value) -> bool:
    """A statement may say less of a date than its quote does, but not more."""
    if not isinstance(other, Date) or compare(value, other) is not Match.CLOSE:
        return False
    return isinstance(value, Quantity) or bool(other.year and other.day)


def _counted(value: Value) -> str:
    """What a number counts, so that "120 cars and 210 vans" does not give "210 cars"."""
    return value.unit if isinstance(value, Quantity) and not value.measure else ""
