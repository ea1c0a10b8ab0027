"""Answers from shared words alone: no model, no download, any language."""

from dataclasses import replace

from canon.index.contract import Contract
from canon.readers.answer.candidates import Candidate, LogisticModel, measured
from canon.readers.answer.conflicts import values_differ, with_answer
from canon.readers.answer.extractive import ExtractiveReader
from canon.readers.answer.overlap import Wording
from canon.readers.answer.question import Kind, Question, names
from canon.readers.interface import ReaderContext
from canon.text.negation import opposed
from canon.text.quantities import NUMERAL, values


class LexicalReader(ExtractiveReader):
    retrieval: Contract = Contract(top_k=6)
    on_topic: LogisticModel = LogisticModel(threshold=0.5, bias=1, weights={"stray_word": -2})
    passage: LogisticModel = LogisticModel(
        threshold=0.25,
        bias=-2.37,
        weights={
            "lead": 5.7,
            "covered_nearby": 1.08,
            "matched": 0.9,
            "lacks_value": -1.85,
            "missing_names": -0.71,
            "unknown_share": -0.37,
        },
    )

    def single_passages(self, question: Question, context: ReaderContext) -> list[Candidate]:
        return [_marked(question, candidate) for candidate in measured(question, context.search(question.query))]

    def scales(self, question: Question, candidate: Candidate) -> tuple[str, ...]:
        return "on_topic", "passage"

    def answered(self, question: Question, candidate: Candidate, context: ReaderContext) -> Candidate:
        return _marked(question, candidate)

    def disagree(self, question: Question, best: Candidate, rival: Candidate, context: ReaderContext) -> bool:
        """Both hold the same words of the question, and at most one adds words of its own: "tax records"."""
        if rival.features["covered"] < best.features["covered"]:
            return False
        is_who = question.plain.startswith("who ")
        ours, theirs = (_own_words(question, side, without_names=is_who) for side in (best, rival))
        if not (ours <= theirs or theirs <= ours):
            return False
        if is_who:
            people = [set(names(side.passage.text)) - set(question.names) for side in (best, rival)]
            apart = best.passage.document.source != rival.passage.document.source
            return apart and all(people) and people[0].isdisjoint(people[1])
        if len(values(best.answer)) != len(values(rival.answer)):
            return False
        differ = values_differ(best.answer, rival.answer)
        if question.kind is Kind.YES_NO and differ is None:
            return opposed(best.passage.text, [rival.passage.text])
        return bool(differ) and not question.plain.startswith(("where ", "why "))


def _marked(question: Question, candidate: Candidate) -> Candidate:
    """The short answer is the passage's one value of the wanted kind, if it has just one."""
    match question.values_in(candidate.passage.text):
        case [value]:
            return replace(candidate, mark=candidate.passage.part(value.start, value.end))
    return candidate


def _own_words(question: Question, candidate: Candidate, without_names: bool) -> set[str]:
    text = NUMERAL.sub(" ", with_answer(candidate, ""))
    wording = Wording.of(text, [candidate.passage])
    return set(wording.without(question.text, *(names(text) if without_names else ())).weights)
