"""The steps of one question, in their order. They wrap any reader."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

from canon.core.calls import CALCULATE, CUSTOM, RETRIEVE, Tool
from canon.reason.clauses.planning import tools_of_clauses
from canon.reason.clauses.whole_contract import kind_meant, other_subjects
from canon.reason.readers.amendments import latest_first, read_amended
from canon.reason.readers.answer.overlap import keys
from canon.reason.readers.answer.question import names
from canon.reason.readers.interface import Doubt, Gap, Reader, ReaderContext, Reading, ReadingKind
from canon.reason.readers.registry import checker_for, job_of
from canon.reason.steps import each_document, sides, whole_clauses
from canon.reason.steps.agreement import Agreement, agreement_of
from canon.reason.steps.chain import as_reading
from canon.reason.steps.choosers import version
from canon.reason.steps.following import Follower
from canon.reason.steps.key_terms import KEY_TERMS, KeyTerm, key_term_for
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
    has_key_terms = any(subject.clause in KEY_TERMS for subject in subjects)
    choosing = [Tool(name=RETRIEVE, version=f"key terms {version()}")] if has_key_terms else []
    return (CALCULATE, *choosing, *checking, *tools_of_clauses(reader, subjects), *earlier)


def _is_worth_showing(reading: Reading) -> bool:
    return reading.confidence is None or reading.confidence >= _WORTH_SHOWING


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
        each = replace(self, subject=self.subject._replace(text=asked[0], clause=kind_meant(asked[0]) or self._kind))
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
        found = None if self._is_a_check or self._reader_goes_first else self._looked_up(question, context)
        if found and _is_worth_showing(found):
            return found
        reading = self._read_for_its_side(question, context)
        if found and not reading.proposals and reading.gap in (None, Gap.ABSENT, Gap.UNSURE):
            passages = (*(link.quotes[0] for link in found.proposals), *found.nearest, *reading.nearest)
            return Reading(Status.INSUFFICIENT, nearest=passages[:3], gap=Gap.UNSURE)
        return reading

    def _read_for_its_side(self, question: str, context: ReaderContext) -> Reading:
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
            kind = AnswerType.CLAUSES if self.reader.sends_to() else AnswerType.CLAUSE
            return whole_clauses.every_clause(question, self._read, replace(context, answer_type=kind))
        reading = described(self._read(question, context), question, context)
        reading = followed(reading, question, wanted_type(question, context.answer_type), self._follower)
        reading = typed(unless_withheld(reading, question, context), context)
        if (
            self._reader_goes_first
            and reading.doubt is Doubt.WRONG_TYPE
            and (find := key_term_for(self._kind, question, context.answer_type))
        ):
            found = self._of_key_term(find, question, context)
            return found if found and _is_worth_showing(found) else reading
        return reading

    def _read(self, question: str, context: ReaderContext) -> Reading:
        from canon.reason.clauses.reading import read_with_finders  # It loads numpy, which planning does without.

        return read_with_finders(self.reader, self.subject, question, context)

    def _looked_up(self, question: str, context: ReaderContext) -> Reading | None:
        """What an agreement's structure answers by itself."""
        if find := key_term_for(self._kind, question, context.answer_type):
            return self._of_key_term(find, question, context)
        number, term = whole_clauses.clause_number(question), whole_clauses.term_asked_for(question)
        if not (number or term) or len(sources := in_scope(context)) != 1 or context.library is None:
            return None
        agreement = agreement_of(context.library.document(sources[0]))
        if number:
            return as_reading(whole_clauses.numbered_clause(number, agreement, context))
        kind = wanted_type(question, context.answer_type)
        return as_reading(whole_clauses.definition(term or "", kind, agreement, self._follower))

    def _of_key_term(self, find: KeyTerm, question: str, context: ReaderContext) -> Reading | None:
        agreements, family = self._agreements(question, context), self._follower.family
        is_of_an_amendment = family and agreements and family[-1] not in agreements
        if is_of_an_amendment and self._kind in ("parties", "agreement-date", "effective-date"):
            return Reading(Status.INSUFFICIENT, gap=Gap.ABSENT)  # An amendment's own date is not the contract's.
        readings = []
        for agreement in agreements[:_MOST_CONTRACTS]:
            reading = as_reading(find(agreement, self._follower))
            if reading and self._kind == "parties":
                reading = sides.only_the_side_meant(reading, sides.in_its_words(question, agreement, self.reader.we))
            if reading and not reading.doubt and self._may_mean_something_else(question, agreement):
                reading = replace(reading, doubt=Doubt.UNSURE)
            readings.append((agreement.document, reading))
        if len(readings) == 1:
            return readings[0][1]
        return each_document.one_for_each(
            [(one, own if own and _is_worth_showing(own) else None) for one, own in readings]
        )

    def _may_mean_something_else(self, question: str, agreement: Agreement) -> bool:
        """A question on when a price increase takes effect is much like one on the contract's start."""
        if self._kind not in ("agreement-date", "effective-date", "expiration-date") or kind_meant(question) is None:
            return False
        return bool(other_subjects(question, keys(f"{agreement.document.source} {agreement.text[:600]}", "en")))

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
