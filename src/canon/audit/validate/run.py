"""Deriving a run's record again from its events: every hash, span and decision."""

from collections.abc import Callable, Iterator
from contextlib import suppress

from canon.checks.arbitration import judge
from canon.checks.citations import check_citation
from canon.core.blobs import Blobs, MissingBlobError
from canon.core.errors import CanonError
from canon.record.citations import kept_document, kept_outline
from canon.record.claims import Outcome, Status
from canon.record.documents import Excerpt
from canon.record.header import Header, RunStatus
from canon.record.history import StepRecord, StepVerdict
from canon.record.output import ArtifactScope, Decision, Output
from canon.record.trace_hash import Tally
from canon.record.v1.redaction import seal_of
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
    faults = [f"{name} {fault}" for digest, name in references(record, blobs).items() if (fault := presence(digest))]
    yield from faults
    if record.output and not faults and not record.error:
        yield from _span_problems(record.output, blobs)


def _span_problems(output: Output, blobs: Blobs) -> Iterator[str]:
    for citation in output.conclusion.citations:
        if (found := check_citation(citation, blobs)).outcome is not Outcome.PASSED:
            yield f"the citation of {found.detail}"
    for place in output.conclusion.evidence:
        with suppress(MissingBlobError):  # `presence` has let it pass, so it is withheld.
            if Excerpt(kept_document(blobs, place.document), place.span).sha256 != place.sha256:
                yield f"the evidence at {place.source} {list(place.span)} does not have its digest"


def _review_problems(review: StepVerdict, header: Header) -> Iterator[str]:
    judgement, policy = review.judgement, header.policy
    if judgement and policy and judge(judgement.phase, judgement.reports, policy) != judgement:
        yield "the decision is not what the policy makes of the findings"


def references(record: StepRecord, blobs: Blobs) -> dict[str, str]:
    """The digest of all content that the step's record names, with words for it."""
    output = record.output or Output()
    named = {digest: f"the content of a call to {made.tool}" for made in record.effects for digest in made.kept}
    named |= {
        a.content_hash: f"its {a.artifact_type}" for a in output.all_artifacts if a.scope is not ArtifactScope.EPHEMERAL
    }
    named |= {kept: f"the wording of {claim.id}" for claim in output.conclusion.claims if (kept := seal_of(claim))}
    named |= {cited.original_sha256: f"the original of {cited.source}" for cited in output.conclusion.citations}
    for document, source in {place.document: place.source for place in output.conclusion.evidence}.items():
        named[document] = f"the outline of {source}"
        with suppress(CanonError, ValueError):
            named[kept_outline(blobs, document).text_sha256] = f"the text of {source}"
    return named
