"""Claims, the places that they quote, and what a check finds of them."""

import re
from collections.abc import Sequence
from enum import StrEnum
from operator import not_
from typing import Literal, Self

from pydantic import Field

from canon.core.canonical import content_id
from canon.core.records import Json, Ranked, Record, Span
from canon.record.documents import PageBox
from canon.record.doubt import Doubt, Gap


class Status(StrEnum):
    """How a result came out."""

    ANSWERED = "answered"
    SUPPORTED = "supported"
    CONTRADICTED = "contradicted"
    CONFLICTING = "conflicting"
    INSUFFICIENT = "insufficient"
    DONE = "done"
    """Of a step that answers no question."""
    REJECTED = "rejected"
    FAILED = "failed"
    WAITING = "waiting"
    ERASED = "erased"
    """Only ever shown: a document that it was drawn from has been erased."""


class Position(StrEnum):
    """How a result stands to the playbook."""

    STANDARD = "standard"
    FALLBACK = "fallback"
    DEVIATION = "deviation"
    UNKNOWN = "unknown"


class ClaimStatus(StrEnum):
    PROPOSED = "proposed"
    VALIDATED = "validated"
    REJECTED = "rejected"


class Stance(StrEnum):
    """How a statement stands to its quotes, which decides what the support check demands."""

    ASSERTS = "asserts"
    """The quotes say it, so its numbers, dates and negation have to agree with theirs."""
    DENIES = "denies"
    """The quotes say otherwise."""


class Place(Record):
    """A place in a kept document. It holds no text, so it can be shown where the text is withheld."""

    source: str
    span: Span
    sha256: str
    document: str
    """The digest of the document's outline, which names its text and its original."""

    @property
    def id(self) -> str:
        return content_id("ev", [self.source, self.span, self.sha256])


class Citation(Place):
    quote: str
    mark: Span | None = None
    """The part of the quote that is the answer, as a range of the document like `span`."""
    offsets: Literal["file", "extracted"]
    line: int | None
    page: int | None
    original_sha256: str
    extractor: str
    # Format 1 has none of the next five, and its dumps are hashed, so each is written only where it is set.
    page_label: str | None = Field(default=None, exclude_if=not_)
    """The number that the page bears, such as `iv`."""
    boxes: tuple[PageBox, ...] = Field(default=(), exclude_if=not_)
    """Where the quote lies on its pages."""
    ocr: bool = Field(default=False, exclude_if=not_)
    """The quote was read from a picture, so it may differ from what the page shows."""
    superseded: bool = Field(default=False, exclude_if=not_)
    """A later amendment, which is cited before it, replaced this passage."""
    clause: str | None = Field(default=None, exclude_if=not_)
    """The number that a lawyer would cite: `11.2(b)`, or `Schedule 2, 4`."""

    @property
    def where(self) -> str:
        """Its place in its source, for people: `clause 4.2, line 9`, or `page 6 (numbered iv), read by OCR`."""
        label = f" (numbered {self.page_label})" if self.page_label not in (None, str(self.page)) else ""
        line = f"line {self.line}" + ("" if self.offsets == "file" else " of its text")
        clause = self.clause and (self.clause if re.match("[A-Z][a-z]", self.clause) else f"clause {self.clause}")
        parts = (clause, f"page {self.page}{label}" if self.page else line, "read by OCR" if self.ocr else None)
        return ", ".join(filter(None, parts))

    @property
    def place(self) -> Place:
        return Place(source=self.source, span=self.span, sha256=self.sha256, document=self.document)


class Outcome(Ranked):
    """From best to worst."""

    PASSED = "passed"
    NOT_CHECKED = "not_checked"
    """The check has no way to judge this, such as a paraphrase. It stops nothing, and is never shown as a pass."""
    FAILED = "failed"
    """Also where the evidence that the check needs is missing."""

    @classmethod
    def _missing_(cls, value: object) -> "Outcome | None":
        """Format 1 called a check "skipped" when its evidence was missing."""
        return cls.FAILED if value == "skipped" else None


class Finding(Record):
    check: str
    outcome: Outcome
    detail: str = ""
    version: int = 1
    """Of the check."""

    @classmethod
    def failed(cls, check: str, detail: str) -> Self:
        return cls(check=check, outcome=Outcome.FAILED, detail=detail)


class Calculation(Record):
    call: str
    """The id of the recorded call whose result a claim reports."""
    request: Json


class Claim(Record):
    """A statement as its reader proposed it. Whether it holds is for the checks to say."""

    statement: str
    quotes: tuple[Place, ...] = ()
    """Best first."""
    confidence: float
    stance: Stance = Stance.ASSERTS
    mark: Place | None = None
    """The short answer, inside the first quote."""
    builds_on: tuple["Claim", ...] = ()
    calculation: Calculation | None = None
    defects: tuple[Finding, ...] = ()
    """What the reader already knows to be wrong, such as a quote that it could not find."""
    superseded: bool = False
    role: str = ""
    """What it settles in a chain of claims, such as `Start` or `Term`. Only a claim with one is shown as a step."""
    value: str | None = None
    """What it finds, in standard form, where a later claim works with it."""

    def id_under(self, question: str) -> str:
        """The id names its parts one by one, so a new field changes none. No score is part of it."""
        parts = {
            "question": question,
            "statement": self.statement,
            "stance": self.stance,
            "quotes": [quote.id for quote in self.quotes],
            "mark": self.mark and self.mark.span,
            "builds_on": [earlier.id_under(question) for earlier in self.builds_on],
            "calculation": self.calculation and self.calculation.call,
            "defects": [defect.check for defect in self.defects],
        }
        return content_id("claim", parts)

    @property
    def all_quotes(self) -> tuple[Place, ...]:
        """Its own, then those of the claims that it builds on."""
        inherited = (quote for earlier in self.builds_on for quote in earlier.all_quotes)
        return tuple(dict.fromkeys((*self.quotes, *inherited)))


def in_order_of_citation(claims: Sequence[Claim]) -> tuple[Place, ...]:
    """Each claim's best quote comes before any claim's second, so that a short list shows every side."""
    quotes = [claim.all_quotes for claim in claims]
    return tuple(dict.fromkeys([*(own[0] for own in quotes if own), *(quote for own in quotes for quote in own)]))


class ReasoningStep(Record):
    """A link of the chain that leads to a result."""

    role: str
    text: str
    """The document's words, or the sum that was worked out."""
    value: str | None = None
    citation: int | None = None
    """The place of its quote among the result's citations, counted from 0. A formula has none."""

    def __str__(self) -> str:
        is_verdict = self.value in (Status.SUPPORTED, Status.CONTRADICTED)
        return f"{self.role}: {self.text}" + (f" ({self.value})" if is_verdict else "")


class BriefLine(Record):
    claim: int = Field(ge=0)
    """Its place among the submission's claims."""
    depth: int = Field(default=0, ge=0, le=100)
    """How many lines above it introduce it."""


class BriefSection(Record):
    title: str
    lines: tuple[BriefLine, ...]


class Listing(StrEnum):
    """An answer that is made from the claims, and is not the reader's to word."""

    CLAUSES = "clauses"
    SOURCES = "sources"


class Submission(Record):
    """All that a reader proposed for one question. The result is derived from this and the documents' bytes alone.

    It repeats text of the documents, so it is kept as a blob and the chain holds its digest.
    """

    status: Status
    answer: str | None = None
    value: str | None = None
    """The answer as a date, a duration or an amount."""
    confidence: float | None = None
    claims: tuple[Claim, ...] = ()
    """The main one first; one for each side of a conflict; none if the evidence is insufficient."""
    withdrawn: tuple[Claim, ...] = ()
    """Attempts that the reader gave up. They are recorded as rejected, and reject nothing else."""
    sections: tuple[BriefSection, ...] = ()
    """The layout of a brief, from which its answer is made."""
    open_points: tuple[str, ...] = ()
    veto: str | None = None
    """Why the pipeline refuses its own brief."""
    doubt: Doubt | None = None
    gap: Gap | None = None
    missing: Place | None = None
    """Where the documents name the schedule or document that is not among them."""
    lacking: str | None = None
    """What it would take to work out the value. These are Canon's own words, and they enter the chain."""
    listing: Listing | None = None
    unsure_of: tuple[str, ...] = ()
    """Of a question that was put to each document in turn: the sources for which the reader was not sure."""
    notes: dict[str, Json] = {}
    """How the work went, such as the searches made. No check reads them."""

    @property
    def cited(self) -> tuple[Place, ...]:
        return in_order_of_citation(self.claims)


class Wording(Record):
    """The text of a result. It is kept as a blob, so that it can be erased while the chain holds."""

    answer: str | None = None
    value: str | None = None
    citations: tuple[Citation, ...] = ()
    statements: dict[str, str] = {}
    """Of the claims that stand, by id."""
    steps: tuple[ReasoningStep, ...] = ()
