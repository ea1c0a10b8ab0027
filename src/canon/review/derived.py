"""What follows from the results as people have left them: the values of formulas, and positions."""

from collections.abc import Callable
from functools import cached_property
from itertools import chain

from canon.audit.decisions import Decisions
from canon.checks.arithmetic import calculate
from canon.reason.steps.operands import signed_values
from canon.reason.steps.positions import Found, position_of
from canon.record.claims import Status
from canon.record.doubt import Gap
from canon.record.formulas import input_steps, name_of
from canon.record.history import StepRecord
from canon.record.plan import Subject
from canon.record.review import Review, ReviewState
from canon.record.values import in_words
from canon.store.results import Result


class Derived:
    """`decided` gives a step's result with the decision on it, and nothing that follows from others."""

    def __init__(self, decisions: Decisions, decided: Callable[[StepRecord], Result]) -> None:
        self._run, self._decided, self._decisions = decisions.run, decided, decisions
        self._known: dict[int, Result] = {}

    def result(self, record: StepRecord) -> Result:
        result, subject = self._decided(record), self._run.header.plan.steps[record.step.index].subject
        if result.status is Status.ERASED:
            return result
        if subject.formula and result.review and self._decisions.shown:
            result = result.but(review=self._following(subject.formula, result, result.review))
        return _with_position(result, subject) if subject.standard else result

    def _following(self, formula: str, result: Result, review: Review) -> Review:
        """A person's own correction stands. Where a value no longer follows, its acceptance is taken back."""
        inputs = [self._input(index) for index in self._inputs[result.step_index]]
        corrected = tuple(one.id for one in inputs if one.leading.value != one.value)
        if review.state in (ReviewState.CORRECTED, ReviewState.STALE) or not (corrected or review.stands):
            return review
        signed, lacking = signed_values(formula, {name_of(one.id): one.leading.value for one in inputs})
        value = None if lacking else calculate({"operation": "sum", "terms": signed}).get("value")
        if review.stands and review.value == value:
            return review
        if review.stands:
            last = max((one.review for one in inputs if one.review), key=lambda made: made.at or "")
            review = review.but(state=ReviewState.OPEN, by=last.by, at=last.at, note="An input has changed.")
        citations = dict.fromkeys(chain.from_iterable(one.leading.citations for one in inputs)) if value else ()
        return review.but(
            status=Status.ANSWERED if value else Status.INSUFFICIENT,
            answer=value and in_words(value),
            value=value,
            citations=tuple(citations),
            follows=corrected,
        )

    def _input(self, index: int) -> Result:
        if index not in self._known:
            self._known[index] = self.result(self._records[index])
        return self._known[index]

    @cached_property
    def _inputs(self) -> dict[int, list[int]]:
        return input_steps(self._run.header.plan)

    @cached_property
    def _records(self) -> dict[int, StepRecord]:
        wanted = set(chain.from_iterable(self._inputs.values()))
        return {record.step.index: record for record in self._run.steps_at(wanted)}


def _with_position(result: Result, subject: Subject) -> Result:
    shown = result.leading
    verdicts = {step.text: step.value for step in shown.steps}
    found = Found(shown.status, shown.answer, shown.value, shown.gap is Gap.ABSENT, verdicts)
    return result.but(position=position_of(subject, found))
