"""The steps of one question, in their order. They wrap any reader."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from canon.core.calls import CALCULATE, CUSTOM, RETRIEVE, Tool
from canon.reason.clauses.planning import tools_of_clauses
from canon.reason.readers.amendments import latest_first, read_amended
from canon.reason.readers.interface import Doubt, Reader, ReaderContext, Reading, ReadingKind
from canon.reason.readers.registry import checker_for, job_of
from canon.reason.steps import sides, whole_clauses
from canon.reason.steps.agreement import agreement_of
from canon.reason.steps.bridges import with_bridges
from canon.reason.steps.chain import as_reading
from canon.reason.steps.choosers import version
from canon.reason.steps.following import Follower
from canon.reason.steps.key_term_questions import better_of, is_worth_showing, key_term_for, read_key_term, settles_it
from canon.reason.steps.key_terms import KEY_TERMS
from canon.reason.steps.onward import followed, with_carve_outs
from canon.reason.steps.scope import agreements_for, in_scope
from canon.reason.steps.sections import described
from canon.reason.steps.sentence_positions import has_sentences, with_verdicts
from canon.reason.steps.typed import typed, unless_withheld, wanted_type
from canon.reason.steps.which_documents import which_documents
from canon.record.plan import AnswerType, Subject


def read_in_steps(reader: Reader, subject: Subject, context: ReaderContext) -> Reading:
    if first := reader.first_reader():
        reading = read_in_steps(first, subject, replace(context, contract=first.retrieval))
        if not (reading.is_doubtful or any(map(context.review, reading.proposals))):
            return reading

    def read(asked: Subject, within: ReaderContext) -> Reading:
        return _Steps(reader, asked, within).read()

    may_ask_which = job_of(reader) is ReadingKind.ANSWER and not reader.amendments
    reading = (which_documents(subject, read, context) if may_ask_which else None) or read(subject, context)
    return with_verdicts(reading, reader, subject, context)


def tools_of_steps(reader: Reader, subjects: Sequence[Subject]) -> tuple[Tool, ...]:
    """Those that the steps may call, beside the reader's own."""
    checking = checker_for(reader).tools() if has_sentences(subjects) else ()
    earlier = tools_of_steps(first, subjects) if (first := reader.first_reader()) else ()
    has_key_terms = any(subject.clause in KEY_TERMS for subject in subjects)
    choosing = [Tool(name=RETRIEVE, version=f"key terms {version()}")] if has_key_terms else []
    return (CALCULATE, *choosing, *checking, *tools_of_clauses(reader, subjects), *earlier)


@dataclass
class _Steps:
    reader: Reader
    subject: Subject
    whole: ReaderContext
    """With the question's own scope. A step may read under a narrower one."""

    def read(self) -> Reading:
        question, context = self.subject.text or "", self.whole
        if self.reader.amendments:
            return read_amended(self._read_as_it_stands, question, context)
        return self._read_as_it_stands(question, context)

    def _read_as_it_stands(self, question: str, context: ReaderContext) -> Reading:
        if self._is_a_check or self._reader_goes_first:
            return self._read_for_its_side(question, context)
        kind = self.subject.clause
        if not (key_term_for(kind, question, context.answer_type) and agreements_for(question, context)):
            return self._looked_up(question, context) or self._read_for_its_side(question, context)
        found = self._key_term(question, context)
        if found and settles_it(found, kind):
            return found
        return better_of(found, self._read_for_its_side(question, context), kind)

    def _read_for_its_side(self, question: str, context: ReaderContext) -> Reading:
        # A chat model tells the sides better than Canon does, so it gets the question as it was asked.
        is_sided = sides.speaks_of_a_side(question, self.reader.we) and not self.reader.sends_to()
        agreements = agreements_for(question, context) if is_sided else []
        if len(agreements) != 1:
            return with_carve_outs(self._read_and_follow(question, context), self._follower)
        sided = sides.in_its_words(question, agreements[0], self.reader.we)
        reading = sides.of_that_side(self._read_and_follow(sided.question, context), sided, agreements[0], context)
        as_asked = (
            replace(one, statement=question) if one.statement == sided.question else one for one in reading.proposals
        )
        return with_carve_outs(replace(reading, proposals=tuple(as_asked)), self._follower)

    def _read_and_follow(self, question: str, context: ReaderContext) -> Reading:
        if self._is_a_check:
            return unless_withheld(self._read(question, context), question, context)
        if whole_clauses.asks_for_every_clause(question, context.answer_type):
            kind = AnswerType.CLAUSES if self.reader.sends_to() else AnswerType.CLAUSE
            return whole_clauses.every_clause(question, self._read, replace(context, answer_type=kind))
        reading = described(self._read(question, context), question, context)
        reading = followed(reading, question, wanted_type(question, context.answer_type), self._follower)
        reading = typed(unless_withheld(reading, question, context), context)
        if not self._reader_goes_first:
            return with_bridges(reading, question, context)
        found = self._key_term(question, context) if reading.doubt is Doubt.WRONG_TYPE else None
        return found if found and is_worth_showing(found) else reading

    def _read(self, question: str, context: ReaderContext) -> Reading:
        from canon.reason.clauses.reading import read_with_finders  # It loads numpy, which planning does without.

        return read_with_finders(self.reader, self.subject, question, context)

    def _looked_up(self, question: str, context: ReaderContext) -> Reading | None:
        """A clause by its number, or a definition by its term."""
        number, term = whole_clauses.clause_number(question), whole_clauses.term_asked_for(question)
        if not (number or term) or len(sources := in_scope(context)) != 1 or context.library is None:
            return None
        agreement = agreement_of(context.library.document(sources[0]))
        if number:
            return as_reading(whole_clauses.numbered_clause(number, agreement, context))
        kind = wanted_type(question, context.answer_type)
        return as_reading(whole_clauses.definition(term or "", kind, agreement, self._follower))

    def _key_term(self, question: str, context: ReaderContext) -> Reading | None:
        return read_key_term(self.subject.clause, question, self.reader.we, self._follower, context)

    @cached_property
    def _follower(self) -> Follower:
        library = self.whole.library
        together = list(map(library.document, in_scope(self.whole))) if library and self.reader.amendments else []
        return Follower(self.whole, list(map(agreement_of, latest_first(together))) if len(together) > 1 else ())

    @cached_property
    def _reader_goes_first(self) -> bool:
        """A chat model, or a reader of the user's own, gives way to a key term only where it found no value."""
        return any(tool.external or tool.name.startswith(CUSTOM) for tool in self.reader.tools())

    @cached_property
    def _is_a_check(self) -> bool:
        return job_of(self.reader) is ReadingKind.CHECK
