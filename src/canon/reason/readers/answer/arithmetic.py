"""Questions that ask how far apart two amounts or dates are. The subtraction is a recorded call."""

import re
from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal
from itertools import product
from typing import NamedTuple

from canon.checks.arithmetic import calculate
from canon.core.calls import CALCULATE, Call
from canon.core.records import Json
from canon.reason.readers.answer.candidates import Candidate, framed, passages
from canon.reason.readers.answer.overlap import Keywords
from canon.reason.readers.answer.question import Question
from canon.reason.readers.interface import ReaderContext, Reading
from canon.record.claims import Status
from canon.record.documents import Passage
from canon.text.quantities import Date, Quantity, Value, values

_TIME = r"how (?:long|much time|many (?P<unit>day|week|month|year)s)"
_FORMS = [
    re.compile(form)
    for form in (
        r"how (?:much|many)(?: \w+)? (?P<way>more|less|fewer|\w+er)(?: expensive)? (?P<a>.+) than (?P<b>.+)",
        r"by how (?:much|many)(?: \w+)? (?P<a>.+) (?P<way>exceed|more|less|\w+er)(?: than)? (?P<b>.+)",
        r"(?:what|how \w+) (?:is|was) the (?P<both>\w+ )?difference(?P<of> in .+)? between (?P<a>.+) and (?P<b>.+)",
        rf"{_TIME}\b.* (?:between|from) (?P<a>.+) (?:and|to|until) (?P<b>.+)",
        rf"{_TIME} (?:after|before) (?P<a>.+?) (?:did|does|do|was|were|is|are|will) (?P<b>.+)",
    )
]
_LESS = ("less", "fewer", "cheaper", "lower", "shorter", "smaller", "lighter", "earlier", "sooner", "younger")
_CLAUSE_END = re.compile(r"[,;] |[.!?] (?=[A-Z])| (?:and|but|while|whereas) ")


class _Operand(NamedTuple):
    passage: Passage
    value: Value
    fit: float
    """How fully the words around the value describe its side of the question."""


def difference(question: Question, context: ReaderContext, threshold: float) -> Reading | None:
    """None unless the question asks for a difference and the documents give both of its terms."""
    asked = next(filter(None, (form.match(question.plain) for form in _FORMS)), None)
    if not asked:
        return None
    parts = {name: text or "" for name, text in asked.groupdict().items()}
    measure = parts.get("both", "") + parts.get("of", "")
    sides = [list(_operands(parts[own], parts[other], measure, context)) for own, other in ("ab", "ba")]
    # "The difference between a lease and a licence" is no sum, unless each comes with exactly one amount of a kind.
    pairs = [(a, b) for a, b in product(*sides) if _comparable(a, b, dates_only="unit" in parts)]
    if not pairs:
        return None
    a, b = max(pairs, key=lambda pair: pair[0].fit + pair[1].fit)
    confidence = round(0.9 * min(a.fit, b.fit), 3)
    if confidence < threshold:
        return None

    request = {"operation": "difference", "operands": [_operand(a.value), _operand(b.value)], "unit": parts.get("unit")}
    call = Call(CALCULATE, request, has_text=True)
    result = context.call(call, lambda: calculate(request))
    if parts.get("way") and result["larger"] == ("first" if parts["way"] in _LESS else "second"):
        answer = f"{result['difference']} {'more' if parts['way'] in _LESS else 'less'}"
    else:
        answer = result["difference"]
    first, second = (
        Candidate(side.passage, mark=side.passage.part(side.value.start, side.value.end), confidence=confidence)
        for side in (a, b)
    )
    claim = replace(
        first.proposal(),
        statement=f"The difference is {answer}.",
        builds_on=(first.proposal(), second.proposal()),
        calculation=call,
    )
    return Reading(Status.ANSWERED, answer, confidence, (claim,))


def _operands(own: str, other: str, measure: str, context: ReaderContext) -> Iterator[_Operand]:
    """Values whose own clause or heading holds what sets this side of the question apart from the other."""
    found = list(passages(context.search(f"{own} {measure}", 5)))
    wording = Keywords.of(own, found)
    apart, around = wording.without(other), Keywords.of(f"{other} {measure}", found)
    for passage in found:
        text = passage.text
        for value in values(text):
            before, after = _CLAUSE_END.split(text[: value.start])[-1], _CLAUSE_END.split(text[value.end :])[0]
            heading = framed(passage).removesuffix(" ".join(text.split()))
            near = apart.share(heading, before, after)
            if apart.weights and not any(str(value) == str(given) for given in values(own)):
                fit = 0.4 * near + 0.55 * wording.share(framed(passage)) + 0.05 * around.share(before, after, heading)
                yield _Operand(passage, value, fit * (apart.share(framed(passage)) > 0))


def _comparable(a: _Operand, b: _Operand, dates_only: bool) -> bool:
    x, y = a.value, b.value
    if (a.passage.document.source, a.passage.span, x.start) == (b.passage.document.source, b.passage.span, y.start):
        return False
    if isinstance(x, Date) and isinstance(y, Date):
        return bool(x.value and y.value)
    if isinstance(x, Quantity) and isinstance(y, Quantity):
        return (x.measure or x.unit) == (y.measure or y.unit) and not (dates_only and (x.measure or x.unit))
    return False


def _operand(value: Value) -> Json:
    if isinstance(value, Date):
        return {"date": str(value.value)}
    return {"amount": f"{value.value:f}", "unit": value.unit, "scale": f"{Quantity(Decimal(1), value.unit, 0, 0).size}"}
