"""From a reader's proposal to claims, which the checks mark validated or rejected. Nothing here has an effect."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from canon.checks.support import failed, unsupported
from canon.core.canonical import sha256
from canon.core.records import Json
from canon.readers.interface import Proposal
from canon.record.citations import is_text, locate
from canon.record.claims import Claim, ClaimStatus, Finding, SupportKind, SupportRef, markers, wording
from canon.record.documents import Excerpt

Results = Callable[[str], bytes | None]
"""The canonical result of a call, by its id; None if no such call succeeded."""


@dataclass(frozen=True)
class Judged:
    proposal: Proposal
    claim: Claim
    findings: tuple[Finding, ...]
    """Why it was rejected. Empty if it was not."""
    quotes: tuple[Excerpt, ...]
    """Its own, then those of the claims that it builds on."""
    texts: tuple[str, ...]
    """Its wording, and all that it rests on."""


def judge(
    proposal: Proposal, question: str, results: Results, faults: Sequence[Finding] = (), **notes: Json
) -> list[Judged]:
    """The claims that a proposal builds on, then its own. `faults` reject it, and `notes` join its `structured`."""
    chains = [judge(earlier, question, results) for earlier in proposal.builds_on]
    priors = [chain[-1] for chain in chains]
    quotes = [quote for quote in dict.fromkeys(proposal.quotes) if is_text(quote)]
    supports = [_whole(SupportKind.EVIDENCE, locate(quote).id, quote.text.encode()) for quote in quotes]
    grounds = [quote.text for quote in quotes]
    findings = [*proposal.defects, *faults, *_misplaced(proposal)]

    for prior in priors:
        if prior.findings:
            findings.append(failed("prior_claim", f"it builds on the rejected claim {prior.claim.id}"))
        else:
            supports.append(_whole(SupportKind.CLAIM, prior.claim.id, prior.claim.statement.encode()))
            quotes += prior.quotes
            grounds += prior.texts
    if call := proposal.calculation:
        if result := results(call.id):
            supports.append(_whole(SupportKind.TOOL_CALL, call.id, result))
            grounds.append(result.decode())
        else:
            findings.append(failed("calculation", f"the trace holds no result of the call {call.id}"))

    if quotes:
        findings += unsupported(proposal.statement, proposal.stance, grounds)
    elif not findings:
        findings.append(failed("claim_has_evidence", "the claim quotes nothing"))

    structured = {"question": question, "stance": proposal.stance.value, **notes}
    if findings:
        structured["findings"] = [finding.to_json() for finding in findings]
    claim = Claim(
        statement=" ".join([proposal.statement.strip(), *markers(supports)]),
        status=ClaimStatus.REJECTED if findings else ClaimStatus.VALIDATED,
        confidence=float(proposal.confidence),
        supports=tuple(supports),
        structured=structured,
    )
    judged = Judged(proposal, claim, tuple(findings), tuple(dict.fromkeys(quotes)), (wording(claim), *grounds))
    return [*(earlier for chain in chains for earlier in chain), judged]


def _whole(kind: SupportKind, ref_id: str, content: bytes) -> SupportRef:
    return SupportRef(kind=kind, ref_id=ref_id, span=(0, len(content)), snippet_sha256=sha256(content))


def _misplaced(proposal: Proposal) -> list[Finding]:
    if not all(map(is_text, proposal.quotes)):
        return [failed("quote_bytes", "a quote is empty, or is no range of whole characters of its document")]
    if (mark := proposal.mark) and not any(_holds(quote, mark) for quote in proposal.quotes[:1]):
        return [failed("quote_bytes", "the marked answer lies outside the first quote")]
    return []


def _holds(outer: Excerpt, inner: Excerpt) -> bool:
    inside = outer.span[0] <= inner.span[0] and inner.span[1] <= outer.span[1]
    return inside and outer.document.id == inner.document.id and is_text(inner)
