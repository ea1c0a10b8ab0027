"""A claim that did not become a result may repeat a passage that nothing cites, so events name its words by digest."""

from collections.abc import Container, Iterable

from canon.core.blobs import Blobs
from canon.core.canonical import encode
from canon.record.events import Event, EventType
from canon.record.v1.claims import Claim, Conclusion


def unsealed(conclusion: Conclusion, blobs: Blobs) -> Conclusion:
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
