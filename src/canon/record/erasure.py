"""What the ledger keeps of an erasure."""

from collections.abc import Iterable
from typing import NamedTuple, Self

from canon.core.records import Record

ERASURE = "erasure"
"""A kind of ledger entry."""


class Erasure(Record):
    dataset_id: str
    dataset_key: str | None = None
    """0.2.0 recorded none."""
    sources: tuple[str, ...]
    by: str
    reason: str
    steps: dict[str, tuple[int, ...]] = {}
    """For each run that lost any content, the steps that lost their result."""
    decisions: tuple[str, ...] = ()
    """Those that lost their answer, quotes and note."""
    blobs: tuple[str, ...] = ()
    redacted: dict[str, dict[int, str]] = {}
    """Format 1 has text in its chain. By run and event, the digest of the payload that stands in its place."""


class Erased(NamedTuple):
    """What one run has lost."""

    steps: frozenset[int] = frozenset()
    blobs: frozenset[str] = frozenset()
    events: tuple[tuple[int, str], ...] = ()
    """Those that were redacted, each with the digest of its payload as it now is."""

    @classmethod
    def of(cls, run_id: str, erasures: Iterable[Erasure]) -> Self:
        """A later run that read the same documents again has lost nothing."""
        own = [erasure for erasure in erasures if run_id in erasure.steps]
        return cls(
            frozenset(index for erasure in own for index in erasure.steps[run_id]),
            frozenset(digest for erasure in own for digest in erasure.blobs),
            tuple(event for erasure in own for event in erasure.redacted.get(run_id, {}).items()),
        )


NOTHING_ERASED = Erased()
