"""The ten checks, structure before evidence, so that a polished answer cannot hide a broken trace.

Every check runs and is reported, whatever the earlier ones found. One that cannot run is skipped, which is no pass.
"""

from collections.abc import Callable, Iterator
from functools import cache

from pydantic import ValidationError

from canon.checks.trace import grounding, structure
from canon.checks.trace.case import CannotCheckError, Case
from canon.core.blobs import Blobs
from canon.core.errors import CanonError
from canon.record.citations import kept_document
from canon.record.reasoning.claims import Conclusion, Finding, Outcome
from canon.record.reasoning.trace import Account, EvidenceRef

Check = Callable[[Case], Iterator[str]]

CHECKS: dict[Check, str] = {
    structure.core_invariants: "INV-SCH-001",
    structure.tool_linkage: "INV-TLK-001",
    structure.claim_justifications: "INV-LNK-001",
    grounding.derived_claim_grounding: "INV-GRD-001",
    structure.reasoning_trace: "INV-DET-001",
    structure.insufficient_reasoning: "INV-GRD-002",
    grounding.finalize_present: "INV-GRD-002",
    structure.required_steps: "INV-ORD-001",
    grounding.evidence_hashes: "INV-EVD-001",
    grounding.support_spans: "INV-EVD-001",
}
"""In order, each with the id of the invariant that it guards."""

_SHOWN = 5


def run_checks(case: Case) -> tuple[Finding, ...]:
    return tuple(_run(check, case) for check in CHECKS)


def review(record: bytes, conclusion: Conclusion, blobs: Blobs) -> tuple[Finding, ...]:
    """The ten checks on `Reasoning.to_bytes()`, and on the conclusion that was reported for it."""
    try:
        account = Account.model_validate_json(record)
    except (ValidationError, CanonError):
        outcomes = [Outcome.FAILED] + [Outcome.SKIPPED] * (len(CHECKS) - 1)
        return tuple(
            Finding(check=check.__name__, outcome=outcome, detail="the record is not a reasoning trace")
            for check, outcome in zip(CHECKS, outcomes, strict=True)
        )

    @cache
    def text(document_id: str) -> tuple[str, bytes]:
        try:
            document = kept_document(blobs, document_id)
        except ValidationError as error:
            raise CanonError("evidence_damaged", f"the kept document {document_id} is damaged") from error
        return document.source, document.text

    def read(evidence: EvidenceRef) -> bytes:
        source, content = text(evidence.document)
        if source != evidence.source:
            raise CanonError("evidence_damaged", f"the kept document is not {evidence.source}")
        return content[slice(*evidence.span)]

    return run_checks(Case(account.spec, account.plan, account.trace, read, conclusion))


def _run(check: Check, case: Case) -> Finding:
    problems: list[str] = []
    try:
        problems.extend(check(case))
    except (CannotCheckError, CanonError) as error:
        if not problems:
            return Finding(check=check.__name__, outcome=Outcome.SKIPPED, detail=f"it could not run: {error}")
    more = [f"and {len(problems) - _SHOWN} more"] if len(problems) > _SHOWN else []
    outcome = Outcome.FAILED if problems else Outcome.PASSED
    return Finding(check=check.__name__, outcome=outcome, detail="; ".join(problems[:_SHOWN] + more))
