"""Deriving a run's record again from its events: every hash, span and decision."""

from collections.abc import Callable, Iterable, Iterator

from canon.checks.arbitration import arbitrate
from canon.core.blobs import Blobs, MissingBlobError
from canon.core.errors import CanonError
from canon.record.citations import citation_fault, kept_excerpt
from canon.record.claims import Status
from canon.record.contents import step_contents
from canon.record.events import DamagedRecordError
from canon.record.header import Header, RunStatus
from canon.record.history import History, StepRecord, StepVerdict, state_at
from canon.record.output import Output, Ruling, answer_digest
from canon.record.trace_hash import Tally
from canon.store.run import RunSummary, StoredRun

Presence = Callable[[str], str | None]
"""Says what is wrong with the content kept under a digest, if anything is."""


_REMEMBERED = 10_000
_sound: set[object] = set()
"""The runs that this process has verified, with their chain heads. Every later read is checked against the head."""


def verify(run: StoredRun, missing: Callable[[Iterable[str]], set[str]], place: object = None) -> None:
    """Raise unless the run follows from its events. `missing` says which of some digests the store does not hold.

    With the `place` at which the run lies, a pass is remembered.
    """
    key = place, run.summary
    if place and key in _sound:
        return
    needed: set[str] = set()  # The first pass only collects these, so that the store is asked for all at once.
    try:
        problem = next(_problems(run, needed.add), None)
    except MissingBlobError as error:
        problem = error.message.partition(".")[0].lower()
    if problem is None and (lost := missing(needed)):
        problem = next(_problems(run, lambda digest: "is missing" if digest in lost else None), None)
    if problem:
        raise DamagedRecordError.at(run.run_id, problem)
    if len(_sound) > _REMEMBERED:
        forget_passes()
    _sound.add(key)


def forget_passes() -> None:
    _sound.clear()


def problems_in(run: StoredRun, presence: Presence) -> list[str]:
    """Each problem names its place. Reading stops where the chain breaks, as nothing after that can be trusted."""
    found: list[str] = []
    try:
        found.extend(_problems(run, presence))
    except CanonError as error:
        found.append(error.message)
    return found


def _problems(run: StoredRun, presence: Presence) -> Iterator[str]:
    history, header = run.unverified_history(), run.unverified_header
    tally = Tally(header)
    if header.plan.plan_hash != header.plan_hash:
        yield "the plan does not have its recorded hash"
    if fault := presence(header.dataset.inventory):
        yield f"the list of the dataset's documents {fault}"
    for record in history.steps_so_far():
        place = f"step {record.step.index} ({record.step.subject.id})"
        yield from (f"{place}: {problem}" for problem in _step_problems(record, run.blobs, header, presence))
        if record.status is not Status.WAITING:
            tally.add_step(record)
    ending = state_at(history.last)
    waits_on_flow = ending and ending.pending and ending.pending.step_index is None
    for number, (phase, review) in enumerate(history.flow.items(), 1):
        yield from (f"the {phase} review: {problem}" for problem in _review_problems(review, header))
        if not (waits_on_flow and number == len(history.flow)):
            tally.add_review(review)
    yield from _ending_problems(history, tally, header, is_redacted=bool(run.erased.events))
    summary = RunSummary.of(header, history.first, history.last)
    if summary.status.is_final or run.summary.status.is_final:
        yield from (
            f"its listed {key} differs from its events" for key, value in summary if value != getattr(run.summary, key)
        )


def _ending_problems(history: History, tally: Tally, header: Header, *, is_redacted: bool) -> Iterator[str]:
    recorded = state_at(history.last)
    if recorded is None or recorded.status is RunStatus.INTERRUPTED:
        return
    derived = tally.standing(recorded.status, recorded.error, recorded.pending)
    yield from (
        f"the run's {key} is not what its steps give"
        for key, value in derived
        if value != getattr(recorded, key) and not (key == "trace_hash" and is_redacted)
    )
    if recorded.status is RunStatus.COMPLETED and (derived.error or tally.statuses.total() < header.plan.step_count):
        yield "the run is called completed, though a step failed or is missing"
    if (pending := recorded.pending) and not is_redacted:
        index = pending.step_index
        matter = next(reversed(history.flow.values()), None) if index is None else history.open.get(index)
        if matter is None or pending.digest != tally.digest_with(matter):
            yield "what it waits on is not what its steps give"


def _step_problems(record: StepRecord, blobs: Blobs, header: Header, presence: Presence) -> Iterator[str]:
    yield from _review_problems(record.review, header)
    judgement, approval = record.review.judgement, record.review.approval
    if record.output and record.status not in (Status.REJECTED, Status.FAILED, Status.WAITING):
        decision = judgement.decision if judgement else None
        if decision is not Ruling.PASS and not (decision is Ruling.ESCALATE and approval and approval.approved):
            yield "its result stands, though verification did not accept it"
    needed = {content.digest: content.label for content in step_contents(record, blobs) if content.is_needed}
    kept = {digest: label for digest, label in needed.items() if digest not in record.erased.blobs}
    faults = [f"{label} {fault}" for digest, label in kept.items() if (fault := presence(digest))]
    yield from faults
    if record.output and not faults and not record.error and not record.is_erased:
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
        try:
            if kept_excerpt(blobs, place).sha256 != place.sha256:
                yield f"the evidence at {place.source} {list(place.span)} does not have its digest"
        except MissingBlobError as error:  # If `presence` has let it pass, it is withheld.
            if error.is_damage:
                raise


def _review_problems(review: StepVerdict, header: Header) -> Iterator[str]:
    judgement, policy = review.judgement, header.policy
    if judgement and policy and arbitrate(judgement.phase, judgement.reports, policy) != judgement:
        yield "the decision is not what the policy makes of the findings"
