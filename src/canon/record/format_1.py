"""A step as Canon 0.1.0 stored it, with its claims' text inside the chain. This format is read, and never written."""

from collections.abc import Container, Iterable

from canon.core.blobs import Blobs
from canon.core.canonical import encode
from canon.core.records import Json, Record
from canon.record import output
from canon.record.claims import ClaimStatus, Status, Wording
from canon.record.events import Event, EventType
from canon.record.output import Artifact, answer_digest
from canon.record.reasoning.claims import Claim, Conclusion


class Output(Record):
    conclusion: Conclusion = Conclusion(status=Status.DONE)
    value: Json = None
    """What a user's step returned."""
    artifacts: tuple[Artifact, ...] = ()
    trace: Artifact | None = None
    """The reason or agent trace."""
    ranking: tuple[dict[str, float], ...] = ()

    @property
    def all_artifacts(self) -> tuple[Artifact, ...]:
        return (*self.artifacts, self.trace) if self.trace else self.artifacts


def converted(stored: Output) -> output.Output:
    old = stored.conclusion
    conclusion = output.Conclusion(
        status=old.status,
        confidence=old.confidence,
        answer_sha256=answer_digest(old.answer),
        claims=[{"id": claim.id, "status": claim.status} for claim in old.claims],
        cited=[citation.place for citation in old.citations],
        words=sum(len(claim.statement.split()) for claim in old.claims),
    )
    return output.Output(
        format=2,
        evidence=old.evidence,
        nearest=old.nearest,
        artifacts=stored.artifacts,
        ranking=stored.ranking,
        conclusion=conclusion,
    )


def wording(stored: Output) -> Wording:
    old = stored.conclusion
    statements = {claim.id: claim.statement for claim in standing(old)}
    return Wording(answer=old.answer, citations=old.citations, statements=statements)


def standing(conclusion: Conclusion) -> list[Claim]:
    return [claim for claim in conclusion.claims if claim.status is not ClaimStatus.REJECTED]


def unsealed(conclusion: Conclusion, blobs: Blobs) -> Conclusion:
    """A claim that did not become a result was stored by its digest alone. This puts each one back whole."""
    claims = (Claim.model_validate_json(blobs.get(kept)) if (kept := seal_of(c)) else c for c in conclusion.claims)
    return conclusion.but(claims=tuple(claims))


def seal_of(claim: Claim) -> str | None:
    """The digest under which the whole claim is kept."""
    return (claim.structured or {}).get("sealed")


def redacted(events: Iterable[Event], steps: Container[int]) -> dict[int, bytes]:
    """For an erasure: by index, what is left of these steps' events once every part that can hold text is gone."""
    payloads = {}
    for event in (event for event in events if event.step_index in steps):
        payload = event.payload
        if event.event_type is EventType.REASONING_END and "format" not in payload:
            found = payload.get("conclusion", {"status": "done"})
            places = {key: found[key] for key in ("status", "evidence") if key in found}
            payload = {"conclusion": places}
        elif event.event_type.startswith("TOOL_CALL"):
            payload = {key: value for key, value in payload.items() if key not in ("shown", "receipt")}
        if (content := encode(payload)) != event.content:
            payloads[event.event_index] = content
    return payloads
