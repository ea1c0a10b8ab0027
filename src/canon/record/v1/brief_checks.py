"""Checks on a pipeline's handoff, by which the runtime may reject it. They trust no role, and alter nothing."""

from collections.abc import Callable, Iterator
from itertools import pairwise

from pydantic import ValidationError

from canon.brief.convergence import Verdict
from canon.brief.lifecycle import DEFINITION, Phase
from canon.brief.render import render
from canon.checks.citations import check_citation
from canon.checks.support import unsupported
from canon.compat.agent.trace import Handoff
from canon.core.blobs import Blobs
from canon.core.canonical import fingerprint, sha256
from canon.readers.interface import Stance
from canon.record.claims import ClaimStatus, Conclusion, Finding, Outcome, Status, wording


def review(record: bytes, conclusion: Conclusion, blobs: Blobs) -> tuple[Finding, ...]:
    """Findings on `PipelineRun.to_bytes()`, and on the conclusion that was reported for it."""
    try:
        handoff = Handoff.model_validate_json(record)
    except ValidationError:
        return (Finding(check="agent_handoff", outcome=Outcome.FAILED, detail="the record is not a pipeline's"),)
    findings = [_finding(name, next(check(handoff, conclusion), "")) for name, check in _CHECKS.items()]
    citations = (check_citation(citation, blobs) for citation in conclusion.citations)
    return (*findings, *dict.fromkeys(citations))


def _finding(check: str, problem: str) -> Finding:
    return Finding(check=check, outcome=Outcome.FAILED if problem else Outcome.PASSED, detail=problem)


def _identity(handoff: Handoff, conclusion: Conclusion) -> Iterator[str]:
    trace = handoff.trace
    if fingerprint(trace.config) != trace.config_hash:
        yield "the configuration does not have its recorded hash"
    if fingerprint(trace.pipeline_definition) != trace.pipeline_definition_hash:
        yield "the pipeline's definition does not have its recorded hash"


def _lifecycle(handoff: Handoff, conclusion: Conclusion) -> Iterator[str]:
    path = handoff.trace.execution_path
    if path[:1] != (Phase.INIT,) or path[-1] is not Phase.DONE:
        yield "the pipeline did not run from INIT to DONE"
    yield from (f"it went from {a} to {b}" for a, b in pairwise(path) if b not in DEFINITION.transitions[a])
    due = [(phase, role) for phase in path for role in DEFINITION.roles.get(phase, ())]
    if due != [(entry.phase, entry.agent_id) for entry in handoff.trace.entries]:
        yield "the roles did not act in the order of their phases"


def _verdict(handoff: Handoff, conclusion: Conclusion) -> Iterator[str]:
    if handoff.result.decision is Verdict.VETO:
        yield f"the pipeline vetoed its own brief ({handoff.result.stop_reason})"


def _brief(handoff: Handoff, conclusion: Conclusion) -> Iterator[str]:
    brief = handoff.result.brief
    claims = {claim.id: claim for claim in conclusion.claims if claim.status is ClaimStatus.VALIDATED}
    quotes = {citation.id: citation.quote for citation in conclusion.citations}
    lines = [line.claim_id for section in brief.sections for line in section.lines]
    if bool(lines) != (conclusion.status in (Status.ANSWERED, Status.CONFLICTING)):
        yield f"the status '{conclusion.status}' does not follow from the brief"
    for name in lines:
        if not (claim := claims.get(name)) or claim.content_id() != name:
            yield f"{name} is in the brief, and is no validated claim"
            return
        grounds = [quotes.get(support.ref_id, "") for support in claim.supports]
        if not grounds or [sha256(text.encode()) for text in grounds] != [s.snippet_sha256 for s in claim.supports]:
            yield f"{name} lacks a citation"
            return
        yield from (f"{name}: {found.detail}" for found in unsupported(wording(claim), Stance.ASSERTS, grounds))
    if conclusion.answer != (render(brief, conclusion) if lines else None):
        yield "the answer is not the verified sentences"


_CHECKS: dict[str, Callable[[Handoff, Conclusion], Iterator[str]]] = {
    "agent_handoff": _identity,
    "agent_lifecycle": _lifecycle,
    "agent_verdict": _verdict,
    "agent_brief": _brief,
}
