"""What the offline readers share: differences, and answers that need two documents."""

from collections.abc import Sequence
from dataclasses import replace

from pydantic import Field

from canon.core.calls import CALCULATE, Tool
from canon.reason.readers.answer.arithmetic import difference
from canon.reason.readers.answer.candidates import Candidate
from canon.reason.readers.answer.question import Question
from canon.reason.readers.answer.two_hop import second_steps
from canon.reason.readers.interface import Reader, ReaderContext, Reading
from canon.reason.readers.weights import LogisticModel, fitted


class ExtractiveReader(Reader):
    """Answers in the documents' own words."""

    two_step: LogisticModel = fitted("two_step")
    """For an answer that needs passages of two documents."""
    one_step_suffices: float = Field(default=0.9, ge=0, le=1)
    """At this confidence in one passage, no second step is tried."""
    two_step_share: float = Field(default=0.5, ge=0)
    """A pair adds to the best single passage, so it is preferred from this share of that passage's confidence."""
    second_step_hits: int = Field(default=5, ge=1)
    difference_threshold: float = Field(default=0.55, ge=0, le=1)

    def tools(self) -> tuple[Tool, ...]:
        return *super().tools(), CALCULATE

    def calculated(self, question: Question, context: ReaderContext) -> Reading | None:
        return difference(question, context.by_words(), self.floor(self.difference_threshold))

    def pairs(self, question: Question, singles: Sequence[Candidate], context: ReaderContext) -> list[Candidate]:
        """Best first, as the single passages are. Ties keep the order of retrieval."""
        if not singles or singles[0].confidence >= self.one_step_suffices:
            return []
        found = second_steps(question, singles, context.by_words(), self.second_step_hits)
        rated = (replace(pair, confidence=round(self.two_step.confidence(pair.features), 3)) for pair in found)
        return sorted(rated, key=lambda pair: -pair.confidence)

    def best_pair(
        self, question: Question, singles: Sequence[Candidate], to_beat: float, context: ReaderContext
    ) -> Candidate | None:
        least = max(self.floor(self.two_step.threshold), self.two_step_share * to_beat)
        return next((pair for pair in self.pairs(question, singles, context) if pair.confidence >= least), None)
