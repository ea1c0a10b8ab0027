"""The course that both offline readers take, from candidates to an answer, a conflict or an abstention."""

from abc import abstractmethod
from dataclasses import replace

from pydantic import Field

from canon.core.calls import Tool
from canon.reason.claims import Status
from canon.reason.readers.answering.candidates import Candidate, Scale
from canon.reason.readers.answering.differences import CALCULATE, difference
from canon.reason.readers.answering.question import Question
from canon.reason.reading import Desk, Reader, Reading


class ExtractiveReader(Reader):
    """Answers in the documents' own words."""

    two_step: Scale
    """For an answer that needs passages of two documents."""
    difference_threshold: float = Field(default=0.55, ge=0, le=1)

    @abstractmethod
    def candidates(self, question: Question, desk: Desk) -> list[Candidate]:
        """With their features, which `scale` turns into a confidence."""

    @abstractmethod
    def scale(self, question: Question, candidate: Candidate) -> str:
        """The name of the field that holds the candidate's scale."""

    @abstractmethod
    def disagree(self, question: Question, best: Candidate, rival: Candidate, desk: Desk) -> bool:
        """Whether two passages give different answers on the same point."""

    def answer(self, question: Question, candidate: Candidate, desk: Desk) -> str:
        return candidate.answer

    def tools(self) -> tuple[Tool, ...]:
        return (CALCULATE,)

    def read(self, question: str, desk: Desk) -> Reading:
        asked = Question(question)
        if calculated := difference(asked, desk, self._bar(self.difference_threshold)):
            return calculated
        ranked = sorted((self.rated(asked, c) for c in self.candidates(asked, desk)), key=lambda c: -c.confidence)
        passing = [c for c in ranked if c.confidence >= self._bar(self._scale(asked, c).threshold)]
        if not passing:
            nearest = [candidate.passage for candidate in ranked if not candidate.via]
            return Reading(Status.INSUFFICIENT, nearest=tuple(nearest[:3]))
        best = self._reviewed(passing[0], desk)
        for rival in ranked:
            if (
                not best.via
                and not rival.via
                and rival.passage != best.passage
                and self.disagree(asked, best, rival, desk)
            ):
                sides = (best, replace(self._reviewed(rival, desk), confidence=best.confidence))
                return Reading(Status.CONFLICTING, None, best.confidence, tuple(side.proposal() for side in sides))
        return Reading(Status.ANSWERED, self.answer(asked, best, desk), best.confidence, (best.proposal(),))

    def rated(self, question: Question, candidate: Candidate) -> Candidate:
        return replace(candidate, confidence=self._scale(question, candidate).confidence(candidate.features))

    def _scale(self, question: Question, candidate: Candidate) -> Scale:
        scale: Scale = getattr(self, self.scale(question, candidate))
        return scale

    def _bar(self, threshold: float) -> float:
        return threshold if self.min_confidence is None else self.min_confidence

    def _reviewed(self, candidate: Candidate, desk: Desk) -> Candidate:
        """A short answer that cuts a number in two or drops a "not" gives way to its whole passage."""
        if candidate.mark and desk.review(replace(candidate.proposal(), statement=candidate.answer)):
            return replace(candidate, mark=None)
        return candidate
