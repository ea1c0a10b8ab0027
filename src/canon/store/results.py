"""One result, as people and programs get it."""

import json
from collections.abc import Iterator

from canon.core.blobs import Blobs, MissingBlobError
from canon.core.records import Json, Record
from canon.record.citations import citation_at
from canon.record.claims import Citation, Outcome, Place, Position, ReasoningStep, Status, Wording
from canon.record.doubt import SURE, Doubt, Gap
from canon.record.history import StepRecord
from canon.record.output import NO_OUTPUT, Approval, Conclusion, Failure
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
    doubtful: bool = False
    """False for a result that a reviewer may skim, a silence included."""
    doubt: Doubt | None = None
    """Why it is doubtful."""
    gap: Gap | None = None
    """What kind of silence an insufficient result is. For all but `absent`, the passage is the first of `nearest`."""
    missing: str | None = None
    """The schedule or document that is not among these, as the passage names it; or what a formula lacks."""
    steps: tuple[ReasoningStep, ...] = ()
    """The chain that leads to the answer, where it took more than reading one passage."""
    unsure_of: tuple[str, ...] = ()
    """Of a question such as "Which contracts…?": the documents that may have been wrongly listed or left out."""
    position: Position | None = None
    """How it stands to the question's `standard` and `fallback`. It follows a person's correction."""
    review: Review | None = None
    """A person's word on it. None for a step that answers no question."""

    @property
    def leading(self) -> "Result":
        """With a person's status, answer and citations in place of Canon's, where their decision stands."""
        review, found = self.review, (self.status, self.answer, self.citations)
        if (
            not review
            or not (review.stands or review.follows)
            or (review.status, review.answer, review.citations) == found
        ):
            return self
        own = {name: getattr(review, name) for name in ("status", "answer", "value", "citations")}
        gap = Gap.ABSENT if review.status is Status.INSUFFICIENT else None
        own |= {"doubtful": False, "doubt": None, "gap": gap, "missing": None, "steps": ()}
        if review.follows:
            own |= {"doubtful": self.doubtful, "doubt": self.doubt}
        return self.but(**own, confidence=None, claim_id=None, nearest=(), error=None, output=None, checks={})

    @property
    def output_text(self) -> str | None:
        """What a step of the user's gave."""
        if self.question or self.output is None:
            return None
        return self.output if isinstance(self.output, str) else json.dumps(self.output, indent=2, ensure_ascii=False)

    @classmethod
    def of(cls, record: StepRecord, blobs: Blobs, review: Review | None = None) -> "Result":
        step, made = record.step, NO_OUTPUT if record.is_erased else record.output or NO_OUTPUT
        output, claims = NO_OUTPUT if record.error else made, made.conclusion.claims
        wording, value = (Wording(), None) if record.error else (record.wording(blobs), record.value(blobs))
        findings = record.review.judgement.findings if record.review.judgement and not record.is_erased else []
        status, gap = Status.ERASED if record.is_erased else record.status, None
        if status is Status.INSUFFICIENT:
            gap = output.conclusion.gap or (Gap.UNSURE if output.nearest else Gap.ABSENT)
        doubt = _doubt(status, gap, output.conclusion, wording.citations)
        missing = next(quoted((output.conclusion.missing,), blobs), None) if output.conclusion.missing else None
        return cls(
            id=step.subject.id,
            question=step.subject.text,
            scope=step.subject.scope,
            status=status,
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
            doubtful=doubt is not None,
            doubt=doubt,
            gap=gap,
            missing=missing.quote if missing else output.conclusion.lacking,
            steps=wording.steps,
            unsure_of=output.conclusion.unsure_of,
            review=review,
        )


def _doubt(status: Status, gap: Gap | None, concluded: Conclusion, citations: tuple[Citation, ...]) -> Doubt | None:
    """The first reason that applies. The view `results` has the same rules."""
    is_weak = bool(citations) and concluded.confidence is not None and concluded.confidence < SURE
    reasons = (
        (Doubt.NO_RESULT, status in (Status.REJECTED, Status.FAILED)),
        (Doubt.CONFLICT, status is Status.CONFLICTING),
        (Doubt.AMENDED, any(citation.superseded for citation in citations)),
        (concluded.doubt, concluded.doubt is not None),
        (Doubt.SCAN, any(citation.ocr for citation in citations)),
        (Doubt.UNSURE, is_weak or gap is Gap.UNSURE),
    )
    return next((reason for reason, applies in reasons if applies), None)


def quoted(places: tuple[Place, ...], blobs: Blobs) -> Iterator[Citation]:
    """A bundle withholds the text of documents that are not cited, so their passages are left out."""
    for place in places:
        try:
            yield citation_at(blobs, place)
        except MissingBlobError as error:
            if error.is_damage:
                raise
