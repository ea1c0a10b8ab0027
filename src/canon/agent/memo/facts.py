"""What a memo is written from: a run's results as people have left them."""

from dataclasses import dataclass
from datetime import date
from functools import cached_property

from canon.record.claims import Citation, Position, Status
from canon.record.doubt import Gap
from canon.record.values import in_words, parsed
from canon.text.typed_values import stated_values

_SHORT_ANSWER = 80
_VERDICTS = {
    Status.SUPPORTED: "Supported",
    Status.CONTRADICTED: "Contradicted",
    Status.CONFLICTING: "The passages disagree",
    Status.ERASED: "Erased",
}
_SILENCES = {
    Gap.ABSENT: "Not stated",
    Gap.UNSURE: "Not settled",
    Gap.WITHHELD: "Redacted or left blank",
}


@dataclass(frozen=True, eq=False)
class Fact:
    """One result."""

    step: int
    document: str
    """Its scope. Empty where all documents were read together."""
    question: str
    status: Status | None
    """None where the run did not get this far."""
    answer: str = ""
    value: str | None = None
    gap: Gap | None = None
    missing: str | None = None
    quotes: tuple[Citation, ...] = ()
    """Of a silence, the passage that is withheld, refers elsewhere or may answer."""
    position: Position | None = None
    standard: str | None = None
    fallback: str | None = None
    is_worked_out: bool = False
    decided_by: str | None = None
    caution: str | None = None
    """Why a person still has to look at it."""
    see_also: tuple[str, ...] = ()
    """The numbers of further clauses on the subject."""

    @cached_property
    def finding(self) -> str:
        """In a few words where it can be, and with no full stop."""
        if self.status is Status.INSUFFICIENT:
            if self.gap is Gap.ELSEWHERE:
                return f"Left to {_flat(self.missing or 'another document')}, which was not among the documents"
            if self.is_worked_out:
                return f"Cannot be worked out{f' without {self.missing}' if self.missing else ''}"
            return _SILENCES[self.gap or Gap.ABSENT]
        if self.status in (Status.ANSWERED, Status.DONE):
            answer = _flat(self.answer).removesuffix(".")
            is_bare = [(one.start, one.end) for one in stated_values(answer)] == [(0, len(answer))]
            return in_words(self.value) if self.value and (self.day or is_bare) else answer
        return _VERDICTS.get(self.status, "No result") if self.status else "Not asked"

    @property
    def is_short(self) -> bool:
        return len(self.finding) <= _SHORT_ANSWER and not self.is_quoted

    @property
    def is_quoted(self) -> bool:
        """Whether the answer only repeats its quotes."""
        answer, quotes = _flat(self.answer), [_flat(quote.quote) for quote in self.quotes]
        is_long = len(answer) > _SHORT_ANSWER and all(part in " ".join(quotes) for part in answer.split("; "))
        return is_long or (answer in quotes and not self.value)

    @cached_property
    def day(self) -> date | None:
        found = parsed(self.value) if self.value and self.status is Status.ANSWERED else None
        return found if isinstance(found, date) else None

    @property
    def place(self) -> str:
        """Where its first quote stands. Of a value that was worked out, where each of its inputs does."""
        return "; ".join(dict.fromkeys(map(self.place_of, self.quotes if self.is_worked_out else self.quotes[:1])))

    def place_of(self, quote: Citation) -> str:
        """With the document, where that is not plain."""
        return quote.where if quote.source == self.document else f"{quote.source}, {quote.where}"


@dataclass(frozen=True)
class Material:
    name: str
    run_id: str
    day: date
    """When the documents were read. Deadlines are told from here, so that a memo reads the same on any day."""
    documents: int
    facts: tuple[Fact, ...]
    """Document by document."""
    questions: tuple[str, ...]
    """In the order in which they were asked."""
    not_read: tuple[tuple[str, str], ...] = ()
    """Each file, and why."""
    alerts: tuple[str, ...] = ()
    """What a reader has to know before relying on any of it."""
    signatures: tuple[str, ...] = ()
    goal: str | None = None
    """Of a brief."""

    @property
    def by_question(self) -> list[Fact]:
        order = {question: number for number, question in enumerate(self.questions)}
        return sorted(self.facts, key=lambda fact: order[fact.question])


def _flat(text: str) -> str:
    return " ".join(text.split())
