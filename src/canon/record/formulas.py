"""A formula's terms, and the steps of a plan that they name."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from canon.record.plan import ExecutionPlan, Subject

_OPERATOR = re.compile(r"(\+|(?<!\S)[-−–](?!\S))")
"""A minus stands between spaces, as an id may hold a hyphen."""


class Term(NamedTuple):
    sign: str
    name: str
    """The id of a row in lower case, or a literal such as `30 days`."""


def terms(formula: str) -> list[Term]:
    parts = ["+", *_OPERATOR.split(formula.strip().removeprefix("="))]
    pairs = zip(parts[::2], parts[1::2], strict=True)
    return [Term("+" if sign == "+" else "-", name_of(name)) for sign, name in pairs]


def name_of(row_id: str | int) -> str:
    return " ".join(str(row_id).casefold().split())


def input_rows(subjects: Sequence[Subject]) -> dict[int, list[int]]:
    """For the place of each row with a formula, those of the rows that it takes its values from."""
    formulas = {place: subject for place, subject in enumerate(subjects) if subject.formula}
    rows: dict[str, dict[str | None, int]] = {}
    for place, subject in enumerate(subjects) if formulas else ():
        rows.setdefault(name_of(subject.id), {})[subject.scope] = place

    def inputs(subject: Subject) -> Iterator[int]:
        """A row in the same scope, else one without a scope. A formula without a scope may name any single row."""
        for term in terms(subject.formula or ""):
            scopes = rows.get(term.name, {})
            only = list(scopes) if subject.scope is None and len(scopes) == 1 else []
            yield from [scopes[scope] for scope in (subject.scope, None, *only) if scope in scopes][:1]

    return {place: list(dict.fromkeys(inputs(subject))) for place, subject in formulas.items()}


def input_steps(plan: ExecutionPlan) -> dict[int, list[int]]:
    """The same for a whole plan, by the steps' indexes."""
    found: dict[int, list[int]] = {}
    first = 0
    for task in plan.tasks:
        found |= {first + place: [first + row for row in rows] for place, rows in input_rows(task.subjects).items()}
        first += len(task.subjects)
    return found
