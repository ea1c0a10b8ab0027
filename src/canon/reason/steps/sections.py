"""A request such as "Describe your backups" asks for the section on that subject, and not for one of its sentences."""

import re
from dataclasses import replace

from canon.reason.readers.interface import Doubt, Proposal, ReaderContext, Reading
from canon.record.claims import Status
from canon.record.documents import BlockKind, Excerpt, Passage
from canon.record.plan import AnswerType
from canon.text.markup import unmarked
from canon.text.negation import FUNCTION_WORDS
from canon.text.words import terms, words

_ASKS = re.compile(
    r"(?:(?:please|briefly|kindly),? )*(?:describe|explain|outline|detail|summari[sz]e|tell us about"
    r"|(?:give|provide) (?:an? )?(?:\w+ )?(?:details|description|overview|summary) (?:of|on|about))\b",
    re.IGNORECASE,
)
_ANY_SUBJECT = "your our how what process procedure approach policy practice programme program measures organisation"
_LONGEST_BYTES = 1500
_BY_HEADING_ALONE = 0.5
"""The confidence of a section that the reader did not choose."""


def described(reading: Reading, question: str, context: ReaderContext) -> Reading:
    """The section whose heading names the subject. Failing that, the one that the reader quoted from."""
    asks = _ASKS.match(question)
    if not asks or context.answer_type is not AnswerType.TEXT or reading.status is Status.CONFLICTING:
        return reading
    main = reading.proposals[0] if reading.proposals and not reading.proposals[0].defects else None
    quoted = _passage_at(main.quotes[0]) if main and main.quotes else None
    subject = _content(question[asks.end() :]) - set(terms(_ANY_SUBJECT))
    found = [*([quoted] if quoted else []), *(hit.passage for hit in context.hits)]
    best = max(found, key=lambda passage: _heading_share(passage, subject), default=None)
    chosen = best if best and _heading_share(best, subject) > 0.5 else quoted
    if chosen is None or (section := _section(chosen)) is None:
        return reading
    is_readers = bool(
        main and quoted and (quoted.document.id, quoted.block.headings) == (chosen.document.id, chosen.block.headings)
    )
    confidence = (reading.confidence or main.confidence) if main and is_readers else _BY_HEADING_ALONE
    proposal = Proposal(" ".join(section.text.split()), (section,), confidence)
    if context.review(proposal):
        return reading
    whole = Reading(Status.ANSWERED, unmarked(section.text), confidence, (proposal,), reading.withdrawn)
    return replace(whole, doubt=reading.doubt if is_readers else Doubt.UNSURE)


def _content(text: str) -> set[str]:
    return set(terms(" ".join(word for word in words(text) if word not in FUNCTION_WORDS and word.isalpha())))


def _heading_share(passage: Passage, subject: set[str]) -> float:
    """How much of the subject its own heading holds."""
    headings = passage.block.headings
    heading = (
        passage.text if passage.block.kind is BlockKind.HEADING else headings and passage.document.slice(headings[-1])
    )
    return len(subject & _content(heading or "")) / max(len(subject), 1)


def _passage_at(quote: Excerpt) -> Passage | None:
    return next((passage for passage in quote.document.passages if passage.span[1] > quote.span[0]), None)


def _section(passage: Passage) -> Excerpt | None:
    """The blocks around it, up to the headings on either side. A long section gives those that follow it."""
    blocks = passage.document.outline.blocks
    first = last = blocks.index(passage.block) + (passage.block.kind is BlockKind.HEADING)
    if first == len(blocks) or blocks[first].kind is BlockKind.HEADING:
        return None

    def fits(start: int, end: int) -> bool:
        is_inside = start >= 0 and end < len(blocks) and BlockKind.HEADING not in (blocks[start].kind, blocks[end].kind)
        return is_inside and blocks[end].sentences[-1][1] - blocks[start].sentences[0][0] <= _LONGEST_BYTES

    while blocks[first].headings and fits(first, last + 1):
        last += 1
    while blocks[first].headings and fits(first - 1, last):
        first -= 1
    return Excerpt(passage.document, (blocks[first].sentences[0][0], blocks[last].sentences[-1][1]))
