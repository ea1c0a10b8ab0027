"""A claim with its supports spelled out, as a reasoning trace holds it."""

from collections.abc import Iterable
from enum import StrEnum
from typing import Annotated, Literal, Self

from pydantic import AliasChoices, Field, model_validator

from canon.core.canonical import content_id
from canon.core.records import Json, Record, Span
from canon.record.claims import Citation, ClaimStatus, Place, Status
from canon.record.reasoning.identified import Identified

Digest = Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]


class ClaimType(StrEnum):
    DERIVED = "derived"
    OBSERVED = "observed"
    ASSUMED = "assumed"


class SupportKind(StrEnum):
    EVIDENCE = "evidence"
    CLAIM = "claim"
    TOOL_CALL = "tool_call"


class SupportRef(Record):
    kind: SupportKind
    ref_id: str
    span: Span
    """Into what `ref_id` names: the evidence's bytes, a claim's statement, or a tool's canonical result."""
    snippet_sha256: Digest
    hash_algo: Literal["sha256"] = "sha256"

    @model_validator(mode="after")
    def _spans_something(self) -> Self:
        if not 0 <= self.span[0] < self.span[1]:
            raise ValueError("span must be a non-empty range of bytes")
        return self


class Claim(Identified):
    id: str = ""
    """Made from the content when left out. Status and confidence are no part of it."""
    statement: str
    status: ClaimStatus = ClaimStatus.PROPOSED
    confidence: float = 0.0
    supports: tuple[SupportRef, ...] = Field(default=(), validation_alias=AliasChoices("supports", "support_refs"))
    claim_type: ClaimType = ClaimType.DERIVED
    structured: dict[str, Json] | None = None

    def content_id(self) -> str:
        return content_id("claim", [self.statement, self.claim_type, self.supports, self.structured])


def markers(supports: Iterable[SupportRef]) -> list[str]:
    cited = (support for support in supports if support.kind is SupportKind.EVIDENCE)
    return [f"[evidence:{s.ref_id}:{s.span[0]}-{s.span[1]}:{s.snippet_sha256}]" for s in cited]


def wording(claim: Claim) -> str:
    """The statement without its markers."""
    statement = claim.statement
    for marker in markers(claim.supports):
        statement = statement.replace(marker, "")
    return statement.strip()


class Outcome(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    SKIPPED = "skipped"
    """The check could not run. That is never a pass."""


class Finding(Record):
    check: str
    outcome: Outcome
    detail: str = ""
    """It quotes no document."""


class Conclusion(Record):
    """What reasoning about one question or goal came to."""

    status: Status
    answer: str | None = None
    confidence: float | None = None
    claims: tuple[Claim, ...] = ()
    """The main claim first. Rejected attempts stay, with their findings under `structured["findings"]`."""
    citations: tuple[Citation, ...] = ()
    """Best first."""
    evidence: tuple[Place, ...] = ()
    """Everything retrieved or quoted, in that order. Each support of kind `evidence` names one of these."""
    nearest: tuple[Place, ...] = ()
