"""Checking the formulas and positions of a list of questions, before anything runs."""

from collections.abc import Sequence

from canon.core.errors import ContractError
from canon.core.phrases import did_you_mean
from canon.reason.steps.operands import literal
from canon.reason.steps.positions import demands
from canon.record.formulas import name_of, terms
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
_DEEPEST = 20


def prepared(subjects: Sequence[Subject], column: str) -> tuple[Subject, ...]:
    """Each row gets the type that its position implies, and a formula comes after the rows that it names."""
    special = next((one for one in subjects if one.formula or one.standard or one.fallback), None)
    if special is None:
        return tuple(subjects)
    if column != "question":
        raise _bad(column, special, "only a question can have a formula or a position")
    typed = list(map(_with_type_of_position, subjects))
    rows: dict[str, list[Subject]] = {}
    for subject in typed:
        rows.setdefault(name_of(subject.id), []).append(subject)
    places = {name_of(subject.id): place for place, subject in enumerate(typed)}
    known: dict[tuple[str, str], tuple[AnswerType, int, int]] = {}

    def examine(subject: Subject, path: tuple[str, ...]) -> tuple[AnswerType, int, int]:
        """Its type, the last place among the rows that it rests on, and how many formulas lie between."""
        name = name_of(subject.id)
        if not subject.formula:
            return subject.answer_type, places[name], 0
        if name in path:
            raise _bad(
                column, subject, f"its formula goes in a circle: {' > '.join((*path[path.index(name) :], name))}"
            )
        if len(path) > _DEEPEST:
            raise _bad(column, subject, f"formulas rest on each other more than {_DEEPEST} deep")
        if (key := (name, subject.formula)) not in known:
            found = {row: examine(rows[row][0], (*path, name)) for row in _named_rows(subject, rows)}
            kinds, lasts, depths = zip(*found.values(), strict=True)
            known[key] = _type_of(subject, dict(zip(found, kinds, strict=True))), max(lasts), max(depths) + 1
        return known[key]

    def order(numbered: tuple[int, Subject]) -> tuple[int, int]:
        place, subject = numbered
        if not subject.formula:
            return place, 0
        _, last, depth = examine(subject, ())
        needed = (order((places[row], rows[row][-1]))[0] for row in _named_rows(subject, rows))
        return max(place, last, *needed), depth

    return tuple(subject for _, subject in sorted(enumerate(typed), key=order))


def _named_rows(subject: Subject, rows: dict[str, list[Subject]]) -> list[str]:
    names = [term.name for term in terms(subject.formula or "")]
    for name in names:
        if not name:
            raise _bad("question", subject, f"the formula {subject.formula!r} has nothing on one side of a + or -")
        if name not in rows and not literal(name):
            hint = did_you_mean(name, rows) or " Write it like: start + term - 30 days"
            message = f"its formula has {name!r}, which is neither the id of a row nor a duration"
            raise ContractError("bad_question", f"Row {subject.id!r}: {message}.{hint}")
    if not (named := [name for name in names if name in rows]):
        raise _bad("question", subject, "its formula names no other row")
    return named


def _type_of(subject: Subject, kinds: dict[str, AnswerType]) -> AnswerType:
    """Text stands for a type that is known only once the row has been read."""
    total = None
    for sign, name in terms(subject.formula or ""):
        kind = kinds.get(name, _DURATION)
        if kind not in (*_VALUES, _ANY):
            raise _bad("question", subject, f"its formula has {name!r}, whose answer is no date, duration or amount")
        if total and _ANY not in (total, kind) and (total, sign, kind) not in _SUMS:
            raise _bad("question", subject, f"its formula comes to {total} {sign} {kind}, which cannot be worked out")
        total = _SUMS.get((total, sign, kind), _ANY) if total else kind
    if subject.answer_type not in (total, _ANY, *(_VALUES if total is _ANY else ())):
        raise _bad("question", subject, f"its formula cannot give the type {subject.answer_type}")
    return subject.answer_type if total in (None, _ANY) else AnswerType(total or _ANY)


def _with_type_of_position(subject: Subject) -> Subject:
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
