"""Answers from shared words alone: no model, no download, any language."""

from dataclasses import replace

from canon.index.contract import Contract
from canon.reason.readers.answer.candidates import Candidate, marked, measured
from canon.reason.readers.answer.conflicts import may_conflict, values_differ, with_answer
from canon.reason.readers.answer.extractive import ExtractiveReader
from canon.reason.readers.answer.overlap import Keywords
from canon.reason.readers.answer.question import Question, names
from canon.reason.readers.interface import Gap, ReaderContext, Reading
from canon.reason.readers.weights import LogisticModel, fitted
from canon.record.claims import Status
from canon.text.negation import opposed
from canon.text.quantities import NUMERAL, values


class LexicalReader(ExtractiveReader):
    retrieval: Contract = Contract(top_k=6)
    on_topic: LogisticModel = LogisticModel(threshold=0.5, bias=1, weights={"stray_word": -2})
    passage: LogisticModel = fitted("lexical")
    """A passage has to pass both. Its confidence is their product."""

    def read(self, question: str, context: ReaderContext) -> Reading:
        asked = Question(question, context.answer_type)
        if calculated := self.calculated(asked, context):
            return calculated
        singles = self.singles(asked, context)
        single = next(filter(self._passes, singles), None)
        for rival in singles:
            if single and may_conflict(single, rival) and _disagree(asked, single, rival):
                sides = tuple(side.reviewed(context).proposal() for side in (single, rival))
                return Reading(Status.CONFLICTING, None, single.confidence, sides)
        best = self.best_pair(asked, singles, single.confidence if single else 0, context) or single
        if not best:
            gap = Gap.UNSURE if any(candidate.features["covered"] for candidate in singles) else Gap.ABSENT
            return Reading(Status.INSUFFICIENT, nearest=tuple(near.passage for near in singles[:3]), gap=gap)
        best = marked(asked, best).reviewed(context)
        return Reading(Status.ANSWERED, best.answer, best.confidence, (best.proposal(),))

    def singles(self, question: Question, context: ReaderContext) -> list[Candidate]:
        """Best first. Ties keep the order of retrieval."""
        rated = []
        for found in measured(question, context.search(question.query)):
            confidence = self.on_topic.confidence(found.features) * self.passage.confidence(found.features)
            rated.append(replace(marked(question, found), confidence=round(confidence, 3)))
        return sorted(rated, key=lambda candidate: -candidate.confidence)

    def _passes(self, candidate: Candidate) -> bool:
        if self.min_confidence is not None:
            return candidate.confidence >= self.min_confidence
        return all(scale.confidence(candidate.features) >= scale.threshold for scale in (self.on_topic, self.passage))


def _disagree(question: Question, best: Candidate, rival: Candidate) -> bool:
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
    if question.is_yes_no and differ is None:
        return opposed(best.passage.text, [rival.passage.text])
    return bool(differ) and not question.plain.startswith(("where ", "why "))


def _own_words(question: Question, candidate: Candidate, without_names: bool) -> set[str]:
    text = NUMERAL.sub(" ", with_answer(candidate, ""))
    wording = Keywords.of(text, [candidate.passage])
    return set(wording.without(question.text, *(names(text) if without_names else ())).weights)
