"""A result as lists and grids show it."""

from typing import NamedTuple

from canon.record.claims import Position, Status
from canon.record.review import Review, ReviewState


class Cell(NamedTuple):
    """A result without its quotes. A person's word leads, where it stands."""

    step: int
    uses: str
    id: str | int
    question: str | None
    scope: str | None
    status: Status
    answer: str | None
    """Of a user's step, the start of what it gave."""
    value: str | None
    position: Position | None
    confidence: float | None
    claim_id: str | None
    sources: tuple[str, ...]
    """Those that it cites."""
    doubtful: bool
    doubt: str | None
    silence: str | None
    gap_label: str | None
    is_possible: bool
    state: ReviewState | None
    """None where there is nothing to decide."""
    by: str | None
    to_confirm: Review | None
    """Its review, where that is stale or holds a suggestion."""
