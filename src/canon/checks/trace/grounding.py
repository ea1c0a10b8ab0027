"""The checks that read evidence: do the bytes match, do they support the claims, and is the answer those claims?

Each yields what is wrong.
"""

from collections.abc import Iterator

from canon.checks.trace.case import CannotCheckError, Case
from canon.checks.wording import restates, unsupported
from canon.core.blobs import MissingBlobError
from canon.core.canonical import sha256
from canon.core.errors import CanonError
from canon.record.claims import ClaimStatus, Stance, Status
from canon.record.reasoning.claims import Claim, ClaimType, Conclusion, SupportKind, SupportRef, markers, wording
from canon.record.reasoning.trace import Finalized, corpus_uri

_MEANINGS = {
    "passage_offered": ", as it cites a passage that the model was not shown",
    "quote_found": ", as its quote is not in the passage",
    "quote_support": ", as its numbers, dates or negation differ from its quote's",
    "quote_wording": ", as it says more than its quote does",
    "claim_has_evidence": ", as it quotes nothing",
}


def derived_claim_grounding(case: Case) -> Iterator[str]:
    """Each final claim is validated and has enough evidence, its markers match, and the bytes support it."""
    required = case.spec.rules.min_supports_per_claim
    for claim in case.claims.values():
        final = claim.id in case.final_ids
        if claim.status is not ClaimStatus.VALIDATED:
            if final:
                yield f"{claim.id} was {claim.status}: {_reasons(claim)}"
        elif final or claim.claim_type is ClaimType.DERIVED:
            if (count := len(_quoted(case, claim))) < (required if final else 1):
                yield f"{claim.id} rests on {count} pieces of evidence, which is too few"
            if any(marker not in claim.statement for marker in markers(claim.supports)):
                yield f"{claim.id} lacks the marker of one of its supports"
            yield from _wording_faults(case, claim)


def _wording_faults(case: Case, claim: Claim) -> Iterator[str]:
    if case.derived:
        if case.derived.claims.get(claim.id) != claim:
            yield f"{claim.id} is not what the checks make of the step's record"
        return
    stance = Stance.DENIES if _note(claim, "stance") == Stance.DENIES else Stance.ASSERTS
    for finding in unsupported(wording(claim), stance, _grounds(case, claim)):
        yield f"{claim.id}: {finding.check}: {finding.detail}"


def finalize_present(case: Case) -> Iterator[str]:
    """The status and the answer are those of the verified claims."""
    outputs = case.outputs(Finalized)
    if len(outputs) != 1:
        yield f"there are {len(outputs)} finalize outputs, not one"
        return
    output = outputs[0]
    finals = [claim for claim in case.claims.values() if _note(claim, "final")]
    if output.final_claim_ids != tuple(claim.id for claim in finals):
        yield "the finalize step lists other claims than the final ones"
    verified = all(claim.status is ClaimStatus.VALIDATED for claim in finals)
    if (output.status is Status.INSUFFICIENT, output.status is Status.REJECTED) != (not finals, not verified):
        yield f"the status '{output.status}' does not follow from the claims"
    if output.final_answer != (_note(finals[0], "answer") if finals and verified else None):
        yield "the final answer is not the verified claim's"
    elif case.derived:
        if case.derived.outputs(Finalized) != outputs:
            yield "the result is not what the checks make of the step's record"
    elif output.final_answer:
        texts = [text for claim in finals for text in (wording(claim), *_grounds(case, claim))]
        if not restates(output.final_answer, texts):
            yield "the final answer says what the verified claims do not"
    if case.conclusion:
        yield from _misreported(case, case.conclusion, output, finals if verified else [])


def evidence_hashes(case: Case) -> Iterator[str]:
    """Each evidence file lies inside the run directory, links resolved, and has its digest."""
    missing = None
    for evidence in case.evidence.values():
        start, end = evidence.span
        if evidence.id != evidence.content_id() or evidence.uri != corpus_uri(evidence.source, evidence.span):
            yield f"{evidence.id} does not match its id"
        try:
            content = case.read(evidence)
        except MissingBlobError as error:
            missing = error
        except CanonError as error:
            yield f"{evidence.uri}: {error.message.rstrip('.')}"
        else:
            if (sha256(content), len(content)) != (evidence.sha256, end - start):
                yield f"the bytes of {evidence.uri} do not have the recorded digest"
    if missing:
        raise CannotCheckError(missing.message)


def support_spans(case: Case) -> Iterator[str]:
    """Each support's span is in bounds and has its digest."""
    for claim in case.claims.values():
        for support in claim.supports:
            content, (start, end) = case.content(support), support.span
            if end > len(content):
                yield f"{claim.id} cites [{start}, {end}) of {support.ref_id}, which has {len(content)} bytes"
            elif sha256(content[start:end]) != support.snippet_sha256:
                yield f"{claim.id} cites [{start}, {end}) of {support.ref_id} under another digest"


def _misreported(case: Case, conclusion: Conclusion, output: Finalized, finals: list[Claim]) -> Iterator[str]:
    if (conclusion.status, conclusion.answer) != (output.status, output.final_answer):
        yield "the reported status or answer is not the trace's"
    if conclusion.claims != tuple(case.claims.values()):
        yield "the reported claims are not the trace's"
    cited = {citation.id for citation in conclusion.citations}
    if not cited <= {name for claim in finals for name in _quoted(case, claim)} or (finals and not cited):
        yield "the reported citations are not the evidence of the verified claims"


def _supports(case: Case, claim: Claim) -> list[SupportRef]:
    """A claim's supports, then those of the claims that it rests on. A forged cycle ends the walk."""
    supports, seen = list(claim.supports), {claim.id}
    for support in supports:
        if support.kind is SupportKind.CLAIM and support.ref_id in case.claims and support.ref_id not in seen:
            seen.add(support.ref_id)
            supports += case.claims[support.ref_id].supports
    return supports


def _quoted(case: Case, claim: Claim) -> set[str]:
    return {support.ref_id for support in _supports(case, claim) if support.kind is SupportKind.EVIDENCE}


def _grounds(case: Case, claim: Claim) -> list[str]:
    return [
        wording(case.claims[support.ref_id])
        if support.kind is SupportKind.CLAIM and case.holds(support)
        else case.content(support)[slice(*support.span)].decode(errors="replace")
        for support in _supports(case, claim)
    ]


def _note(claim: Claim, key: str) -> object:
    return (claim.structured or {}).get(key)


def _reasons(claim: Claim) -> str:
    """Only the checks' names, since a detail may repeat the claim's words, and those a passage that is not cited."""
    findings = _note(claim, "findings")
    named = [finding for finding in findings if isinstance(finding, dict)] if isinstance(findings, list) else []
    checks = dict.fromkeys(str(finding.get("check")) for finding in named)
    return "; ".join(f"{check}{_MEANINGS.get(check, '')}" for check in checks) or "no reason is recorded"
