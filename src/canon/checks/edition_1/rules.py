"""The built-in rules. Each gives findings and decides nothing."""

from collections.abc import Callable, Iterator
from functools import cache

from canon.core.blobs import Blobs, MissingBlobError
from canon.core.canonical import sha256
from canon.core.errors import CanonError
from canon.record.citations import citation_fault
from canon.record.claims import Citation
from canon.record.format_1 import Output, standing
from canon.record.output import ArtifactScope
from canon.record.reasoning.claims import Claim, Conclusion, Finding, Outcome, SupportKind, SupportRef


def finding(check: str, problem: str | None) -> Finding:
    return Finding(check=check, outcome=Outcome.FAILED, detail=problem) if problem else _passed(check)


@cache
def _passed(check: str) -> Finding:
    return Finding(check=check, outcome=Outcome.PASSED)


class _Bundle:
    """A step's standing claims, beside what they may rest on."""

    def __init__(self, conclusion: Conclusion, blobs: Blobs) -> None:
        self.claims = standing(conclusion)
        self.citations = conclusion.citations
        self.evidence = {evidence.id: evidence for evidence in conclusion.evidence} if self.claims else {}
        self.places = conclusion.evidence
        self.blobs = blobs

    def supports(self, kind: SupportKind) -> Iterator[tuple[Claim, SupportRef]]:
        return ((claim, support) for claim in self.claims for support in claim.supports if support.kind is kind)


def _claim_requires_evidence(bundle: _Bundle) -> Iterator[str]:
    return (f"{claim.id} has no support" for claim in bundle.claims if not claim.supports)


def _confidence_in_range(bundle: _Bundle) -> Iterator[str]:
    return (
        f"{claim.id} has confidence {claim.confidence}" for claim in bundle.claims if not 0 <= claim.confidence <= 1
    )


def _unique_claim_ids(bundle: _Bundle) -> Iterator[str]:
    ids = [claim.id for claim in bundle.claims]
    return (f"{claim_id} is used twice" for claim_id in ids if ids.count(claim_id) > 1)


def _bundle_evidence_ids_match_inputs(bundle: _Bundle) -> Iterator[str]:
    for cited in bundle.citations:
        if not any(
            place.document == cited.document and place.span[0] <= cited.span[0] and cited.span[1] <= place.span[1]
            for place in bundle.places
        ):
            yield f"the citation of {cited.source} is not among the step's evidence"


def _claim_supports_known_evidence(bundle: _Bundle) -> Iterator[str]:
    known = {SupportKind.EVIDENCE: set(bundle.evidence), SupportKind.CLAIM: {claim.id for claim in bundle.claims}}
    for kind, ids in known.items():
        yield from (f"{c.id} rests on unknown {s.ref_id}" for c, s in bundle.supports(kind) if s.ref_id not in ids)


def _claim_mentions_evidence_id(bundle: _Bundle) -> Iterator[str]:
    grounded = {claim.id for claim, _ in bundle.supports(SupportKind.EVIDENCE)}
    for _ in bundle.claims:
        grounded |= {claim.id for claim, support in bundle.supports(SupportKind.CLAIM) if support.ref_id in grounded}
    return (f"no support of {claim.id} leads to evidence" for claim in bundle.claims if claim.id not in grounded)


def _claim_mentions_evidence_hash(bundle: _Bundle) -> Iterator[str]:
    digests = {place.sha256 for place in (*bundle.places, *bundle.citations)}
    for claim, support in bundle.supports(SupportKind.EVIDENCE):
        if support.snippet_sha256 not in digests:
            yield f"a support of {claim.id} has a digest that no evidence has"


def _claim_mentions_artifact_hash(bundle: _Bundle) -> Iterator[str]:
    for claim, support in bundle.supports(SupportKind.EVIDENCE):
        if (place := bundle.evidence.get(support.ref_id)) and _damage(place.document, bundle.blobs):
            yield f"{claim.id} rests on {place.source}, which the record does not hold"


CLAIM_RULES: dict[str, Callable[[_Bundle], Iterator[str]]] = {
    "claim_requires_evidence": _claim_requires_evidence,
    "confidence_in_range": _confidence_in_range,
    "unique_claim_ids": _unique_claim_ids,
    "bundle_evidence_ids_match_inputs": _bundle_evidence_ids_match_inputs,
    "claim_supports_known_evidence": _claim_supports_known_evidence,
    "claim_mentions_evidence_id": _claim_mentions_evidence_id,
    "claim_mentions_evidence_hash": _claim_mentions_evidence_hash,
    "claim_mentions_artifact_hash": _claim_mentions_artifact_hash,
}


def claim_findings(conclusion: Conclusion, blobs: Blobs) -> list[Finding]:
    bundle = _Bundle(conclusion, blobs)
    return [finding(name, next(rule(bundle), None)) for name, rule in CLAIM_RULES.items()]


def artifact_finding(output: Output, blobs: Blobs) -> Finding:
    kept = (artifact for artifact in output.all_artifacts if artifact.scope is not ArtifactScope.EPHEMERAL)
    return finding("artifact_store_integrity", next(filter(None, (_damage(a.content_hash, blobs) for a in kept)), None))


def _damage(digest: str, blobs: Blobs) -> str | None:
    try:
        return None if sha256(blobs.get(digest)) == digest else f"the content kept as {digest} has another digest"
    except CanonError as error:
        return error.message


def check_citation(citation: Citation, blobs: Blobs) -> Finding:
    where = f"{citation.source} [{citation.span[0]}, {citation.span[1]})"
    try:
        fault = citation_fault(citation, blobs)
    except MissingBlobError as error:
        return Finding(check="citation_bytes", outcome=Outcome.SKIPPED, detail=f"{where}: {error}")
    return finding("citation_bytes", fault and f"{where}: {fault}")
