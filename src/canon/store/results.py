"""One result, as people and programs get it."""

from collections.abc import Iterator

from canon.core.blobs import Blobs, MissingBlobError
from canon.core.records import Json, Record
from canon.record.citations import cite, kept_excerpt
from canon.record.claims import Citation, Outcome, Place, Status, Wording
from canon.record.history import StepRecord
from canon.record.output import NO_OUTPUT, Approval, Failure
from canon.record.review import Review


class Result(Record):
    id: str | int
    question: str | None
    """The question, statement, query or goal. None for a step of the user's, and for an approval."""
    scope: str | None
    status: Status
    answer: str | None
    confidence: float | None
    claim_id: str | None
    citations: tuple[Citation, ...]
    """Best first. A result that is insufficient, rejected or failed has none."""
    nearest: tuple[Citation, ...]
    """Where the documents come closest, when they do not say."""
    error: Failure | None
    agent: str
    uses: str
    step_index: int
    output: Json
    """What a step of the user's returned, or why each passage of a `retrieve` step ranked."""
    approval: Approval | None
    value: str | None = None
    """Of an answer that is a date or a duration, in ISO 8601; of an amount, a number with its unit."""
    checks: dict[str, Outcome] = {}
    """How each check on this result came out. One that was not checked is no pass: read the quotes."""
    review: Review | None = None
    """A person's word on it. None for a step that answers no question."""

    @property
    def leading(self) -> "Result":
        """With a person's status, answer and citations in place of Canon's, where their decision stands."""
        review, found = self.review, (self.status, self.answer, self.citations)
        if not review or not review.stands or (review.status, review.answer, review.citations) == found:
            return self
        own = {"status": review.status, "answer": review.answer, "value": review.value, "citations": review.citations}
        return self.but(**own, confidence=None, claim_id=None, nearest=(), error=None, output=None, checks={})

    @classmethod
    def of(cls, record: StepRecord, blobs: Blobs, review: Review | None = None) -> "Result":
        step, made = record.step, NO_OUTPUT if record.is_erased else record.output or NO_OUTPUT
        output, claims = NO_OUTPUT if record.error else made, made.conclusion.claims
        wording, value = (Wording(), None) if record.error else (record.wording(blobs), record.value(blobs))
        findings = record.review.judgement.findings if record.review.judgement and not record.is_erased else []
        return cls(
            id=step.subject.id,
            question=step.subject.text,
            scope=step.subject.scope,
            status=Status.ERASED if record.is_erased else record.status,
            answer=wording.answer,
            value=wording.value,
            confidence=output.conclusion.confidence,
            claim_id=claims[0].id if claims and record.status is not Status.INSUFFICIENT else None,
            citations=wording.citations,
            nearest=tuple(quoted(output.nearest, blobs)),
            error=record.error,
            agent=step.agent,
            uses=step.uses,
            step_index=step.index,
            output={"ranking": list(output.ranking)} if output.ranking else value,
            approval=record.review.approval,
            checks={found.check: found.outcome for found in sorted(findings, key=lambda found: found.outcome.rank)},
            review=review,
        )


def quoted(places: tuple[Place, ...], blobs: Blobs) -> Iterator[Citation]:
    """A bundle withholds the text of documents that are not cited, so their passages are left out."""
    for place in places:
        try:
            yield cite(kept_excerpt(blobs, place))
        except MissingBlobError as error:
            if error.is_damage:
                raise
