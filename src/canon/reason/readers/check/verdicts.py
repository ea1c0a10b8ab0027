"""From what single passages say of a statement to one verdict. Both checkers end here."""

from collections.abc import Sequence
from dataclasses import dataclass

from canon.reason.readers.check.near_verbatim import restatement
from canon.reason.readers.interface import ReaderContext, Stance
from canon.reason.readers.pipeline import Answer, Reply, Sentences, Verdict, proposal
from canon.record.documents import BlockKind, Passage
from canon.text.negation import FUNCTION_WORDS
from canon.text.quantities import values
from canon.text.words import terms, words

_VERDICTS = {Stance.ASSERTS: Verdict.YES, Stance.DENIES: Verdict.NO}
_ARTICLES = frozenset({"", "the", "a", "an", "all", "our", "your", "each", "any"})


@dataclass(frozen=True)
class Opinion:
    passage: Passage
    stance: Stance
    confidence: float
    """That this stance is the right verdict, and this passage is evidence for it."""
    dissent: float = 0
    """How sure it is that the passage disputes one of the other stance. 0 if it cannot be a side of a conflict."""
    beside: tuple[Passage, ...] = ()
    """A neighbour that is quoted with the passage."""


def verdict(
    statement: str, opinions: Sequence[Opinion], floor: float, shown: Sentences, context: ReaderContext
) -> Reply | None:
    """The most confident opinion that passes review, if it reaches the floor; and one that disputes it, if any does.

    Ties go to support, then to the order given.
    """

    def answer(opinion: Opinion, confidence: float) -> Answer:
        return Answer(shown.add(opinion.passage, *opinion.beside), confidence, verdict=_VERDICTS[opinion.stance])

    ranked = sorted(opinions, key=lambda opinion: (-opinion.confidence, opinion.stance is Stance.DENIES))
    counted = (one for one in ranked if one.confidence >= floor or one.dissent)
    sound = (one for one in counted if not context.review(proposal(answer(one, one.confidence), shown, statement)))
    best = next(sound, None)
    if best is None or best.confidence < floor:
        return None
    for other in sound:
        if other.dissent and other.stance is not best.stance and _same_point(statement, best.passage, other.passage):
            confidence = min(best.confidence, other.dissent)
            sides = sorted((best, other), key=lambda opinion: opinion.stance is Stance.DENIES)
            return Reply(tuple(answer(side, confidence) for side in sides), confidence, conflict=True)
    return Reply((answer(best, best.confidence),), best.confidence)


def _same_point(statement: str, one: Passage, other: Passage) -> bool:
    """Tax records and medical records are different things. So are two rows, lists or sections of one document.

    Within one document a rule and its exception look like a conflict, so both sides must use the statement's words.
    """
    if one.document.source == other.document.source:
        apart = (one.heading, one.lead_in) != (other.heading, other.lead_in) or one.block.kind is BlockKind.ROW
        if apart or not (restatement(statement, one) and restatement(statement, other)):
            return False
    ours, theirs = _stems(one.text), _stems(other.text)
    shared = set(ours) & set(theirs) - FUNCTION_WORDS - _ARTICLES
    return _qualified(ours, shared).isdisjoint(_qualified(theirs, shared))


def _qualified(stems: list[str], shared: set[str]) -> set[str]:
    """The shared words that a word of the text's own narrows: "records", in "tax records" or "records of tax"."""
    own = set(stems) - shared - FUNCTION_WORDS - _ARTICLES
    opening = zip(["", *stems], stems, stems[1:], strict=False)
    bare = [stem for stem in stems if not stem or stem not in _ARTICLES]
    closing = zip(bare, bare[1:], bare[2:], strict=False)
    return shared & (
        {noun for article, word, noun in opening if article in _ARTICLES and word in own}
        | {noun for noun, link, word in closing if link in ("of", "for", "in") and word in own}
    )


def _stems(text: str) -> list[str]:
    """Function words as they are, other words by their stem, and an empty string for each value."""
    for value in reversed(values(text)):
        text = f"{text[: value.start]} 0 {text[value.end :]}"
    pairs = zip(words(text), terms(text), strict=True)
    return ["" if word == "0" else word if word in FUNCTION_WORDS else term for word, term in pairs]
