"""What people add to the record: decisions on results, and signatures on runs. Neither changes what Canon found."""

from collections.abc import Mapping
from enum import StrEnum
from operator import not_
from typing import NamedTuple

from pydantic import Field

from canon.core.records import Record
from canon.record.claims import Citation, Place, Status

DECISION, SIGNATURE, ARCHIVING = "decision", "signature", "archiving"
"""Kinds of ledger entry."""


class ReviewState(StrEnum):
    OPEN = "open"
    ACCEPTED = "accepted"
    CORRECTED = "corrected"
    STALE = "stale"

    @property
    def stands(self) -> bool:
        return self in (ReviewState.ACCEPTED, ReviewState.CORRECTED)


class Remarks(Record):
    """The part of a decision that may repeat a document. It is a blob, so that it can be erased."""

    answer: str | None = None
    value: str | None = None
    citations: tuple[Citation, ...] = ()
    note: str = ""
    salt: str
    """Random, so that the digest of a short answer gives nothing away, and no two decisions share a blob."""


NO_REMARKS = Remarks(salt="")
"""Stands in for remarks that were erased, or that a bundle withholds."""


class SheetOrigin(Record):
    """The returned sheet that a decision was read from."""

    sha256: str
    entries: int
    """How many entries the ledger had on the dataset when Canon wrote the sheet."""
    imported_by: str


class Decision(Record):
    """A ledger entry. It belongs to its run's dataset, a question and its scope, and so carries to later runs."""

    dataset_id: str
    uses: str
    id: str | int
    question: str
    scope: str | None = None
    state: ReviewState
    """`open` withdraws the decision before it. Never `stale`."""
    status: Status | None = None
    cited: tuple[Place, ...] = ()
    remarks: str
    """The digest of the `Remarks`."""
    by: str
    replaces: str | None = None
    """The decision that the result showed until then."""
    run_id: str
    run_started: str
    step_index: int
    inventory: str
    """The digest of that run's list of documents."""
    basis: str
    """The fingerprint of the part of that list which is in scope."""
    seen: dict[str, str] = {}
    """By source, the kept documents that the step retrieved or the person quoted."""
    sheet: SheetOrigin | None = None

    @property
    def is_own_word(self) -> bool:
        """Whether it says that the documents hold something, and quotes none."""
        return self.state.stands and self.status is not Status.INSUFFICIENT and not self.cited


class Shown(NamedTuple):
    """The decision that a result shows."""

    head: str
    """Of the ledger, at its entry."""
    is_stale: bool


View = Mapping[int, Shown]
"""By step, in order. A result on which nobody has decided is not in it."""


class RunSignature(Record):
    """A ledger entry: a person signs a run as it then stands."""

    dataset_id: str
    run_id: str
    digest: str
    """Of the run, the decision that each of its results showed, and what had been erased of them."""
    stale: dict[int, str] | None = None
    """By step, the head of each of those decisions that was stale. 0.2.0 did not say."""
    states: dict[ReviewState, int]
    by: str
    remarks: str


class Archiving(Record):
    """A ledger entry: a review is taken off the lists, or put back."""

    run_id: str
    is_archived: bool


class ChangeKind(StrEnum):
    ADDED = "added"
    REMOVED = "removed"
    EDITED = "edited"
    NEW_EVIDENCE = "new_evidence"
    ERASED = "erased"

    @classmethod
    def between(cls, before: str | None, after: str | None) -> "ChangeKind | None":
        """Each is a document's digest, or None where it is not there."""
        if before == after:
            return None
        return cls.EDITED if before and after else cls.ADDED if after else cls.REMOVED


class Change(Record):
    """What has happened to one document since a decision."""

    source: str
    kind: ChangeKind
    removed: tuple[str, ...] = ()
    added: tuple[str, ...] = ()
    """Passages that went and that came, where the record holds the text. Those that bear on the answer are first."""
    more: int = Field(default=0, exclude_if=not_)
    """How many other passages changed."""


class Suggestion(Record):
    """A decision on a question of the same meaning. It counts only once a person confirms it."""

    question: str
    status: Status | None
    answer: str | None
    value: str | None
    citations: tuple[Citation, ...]
    by: str
    at: str
    decision: str


class Review(Record):
    """A person's word on a result."""

    state: ReviewState = ReviewState.OPEN
    status: Status | None = None
    answer: str | None = None
    """As it was accepted or given. What Canon finds in a later run may differ."""
    value: str | None = None
    citations: tuple[Citation, ...] = ()
    """A correction without any is that person's own word."""
    by: str | None = None
    imported_by: str | None = None
    """Who imported the sheet that it was made in, if that was someone else."""
    at: str | None = None
    note: str = ""
    decision: str | None = None
    """Its id. None if nobody has ever decided."""
    run_id: str | None = None
    """The run in which it was decided."""
    was: ReviewState | None = None
    """What a stale decision was. An outsider is told nothing of it but that it is stale."""
    changes: tuple[Change, ...] = ()
    """Why it is stale."""
    suggested: Suggestion | None = None
    """Only where nobody has decided."""
    follows: tuple[str | int, ...] = ()
    """Of an open formula: the corrected rows from which this value was worked out again."""

    @property
    def stands(self) -> bool:
        return self.state.stands


class SignOff(Record):
    """A signature as it is shown."""

    by: str
    at: str
    note: str
    states: dict[ReviewState, int]
    """How many results were in each state when it was made."""
    is_current: bool
    """False once anything has changed what the run shows, such as a decision or an erasure."""


class ReviewSummary(Record):
    states: dict[ReviewState, int]
    signatures: tuple[SignOff, ...]
    digest: str
    """What a signature made now would cover."""
