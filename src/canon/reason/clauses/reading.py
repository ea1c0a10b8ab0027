"""From the clause that a finder gives to an answer. Models read only that clause, and nothing where there is none."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from canon.models.local.catalog import Model
from canon.reason.clauses.finder import Found
from canon.reason.clauses.kinds import Kind
from canon.reason.clauses.lessons import Lesson
from canon.reason.clauses.matcher import is_marginal
from canon.reason.clauses.planning import entailer, has_finders, kind_of
from canon.reason.clauses.search import best_clauses, learnt_clauses, only_document
from canon.reason.readers.amendments import is_amendment
from canon.reason.readers.answer.hypothesis import hypothesis
from canon.reason.readers.answer.question import Question
from canon.reason.readers.check.premise import premise
from canon.reason.readers.evidence import WindowReader, filled
from canon.reason.readers.interface import Doubt, Gap, Reader, ReaderContext, Reading, ReadingKind
from canon.reason.readers.model_calls import entailment, extraction
from canon.reason.readers.pipeline import Answer, Reply, Sentences, Verdict, proposal, read_with
from canon.reason.readers.prompts import DECLINE, Prompts
from canon.reason.readers.registry import job_of
from canon.record.documents import Excerpt, Passage
from canon.record.doubt import SURE
from canon.record.plan import AnswerType, Subject

ABSENT_BELOW, ANSWERS_FROM = 0.1, 0.4
"""Of the probability that the contract has the clause. Between the two, its best passage is offered as possible."""
_CITED_TOO = 0.7
"""The probability that it takes for a further passage to be cited."""
_DECIDED = 0.8
"""The least probability of entailment or contradiction that makes a verdict."""
_SHORT_ANSWER = 0.3
_TRUSTED = 0.6
"""A reader that found this share of the reviewed answers by itself keeps the cells that the lesson is unsure of."""
_PARTY = re.compile(
    r"(?<= )(?:[A-Z][a-z]\w+|supplier|vendor|provider|seller|customer|buyer|licens[eo][er]|distributor)\b"
)


def read_with_finders(reader: Reader, subject: Subject, question: str, context: ReaderContext) -> Reading:
    """By the question's lesson or its kind's finder, where one applies, and otherwise by the reader."""
    applies = has_finders(reader) and (kind_of(subject) or subject.lesson)
    document = only_document(context) if applies else None
    # A finder knows whole clauses, and would miss an amendment that replaces a few words of one.
    if document is None or (reader.amendments and is_amendment(document)):
        return reader.read(question, context)

    def read(kind: Kind | None, found: Found | None) -> Reading | None:
        if found is None:
            return None
        job, instruct = job_of(reader), reader.instruct if isinstance(reader, WindowReader) else None
        reading = read_with(_Clause(job, kind, found, entailer(reader), instruct), job, question, context)
        return reading if reading.proposals or reading.gap else None  # The clause may not settle a statement.

    def as_usual() -> Reading:
        kind = kind_of(subject)
        found = best_clauses(kind, context) if kind else None
        if kind and found and found.presence < ANSWERS_FROM and is_marginal(subject.text or "", kind.name):
            found = None
        return read(kind, found) or reader.read(question, context)

    if not (subject.lesson and subject.lesson.text):
        return as_usual()
    lesson, learnt = Lesson.parse(subject.lesson.text), learnt_clauses(subject.lesson, document, context)
    leads = learnt and (learnt.confidence >= SURE or lesson.reader_was_right < _TRUSTED)
    reading = (read(None, learnt) if leads else None) or as_usual()
    is_refused = any(lesson.is_turned_down(claim.quotes[0].text) for claim in reading.proposals[:1] if claim.quotes)
    return replace(reading.withheld(), gap=Gap.UNSURE) if is_refused else reading


@dataclass(frozen=True)
class _Clause:
    """A `ReadingModel` that is shown a finder's passages."""

    job: ReadingKind
    kind: Kind | None
    found: Found
    entail: Model | None
    instruct: Model | None

    def to_show(self, question: str, context: ReaderContext) -> list[Passage]:
        return [passage for passage, _ in self.found.candidates]

    def reply(self, question: str, shown: Sentences, context: ReaderContext) -> Reply:
        presence, asked = self.found.presence, Question(question, context.answer_type)
        if presence < ANSWERS_FROM:
            gap = Gap.ABSENT if presence < ABSENT_BELOW else Gap.UNSURE
            return Reply(confidence=round(1 - presence, 3), nearest=(1, 2, 3), gap=gap)
        if self.job is ReadingKind.CHECK:
            return self._checked(question, shown, context)
        (passage, chance), *others = self._on_point(asked)
        cited = shown.add(passage, *(other for other, _ in others))
        answer, doubt = Answer(cited, round(presence * chance, 3)), None
        if asked.is_yes_no:
            verdict, sureness, doubt = self._verdict(hypothesis(question), passage, context)
            answer = replace(answer, verdict=verdict, confidence=round(answer.confidence * sureness, 3))
        elif mark := self._short_answer(asked, passage, context):
            answer = replace(answer, sentences=cited[:1], mark=mark)
        return Reply((answer,), answer.confidence, doubt=doubt)

    def _on_point(self, asked: Question) -> list[tuple[Passage, float]]:
        """The passages to cite. A question about one party gets one passage, which names that party if any does."""
        best, *rest = self.found.candidates
        parties = [name.casefold() for name in _PARTY.findall(asked.text)]
        if not parties:
            return [best, *(other for other in rest[:2] if other[1] >= _CITED_TOO)]
        likely = [best, *(other for other in rest if other[1] >= best[1] / 2)]
        return [next((one for one in likely if parties[0] in one[0].text.casefold()), best)]

    def _checked(self, statement: str, shown: Sentences, context: ReaderContext) -> Reply:
        """The checks compare a statement with its quotes, and may let only a later passage through."""
        for number, (passage, chance) in enumerate(self.found.candidates[:3], 1):
            verdict, sureness, doubt = self._verdict(statement, passage, context)
            answer = Answer((number,), round(self.found.presence * chance * sureness, 3), verdict=verdict)
            if verdict and not context.review(proposal(answer, shown, statement)):
                return Reply((answer,), answer.confidence, doubt=doubt)
        return Reply()

    def _verdict(
        self, claim: str, passage: Passage, context: ReaderContext
    ) -> tuple[Verdict | None, float, Doubt | None]:
        """With its probability. A claim that only restates or denies its kind's statement gets the finder's verdict."""
        if self.entail is None:
            return None, 1, None
        read = _leaning(entailment(self.entail, premise(passage), claim, context))
        statement = self.kind.statement if self.kind else ""
        implied = _leaning(entailment(self.entail, statement, claim, context)) if statement else None
        if implied is None:
            return read, 1, None
        denial = self.found.denial
        verdict = Verdict.YES if (implied is Verdict.YES) == (denial < 0.5) else Verdict.NO
        return verdict, max(denial, 1 - denial), None if read in (None, verdict) else Doubt.VERDICT

    def _short_answer(self, asked: Question, passage: Passage, context: ReaderContext) -> Excerpt | None:
        """Only a value or a name is cut out of a clause. Anything else needs its conditions around it."""
        values = asked.values_in(passage.text)
        if len({str(value) for value in values}) == 1:
            return passage.part(values[0].start, values[0].end)
        if self.instruct is None or not (values or asked.answer_type is AnswerType.NAME):
            return None
        prompt = filled(Prompts().answer, passage.text, asked.text)  # It opens with the text.
        spans = extraction(self.instruct, prompt, DECLINE, [(0, len(passage.text))], context).spans
        marks = (passage.part(start, end) for start, end, share in spans if share >= _SHORT_ANSWER)
        return next((mark for mark in marks if not values or asked.values_in(mark.text)), None)


def _leaning(shares: Sequence[float]) -> Verdict | None:
    entails, _, contradicts = shares
    return Verdict.YES if entails >= _DECIDED else Verdict.NO if contradicts >= _DECIDED else None
