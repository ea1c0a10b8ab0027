"""The one way from a question to a reading, with any model plugged in.

The model is shown numbered sentences. It says which of them answer, gives a verdict or a short answer, and says how
sure it is. The claims are then made here, out of the documents' own words.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Literal, Protocol

from canon.reason.readers.check.premise import grounds
from canon.reason.readers.interface import Doubt, Gap, Proposal, ReaderContext, Reading, ReadingKind
from canon.reason.steps.agreement import agreement_of
from canon.reason.steps.chain import answered, worked_out
from canon.record.claims import Finding, Stance, Status
from canon.record.documents import BlockKind, Excerpt, Passage
from canon.record.values import Period, parsed
from canon.text.markup import unmarked, unmarked_span
from canon.text.negation import clauses
from canon.text.typed_values import stated_values


class Sentences:
    """What a model has been shown, numbered from 1. It can cite nothing else."""

    def __init__(self, passages: Iterable[Passage] = ()) -> None:
        self.passages: list[Passage] = []
        self._numbers: dict[tuple[str, int], int] = {}
        self.add(*passages)

    def add(self, *passages: Passage) -> tuple[int, ...]:
        """Their numbers. One that was shown before keeps its number."""
        numbers = []
        for passage in passages:
            key = passage.document.source, passage.number
            if key not in self._numbers:
                self.passages.append(passage)
                self._numbers[key] = len(self.passages)
            numbers.append(self._numbers[key])
        return tuple(numbers)

    def find(self, numbers: Iterable[int]) -> list[Passage]:
        """Numbers that were never shown are left out."""
        return [self.passages[number - 1] for number in dict.fromkeys(numbers) if number in self]

    def __contains__(self, number: int) -> bool:
        return 1 <= number <= len(self.passages)


class Verdict(StrEnum):
    """On a yes-or-no question, or on whether a statement is true."""

    YES = "Yes"
    NO = "No"


@dataclass(frozen=True)
class Answer:
    """One answer, one item of a list, or one side of a conflict."""

    sentences: tuple[int, ...]
    """Best first. Neighbours in one paragraph are cited as one quote."""
    confidence: float
    mark: Excerpt | None = None
    """The short answer, inside one of the sentences."""
    verdict: Verdict | None = None
    condition: str = ""
    """What the verdict depends on, in the words of the sentences."""
    builds_on: tuple["Answer", ...] = ()
    """Earlier steps towards it."""
    defects: tuple[Finding, ...] = ()
    """What is already known to be wrong with it. They reject it."""


@dataclass(frozen=True)
class Reply:
    answers: tuple[Answer, ...] = ()
    """The main one first. None where the sentences do not say."""
    confidence: float | None = None
    conflict: bool = False
    """The answers disagree. For a statement that follows from their verdicts."""
    operation: Literal["+", "-"] | None = None
    """The answers are figures, and what was asked is their sum, or the first less the others."""
    nearest: tuple[int, ...] = ()
    """Where there is no answer: the sentences that come closest."""
    withdrawn: tuple[Answer, ...] = ()
    """Earlier attempts, which failed review."""
    doubt: Doubt | None = None
    gap: Gap | None = None
    missing: Excerpt | None = None
    """These three are as in `Reading`."""


class ReadingModel(Protocol):
    """Both methods reach documents and models only through the context, so that every call is recorded."""

    def to_show(self, question: str, context: ReaderContext) -> Iterable[Passage]:
        """The sentences that the model starts from."""

    def reply(self, question: str, shown: Sentences, context: ReaderContext) -> Reply:
        """A model that looks further adds what it finds to `shown`."""


def read_with(model: ReadingModel, job: ReadingKind, question: str, context: ReaderContext) -> Reading:
    shown = Sentences(model.to_show(question, context))
    reply = model.reply(question, shown, context) if shown.passages else Reply()
    statement = question if job is ReadingKind.CHECK else None
    proposals = tuple(proposal(answer, shown, statement) for answer in reply.answers)
    status = _status(job, reply)
    texts = dict.fromkeys(map(_answer_text, reply.answers, proposals)) if status is Status.ANSWERED else {}
    opening = _ruling_out(question, reply.answers[0], shown) if texts else ""
    reading = Reading(
        status,
        answer=(opening + "; ".join(texts)) or None,
        confidence=reply.confidence,
        proposals=proposals,
        withdrawn=tuple(proposal(answer, shown, statement) for answer in reply.withdrawn),
        nearest=tuple(shown.find(reply.nearest)),
        doubt=reply.doubt,
        gap=reply.gap,
        missing=reply.missing,
    )
    is_sum = reply.operation and status is Status.ANSWERED and not any(claim.defects for claim in proposals)
    return _worked_out(reading, reply.operation or "+", context) if is_sum else reading


def _worked_out(figures: Reading, sign: str, context: ReaderContext) -> Reading:
    """No model's arithmetic is trusted. Where Canon's own cannot be done, the figures are given as they stand."""
    links = [replace(claim, role="Stated", value=_value(claim.mark)) for claim in figures.proposals]
    terms = [(sign if place else "+", link.value) for place, link in enumerate(links) if link.value]
    total = worked_out("Worked out", terms, links, context) if len(terms) == len(links) > 1 else None
    # A date that is counted from another is set by the clause that gives the period, so that is cited first.
    periods = [claim for claim, link in zip(figures.proposals, links, strict=True) if _is_period(link.value)]
    if isinstance(total, Proposal):
        total = replace(total, quotes=periods[0].quotes) if periods else total
        return replace(answered(total), withdrawn=figures.withdrawn, doubt=figures.doubt)
    return replace(figures, proposals=tuple(dict.fromkeys((*periods, *figures.proposals))), doubt=Doubt.UNSURE)


def _is_period(value: str | None) -> bool:
    return isinstance(parsed(value or ""), Period)


def _value(mark: Excerpt | None) -> str | None:
    found = stated_values(mark.text) if mark else []
    return agreement_of(mark.document).settled(found[0]).value if mark and len(found) == 1 else None


def proposal(answer: Answer, shown: Sentences, statement: str | None = None) -> Proposal:
    """The claim is the statement that is being checked, if there is one, and otherwise the first quote itself."""
    defects = answer.defects
    if strangers := [number for number in answer.sentences if number not in shown]:
        detail = f"it cites sentence {strangers[0]}, and only 1 to {len(shown.passages)} were shown"
        defects += (Finding.failed("passage_offered", detail),)
    sentences = shown.find(answer.sentences)
    quotes = _quotes(sentences, answer.mark)
    # What a pronoun refers to is part of the evidence for a statement, which names its subject in full.
    introductions = (grounds(one)[:-1] if statement else one.lead_ins for one in sentences)
    needed = [excerpt for some in introductions for excerpt in some if not any(_holds(q, excerpt) for q in quotes)]
    return Proposal(
        statement or (" ".join(quotes[0].text.split()) if quotes else ""),
        (*quotes, *dict.fromkeys(needed)),
        answer.confidence,
        Stance.DENIES if statement and answer.verdict is Verdict.NO else Stance.ASSERTS,
        mark=answer.mark,
        builds_on=tuple(proposal(earlier, shown) for earlier in answer.builds_on),
        defects=defects,
    )


def _quotes(sentences: Sequence[Passage], mark: Excerpt | None) -> list[Excerpt]:
    """One for each run of neighbours. The one with the short answer comes first, and then the best."""
    runs: list[list[Passage]] = []
    for passage in sorted(sentences, key=lambda one: (one.document.source, one.number)):
        if runs and runs[-1][-1].block is passage.block and runs[-1][-1].number + 1 == passage.number:
            runs[-1].append(passage)
        else:
            runs.append([passage])
    runs.sort(key=lambda run: min(map(sentences.index, run)))
    quotes = [run[0] if len(run) == 1 else Excerpt(run[0].document, (run[0].span[0], run[-1].span[1])) for run in runs]
    return sorted(quotes, key=lambda quote: not (mark and _holds(quote, mark)))


def _holds(whole: Excerpt, part: Excerpt) -> bool:
    return whole.document.id == part.document.id and whole.span[0] <= part.span[0] and part.span[1] <= whole.span[1]


def _status(job: ReadingKind, reply: Reply) -> Status:
    if not reply.answers:
        return Status.INSUFFICIENT
    if job is ReadingKind.ANSWER:
        return Status.CONFLICTING if reply.conflict else Status.ANSWERED
    sides = {Status.CONTRADICTED if answer.verdict is Verdict.NO else Status.SUPPORTED for answer in reply.answers}
    return Status.CONFLICTING if len(sides) > 1 else sides.pop()


def _ruling_out(question: str, answer: Answer, shown: Sentences) -> str:
    """An item under "The tenant shall not:" says the opposite without those words, unless the question has them."""
    item = next(iter(shown.find(answer.sentences)), None)
    if item is None or item.block.kind is not BlockKind.ITEM or answer.verdict:
        return ""
    lead_in = unmarked(item.lead_in)
    is_whole = not answer.mark or len(answer.mark.text) > len(item.text) / 2
    rules_out = lead_in.endswith(":") and any(last.negated for last in clauses(lead_in)[-1:])
    asks_so = any(clause.negated for clause in clauses(question))
    return f"{lead_in} " if is_whole and rules_out and not asks_so else ""


def _answer_text(answer: Answer, claim: Proposal) -> str:
    if answer.verdict:
        return f"{answer.verdict}, {answer.condition}" if answer.condition else answer.verdict.value
    words = next(iter(filter(None, (claim.mark, *claim.quotes))), None)
    return unmarked_span(words.document.text, words.span) if words else ""
