"""The course that both offline readers take, from candidates to an answer, a conflict or an abstention."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace

from pydantic import Field

from canon.core.calls import CALCULATE, Tool
from canon.readers.answer.arithmetic import difference
from canon.readers.answer.candidates import Candidate, LogisticModel
from canon.readers.answer.conflicts import may_conflict
from canon.readers.answer.question import Question
from canon.readers.answer.two_hop import second_steps
from canon.readers.interface import Reader, ReaderContext, Reading
from canon.record.claims import Status


class ExtractiveReader(Reader):
    """Answers in the documents' own words."""

    two_step: LogisticModel = LogisticModel(
        threshold=0.3,
        bias=-7.39,
        weights={
            "added": 2.72,
            "added_names": 1.21,
            "covered": 1.06,
            "names_first": 0.32,
            "names_second": 3.21,
            "second_asked": 1.57,
            "shared_names": 1.4,
            "lacks_value": -0.45,
            "opens": 0.8,
        },
    )
    """For an answer that needs passages of two documents."""
    one_step_suffices: float = Field(default=0.9, ge=0, le=1)
    """At this confidence in one passage, no second step is tried."""
    two_step_share: float = Field(default=0.5, ge=0)
    """A pair adds to the best single passage, so it is preferred from this share of that passage's confidence."""
    second_step_hits: int = Field(default=5, ge=1)
    difference_threshold: float = Field(default=0.55, ge=0, le=1)

    @abstractmethod
    def single_passages(self, question: Question, context: ReaderContext) -> list[Candidate]:
        """The passages that might answer by themselves, with their features."""

    @abstractmethod
    def scales(self, question: Question, candidate: Candidate) -> tuple[str, ...]:
        """The fields whose scales judge a single passage. It has to pass each; its confidence is their product."""

    @abstractmethod
    def disagree(self, question: Question, best: Candidate, rival: Candidate, context: ReaderContext) -> bool:
        """Whether two passages give different answers on the same point."""

    @abstractmethod
    def answered(self, question: Question, candidate: Candidate, context: ReaderContext) -> Candidate:
        """The chosen candidate, with whatever short answer it was not worth finding for all."""

    def tools(self) -> tuple[Tool, ...]:
        return (CALCULATE,)

    def read(self, question: str, context: ReaderContext) -> Reading:
        asked = Question(question)
        if calculated := difference(asked, context, self._bar(self.difference_threshold)):
            return calculated
        singles, pairs = self.candidates(asked, context)
        single, pair = (next((c for c in found if self._passes(asked, c)), None) for found in (singles, pairs))
        if single and (conflict := self._conflict(asked, single, singles, context)):
            return conflict
        if single and pair and pair.confidence < self.two_step_share * single.confidence:
            pair = None
        if not (best := pair or single):
            return Reading(Status.INSUFFICIENT, nearest=tuple(candidate.passage for candidate in singles[:3]))
        best = _reviewed(self.answered(asked, best, context), context)
        return Reading(Status.ANSWERED, best.answer, best.confidence, (best.proposal(),))

    def candidates(self, question: Question, context: ReaderContext) -> tuple[list[Candidate], list[Candidate]]:
        """Single passages and pairs of passages, each best first."""
        singles = self._ranked(question, self.single_passages(question, context))
        if not singles or singles[0].confidence >= self.one_step_suffices:
            return singles, []
        return singles, self._ranked(question, second_steps(question, singles, context, self.second_step_hits))

    def _conflict(
        self, question: Question, best: Candidate, rivals: Sequence[Candidate], context: ReaderContext
    ) -> Reading | None:
        for rival in rivals:
            if may_conflict(best, rival) and self.disagree(question, best, rival, context):
                sides = tuple(_reviewed(side, context).proposal() for side in (best, rival))
                return Reading(Status.CONFLICTING, None, best.confidence, sides)
        return None

    def _ranked(self, question: Question, found: Sequence[Candidate]) -> list[Candidate]:
        """Ties keep the order of retrieval."""
        rated = []
        for candidate in found:
            confidence = math.prod(scale.confidence(candidate.features) for scale in self._judges(question, candidate))
            rated.append(replace(candidate, confidence=round(confidence, 3)))
        return sorted(rated, key=lambda candidate: -candidate.confidence)

    def _passes(self, question: Question, candidate: Candidate) -> bool:
        if self.min_confidence is not None:
            return candidate.confidence >= self.min_confidence
        return all(
            scale.confidence(candidate.features) >= scale.threshold for scale in self._judges(question, candidate)
        )

    def _judges(self, question: Question, candidate: Candidate) -> list[LogisticModel]:
        return [self.two_step] if candidate.via else [getattr(self, name) for name in self.scales(question, candidate)]

    def _bar(self, threshold: float) -> float:
        return threshold if self.min_confidence is None else self.min_confidence


def _reviewed(candidate: Candidate, context: ReaderContext) -> Candidate:
    """A short answer that cuts a number in two or drops a "not" gives way to its whole passage."""
    if candidate.mark and context.review(replace(candidate.proposal(), statement=candidate.mark.text)):
        return replace(candidate, mark=None)
    return candidate
