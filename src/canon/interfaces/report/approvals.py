"""What a person is asked to decide on a run, and what they decided."""

from canon.core.records import Record
from canon.interfaces.report import labels
from canon.interfaces.report.wording import plain
from canon.record.history import StepRecord, StepVerdict
from canon.record.output import Approval, Ruling


class Matter(Record):
    words: str
    step_index: int | None
    approval: Approval | None
    """None while it is awaited."""
    at: str | None

    @classmethod
    def of(cls, verdict: StepVerdict, record: StepRecord | None = None) -> "Matter":
        """Without a record, it is about the run as a whole."""
        step = record.step if record else None
        words = (step and (step.params or {}).get("message")) or "Is the work so far approved?"
        if verdict.judgement and verdict.judgement.decision is Ruling.ESCALATE:
            about = f"the result for “{step.subject.text or step.agent}”" if step else "the review as a whole"
            scope = f" in {step.subject.scope}" if step and step.subject.scope else ""
            failed = (labels.objection(found) for found in verdict.judgement.objections)
            words = f"The rules refer {about}{scope} to a person. {plain(' '.join(failed))}"
        index = step.index if step else None
        return cls(words=words, step_index=index, approval=verdict.approval, at=verdict.decided_at)
