"""Checking the formulas and positions of a list of questions, before anything runs."""

from collections.abc import Sequence
from graphlib import CycleError, TopologicalSorter

from canon.core.errors import ContractError
from canon.core.phrases import did_you_mean
from canon.reason.steps.operands import literal
from canon.reason.steps.positions import demands
from canon.record.formulas import input_rows, name_of, terms
from canon.record.plan import AnswerType, Subject

_DATE, _DURATION, _AMOUNT, _ANY = AnswerType.DATE, AnswerType.DURATION, AnswerType.AMOUNT, AnswerType.TEXT
_SUMS = {
    (_DATE, "+", _DURATION): _DATE,
    (_DATE, "-", _DURATION): _DATE,
    (_DURATION, "+", _DATE): _DATE,
    (_DATE, "-", _DATE): _DURATION,
    **{(kind, sign, kind): kind for kind in (_DURATION, _AMOUNT) for sign in "+-"},
}
_VALUES = (_DATE, _DURATION, _AMOUNT)
_EMPTY = ("-", "–", "—", "n/a", "na")
"""What people put in a cell that they mean to leave empty."""
_LONGEST_CHAIN = 100


def prepared(subjects: Sequence[Subject], column: str) -> tuple[Subject, ...]:
    """Each row gets the type that its position implies, and a formula comes after the rows that it names."""
    special = next((one for one in subjects if one.formula or one.standard or one.fallback), None)
    if special is None:
        return tuple(subjects)
    if column != "question":
        raise _bad(column, special, "only a question can have a formula or a position")
    typed = list(map(_with_type_of_position, subjects))
    names, inputs = {name_of(subject.id) for subject in typed}, input_rows(typed)
    for place in inputs:
        _check_terms(typed[place], names)
    kinds = [subject.answer_type for subject in typed]
    # For each row: the last place among the rows that it rests on, and how many claims its chain has.
    order = [(place, 1) for place in range(len(typed))]
    for place in (place for place in _inputs_first(inputs, typed) if place in inputs):
        subject, rows = typed[place], inputs[place]
        kinds[place] = _type_of(subject, {name_of(typed[row].id): kinds[row] for row in rows}, names)
        order[place] = max([place, *(order[row][0] for row in rows)]), 1 + sum(order[row][1] for row in rows)
        if order[place][1] > _LONGEST_CHAIN:
            raise _bad(column, subject, f"its formula rests on more than {_LONGEST_CHAIN} others; simplify it")
    return tuple(typed[place] for place in sorted(range(len(typed)), key=order.__getitem__))


def _inputs_first(inputs: dict[int, list[int]], subjects: Sequence[Subject]) -> list[int]:
    try:
        return list(TopologicalSorter(inputs).static_order())
    except CycleError as error:
        circle = [subjects[place] for place in reversed(error.args[1])]
        way = " > ".join(str(subject.id) for subject in circle)
        raise _bad("question", circle[0], f"its formula goes in a circle: {way}") from error


def _check_terms(subject: Subject, rows: set[str]) -> None:
    names = [term.name for term in terms(subject.formula or "")]
    for name in names:
        if not name:
            raise _bad("question", subject, f"the formula {subject.formula!r} has nothing on one side of a + or -")
        if name not in rows and not literal(name):
            hint = did_you_mean(name, rows) or " Write it like: start + term - 30 days"
            message = f"its formula has {name!r}, which is neither the id of a row nor a duration"
            raise ContractError("bad_question", f"Row {subject.id!r}: {message}.{hint}")
    if rows.isdisjoint(names):
        raise _bad("question", subject, "its formula names no other row")


def _type_of(subject: Subject, kinds: dict[str, AnswerType], rows: set[str]) -> AnswerType:
    """Text stands for a type that is known only once the row has been read."""
    total = None
    for sign, name in terms(subject.formula or ""):
        kind = kinds.get(name, _ANY if name in rows else _DURATION)
        if kind not in (*_VALUES, _ANY):
            raise _bad("question", subject, f"its formula has {name!r}, whose answer is no date, duration or amount")
        if total and _ANY not in (total, kind) and (total, sign, kind) not in _SUMS:
            raise _bad("question", subject, f"its formula comes to {total} {sign} {kind}, which cannot be worked out")
        total = _SUMS.get((total, sign, kind), _ANY) if total else kind
    if subject.answer_type not in (total, _ANY, *(_VALUES if total is _ANY else ())):
        raise _bad("question", subject, f"its formula cannot give the type {subject.answer_type}")
    return subject.answer_type if total in (None, _ANY) else AnswerType(total or _ANY)


def _with_type_of_position(subject: Subject) -> Subject:
    standard, fallback = (
        None if (text or "").lower() in _EMPTY else text for text in (subject.standard, subject.fallback)
    )
    subject = subject._replace(standard=standard, fallback=fallback)
    if subject.fallback and not subject.standard:
        raise _bad("question", subject, "it has a fallback and no standard; give the standard too")
    kind = subject.answer_type
    for column, position in (("standard", subject.standard), ("fallback", subject.fallback)):
        try:
            found = demands(position) if position else ()
        except ValueError as error:
            raise _bad("question", subject, f"in its {column}, {error}") from error
        for wanted in (AnswerType(demand.kind) for demand in found if demand.kind in tuple(AnswerType)):
            if kind not in (_ANY, wanted) and (kind, wanted) != (AnswerType.LIST, AnswerType.NAME):
                raise _bad("question", subject, f"its {column} {position!r} is for the type {wanted}, and not {kind}")
            kind = wanted if kind is _ANY and wanted is not AnswerType.NAME else kind
    return subject._replace(answer_type=kind)


def _bad(column: str, subject: Subject, problem: str) -> ContractError:
    return ContractError(f"bad_{column}", f"Row {subject.id!r}: {problem}.")
