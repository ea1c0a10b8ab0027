"""Checks on what the pipeline of a brief handed over, read as plain JSON. They trust no role."""

from collections.abc import Callable, Iterator
from itertools import pairwise

from canon.checks.edition_1.rules import check_citation, finding
from canon.checks.wording import unsupported
from canon.core.blobs import Blobs
from canon.core.canonical import decode, fingerprint, sha256
from canon.core.records import Json
from canon.record.claims import ClaimStatus, Stance, Status
from canon.record.reasoning.claims import Claim, Conclusion, Finding, wording

_ROLES = {
    "PLAN": ("planner",),
    "EXECUTE": ("reader", "summarizer", "critique"),
    "JUDGE": ("judge",),
    "VERIFY": ("verifier",),
    "FINALIZE": ("orchestrator",),
}
_TRANSITIONS = {*pairwise(("INIT", *_ROLES, "DONE")), ("VERIFY", "PLAN")}


def review(record: bytes, conclusion: Conclusion, blobs: Blobs) -> tuple[Finding, ...]:
    """Findings on the JSON of a pipeline's result and trace, and on the conclusion that was reported for it."""
    try:
        handoff = decode(record)
        findings = [finding(name, next(check(handoff, conclusion), "")) for name, check in _CHECKS.items()]
    except (ValueError, LookupError, TypeError):
        return (finding("agent_handoff", "the record is not a pipeline's"),)
    return (*findings, *dict.fromkeys(check_citation(citation, blobs) for citation in conclusion.citations))


def _identity(handoff: Json, conclusion: Conclusion) -> Iterator[str]:
    trace = handoff["trace"]
    if fingerprint(trace["config"]) != trace["config_hash"]:
        yield "the configuration does not have its recorded hash"
    if fingerprint(trace["pipeline_definition"]) != trace["pipeline_definition_hash"]:
        yield "the pipeline's definition does not have its recorded hash"


def _lifecycle(handoff: Json, conclusion: Conclusion) -> Iterator[str]:
    path, entries = handoff["trace"]["execution_path"], handoff["trace"]["entries"]
    if path[:1] != ["INIT"] or path[-1] != "DONE":
        yield "the pipeline did not run from INIT to DONE"
    yield from (f"it went from {a} to {b}" for a, b in pairwise(path) if (a, b) not in _TRANSITIONS)
    due = [(phase, role) for phase in path for role in _ROLES.get(phase, ())]
    if due != [(entry["phase"], entry["agent_id"]) for entry in entries]:
        yield "the roles did not act in the order of their phases"


def _verdict(handoff: Json, conclusion: Conclusion) -> Iterator[str]:
    if handoff["result"]["decision"] == "veto":
        yield f"the pipeline vetoed its own brief ({handoff['result']['stop_reason']})"


def _brief(handoff: Json, conclusion: Conclusion) -> Iterator[str]:
    brief = handoff["result"]["brief"]
    claims = {claim.id: claim for claim in conclusion.claims if claim.status is ClaimStatus.VALIDATED}
    quotes = {citation.id: citation.quote for citation in conclusion.citations}
    lines = [line["claim_id"] for section in brief["sections"] for line in section["lines"]]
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
    if conclusion.answer != (_rendered(brief, claims, conclusion) if lines else None):
        yield "the answer is not the verified sentences"


def sentence(claim: Claim, conclusion: Conclusion) -> str:
    """A claim as a line of the brief has it, with the numbers of its citations."""
    numbers = {citation.id: number for number, citation in enumerate(conclusion.citations, 1)}
    return f"- {wording(claim)} " + "".join(f"[{numbers.get(support.ref_id)}]" for support in claim.supports)


def _rendered(brief: Json, claims: dict[str, Claim], conclusion: Conclusion) -> str:
    blocks = []
    for section in brief["sections"]:
        lines = ("  " * line["depth"] + sentence(claims[line["claim_id"]], conclusion) for line in section["lines"])
        blocks.append([section["title"], *lines])
    if brief["open_points"]:
        blocks.append(["Open points", *(f"- {point}" for point in brief["open_points"])])
    return "\n\n".join("\n".join(lines) for lines in blocks)


_CHECKS: dict[str, Callable[[Json, Conclusion], Iterator[str]]] = {
    "agent_handoff": _identity,
    "agent_lifecycle": _lifecycle,
    "agent_verdict": _verdict,
    "agent_brief": _brief,
}
