"""From the clause that a finder gives to an answer. Models read only that clause, and nothing where there is none."""

import re
from dataclasses import dataclass, replace

from canon.models.local.catalog import Model
from canon.reason.clauses.finder import Found, by_score
from canon.reason.clauses.kinds import Kind
from canon.reason.clauses.matcher import telling_word
from canon.reason.clauses.verdicts import Judge, Opinion, negates
from canon.reason.readers.answer.conditions import condition
from canon.reason.readers.answer.question import Question
from canon.reason.readers.check.premise import premise
from canon.reason.readers.evidence import filled
from canon.reason.readers.interface import Doubt, Gap, ReaderContext, ReadingKind
from canon.reason.readers.model_calls import extraction
from canon.reason.readers.pipeline import Answer, Reply, Sentences, Verdict, proposal
from canon.reason.readers.prompts import DECLINE, Prompts
from canon.reason.steps.agreement import agreement_of
from canon.reason.steps.sides import Side, sides_of
from canon.reason.steps.typed import VALUE_TYPES, wanted_type
from canon.record.documents import Excerpt, Passage
from canon.record.doubt import SURE
from canon.record.plan import AnswerType
from canon.text.typed_values import Stated, of_type

_ABSENT_BELOW = 0.1
"""Of the probability that the contract has the clause. Above it, the best passage is at least offered as possible."""
_LIKELY, _CITED_TOO = 0.5, 0.7
"""The probability that it takes for a passage to be cited in place of the best, and beside it."""
_DENIAL_HOLDS = 0.9
"""The confidence in a denial, as a share of that in the clause's absence."""
_SHORT_ANSWER, _UNREAD_VERDICT = 0.3, 0.35
"""The least probability of a short answer, and of a verdict that the model does not see in the clause."""
_AMOUNT_OF_A_CAP = re.compile(r"exceed|limited\s+to|in\s+excess\s+of|aggregate|maximum|capped", re.IGNORECASE)
"""The labels count an exclusion of indirect loss as a cap too, but a reviewer wants the amount first."""
_BAN = re.compile(r"\b(?:(?:shall|may|will|must|is)\s+not|neither|cannot)\b", re.IGNORECASE)


@dataclass(frozen=True)
class ClauseModel:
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
        if not self.found.is_an_answer:
            silence = Reply(confidence=round(1 - presence, 3), nearest=(1, 2, 3), gap=Gap.UNSURE)
            if presence >= _ABSENT_BELOW:
                return silence
            return self._denied(asked, shown, context) or replace(silence, gap=Gap.ABSENT)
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
        best, parties = self.found.candidates[0], self._sides_in(asked.text)

        def lacks(candidate: tuple[Passage, float]) -> tuple[bool, ...]:
            text = candidate[0].text
            return (
                bool(self.kind and self.kind.name == "liability-cap") and not _AMOUNT_OF_A_CAP.search(text),
                not _values(asked, text),
                bool(parties) and not parties[0].is_in(text),
            )

        first, *rest = sorted((one for one in self.found.candidates if one[1] >= min(best[1], _LIKELY)), key=lacks)
        # What follows checks whose clause it is, so a question about one party gets one passage.
        return [first] if parties else [first, *(other for other in rest[:2] if other[1] >= _CITED_TOO)]

    def _with_verdict(self, answer: Answer, question: str, passage: Passage) -> tuple[Answer, Doubt | None]:
        opinion = self._opinion(question, passage)
        is_of_a_side = self.judge and self._sides_in(question)
        if is_of_a_side and opinion.verdict is not Verdict.YES and not _BAN.search(premise(passage)):
            return answer, Doubt.PARTY  # That one party has a right does not show that the other has none.
        confidence = round(answer.confidence * opinion.sureness, 3)
        if opinion.verdict is None or (not opinion.is_read and (opinion.doubt or confidence < SURE)):
            return answer, opinion.doubt  # Only a passage that is surely of its kind says yes by being there.
        terms = "" if opinion.is_implied else condition(opinion.verdict, question, passage)
        if terms is None:
            return answer, Doubt.VERDICT
        if opinion.verdict is Verdict.YES and terms.startswith("without"):
            terms = ""  # "Without cause" and "without prejudice to" put no condition on a right.
        return replace(answer, verdict=opinion.verdict, condition=terms, confidence=confidence), opinion.doubt

    def _checked(self, statement: str, shown: Sentences, context: ReaderContext) -> Reply:
        """Empty where no passage settles it. The checks may let only a later one through."""
        for number, (passage, chance) in enumerate(self.found.candidates[:3], 1):
            opinion = self._opinion(statement, passage)
            confidence = round(self.found.presence * chance * opinion.sureness, 3)
            if not opinion.is_read and confidence < _UNREAD_VERDICT:
                return Reply(nearest=(number,), gap=Gap.UNSURE)
            answer = Answer((number,), confidence, verdict=opinion.verdict)
            if opinion.verdict and not context.review(proposal(answer, shown, statement)):
                return Reply((answer,), confidence, doubt=opinion.doubt)
        return Reply()

    def _denied(self, asked: Question, shown: Sentences, context: ReaderContext) -> Reply | None:
        """A contract that calls a licence non-exclusive has no exclusivity clause, but it is not silent on that."""
        statement = asked.text if self.job is ReadingKind.CHECK else None
        if not ((statement or asked.is_yes_no) and self.judge and self.kind and not self.kind.is_of_ndas):
            return None
        word, document = telling_word(asked.text, self.kind.name), shown.passages[0].document
        passage = next((passage for passage in by_score(document, self.kind) if negates(passage.text, word)), None)
        verdict = Verdict.YES if negates(asked.text, word) else Verdict.NO
        if passage is None or self.judge.read(asked.text, passage) is not verdict:
            return None
        answer = Answer(shown.add(passage), round(_DENIAL_HOLDS * (1 - self.found.presence), 3), verdict=verdict)
        return None if context.review(proposal(answer, shown, statement)) else Reply((answer,), answer.confidence)

    def _sides_in(self, question: str) -> list[Side]:
        document = self.found.candidates[0][0].document
        return [side for side in sides_of(agreement_of(document)) if side.is_in(question)]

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
