"""The steps of one question, in their order."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from canon.core.calls import CALCULATE, Tool
from canon.reason.readers.amendments import read_amended
from canon.reason.readers.interface import Reader, ReaderContext, Reading
from canon.reason.readers.registry import checker_for
from canon.reason.steps.positions import SENTENCE, demands
from canon.reason.steps.sections import described
from canon.reason.steps.typed import typed, unless_withheld
from canon.record.claims import Status
from canon.record.doubt import SURE
from canon.record.plan import AnswerType, Subject


def read_in_steps(reader: Reader, subject: Subject, context: ReaderContext) -> Reading:
    question = subject.text or ""
    reading = read_amended(reader.read, question, context) if reader.amendments else reader.read(question, context)
    reading = described(reading, question, context)
    reading = typed(unless_withheld(reading, question, context), context)
    return _with_verdicts(reading, reader, subject, context)


def tools_of_steps(reader: Reader, subjects: Sequence[Subject]) -> tuple[Tool, ...]:
    """Those that the steps may call, beside the reader's own."""
    return (CALCULATE, *(checker_for(reader).tools() if has_sentences(subjects) else ()))


def has_sentences(subjects: Iterable[Subject]) -> bool:
    return any(map(_sentences, subjects))


def _sentences(subject: Subject) -> list[tuple[str, str]]:
    """The positions that only a reader can compare, each with its role."""
    given = (("Standard", subject.standard), ("Fallback", subject.fallback))
    return [(role, demand.text) for role, text in given if text for demand in demands(text) if demand.kind == SENTENCE]


def _with_verdicts(reading: Reading, reader: Reader, subject: Subject, context: ReaderContext) -> Reading:
    """Each such position is checked as a statement, until one holds. Only a sure verdict becomes a claim."""
    for role, sentence in _sentences(subject) if reading.status is Status.ANSWERED else ():
        verdict = checker_for(reader).read(sentence, replace(context, answer_type=AnswerType.TEXT, examples=()))
        if verdict.status not in (Status.SUPPORTED, Status.CONTRADICTED) or verdict.doubt:
            continue
        claim = replace(verdict.proposals[0], role=role, value=verdict.status.value, mark=None)
        if claim.confidence >= SURE and not context.review(claim):
            reading = replace(reading, proposals=(*reading.proposals, claim))
            if verdict.status is Status.SUPPORTED:
                break
    return reading
