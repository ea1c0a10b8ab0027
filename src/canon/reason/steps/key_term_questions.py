"""Which key term a question asks for, and of which of the contracts in its scope."""

import re
from collections.abc import Sequence
from dataclasses import replace

from canon.reason.clauses.matcher import is_marginal
from canon.reason.clauses.whole_contract import kind_meant, other_subjects
from canon.reason.readers.answer.overlap import keys
from canon.reason.readers.answer.question import Question
from canon.reason.readers.interface import Doubt, Gap, ReaderContext, Reading
from canon.reason.steps.agreement import Agreement, agreement_of
from canon.reason.steps.chain import answered, as_one_step, as_reading, with_day_count
from canon.reason.steps.following import Follower
from canon.reason.steps.key_terms import KEY_TERMS, KeyTerm, expiry, initial_term, is_counted_from
from canon.reason.steps.scope import FEW, agreements_for, in_scope
from canon.reason.steps.sides import in_its_words, only_the_side_meant
from canon.reason.steps.typed import wanted_type
from canon.record.claims import Status
from canon.record.documents import Document, Excerpt
from canon.record.doubt import SURE
from canon.record.plan import AnswerType
from canon.text.typed_values import of_type

_ASKS_FOR_A_DAY = re.compile(r"\b(?:(?:wh\w+|latest|final|last) (?:is the )?(?:date|day))\b", re.IGNORECASE)
_ASKS_FOR_AN_END = re.compile(r"\b(?:end|expir|until|through|laps|last day|date|runs? out|terminat)", re.IGNORECASE)
_OF_EVERY_CONTRACT = ("parties", "agreement-date", "effective-date")
_WORTH_SHOWING = 0.25
"""Below this confidence a key term is left to the reader."""
_AGAINST_ABSENT = 0.5
"""The same, where the reader is confident that there is no such clause."""
_OPENING = 600
"""How many characters hold a contract's title and its parties."""


def key_term_for(kind: str | None, question: str, given: AnswerType) -> KeyTerm | None:
    """A question of no given type asks for a term's end, or for a last day, only if it says so."""
    if kind not in KEY_TERMS or Question(question, given).is_yes_no:
        return None
    wanted = wanted_type(question, given)
    if given is AnswerType.TEXT and kind == "renewal-notice":
        wanted = AnswerType.DATE if _ASKS_FOR_A_DAY.search(question) else AnswerType.DURATION
    if (
        wanted is AnswerType.TEXT
        and kind == "renewal-term"
        and re.search(r"\b(?:term|period|length)", question, re.IGNORECASE)
    ):
        wanted = AnswerType.DURATION
    if wanted is AnswerType.TEXT and kind == "expiration-date" and not _ASKS_FOR_AN_END.search(question):
        return lambda agreement, follower: initial_term(agreement, follower) or expiry(agreement, follower)
    return KEY_TERMS[kind].get(wanted)


def read_key_term(
    kind: str | None, question: str, we: str | None, follower: Follower, context: ReaderContext
) -> Reading | None:
    """None unless the question asks for a key term of a contract that has it."""
    find = key_term_for(kind, question, context.answer_type)
    if find is None or not (agreements := agreements_for(question, context)):
        return None
    is_of_an_amendment = follower.family and follower.family[-1] not in agreements
    if is_of_an_amendment and kind in _OF_EVERY_CONTRACT:
        return Reading(Status.INSUFFICIENT, gap=Gap.ABSENT)  # An amendment's own date is not the contract's.
    is_of_a_sample = len(in_scope(context)) > FEW and not other_subjects(question)
    readings = []
    for agreement in agreements:
        reading = as_reading(find(agreement, follower))
        if reading and kind == "parties":
            reading = only_the_side_meant(reading, in_its_words(question, agreement, we))
        if reading and (is_of_a_sample or _may_mean_something_else(question, agreement)):
            reading = replace(reading, doubt=reading.doubt or Doubt.UNSURE)
        readings.append((agreement.document, reading and with_day_count(reading)))
    return readings[0][1] if len(readings) == 1 else _one_for_each(readings)


def is_worth_showing(reading: Reading) -> bool:
    return reading.confidence is None or reading.confidence >= _WORTH_SHOWING


def settles_it(found: Reading, kind: str | None) -> bool:
    """Every contract has parties and a date. Any other term may be missing, or have no figure: the reader may know."""
    return (found.confidence or 1) >= (_WORTH_SHOWING if kind in _OF_EVERY_CONTRACT else SURE)


def better_of(found: Reading | None, read: Reading, kind: str | None) -> Reading:
    """Of a key term that is unsure and the reader's own reading. A value that only the reader found is doubtful."""
    ours = [*(link.quotes[0] for link in found.proposals), *found.nearest] if found else []
    main = read.proposals[0] if read.proposals else None
    is_another = main and main.quotes and not any(_overlap(main.quotes[0], quote) for quote in ours)
    rival = main.confidence if main and is_another else _AGAINST_ABSENT if read.gap is Gap.ABSENT else 0
    if found and is_worth_showing(found) and (found.confidence or 1) >= rival:
        return found
    if main is None:
        is_possible = ours and read.gap in (None, Gap.ABSENT, Gap.UNSURE)
        return (
            replace(read, nearest=(*ours, *read.nearest)[:3], gap=Gap.UNSURE, confidence=None) if is_possible else read
        )
    if kind == "expiration-date" and main.mark and not main.calculation and _is_a_start(main.mark):
        return replace(answered(replace(main, mark=None, value=None)), doubt=Doubt.WRONG_TYPE)
    return replace(read, doubt=read.doubt or Doubt.UNSURE) if main.mark or kind == "renewal-notice" else read


def _overlap(one: Excerpt, other: Excerpt) -> bool:
    return one.document.id == other.document.id and one.span[0] < other.span[1] and other.span[0] < one.span[1]


def _is_a_start(mark: Excerpt) -> bool:
    agreement = agreement_of(mark.document)
    return bool(of_type(mark.text, AnswerType.DATE)) and is_counted_from(agreement, agreement.range_of(mark)[0])


def _may_mean_something_else(question: str, agreement: Agreement) -> bool:
    """A question on when a price increase takes effect is much like one on the contract's start."""
    kind = kind_meant(question)
    is_open = kind in ("agreement-date", "effective-date", "expiration-date") or is_marginal(question, kind or "")
    own_words = keys(f"{agreement.document.source} {agreement.text[:_OPENING]}", "en")
    return is_open and bool(other_subjects(question, own_words))


def _one_for_each(readings: Sequence[tuple[Document, Reading | None]]) -> Reading | None:
    """The answer that all give, or else a conflict with each contract's own. None if none gives any."""
    given = [
        (document, reading)
        for document, reading in readings
        if reading and reading.proposals and is_worth_showing(reading)
    ]
    if not given:
        return None
    if len({(reading.proposals[0].value or reading.answer or "").casefold() for _, reading in given}) == 1:
        first = given[0][1]
        others = tuple(reading.proposals[0] for _, reading in given[1:])
        doubt = first.doubt if len(given) == len(readings) else Doubt.UNSURE
        return replace(first, proposals=(*first.proposals, *others), doubt=doubt)
    links = (as_one_step(link, document.source) for document, reading in given for link in reading.proposals)
    return Reading(Status.CONFLICTING, proposals=tuple(links))
