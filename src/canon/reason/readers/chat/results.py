"""A chat model's result for one item, as it gave it and as a `Reply`. Nothing that it says is taken on trust."""

from dataclasses import replace
from typing import Annotated, Literal, get_args

from pydantic import BaseModel, BeforeValidator, Field

from canon.checks.support import answer_support, has_other_figures
from canon.reason.readers.answer.question import Question
from canon.reason.readers.chat.quote_matching import find_quote
from canon.reason.readers.interface import Doubt, Gap, ReaderContext
from canon.reason.readers.pipeline import Answer, Reply, Sentences, Verdict, proposal
from canon.record.claims import Finding, Outcome
from canon.record.doubt import SURE
from canon.record.plan import AnswerType
from canon.text.markup import unmarked, unmarked_span

Conclusion = Literal["answered", "conflict", "absent", "withheld", "elsewhere"]
Operation = Literal["none", "sum", "difference"]
LookUpKind = Literal["search", "definition", "clause"]
FINDINGS, OPERATIONS, LOOK_UPS = map(get_args, (Conclusion, Operation, LookUpKind))

_GAPS = {"absent": Gap.ABSENT, "withheld": Gap.WITHHELD, "elsewhere": Gap.ELSEWHERE}
_SIGNS: dict[str, Literal["+", "-"]] = {"sum": "+", "difference": "-"}
_VERDICTS = {"yes": Verdict.YES, "no": Verdict.NO}
_Text = Annotated[str, BeforeValidator(lambda given: "" if given is None else given)]


class ModelAnswer(BaseModel):
    sentences: list[int]
    verdict: Annotated[Literal["none", "yes", "no"], BeforeValidator(lambda given: str(given).lower())] = "none"
    words: _Text = ""


class LookUp(BaseModel):
    kind: LookUpKind
    text: str


class ModelResult(BaseModel):
    answers: list[ModelAnswer]
    finding: Conclusion
    confidence: float = Field(allow_inf_nan=False)
    operation: Operation = "none"
    nearest: list[int] = []
    missing: _Text = ""
    look_up: list[LookUp] = []

    @property
    def probability(self) -> float:
        """A model that was not held to the scale gets no credit for what it says."""
        return round(self.confidence, 3) if 0 <= self.confidence <= 1 else 0


def reply_to_question(question: str, said: ModelResult, shown: Sentences, context: ReaderContext) -> Reply:
    if not said.answers or said.finding in _GAPS:
        return _silence(said, shown)
    asked = Question(question, context.answer_type)
    # Some models give a verdict on "How long?" too.
    takes_verdict = asked.is_yes_no or (asked.answer_type is AnswerType.TEXT and not asked.wanted)
    answers = [_answer(one, takes_verdict, said.probability, shown, context) for one in said.answers]
    answers = list(dict.fromkeys(answers))
    verdicts = {answer.verdict for answer in answers}
    places, points = {a.sentences[:1] for a in answers}, {_point(answer, shown) for answer in answers}
    conflict = len(places) > 1 and (set(Verdict) <= verdicts or (said.finding == "conflict" and len(points) > 1))
    if not conflict and verdicts != {None}:
        answers = [_joined(sorted(answers, key=lambda answer: answer.verdict is None))]
    is_torn = not conflict and (set(Verdict) <= verdicts or said.finding == "conflict")
    operation = _SIGNS.get(said.operation) if verdicts == {None} and len(answers) > 1 else None
    return Reply(tuple(answers), said.probability, conflict, operation, doubt=Doubt.UNSURE if is_torn else None)


def reply_to_statement(said: ModelResult, shown: Sentences) -> Reply:
    if not said.answers or said.finding in _GAPS:
        return _silence(said, shown)
    lacking = (Finding.failed("verdict_given", "it has no verdict"),)
    answers = (
        Answer(tuple(one.sentences), said.probability, verdict=verdict, defects=() if verdict else lacking)
        for one in said.answers
        for verdict in [_VERDICTS.get(one.verdict)]
    )
    return Reply(tuple(dict.fromkeys(answers)), said.probability)


def _silence(said: ModelResult, shown: Sentences) -> Reply:
    """It is `absent` only if the model says so, is sure, gives no answer all the same, and wants to see no more."""
    cited = [number for answer in said.answers for number in answer.sentences]
    nearest = tuple(number for number in dict.fromkeys([*cited, *said.nearest]) if number in shown)
    gap = _GAPS.get(said.finding, Gap.UNSURE)
    is_sure = said.probability >= SURE and not said.look_up
    if (gap is Gap.ABSENT and (cited or not is_sure)) or (gap is not Gap.ABSENT and not nearest):
        gap = Gap.UNSURE
    doubt = None if is_sure and gap is not Gap.UNSURE else Doubt.UNSURE
    missing = find_quote(shown.find(nearest)[0], said.missing) if gap is Gap.ELSEWHERE else None
    return Reply(confidence=said.probability, nearest=nearest, gap=gap, doubt=doubt, missing=missing)


def _answer(
    said: ModelAnswer, takes_verdict: bool, confidence: float, shown: Sentences, context: ReaderContext
) -> Answer:
    """Words that the sentences hold in another order give way to the sentences. Any others are a defect."""
    verdict = _VERDICTS.get(said.verdict) if takes_verdict else None
    answer = Answer(tuple(said.sentences), confidence, verdict=verdict)
    words, claim = said.words.strip().rstrip(".,;"), proposal(answer, shown)
    if verdict and words.casefold().partition(",")[0] == said.verdict:
        words = words.partition(",")[2].strip()
    if not words or not claim.quotes or context.answer_type.startswith(AnswerType.CLAUSE):
        return answer
    if found := next(filter(None, (find_quote(quote, words) for quote in claim.quotes)), None):
        if verdict:
            return replace(answer, condition=unmarked_span(found.document.text, found.span))
        marked = replace(answer, mark=found)
        # One that cuts a number in two, drops a "not" or lies in a lead-in gives way to its sentence too.
        return answer if context.review(replace(proposal(marked, shown), statement=found.text)) else marked
    texts = [unmarked(quote.text) for quote in claim.quotes]
    if verdict or answer_support(words, texts)[0] is Outcome.FAILED or has_other_figures(words, texts):
        defect = Finding.failed("quote_found", "its words do not stand in one of its sentences, word for word")
        return replace(answer, defects=(defect,))
    return answer


def _point(answer: Answer, shown: Sentences) -> str:
    excerpts = [answer.mark] if answer.mark else shown.find(answer.sentences[:1])
    return answer.verdict or "".join(unmarked(excerpt.text).casefold() for excerpt in excerpts)


def _joined(answers: list[Answer]) -> Answer:
    """One verdict, with all that bears on it."""
    sentences = dict.fromkeys(number for answer in answers for number in answer.sentences)
    conditions = dict.fromkeys(a.condition for a in answers if a.condition and a.verdict is answers[0].verdict)
    defects = tuple(defect for answer in answers for defect in answer.defects)
    return replace(answers[0], sentences=tuple(sentences), condition="; ".join(conditions), defects=defects)
