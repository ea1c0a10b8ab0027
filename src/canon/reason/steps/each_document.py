"""Questions that are answered from each document in turn: "which contracts…", and one contract's term asked of many."""

import operator
import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from canon.reason.readers.interface import Doubt, Gap, Proposal, ReaderContext, Reading
from canon.record.claims import Listing, Status
from canon.record.documents import Document, Excerpt
from canon.record.doubt import SURE
from canon.record.plan import AnswerType
from canon.text.negation import AUXILIARIES
from canon.text.typed_values import DATE, of_type

Read = Callable[[str, ReaderContext], Reading]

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
_PERIOD = re.compile(rf"\b({'|'.join(_PERIODS)})\s+(?:the\s+)?(?:end\s+of\s+)?$", re.IGNORECASE)


def asked_of_each(question: str, are_contracts: Callable[[], bool]) -> tuple[str, bool] | None:
    """The yes-or-no question behind "Which contracts…?", and whether it asks for those where the answer is no.

    "Which documents must I bring?" is no such question.
    """
    asked = _WHICH.fullmatch(question.strip())
    if not asked:
        return None
    verb, rest = asked["verb"].lower(), asked["rest"].rstrip(" .")
    if asked["place"]:
        return (f"{verb.capitalize()}{rest}?", False) if verb in AUXILIARIES and are_contracts() else None
    has_own_subject = verb in AUXILIARIES and re.match(r"\s+(?:i|we|you|they|he|she|the|an?)\b", rest, re.IGNORECASE)
    if has_own_subject or not (_OF_A_TEXT.fullmatch(verb) or are_contracts()):
        return None
    one = "the agreement" if asked["contracts"] or are_contracts() else "the document"
    if negated := _NEGATED.match(verb + rest):
        rest = (verb + rest)[negated.end() :]
        verb = "are" if verb.startswith("are") else "do" if verb.startswith("do") else "have"
    if verb in AUXILIARIES and verb != "have":
        return f"{_SINGULAR.get(verb, verb.capitalize())} {one}{rest}?", bool(negated)
    return f"Does {one} {verb}{rest}?", bool(negated)


def period_in(question: str) -> Callable[[str], bool] | None:
    """A test of a day in ISO 8601, where the question says "by 30 June 2025", "in 2026" or the like."""
    tests = []
    for stated in of_type(question, DATE):
        cue = _PERIOD.search(question, 0, stated.start)
        if not cue or not stated.value:
            return None
        tests.append((_PERIODS[cue[1].lower()], stated.value))
    return (lambda day: all(test(day[: len(limit)], limit) for test, limit in tests)) if tests else None


def which_documents(
    sources: Sequence[str], holds: Callable[[ReaderContext], tuple[bool | None, Reading]], context: ReaderContext
) -> Reading:
    """`holds` says of one document whether it is among them, or None if that cannot be told, and why."""
    links: list[Proposal] = []
    unsure: list[str] = []
    nearest: list[Excerpt] = []
    for source in sources:
        is_among, reading = holds(replace(context, scope=source))
        main = reading.proposals[0] if reading.proposals and not context.review(reading.proposals[0]) else None
        if is_among and main:
            links.append(replace(main, role=source))
        if is_among is None or (is_among and not main) or _is_doubtful(reading):
            unsure.append(source)
            nearest += (main.all_quotes if main else reading.nearest)[:1]
    doubt = Doubt.UNSURE if unsure else None
    if not links:
        gap = Gap.UNSURE if unsure else Gap.ABSENT
        return Reading(Status.INSUFFICIENT, nearest=tuple(nearest[:3]), doubt=doubt, gap=gap, unsure_of=tuple(unsure))
    return Reading(
        Status.ANSWERED, proposals=tuple(links), doubt=doubt, listing=Listing.SOURCES, unsure_of=tuple(unsure)
    )


def by_verdict(question: str, read: Read, is_negated: bool, context: ReaderContext) -> tuple[bool | None, Reading]:
    reading = read(question, replace(context, answer_type=AnswerType.YES_NO))
    if reading.status is Status.INSUFFICIENT:
        return is_negated if reading.gap is Gap.ABSENT or not reading.nearest else None, reading
    verdict = re.match(r"(Yes|No)(?:$|,)", reading.answer or "")
    return (verdict[1] == "Yes") != is_negated if verdict else None, reading


def one_for_each(readings: Sequence[tuple[Document, Reading | None]]) -> Reading | None:
    """The answer that all give, or else a conflict with each contract's own. None if none gives any."""
    given = [(document, reading) for document, reading in readings if reading and reading.proposals]
    if not given:
        return None
    if len({(reading.proposals[0].value or reading.answer or "").casefold() for _, reading in given}) == 1:
        first = given[0][1]
        others = tuple(reading.proposals[0] for _, reading in given[1:])
        doubt = first.doubt if len(given) == len(readings) else Doubt.UNSURE
        return replace(first, proposals=(*first.proposals, *others), doubt=doubt)
    links = (replace(link, role=document.source) for document, reading in given for link in reading.proposals)
    return Reading(Status.CONFLICTING, proposals=tuple(links))


def _is_doubtful(reading: Reading) -> bool:
    return reading.doubt is not None or any(proposal.confidence < SURE for proposal in reading.proposals[:1])
