"""Checking people's entries in the ledger against the runs and the documents that they name."""

from collections.abc import Iterable, Iterator

from pydantic import ValidationError

from canon.audit.decisions import Decided, Decisions, topic_of
from canon.core.blobs import Blobs
from canon.core.errors import CanonError
from canon.record.citations import citation_fault
from canon.record.output import answer_digest
from canon.record.review import NO_REMARKS, Remarks, ReviewState


def review_problems(decisions: Decisions, only: Iterable[Decided] | None = None) -> Iterator[str]:
    """What is wrong with the run's signatures and the decisions made in it. `only` narrows those decisions."""
    run = decisions.run
    candidates = decisions.all if only is None else only
    own = [found for found in candidates if found.decision.run_id == run.run_id]
    wanted = {found.decision.step_index for found in own}
    records = {record.step.index: record for record in (run.steps() if own else ()) if record.step.index in wanted}
    for found in own:
        made, record = found.decision, records.get(found.decision.step_index)
        place = f"the decision of {made.by} on {made.id}, {found.id},"
        stated = (made.uses, made.question, made.scope), made.run_started, made.inventory, made.basis
        actual = run.summary.started_at, run.header.dataset.inventory, decisions.now.basis(made.scope)
        if record is None or stated != (topic_of(record.step), *actual):
            yield f"{place} does not fit the result that it names"
        elif found.id not in decisions.erased:
            fault, remarks = remarks_fault(found, run.blobs)
            decided = made.status, answer_digest(remarks.answer)
            if fault:
                yield f"{place} {fault}"
            elif made.state is ReviewState.ACCEPTED and decided != (record.status, record.conclusion.answer_sha256):
                yield f"{place} accepts what Canon did not find"
    for entry, signature in decisions.signatures:
        then = decisions.refreshed([earlier for earlier in decisions.entries if earlier.serial < entry.serial])
        if signature.digest != then.digest:
            yield f"the signature of {signature.by} does not cover the decisions that were made before it"


def remarks_fault(found: Decided, blobs: Blobs) -> tuple[str | None, Remarks]:
    """What is wrong with a decision's text or its quotes, if anything is, and that text."""
    try:
        remarks = Remarks.model_validate_json(blobs.get(found.decision.remarks))
        faults = [f"quotes {c.source}, and {fault}" for c in remarks.citations if (fault := citation_fault(c, blobs))]
    except (CanonError, ValidationError):
        return "names content that is missing or altered", NO_REMARKS
    if tuple(citation.place for citation in remarks.citations) != found.decision.cited:
        faults.append("has other quotes than its entry names")
    return next(iter(faults), None), remarks
