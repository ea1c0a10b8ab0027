"""A formula's terms, and the steps of a plan that they name."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from canon.record.plan import ExecutionPlan, Step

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


def input_steps(plan: ExecutionPlan) -> dict[int, list[int]]:
    """For the index of each step with a formula, those of the steps that it takes its values from."""
    formulas = [step for step in plan.steps if step.subject.formula]
    rows: dict[tuple[str, str], dict[str | None, int]] = {}
    for step in plan.steps if formulas else ():
        rows.setdefault((step.agent, name_of(step.subject.id)), {})[step.subject.scope] = step.index

    def inputs(step: Step) -> Iterator[int]:
        """A row in the same scope, else one without a scope. A formula without a scope may name any single row."""
        for term in terms(step.subject.formula or ""):
            scopes = rows.get((step.agent, term.name), {})
            only = list(scopes) if step.subject.scope is None and len(scopes) == 1 else []
            yield from [scopes[scope] for scope in (step.subject.scope, None, *only) if scope in scopes][:1]

    return {step.index: list(inputs(step)) for step in formulas}
