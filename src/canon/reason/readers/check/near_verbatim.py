"""Whether a passage says a statement again in the same words, with the same or other values and negation."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from canon.reason.readers.interface import Stance
from canon.reason.readers.limits import compared
from canon.record.documents import Passage
from canon.text.negation import FUNCTION_WORDS, NEGATORS, opposed
from canon.text.quantities import Match, Value, compare, values
from canon.text.words import terms, words

_SKIPPED = NEGATORS | {"a", "an", "the", "is", "are", "was", "were", "be", "do", "does", "did", "of", "for", "any"}
_SAME_WORD = {"shall": "must", "can": "may", "cannot": "may", "can't": "may", "won't": "will"}
_FORBIDS = re.compile(r"\b(?:(?:may|must|shall|can) ?not|can.t)\b", re.IGNORECASE)
_FEWEST_TOKENS = 2
_MOST_ADDED = 2

Token = str | Value


@dataclass(frozen=True)
class Restatement:
    stance: Stance | None
    """None where the values are close or one is within the other, or where both they and the negation differ."""
    added: int
    """How many words of its own the passage puts between those of the statement."""


def restatement(statement: str, passage: Passage) -> Restatement | None:
    """None unless the passage holds the statement's words in their order, close together."""
    text = " ".join(f"{passage.lead_in} {passage.text}".split())
    ours, theirs = _tokens(statement), _tokens(text)
    headed = {term for span in passage.block.headings[-1:] for term in terms(passage.document.slice(span))}
    rest = [token for token in ours if token in theirs or not (isinstance(token, str) and token in headed)]
    if len(rest) > max(_FEWEST_TOKENS, len(ours) - len(rest)):  # Its heading may say whom or what it is about.
        ours = rest
    if _FORBIDS.search(text):  # "May not" and "must not" forbid the same.
        ours, theirs = ([("may" if token == "must" else token) for token in side] for side in (ours, theirs))
    runs = list(_runs(ours, theirs)) if len(ours) >= _FEWEST_TOKENS else []
    found = [_judged(statement, text, ours, theirs, run) for run in runs]
    found = [one for one in found if one.added <= _MOST_ADDED]
    if not found or _is_supposed(ours, text):
        return None
    return min(found, key=lambda one: (one.added, one.stance is not Stance.ASSERTS))


def _judged(statement: str, text: str, ours: list[Token], theirs: list[Token], run: list[int]) -> Restatement:
    pairs = zip(ours, (theirs[place] for place in run), strict=True)
    matches = {compare(a, b) for a, b in pairs if not isinstance(a, str) and not isinstance(b, str)}
    added = sum(
        token not in FUNCTION_WORDS for at, token in enumerate(theirs[run[0] : run[-1]], run[0]) if at not in run
    )
    if Match.DIFFERENT in matches:
        negated = opposed(statement, [text]) or not NEGATORS.isdisjoint(words(statement))
        limit = compared(statement, text, is_question=False)
        return Restatement(None if negated or (limit and limit.holds) else Stance.DENIES, added)
    if Match.CLOSE in matches:
        return Restatement(None, added)
    return Restatement(Stance.DENIES if opposed(statement, [text]) else Stance.ASSERTS, added)


def _runs(ours: list[Token], theirs: list[Token]) -> Iterator[list[int]]:
    """For each place where the statement could start, the earliest places that hold all of it."""
    for start in (place for place, token in enumerate(theirs) if _stands_for(ours[0], token)):
        ahead = iter(range(start, len(theirs)))
        run = [next((place for place in ahead if _stands_for(token, theirs[place])), -1) for token in ours]
        if -1 not in run:
            yield run


def _stands_for(ours: Token, theirs: Token) -> bool:
    if isinstance(ours, str) or isinstance(theirs, str):
        return ours == theirs
    return compare(ours, theirs) is not Match.UNRELATED


def _is_supposed(ours: list[Token], text: str) -> bool:
    """A question or a condition holds the words, and asserts nothing."""
    if text.endswith("?"):
        return True
    conditions = re.findall(r"\b(?:if|unless|whether)\b([^,;]*)", text, re.IGNORECASE)
    return any(any(_runs(ours, _tokens(condition))) for condition in conditions)


def _tokens(text: str) -> list[Token]:
    found: list[Token] = []
    start = 0
    for value in values(text):
        found += [*_stems(text[start : value.start]), value]
        start = value.end
    return found + _stems(text[start:])


def _stems(text: str) -> list[Token]:
    plain = (_SAME_WORD.get(word, word).removesuffix("n't") for word in words(text))
    return [*terms(" ".join(word for word in plain if word not in _SKIPPED))]
