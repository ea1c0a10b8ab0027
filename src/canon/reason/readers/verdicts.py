"""From what single passages say of a statement to one verdict. Both checkers end here."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from canon.ingest.document import Excerpt, Passage
from canon.ingest.words import terms, words
from canon.reason.claims import Status
from canon.reason.negation import FUNCTION_WORDS
from canon.reason.quantities import NUMERAL
from canon.reason.reading import Desk, Proposal, Reading, Stance

_VERDICTS = {Stance.ASSERTS: Status.SUPPORTED, Stance.DENIES: Status.CONTRADICTED}
_NEAREST = 3


@dataclass(frozen=True)
class Opinion:
    passage: Passage
    stance: Stance
    confidence: float
    """That this stance is the right verdict, and this passage is evidence for it."""


def verdict(
    statement: str, opinions: Sequence[Opinion], floor: float, nearest: Sequence[Passage], desk: Desk
) -> Reading:
    """The most confident opinion that reaches the floor and passes review; with its opposite, if there is one."""
    ranked = sorted((opinion for opinion in opinions if opinion.confidence >= floor), key=lambda o: -o.confidence)
    sound = [opinion for opinion in ranked if not desk.review(_proposal(statement, opinion))]
    if not sound:
        return Reading(Status.INSUFFICIENT, nearest=tuple(nearest[:_NEAREST]))
    best = sound[0]
    for other in sound:
        if other.stance is not best.stance and _same_point(statement, best.passage, other.passage):
            sides = sorted((best, other), key=lambda opinion: opinion.stance is Stance.DENIES)
            proposals = tuple(_proposal(statement, side) for side in sides)
            return Reading(Status.CONFLICTING, confidence=other.confidence, proposals=proposals)
    return Reading(_VERDICTS[best.stance], confidence=best.confidence, proposals=(_proposal(statement, best),))


def _proposal(statement: str, opinion: Opinion) -> Proposal:
    passage = opinion.passage
    lead_in = (Excerpt(passage.document, span) for span in passage.block.lead_in)
    return Proposal(statement, (passage, *lead_in), opinion.confidence, opinion.stance)


def _same_point(statement: str, one: Passage, other: Passage) -> bool:
    """Tax records and medical records are different things, though each is a record."""
    ours, theirs = _qualifiers(statement, one), _qualifiers(statement, other)
    return one != other and not (ours and theirs and ours.isdisjoint(theirs))


def _qualifiers(statement: str, passage: Passage) -> set[str]:
    """The passage's own words that narrow a word of the statement: "tax records", "records of tax"."""
    text = NUMERAL.sub("the", passage.text)
    stated = set(terms(NUMERAL.sub("the", statement))) - FUNCTION_WORDS
    stems = [term if word not in FUNCTION_WORDS else word for word, term in zip(words(text), terms(text), strict=True)]
    before = {first for first, second in pairwise(stems) if second in stated}
    stems = [stem for stem in stems if stem not in ("the", "a", "an")]
    after = {c for a, b, c in zip(stems, stems[1:], stems[2:], strict=False) if a in stated and b in ("of", "for")}
    return (before | after) - stated - FUNCTION_WORDS
