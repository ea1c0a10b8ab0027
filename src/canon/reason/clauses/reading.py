"""From the clause that a finder gives to an answer. Models read only that clause, and nothing where there is none."""

import re
from dataclasses import dataclass, replace

from canon.models.local.catalog import Model
from canon.reason.clauses.finder import Found, by_score
from canon.reason.clauses.kinds import Kind
from canon.reason.clauses.lessons import Lesson
from canon.reason.clauses.matcher import is_marginal, telling_word
from canon.reason.clauses.planning import entailer, has_finders, kind_of
from canon.reason.clauses.search import best_clauses, learnt_clauses, only_document
from canon.reason.clauses.verdicts import Judge, Opinion, negates
from canon.reason.readers.amendments import is_amendment
from canon.reason.readers.answer.hypothesis import hypothesis
from canon.reason.readers.answer.question import Question
from canon.reason.readers.check.premise import premise
from canon.reason.readers.evidence import WindowReader, filled
from canon.reason.readers.interface import Doubt, Gap, Reader, ReaderContext, Reading, ReadingKind
from canon.reason.readers.model_calls import extraction
from canon.reason.readers.pipeline import Answer, Reply, Sentences, Verdict, proposal, read_with
from canon.reason.readers.prompts import DECLINE, Prompts
from canon.reason.readers.registry import job_of
from canon.reason.steps.typed import VALUE_TYPES, wanted_type
from canon.record.documents import Excerpt, Passage
from canon.record.doubt import SURE
from canon.record.plan import AnswerType, Subject
from canon.text.typed_values import Stated, of_type

ABSENT_BELOW, ANSWERS_FROM = 0.1, 0.4
"""Of the probability that the contract has the clause. Between the two, its best passage is offered as possible."""
_LIKELY, _CITED_TOO = 0.5, 0.7
"""The probability that it takes for a passage to be cited in place of the best, and beside it."""
_DENIAL_HOLDS = 0.9
_SHORT_ANSWER = 0.3
_TRUSTED = 0.6
"""A reader that found this share of the reviewed answers by itself keeps the cells that the lesson is unsure of."""
_PARTY = re.compile(
    r"(?<= )(?:[A-Z][a-z]\w+|supplier|vendor|provider|seller|customer|buyer|licens[eo][er]|distributor)\b"
)
_AMOUNT_OF_A_CAP = re.compile(r"exceed|limited\s+to|in\s+excess\s+of|aggregate|maximum|capped", re.IGNORECASE)
"""The labels count an exclusion of indirect loss as a cap too, but a reviewer wants the amount first."""
_BAN = re.compile(r"\b(?:(?:shall|may|will|must|is)\s+not|neither|cannot)\b", re.IGNORECASE)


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
        judge = Judge(model, context) if (model := entailer(reader)) else None
        reading = read_with(_Clause(job, kind, found, judge, instruct), job, question, context)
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
    judge: Judge | None
    instruct: Model | None

    def to_show(self, question: str, context: ReaderContext) -> list[Passage]:
        return [passage for passage, _ in self.found.candidates]

    def reply(self, question: str, shown: Sentences, context: ReaderContext) -> Reply:
        presence, asked = self.found.presence, Question(question, context.answer_type)
        if presence < ANSWERS_FROM:
            silence = Reply(confidence=round(1 - presence, 3), nearest=(1, 2, 3), gap=Gap.UNSURE)
            if presence >= ABSENT_BELOW:
                return silence
            return self._denied(asked, shown) or replace(silence, gap=Gap.ABSENT)
        if self.job is ReadingKind.CHECK:
            return self._checked(question, shown, context)
        (passage, chance), *others = self._on_point(asked)
        cited = shown.add(passage, *(other for other, _ in others))
        answer, doubt = Answer(cited, round(presence * chance, 3)), None
        if asked.is_yes_no:
            answer, doubt = self._with_verdict(answer, question, passage)
        elif mark := self._short_answer(asked, passage, context):
            answer = replace(answer, sentences=cited[:1], mark=mark)
        return Reply((answer,), answer.confidence, doubt=doubt)

    def _on_point(self, asked: Question) -> list[tuple[Passage, float]]:
        """The passages to cite. Of the likely ones, the first names the party and has the value that is asked for."""
        best, parties = self.found.candidates[0], _PARTY.findall(asked.text)

        def lacks(candidate: tuple[Passage, float]) -> tuple[bool, ...]:
            text = candidate[0].text
            return (
                bool(self.kind and self.kind.name == "liability-cap") and not _AMOUNT_OF_A_CAP.search(text),
                not _values(asked, text),
                bool(parties) and parties[0].casefold() not in text.casefold(),
            )

        first, *rest = sorted((one for one in self.found.candidates if one[1] >= min(best[1], _LIKELY)), key=lacks)
        # What follows checks whose clause it is, so a question about one party gets one passage.
        return [first] if parties else [first, *(other for other in rest[:2] if other[1] >= _CITED_TOO)]

    def _with_verdict(self, answer: Answer, question: str, passage: Passage) -> tuple[Answer, Doubt | None]:
        opinion = self._opinion(hypothesis(question), passage)
        if (
            self.judge
            and _PARTY.search(question)
            and opinion.verdict is not Verdict.YES
            and not _BAN.search(premise(passage))
        ):
            return answer, Doubt.PARTY  # That one party has a right does not show that the other has none.
        confidence = round(answer.confidence * opinion.sureness, 3)
        if opinion.is_unread and (opinion.doubt or confidence < SURE):
            return answer, opinion.doubt  # Only a passage that is surely of its kind says yes by being there.
        return replace(answer, verdict=opinion.verdict, confidence=confidence), opinion.doubt

    def _checked(self, statement: str, shown: Sentences, context: ReaderContext) -> Reply:
        """The checks compare a statement with its quotes, and may let only a later passage through."""
        for number, (passage, chance) in enumerate(self.found.candidates[:3], 1):
            verdict, sureness, doubt, _ = self._opinion(statement, passage)
            answer = Answer((number,), round(self.found.presence * chance * sureness, 3), verdict=verdict)
            if verdict and not context.review(proposal(answer, shown, statement)):
                return Reply((answer,), answer.confidence, doubt=doubt)
        return Reply()

    def _denied(self, asked: Question, shown: Sentences) -> Reply | None:
        """A contract that calls a licence non-exclusive has no exclusivity clause, but it is not silent on that."""
        is_a_claim = asked.is_yes_no or self.job is ReadingKind.CHECK
        if not (is_a_claim and self.judge and self.kind and not self.kind.is_of_ndas):
            return None
        claim, word = hypothesis(asked.text), telling_word(asked.text, self.kind.name)
        passage = next(
            (p for p in by_score(shown.passages[0].document, self.kind) if word and negates(p.text, word)), None
        )
        verdict = Verdict.YES if word and negates(claim, word) else Verdict.NO
        if passage is None or self.judge.read(claim, passage) is not verdict:
            return None
        answer = Answer(shown.add(passage), round(_DENIAL_HOLDS * (1 - self.found.presence), 3), verdict=verdict)
        statement = asked.text if self.job is ReadingKind.CHECK else None
        return (
            None
            if self.judge.context.review(proposal(answer, shown, statement))
            else Reply((answer,), answer.confidence)
        )

    def _opinion(self, claim: str, passage: Passage) -> Opinion:
        return self.judge.opinion(claim, passage, self.kind, self.found.denial) if self.judge else Opinion()

    def _short_answer(self, asked: Question, passage: Passage, context: ReaderContext) -> Excerpt | None:
        """Only a value or a name is cut out of a clause. Anything else needs its conditions around it."""
        values = _values(asked, passage.text)
        if len({value.readings for value in values}) == 1:
            return passage.part(values[0].start, values[0].end)
        if self.instruct is None or not (values or asked.answer_type is AnswerType.NAME):
            return None
        prompt = filled(Prompts().answer, passage.text, asked.text)  # It opens with the text.
        spans = extraction(self.instruct, prompt, DECLINE, [(0, len(passage.text))], context).spans
        marks = (passage.part(start, end) for start, end, share in spans if share >= _SHORT_ANSWER)
        return next((mark for mark in marks if not values or _values(asked, mark.text)), None)


def _values(asked: Question, text: str) -> list[Stated]:
    """Of the type that is asked for, if one is."""
    wanted = wanted_type(asked.text, asked.answer_type)
    return of_type(text, wanted) if wanted in VALUE_TYPES and not asked.is_yes_no else []
