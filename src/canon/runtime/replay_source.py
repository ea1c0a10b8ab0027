"""What a replay or an observation takes over from the earlier run."""

from dataclasses import replace

from canon.record.header import Origin, Pending, ReplayKind, RunState
from canon.record.history import History, StepRecord, StepVerdict
from canon.record.output import Approval
from canon.runtime.step_runner import StepJob


class ReplaySource:
    """Walks a finished run in step with the new one, so a long run is never held whole."""

    def __init__(self, history: History, standing: RunState, form: ReplayKind) -> None:
        self.standing = standing
        self.origin = Origin(run_id=history.run_id, form=form)
        self._history = history
        self._form = form
        self._steps = history.steps()
        self._steps_ended = sum(standing.statuses.values())
        self._current: StepRecord | None = None
        self._approvals: dict[str, Approval] = {}

    def ends_before(self, index: int) -> bool:
        """Whether a replay from the record has to stop here, because the earlier run got no further."""
        return self._form.is_from_record and index >= self._steps_ended

    def apply(self, job: StepJob) -> StepJob:
        earlier = self._advance_to(job.step.index)
        return replace(job, stored=earlier, update=earlier.update) if earlier and self._form.is_from_record else job

    def decision(self, pending: Pending) -> Approval | None:
        """A person's decision holds again only for the very same digest."""
        if pending.step_index is not None:
            self._advance_to(pending.step_index)
        else:
            self._advance_to(0 if self._current is None else self._steps_ended)
        for review in self._history.flow.values():
            self._note(review)
        return self._approvals.get(pending.digest)

    def _advance_to(self, index: int) -> StepRecord | None:
        while self._current is None or self._current.step.index < index:
            if (record := next(self._steps, None)) is None:
                return None
            self._current = record
            self._note(record.review)
        return self._current

    def _note(self, review: StepVerdict) -> None:
        if approval := review.approval:
            self._approvals[approval.digest] = approval.but(carried_from=approval.carried_from or self._history.run_id)
