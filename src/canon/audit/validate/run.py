"""Deriving a run's record again from its events: every hash, span and decision."""

from collections.abc import Callable, Iterator
from contextlib import suppress

from canon.checks.arbitration import arbitrate
from canon.core.blobs import Blobs, MissingBlobError
from canon.core.errors import CanonError
from canon.record.citations import citation_fault, kept_excerpt
from canon.record.claims import Status
from canon.record.contents import step_contents
from canon.record.header import Header, RunStatus
from canon.record.history import StepRecord, StepVerdict
from canon.record.output import Decision, Output, answer_digest
from canon.record.trace_hash import Tally
from canon.store.run import RunSummary, StoredRun

Presence = Callable[[str], str | None]
"""Says what is wrong with the content kept under a digest, if anything is."""


def problems_in(run: StoredRun, presence: Presence) -> list[str]:
    """Each problem names its place. Reading stops where the chain breaks, as nothing after that can be trusted."""
    found: list[str] = []
    try:
        found.extend(_problems(run, presence))
    except CanonError as error:
        found.append(error.message)
    return found


def _problems(run: StoredRun, presence: Presence) -> Iterator[str]:
    history = run.history()
    header = history.header
    tally = Tally(header)
    if header.plan.plan_hash != header.plan_hash:
        yield "the plan does not have its recorded hash"
    if fault := presence(header.dataset.inventory):
        yield f"the list of the dataset's documents {fault}"
    for record in history.steps():
        place = f"step {record.step.index} ({record.step.subject.id})"
        yield from (f"{place}: {problem}" for problem in _step_problems(record, run.blobs, header, presence))
        tally.add_step(record)
    for phase, review in history.flow.items():
        yield from (f"the {phase} review: {problem}" for problem in _review_problems(review, header))
        tally.add_review(review)
    if run.summary.status.is_final:
        derived, recorded = tally.standing(run.standing.status, run.standing.error), run.standing
        yield from (
            f"the run's {key} is not what its steps give" for key, value in derived if value != getattr(recorded, key)
        )
        if recorded.status is RunStatus.COMPLETED and (
            derived.error or tally.statuses.total() < header.plan.step_count
        ):
            yield "the run is called completed, though a step failed or is missing"
        summary = RunSummary.of(header, history.first, history.last)
        yield from (
            f"its listed {key} differs from its events" for key, value in summary if value != getattr(run.summary, key)
        )


def _step_problems(record: StepRecord, blobs: Blobs, header: Header, presence: Presence) -> Iterator[str]:
    yield from _review_problems(record.review, header)
    judgement, approval = record.review.judgement, record.review.approval
    if record.output and record.status not in (Status.REJECTED, Status.FAILED):
        decision = judgement.decision if judgement else None
        if decision is not Decision.PASS and not (decision is Decision.ESCALATE and approval and approval.approved):
            yield "its result stands, though verification did not accept it"
    needed = {content.digest: content.label for content in step_contents(record, blobs) if content.is_needed}
    faults = [f"{label} {fault}" for digest, label in needed.items() if (fault := presence(digest))]
    yield from faults
    if record.output and not faults and not record.error:
        yield from _span_problems(record, record.output, blobs)


def _span_problems(record: StepRecord, output: Output, blobs: Blobs) -> Iterator[str]:
    wording, conclusion = record.wording(blobs), output.conclusion
    worded = answer_digest(wording.answer), tuple(citation.place for citation in wording.citations)
    if worded != (conclusion.answer_sha256, conclusion.cited):
        yield "the wording of its result is not the one that was judged"
    for citation in wording.citations:
        if fault := citation_fault(citation, blobs):
            yield f"the citation of {citation.source} [{citation.span[0]}, {citation.span[1]}): {fault}"
    for place in output.evidence:
        with suppress(MissingBlobError):  # `presence` has let it pass, so it is withheld.
            if kept_excerpt(blobs, place).sha256 != place.sha256:
                yield f"the evidence at {place.source} {list(place.span)} does not have its digest"


def _review_problems(review: StepVerdict, header: Header) -> Iterator[str]:
    judgement, policy = review.judgement, header.policy
    if judgement and policy and arbitrate(judgement.phase, judgement.reports, policy) != judgement:
        yield "the decision is not what the policy makes of the findings"
