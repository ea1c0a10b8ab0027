"""A claim that did not become a result may repeat a passage that nothing cites, so events name its words by digest."""

from canon.core.blobs import Blobs
from canon.record.v1.claims import Claim, Conclusion


def unsealed(conclusion: Conclusion, blobs: Blobs) -> Conclusion:
    claims = (Claim.model_validate_json(blobs.get(kept)) if (kept := seal_of(c)) else c for c in conclusion.claims)
    return conclusion.but(claims=tuple(claims))


def seal_of(claim: Claim) -> str | None:
    """The digest under which the whole claim is kept."""
    return (claim.structured or {}).get("sealed")
