"""A claim that did not become a result may repeat a passage that nothing cites, so events name its words by digest."""

from canon.core.blobs import Blobs
from canon.core.canonical import encode
from canon.record.claims import Claim, ClaimStatus, Conclusion, Status


def sealed(conclusion: Conclusion, blobs: Blobs) -> Conclusion:
    """Such a claim keeps its id, status and supports, and the names of the checks that it failed."""
    is_refused = conclusion.status is Status.REJECTED
    claims = (_seal(c, blobs) if is_refused or c.status is ClaimStatus.REJECTED else c for c in conclusion.claims)
    return conclusion.but(claims=tuple(claims))


def unsealed(conclusion: Conclusion, blobs: Blobs) -> Conclusion:
    claims = (Claim.model_validate_json(blobs.get(kept)) if (kept := seal_of(c)) else c for c in conclusion.claims)
    return conclusion.but(claims=tuple(claims))


def seal_of(claim: Claim) -> str | None:
    """The digest under which the whole claim is kept."""
    return (claim.structured or {}).get("sealed")


def _seal(claim: Claim, blobs: Blobs) -> Claim:
    digest = blobs.put(encode(claim))
    findings = [found | {"detail": ""} for found in (claim.structured or {}).get("findings", ())]
    return claim.but(statement=f"sha256:{digest}", structured={"sealed": digest, "findings": findings})
