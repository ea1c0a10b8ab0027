"""Checking people's entries in the ledger against the runs and the documents that they name."""

from collections.abc import Iterable, Iterator

from pydantic import ValidationError

from canon.audit.decisions import Decided, Decisions, topic_of
from canon.audit.decisions_v2 import DecisionsV2, under_id
from canon.core.blobs import Blobs
from canon.core.errors import CanonError
from canon.record.citations import citation_fault
from canon.record.output import answer_digest
from canon.record.questions import question_key
from canon.record.review import NO_REMARKS, Remarks, ReviewState
from canon.store.ledger_entry import LedgerEntry


def decision_problems(decisions: Decisions, among: Iterable[Decided]) -> Iterator[str]:
    """What is wrong with those of them that were made in this run."""
    run = decisions.run
    own = [found for found in among if found.decision.run_id == run.run_id]
    records = {record.step.index: record for record in run.steps_at({found.decision.step_index for found in own})}
    for found in own:
        made, record = found.decision, records.get(found.decision.step_index)
        place = f"the decision of {made.by} on {made.id}, {found.id},"
        stated = (made.uses, question_key(made.question), made.scope), made.run_started, made.inventory, made.basis
        actual = run.summary.started_at, run.header.dataset.inventory, decisions.now.basis(made.scope)
        if record is None or stated != (topic_of(record.step), *actual):
            yield f"{place} does not fit the result that it names"
        elif found.id not in decisions.erased:
            fault, remarks = remarks_fault(found, run.blobs)
            decided = made.status, answer_digest(remarks.answer)
            # A formula follows its corrected inputs, and is held against them whenever it is shown.
            is_canons = (
                made.state is ReviewState.ACCEPTED and not run.header.plan.steps[made.step_index].subject.formula
            )
            if fault:
                yield f"{place} {fault}"
            elif is_canons and decided != (record.status, record.conclusion.answer_sha256):
                yield f"{place} accepts what Canon did not find"


def signature_problems(decisions: Decisions, ledger: Iterable[LedgerEntry]) -> Iterator[str]:
    """One of 0.2.0 may cover another folder's decisions, so it takes the tenant's whole `ledger`."""
    has_old = any(signature.stale is None for _, signature in decisions.signatures)
    old = DecisionsV2(decisions.run, under_id(ledger if has_old else (), decisions.run.summary.dataset_id))
    for entry, signature in decisions.signatures:
        if signature.stale is None:
            digest = old.before(entry).digest(with_erasures=False)
        else:
            digest = decisions.before(entry).digest()
        if signature.digest != digest:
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
