"""Positions that are sentences. Only a reader can compare a result with one, so each is checked as a statement."""

from collections.abc import Iterable
from dataclasses import replace

from canon.reason.readers.interface import Reader, ReaderContext, Reading
from canon.reason.readers.registry import checker_for
from canon.reason.steps.positions import SENTENCE, demands
from canon.record.claims import Status
from canon.record.doubt import SURE
from canon.record.plan import AnswerType, Subject


def has_sentences(subjects: Iterable[Subject]) -> bool:
    return any(map(_sentences, subjects))


def _sentences(subject: Subject) -> list[tuple[str, str]]:
    """Each with its role."""
    given = (("Standard", subject.standard), ("Fallback", subject.fallback))
    return [(role, demand.text) for role, text in given if text for demand in demands(text) if demand.kind == SENTENCE]


def with_verdicts(reading: Reading, reader: Reader, subject: Subject, context: ReaderContext) -> Reading:
    """They are checked in turn, until one holds. Only a sure verdict becomes a claim."""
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
