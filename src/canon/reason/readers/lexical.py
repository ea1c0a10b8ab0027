"""Answers from shared words alone: no model, no download, any language."""

from dataclasses import replace

from canon.index.contract import Contract
from canon.reason.readers.answering.bridges import second_steps
from canon.reason.readers.answering.candidates import Candidate, Scale, measured
from canon.reason.readers.answering.extractive import ExtractiveReader
from canon.reason.readers.answering.overlap import Wording
from canon.reason.readers.answering.question import Question
from canon.reason.reading import Desk


class LexicalReader(ExtractiveReader):
    retrieval: Contract = Contract(top_k=6)
    one_step: Scale = Scale(threshold=0.3, bias=-3, weights={"covered": 5, "lead": 2})
    two_step: Scale = Scale(threshold=0.5, bias=-8, weights={"covered": 5, "names_second": 2, "second_asked": 2})

    def candidates(self, question: Question, desk: Desk) -> list[Candidate]:
        hits = desk.search(question.query)
        wording = Wording.of(question.topic, [hit.passage for hit in hits])
        found = [_marked(question, candidate) for candidate in measured(question, wording, hits)]
        if not found:
            return []
        first = max(found, key=lambda candidate: self.rated(question, candidate).confidence)
        known = [candidate.passage for candidate in found]
        return found + second_steps(question, wording, first.passage, known, desk, self.retrieval.top_k)

    def scale(self, question: Question, candidate: Candidate) -> str:
        return "two_step" if candidate.via else "one_step"

    def disagree(self, question: Question, best: Candidate, rival: Candidate, desk: Desk) -> bool:
        return False


def _marked(question: Question, candidate: Candidate) -> Candidate:
    """The short answer is the passage's one value of the wanted kind, if it has just one."""
    match question.values_in(candidate.passage.text):
        case [value]:
            return replace(candidate, mark=candidate.passage.part(value.start, value.end))
    return candidate
