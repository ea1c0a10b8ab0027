"""Questions such as "Which contracts…?", which are answered from each document in turn."""

import operator
import re
from collections.abc import Callable
from dataclasses import replace
from datetime import date, timedelta

from canon.reason.clauses.whole_contract import kind_meant
from canon.reason.readers.answer.question import names
from canon.reason.readers.interface import Doubt, Gap, Proposal, ReaderContext, Reading
from canon.reason.steps.chain import answered, as_one_step, as_reading
from canon.reason.steps.following import Follower
from canon.reason.steps.key_term_questions import is_worth_showing
from canon.reason.steps.key_terms import KEY_TERMS
from canon.reason.steps.positions import is_named
from canon.reason.steps.scope import agreements_for, in_scope, is_agreement
from canon.record.claims import Listing, Status
from canon.record.documents import Excerpt
from canon.record.doubt import SURE
from canon.record.plan import AnswerType, Subject
from canon.record.values import parsed
from canon.text.negation import AUXILIARIES
from canon.text.typed_values import DATE, of_type

Read = Callable[[Subject, ReaderContext], Reading]

_WHICH = re.compile(
    r"(?:(?P<place>in|under)\s+)?(?:which|what|how many|list|find|show(?:\s+me)?)\s+"
    r"(?:(?:of|all|the|these|those|our|my)\s+)*"
    r"(?:(?P<contracts>contract|agreement|nda|lease|licen[cs]e)|document|file|polic)(?:s|ies)\s+(?:(?:that|which)\s+)?"
    r"(?P<verb>[\w']+)(?P<rest>[^?]*)\??",
    re.IGNORECASE,
)
_OF_A_TEXT = re.compile(r"mention|contain|say|refer|cover|discuss|state|include|allow|permit|prohibit|forbid", re.I)
_NEGATED = re.compile(r"(?:do not|don't|are not|aren't|have no|lack|contain no)\b", re.IGNORECASE)
_SINGULAR = {"are": "Is", "were": "Was", "do": "Does", "have": "Does"}
_PERIODS: dict[str, Callable[[str, str], bool]] = {
    **dict.fromkeys(("on or before", "by", "no later than", "until"), operator.le),
    **dict.fromkeys(("on or after", "since", "from"), operator.ge),
    "before": operator.lt,
    "after": operator.gt,
    **dict.fromkeys(("in", "during", "on"), operator.eq),
}
_SAMPLE = 20
"""About so many documents show whether the scope is one of contracts."""
_PERIOD = re.compile(rf"\b({'|'.join(_PERIODS)})\s+(?:the\s+)?(?:end\s+of\s+)?$", re.IGNORECASE)


def which_documents(subject: Subject, read: Read, context: ReaderContext) -> Reading | None:
    """None for any other question."""
    if not _WHICH.match(subject.text or "") or context.library is None or len(sources := in_scope(context)) < 2:
        return None
    sample = [is_agreement(context.library.document(source)) for source in sources[:: 1 + len(sources) // _SAMPLE]]
    if (behind := asked_of_each(subject.text or "", 2 * sum(sample) > len(sample))) is None:
        return None
    question, is_negated = behind
    asked = subject._replace(text=question, clause=kind_meant(question) or subject.clause)
    links: list[Proposal] = []
    unsure: list[str] = []
    nearest: list[Excerpt] = []
    for source in sources:
        holds, reading = _holds(asked, read, replace(context, scope=source))
        main = reading.proposals[0] if reading.proposals and not context.review(reading.proposals[0]) else None
        is_among = holds is not None and holds != is_negated
        if is_among and main:
            links.append(as_one_step(main, source))
        if holds is None or (is_among and not main) or _is_doubtful(reading):
            unsure.append(source)
            nearest += (main.all_quotes if main else reading.nearest)[:1]
    doubt = Doubt.UNSURE if unsure else None
    if not links:
        gap = Gap.UNSURE if unsure else Gap.ABSENT
        return Reading(Status.INSUFFICIENT, nearest=tuple(nearest[:3]), doubt=doubt, gap=gap, unsure_of=tuple(unsure))
    return Reading(
        Status.ANSWERED, proposals=tuple(links), doubt=doubt, listing=Listing.SOURCES, unsure_of=tuple(unsure)
    )


def asked_of_each(question: str, are_contracts: bool) -> tuple[str, bool] | None:
    """The yes-or-no question behind "Which contracts…?", and whether it asks for those where the answer is no.

    "Which documents must I bring?" is no such question.
    """
    asked = _WHICH.fullmatch(question.strip())
    if not asked:
        return None
    verb, rest = asked["verb"].lower(), asked["rest"].rstrip(" .")
    if asked["place"]:
        return (f"{verb.capitalize()}{rest}?", False) if verb in AUXILIARIES and are_contracts else None
    has_own_subject = verb in AUXILIARIES and re.match(r"\s+(?:i|we|you|they|he|she|the|an?)\b", rest, re.IGNORECASE)
    if has_own_subject or not (_OF_A_TEXT.fullmatch(verb) or are_contracts):
        return None
    one = "the agreement" if asked["contracts"] or are_contracts else "the document"
    if negated := _NEGATED.match(verb + rest):
        rest = (verb + rest)[negated.end() :]
        verb = "are" if verb.startswith("are") else "do" if verb.startswith("do") else "have"
    if verb in AUXILIARIES and verb != "have":
        return f"{_SINGULAR.get(verb, verb.capitalize())} {one}{rest}?", bool(negated)
    return f"Does {one} {verb}{rest}?", bool(negated)


def _period_in(question: str) -> Callable[[str], bool] | None:
    """A test of a day in ISO 8601, where the question says "by 30 June 2025", "in 2026" or the like."""
    tests = []
    for stated in of_type(question, DATE):
        cue = _PERIOD.search(question, 0, stated.start)
        if not cue or not stated.value:
            return None
        tests.append((_PERIODS[cue[1].lower()], stated.value))
    return (lambda day: all(test(day[: len(limit)], limit) for test, limit in tests)) if tests else None


def _holds(asked: Subject, read: Read, context: ReaderContext) -> tuple[bool | None, Reading]:
    """Whether one document's answer is yes, if that can be told, and why. A key term is compared as a value."""
    question, kinds = asked.text or "", KEY_TERMS.get(asked.clause or "", {})
    is_in_period = _period_in(question) if AnswerType.DATE in kinds else None
    parts = re.split(r",| or ", question.partition(" ")[2]) if asked.clause == "governing-law" else []
    places = [place for part in parts if (place := " ".join(names(f"of {part}")).removeprefix("State "))]
    if (is_in_period or places) and (agreements := agreements_for(question, context)):
        found = kinds[AnswerType.DATE if is_in_period else AnswerType.NAME](agreements[0], Follower(context))
        if not isinstance(found, Proposal) or not is_worth_showing(reading := answered(found)):
            return None, as_reading(found) or Reading(Status.INSUFFICIENT)
        if is_in_period:
            day = parsed(found.value or "")
            earliest = str(day - timedelta(1)) if found.may_be_a_day_late and isinstance(day, date) else found.value
            verdicts = {is_in_period(one) for one in (found.value, earliest) if one}
            return verdicts.pop() if len(verdicts) == 1 else None, reading
        return any(is_named(place, reading.answer or "") for place in places), reading
    reading = read(asked, replace(context, answer_type=AnswerType.YES_NO))
    if reading.status is Status.INSUFFICIENT:
        return False if reading.gap is Gap.ABSENT else None, reading
    verdict = re.match(r"(Yes|No)(?:$|,)", reading.answer or "")
    return verdict[1] == "Yes" if verdict else None, reading


def _is_doubtful(reading: Reading) -> bool:
    return reading.doubt is not None or any(proposal.confidence < SURE for proposal in reading.proposals[:1])
