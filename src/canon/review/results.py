"""A run's results with the word of people on them, as people and programs get them."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress

from canon.audit.decisions import Decisions
from canon.audit.signatures import covers
from canon.core.blobs import Blobs, MissingBlobError
from canon.core.records import Json, Record
from canon.record.claims import Status
from canon.record.each import steps_in_input_order
from canon.record.header import Pending, RunMode, RunStatus, SkippedFile
from canon.record.history import StepRecord
from canon.record.output import Failure
from canon.record.plan import Step
from canon.record.review import NO_REMARKS, Remarks, Review, ReviewState, ReviewSummary, SignOff, View
from canon.review.carry_over import CarryOver, as_made
from canon.review.derived import Derived
from canon.store.results import Result
from canon.store.run import StoredRun


class Reviewed:
    """One pass over a run, with the ledger as it was at one moment."""

    def __init__(self, run: StoredRun, decisions: Decisions | None = None) -> None:
        self.run, self.decisions = run, decisions or Decisions(run)
        self._carry_over = CarryOver(self.decisions)
        self._states: Counter[ReviewState] = Counter()
        self._derived = Derived(self.decisions, self._decided)

    @property
    def view(self) -> View:
        return self._carry_over.view

    def result(self, record: StepRecord) -> Result:
        return self._derived.result(record)

    def _decided(self, record: StepRecord) -> Result:
        review = self._carry_over.review(record) if record.step.subject.text else None
        return self.run.result_of(record, review)

    def __iter__(self) -> Iterator[Result]:
        self._states.clear()
        for record in self.run.steps() if self.run.summary.mode is not RunMode.DRY_RUN else ():
            result = self.result(record)
            if result.review and result.status is not Status.ERASED:
                self._states[result.review.state] += 1
            yield result

    def at(self, indexes: Collection[int]) -> Iterator[Result]:
        """The results of these steps, in plan order."""
        return map(self.result, self.run.steps_at(indexes if self.run.summary.mode is not RunMode.DRY_RUN else ()))

    def in_input_order(self) -> Iterator[Result]:
        """The results as they are listed."""
        return in_order((step.index for step in steps_in_input_order(self.run.header.plan)), iter(self))

    def taken_back(self) -> set[int]:
        """The steps of the formulas that were accepted, and are open again since an input has changed."""
        steps, shown = self.run.header.plan.steps, self.decisions.shown
        accepted = {
            at for at in shown if steps[at].subject.formula and shown[at].decision.state is ReviewState.ACCEPTED
        }
        return {one.step_index for one in self.at(accepted) if one.review and one.review.state is ReviewState.OPEN}

    def summary(self) -> ReviewSummary:
        """Of the results that have been read."""
        signatures = [
            SignOff(
                by=signature.by,
                at=entry.recorded_at,
                note=remarks_in(self.run.blobs, signature.remarks).note,
                states=signature.states,
                is_current=covers(entry, signature, self.decisions, self.view),
            )
            for entry, signature in self.decisions.signatures
        ]
        states = {state: self._states[state] for state in ReviewState}
        return ReviewSummary(states=states, signatures=tuple(signatures), digest=self.decisions.digest())


def in_order(indexes: Iterable[int], in_plan_order: Iterator[Result]) -> Iterator[Result]:
    """A result is held back only while some that are listed before it are still to come."""
    held: dict[int, Result] = {}
    for index in indexes:
        while index not in held and (result := next(in_plan_order, None)):
            held[result.step_index] = result
        if index in held:
            yield held.pop(index)


def results(run: StoredRun) -> Iterator[Result]:
    """One for each step that got as far as a result, in plan order. A dry run has none."""
    return iter(Reviewed(run))


def decisions_on(run: StoredRun, step: Step) -> list[Review]:
    """Every decision on a result, oldest first, each as it was made."""
    return [as_made(found, remarks_in(run.blobs, found.decision.remarks)) for found in Decisions(run).on(step)]


def remarks_in(blobs: Blobs, digest: str) -> Remarks:
    with suppress(MissingBlobError):
        return Remarks.model_validate_json(blobs.get(digest))
    return NO_REMARKS


class Run(Record):
    """How a run stands, with its results."""

    run_id: str
    status: RunStatus
    plan_hash: str
    trace_hash: str
    certifiable: bool
    """False for an unsafe run, and for one that went over its entropy budget and was marked for it."""
    skipped: tuple[SkippedFile, ...]
    warnings: tuple[str, ...]
    error: Failure | None
    """The first thing that went wrong."""
    pending: Pending | None
    results: tuple[Result, ...] = ()
    """One for each question, statement, query or goal, in the input's order."""
    tasks: tuple[Result, ...] = ()
    """One for each approval and each step of the user's."""
    review: ReviewSummary | None = None
    """How far people have got with the results, and who has signed."""

    @classmethod
    def outline(cls, run: StoredRun) -> "Run":
        """All but the results, which a caller may prefer to stream."""
        header, standing = run.header, run.standing
        return cls(
            run_id=run.run_id,
            status=run.summary.status if run.summary.status is RunStatus.RUNNING else standing.status,
            plan_hash=header.plan_hash,
            trace_hash=standing.trace_hash,
            certifiable=not standing.non_certifiable,
            skipped=header.dataset.skipped,
            warnings=(*standing.notices, *header.dataset.warnings),
            error=standing.error,
            pending=standing.pending,
        )

    @classmethod
    def of(cls, run: StoredRun) -> "Run":
        reviewed = Reviewed(run)
        found = list(reviewed.in_input_order())
        asked = tuple(result for result in found if result.question is not None)
        others = tuple(result for result in found if result.question is None)
        return cls.outline(run).but(results=asked, tasks=others, review=reviewed.summary())


def run_json(run: StoredRun) -> dict[str, Json]:
    """`Run` as JSON, but the results are read from the store as they are written out, and summed up after that."""
    head, reviewed = Run.outline(run).to_json(), Reviewed(run)
    del head["review"]
    texts = [task.subjects[0].text for task in run.header.plan.tasks]
    has_tasks, has_questions = None in texts, any(text is not None for text in texts)
    if head["error"] is None:
        del head["error"]
    asked = (result.to_json() for result in reviewed.in_input_order() if result.question is not None)
    return head | {
        "results": asked if has_questions else [],
        "tasks": (result.to_json() for result in results(run) if result.question is None) if has_tasks else [],
        "review": reviewed.summary,
    }
