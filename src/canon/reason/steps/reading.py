"""The steps of one question, in their order. They wrap any reader."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

from canon.core.calls import CALCULATE, CUSTOM, Tool
from canon.reason.clauses.planning import tools_of_clauses
from canon.reason.readers.amendments import latest_first, read_amended
from canon.reason.readers.answer.question import Question, names
from canon.reason.readers.interface import Doubt, Gap, Reader, ReaderContext, Reading, ReadingKind
from canon.reason.readers.registry import checker_for, job_of
from canon.reason.steps import each_document, sides, whole_clauses
from canon.reason.steps.agreement import Agreement, agreement_of
from canon.reason.steps.chain import as_reading
from canon.reason.steps.following import Follower
from canon.reason.steps.key_terms import KEY_TERMS, KeyTerm
from canon.reason.steps.onward import followed, with_carve_outs
from canon.reason.steps.positions import is_named
from canon.reason.steps.scope import documents_for, in_scope, is_agreement
from canon.reason.steps.sections import described
from canon.reason.steps.sentence_positions import has_sentences, with_verdicts
from canon.reason.steps.typed import typed, unless_withheld, wanted_type
from canon.record.claims import Status
from canon.record.plan import AnswerType, Subject

_WORTH_SHOWING = 0.25
"""Below this confidence a key term is left to the reader."""
_MOST_CONTRACTS = 20


def read_in_steps(reader: Reader, subject: Subject, context: ReaderContext) -> Reading:
    if first := reader.first_reader():
        reading = read_in_steps(first, subject, replace(context, contract=first.retrieval))
        if not (reading.is_doubtful or any(map(context.review, reading.proposals))):
            return reading
    steps, question = _Steps(reader, subject, context), subject.text or ""
    reading = steps.which_documents(question) or steps.read(question, context)
    return with_verdicts(reading, reader, subject, context)


def tools_of_steps(reader: Reader, subjects: Sequence[Subject]) -> tuple[Tool, ...]:
    """Those that the steps may call, beside the reader's own."""
    checking = checker_for(reader).tools() if has_sentences(subjects) else ()
    earlier = tools_of_steps(first, subjects) if (first := reader.first_reader()) else ()
    return (CALCULATE, *checking, *tools_of_clauses(reader, subjects), *earlier)


@dataclass
class _Steps:
    reader: Reader
    subject: Subject
    whole: ReaderContext
    """With the question's own scope. A step may read under a narrower one."""

    def read(self, question: str, context: ReaderContext) -> Reading:
        if self.reader.amendments:
            return read_amended(self._read_as_it_stands, question, context)
        return self._read_as_it_stands(question, context)

    def which_documents(self, question: str) -> Reading | None:
        """None for any other question."""
        library, context = self.whole.library, self.whole
        if library is None or self._is_a_check or self.reader.amendments or len(sources := in_scope(context)) < 2:
            return None

        def are_contracts() -> bool:
            sample = [is_agreement(library.document(source)) for source in sources[:: 1 + len(sources) // 20]]
            return 2 * sum(sample) > len(sample)

        if (asked := each_document.asked_of_each(question, are_contracts)) is None:
            return None
        each = replace(self, subject=self.subject._replace(text=asked[0]))
        return each_document.which_documents(sources, partial(each._holds, *asked), context)

    def _holds(self, question: str, is_negated: bool, context: ReaderContext) -> tuple[bool | None, Reading]:
        """A key term is compared as a value. Anything else is put to the reader as a yes-or-no question."""
        kinds, agreements = KEY_TERMS.get(self._kind or "", {}), self._agreements(question, context)
        is_in_period = each_document.period_in(question) if AnswerType.DATE in kinds else None
        places = names(question) if self._kind == "governing-law" else []
        find = kinds.get(AnswerType.DATE if is_in_period else AnswerType.NAME) if is_in_period or places else None
        if not (find and agreements):
            return each_document.by_verdict(question, self._read_as_it_stands, is_negated, context)
        reading = as_reading(find(agreements[0], self._follower)) or Reading(Status.INSUFFICIENT, gap=Gap.UNSURE)
        value, answer = reading.proposals[0].value if reading.proposals else None, reading.answer
        if is_in_period:
            return is_in_period(value) != is_negated if value else None, reading
        wanted = [" ".join(names(f"of {part}")) for part in re.split(r",| or ", question.partition(" ")[2])]
        is_there = answer and any(is_named(name.removeprefix("State "), answer) for name in wanted if name)
        return bool(is_there) != is_negated if answer else None, reading

    def _read_as_it_stands(self, question: str, context: ReaderContext) -> Reading:
        if not self._is_a_check and not self._reader_goes_first and (found := self._looked_up(question, context)):
            return found
        # A chat model tells the sides better than Canon does, so it gets the question as it was asked.
        is_sided = sides.speaks_of_a_side(question, self.reader.we) and not self.reader.sends_to()
        agreements = self._agreements(question, context) if is_sided else []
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
            return whole_clauses.every_clause(question, self._read, (), context)
        reading = described(self._read(question, context), question, context)
        reading = followed(reading, question, wanted_type(question, context.answer_type), self._follower)
        reading = typed(unless_withheld(reading, question, context), context)
        if (
            self._reader_goes_first
            and reading.doubt is Doubt.WRONG_TYPE
            and (find := self._key_term(question, context))
        ):
            return self._of_key_term(find, self._agreements(question, context)) or reading
        return reading

    def _read(self, question: str, context: ReaderContext) -> Reading:
        from canon.reason.clauses.reading import read_with_finders  # It loads numpy, which planning does without.

        return read_with_finders(self.reader, self.subject, question, context)

    def _looked_up(self, question: str, context: ReaderContext) -> Reading | None:
        """What an agreement's structure answers by itself."""
        if find := self._key_term(question, context):
            return self._of_key_term(find, self._agreements(question, context))
        number, term = whole_clauses.clause_number(question), whole_clauses.term_asked_for(question)
        if not (number or term) or len(sources := in_scope(context)) != 1 or context.library is None:
            return None
        agreement = agreement_of(context.library.document(sources[0]))
        if number:
            return as_reading(whole_clauses.numbered_clause(number, agreement, context))
        kind = wanted_type(question, context.answer_type)
        return as_reading(whole_clauses.definition(term or "", kind, agreement, self._follower))

    def _key_term(self, question: str, context: ReaderContext) -> KeyTerm | None:
        if Question(question, context.answer_type).is_yes_no:
            return None
        return KEY_TERMS.get(self._kind or "", {}).get(wanted_type(question, context.answer_type))

    def _of_key_term(self, find: KeyTerm, agreements: list[Agreement]) -> Reading | None:
        family = self._follower.family
        is_of_an_amendment = family and agreements and family[-1] not in agreements
        if is_of_an_amendment and self._kind in ("parties", "agreement-date", "effective-date"):
            return Reading(Status.INSUFFICIENT, gap=Gap.ABSENT)  # An amendment's own date is not the contract's.
        readings = []
        for agreement in agreements[:_MOST_CONTRACTS]:
            reading = as_reading(find(agreement, self._follower))
            is_sure = reading and (reading.confidence is None or reading.confidence >= _WORTH_SHOWING)
            readings.append((agreement.document, reading if reading and is_sure else None))
        return readings[0][1] if len(readings) == 1 else each_document.one_for_each(readings)

    def _agreements(self, question: str, context: ReaderContext) -> list[Agreement]:
        return [agreement_of(document) for document in documents_for(question, context) if is_agreement(document)]

    @cached_property
    def _follower(self) -> Follower:
        library = self.whole.library
        together = list(map(library.document, in_scope(self.whole))) if library and self.reader.amendments else []
        return Follower(self.whole, list(map(agreement_of, latest_first(together))) if len(together) > 1 else ())

    @property
    def _kind(self) -> str | None:
        return self.subject.clause

    @cached_property
    def _reader_goes_first(self) -> bool:
        """A chat model, or a reader of the user's own, gives way to a key term only where it found no value."""
        return any(tool.external or tool.name.startswith(CUSTOM) for tool in self.reader.tools())

    @cached_property
    def _is_a_check(self) -> bool:
        return job_of(self.reader) is ReadingKind.CHECK
