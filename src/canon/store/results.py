"""A run's results, as people and programs get them."""

from collections.abc import Iterator

from canon.core.blobs import Blobs, MissingBlobError
from canon.core.records import Json, Record
from canon.record.citations import cite, kept_excerpt
from canon.record.claims import Citation, Outcome, Place, Status, Wording
from canon.record.header import Pending, RunMode, RunStatus, SkippedFile
from canon.record.history import StepRecord
from canon.record.output import NO_OUTPUT, Approval, Failure
from canon.store.run import StoredRun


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

    @classmethod
    def of(cls, record: StepRecord, blobs: Blobs) -> "Result":
        step, made = record.step, record.output or NO_OUTPUT
        output, claims = NO_OUTPUT if record.error else made, made.conclusion.claims
        wording, value = (Wording(), None) if record.error else (record.wording(blobs), record.value(blobs))
        findings = record.review.judgement.findings if record.review.judgement else []
        return cls(
            id=step.subject.id,
            question=step.subject.text,
            scope=step.subject.scope,
            status=record.status,
            answer=wording.answer,
            value=wording.value,
            confidence=output.conclusion.confidence,
            claim_id=claims[0].id if claims and record.status is not Status.INSUFFICIENT else None,
            citations=wording.citations,
            nearest=tuple(_quoted(output.nearest, blobs)),
            error=record.error,
            agent=step.agent,
            uses=step.uses,
            step_index=step.index,
            output={"ranking": list(output.ranking)} if output.ranking else value,
            approval=record.review.approval,
            checks={found.check: found.outcome for found in sorted(findings, key=lambda found: found.outcome.rank)},
        )


def _quoted(places: tuple[Place, ...], blobs: Blobs) -> Iterator[Citation]:
    """A bundle withholds the text of documents that are not cited, so their passages are left out."""
    for place in places:
        try:
            yield cite(kept_excerpt(blobs, place))
        except MissingBlobError as error:
            if error.code != "evidence_missing":
                raise


def results(run: StoredRun) -> Iterator[Result]:
    """One for each step that got as far as a result, in plan order. A dry run has none."""
    return (Result.of(record, run.blobs) for record in run.steps() if run.summary.mode is not RunMode.DRY_RUN)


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
        found = list(results(run))
        asked, others = (tuple(r for r in found if (r.question is None) is is_task) for is_task in (False, True))
        return cls.outline(run).but(results=asked, tasks=others)


def run_json(run: StoredRun) -> dict[str, Json]:
    """`Run` as JSON, but the lists of results are iterators, read from the store as they are written out."""
    head = Run.outline(run).to_json()
    has_tasks = any(task.subjects[0].text is None for task in run.header.plan.tasks)
    if head["error"] is None:
        del head["error"]
    return head | {
        "results": (result.to_json() for result in results(run) if result.question is not None),
        "tasks": (result.to_json() for result in results(run) if result.question is None) if has_tasks else [],
    }
