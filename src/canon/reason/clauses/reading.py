"""Who gives the passage for a question: its lesson, the finder of its kind, or the reader."""

from dataclasses import replace

from canon.reason.clauses.answering import ClauseModel
from canon.reason.clauses.documents import is_unlike_the_labelled
from canon.reason.clauses.finder import Found
from canon.reason.clauses.kinds import Kind
from canon.reason.clauses.lessons import Lesson
from canon.reason.clauses.matcher import is_marginal
from canon.reason.clauses.planning import entailer, has_finders, kind_of
from canon.reason.clauses.search import best_clauses, learnt_clauses, only_document
from canon.reason.clauses.verdicts import Judge
from canon.reason.readers.amendments import is_amendment
from canon.reason.readers.evidence import WindowReader
from canon.reason.readers.interface import Doubt, Gap, Reader, ReaderContext, Reading, ReadingKind
from canon.reason.readers.pipeline import read_with
from canon.reason.readers.registry import job_of
from canon.record.doubt import SURE
from canon.record.plan import Subject

_ABSENT_ANYWHERE = 0.02
_TRUSTED = 0.6
"""A reader that found this share of the reviewed answers by itself keeps the cells that the lesson is unsure of."""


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
        judge = Judge(model, context, job is ReadingKind.ANSWER) if (model := entailer(reader)) else None
        reading = read_with(ClauseModel(job, kind, found, judge, instruct), job, question, context)
        return reading if reading.proposals or reading.gap else None  # The clause may not settle a statement.

    def as_usual() -> Reading:
        kind = kind_of(subject)
        found = best_clauses(kind, context) if kind else None
        by_finder = read(kind, found)
        if not (by_finder and kind and found):
            return reader.read(question, context)
        # The finder's word is final only on a clear question, and its silence only on a contract like those it knows.
        is_silent = not by_finder.proposals
        is_strange = is_silent and is_unlike_the_labelled(document, kind) and found.presence >= _ABSENT_ANYWHERE
        if is_marginal(subject.text or "", kind.name, is_silent) or is_strange:
            return _seconded(by_finder, reader.read(question, context))
        return by_finder

    if not (subject.lesson and subject.lesson.text):
        return as_usual()
    lesson, learnt = Lesson.parse(subject.lesson.text), learnt_clauses(subject.lesson, document, context)
    leads = learnt and (learnt.confidence >= SURE or lesson.reader_was_right < _TRUSTED)
    reading = (read(None, learnt) if leads else None) or as_usual()
    is_refused = any(lesson.is_turned_down(claim.quotes[0].text) for claim in reading.proposals[:1] if claim.quotes)
    return replace(reading.withheld(), gap=Gap.UNSURE) if is_refused else reading


def _seconded(by_finder: Reading, by_reader: Reading) -> Reading:
    """The question may mean something narrower than its kind. The finder is then trusted where the reader agrees."""
    if not by_finder.proposals:
        return by_finder if by_reader.gap is Gap.ABSENT else by_reader
    theirs = {quote.span for claim in by_reader.proposals[:1] for quote in claim.quotes[:1]}
    if any(quote.span in theirs for quote in by_finder.proposals[0].quotes):
        return by_finder
    is_sure = by_reader.proposals and not by_reader.is_doubtful
    return by_reader if is_sure else replace(by_finder, doubt=by_finder.doubt or Doubt.UNSURE)
