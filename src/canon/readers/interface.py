"""What a reader is given, and what it gives back."""

from abc import abstractmethod
from dataclasses import dataclass
from enum import StrEnum
from typing import Protocol

from pydantic import Field

from canon.core.calls import Call, Recorder, Tool
from canon.core.progress import Progress
from canon.core.records import Record
from canon.index.contract import Contract, Hit
from canon.record.claims import Finding, Status
from canon.record.documents import Excerpt


class ReadingKind(StrEnum):
    ANSWER = "answer"
    CHECK = "check"


class Stance(StrEnum):
    """How a proposal's statement stands to its quotes, which decides what the support check demands."""

    ASSERTS = "asserts"
    """The quotes say it, so its numbers, dates and negation have to agree with theirs."""
    DENIES = "denies"
    """The quotes say otherwise."""


@dataclass(frozen=True)
class Proposal:
    """A claim that nobody has verified yet."""

    statement: str
    quotes: tuple[Excerpt, ...]
    """Best first."""
    confidence: float
    stance: Stance = Stance.ASSERTS
    mark: Excerpt | None = None
    """The short answer, inside the first quote."""
    builds_on: tuple["Proposal", ...] = ()
    """Earlier claims. Their quotes are cited after this one's."""
    calculation: Call | None = None
    """A call already made at the desk, whose result the statement reports."""
    defects: tuple[Finding, ...] = ()
    """What the reader already knows to be wrong, such as a quote that it could not find. They reject the claim."""


@dataclass(frozen=True)
class Reading:
    status: Status
    answer: str | None = None
    confidence: float | None = None
    proposals: tuple[Proposal, ...] = ()
    """The main one first; one for each side of a conflict; none if the evidence is insufficient."""
    withdrawn: tuple[Proposal, ...] = ()
    """Attempts that failed review and were tried again. They stay in the trace."""
    nearest: tuple[Excerpt, ...] = ()


class ReaderContext(Recorder, Protocol):
    """All that a reader may touch. Everything done here is recorded."""

    def search(self, query: str, top_k: int | None = None) -> list[Hit]:
        """The best passages under the reader's contract and the question's scope; at most the contract's top_k."""

    def review(self, proposal: Proposal) -> tuple[Finding, ...]:
        """The findings that would reject this proposal."""


class Reader(Record):
    """A way to read, with every choice that can change its results. The plan stores it whole.

    Importing and building one is cheap: it loads models only inside `prepare` and a call's `act`.
    """

    retrieval: Contract = Contract()
    min_confidence: float | None = Field(default=None, ge=0, le=1)
    """Replaces the reader's own thresholds for abstaining."""

    def tools(self) -> tuple[Tool, ...]:
        """Every tool that `read` may call, retrieval apart."""
        return ()

    def prepare(self, progress: Progress) -> None:
        """Fetch what `read` needs, or raise an error that names the alternatives. Recorded replay skips this."""

    @abstractmethod
    def read(self, question: str, context: ReaderContext) -> Reading:
        """Answer the question, or check the statement."""
