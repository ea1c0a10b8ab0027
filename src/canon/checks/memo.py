"""Whether a sentence of a memo keeps to the result that it reports.

Words alone cannot prove that, so the check is strict: a sound sentence that fails only gives way to a plainer one.
"""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from canon.checks.agreement import NEGATION, disagreements
from canon.text.negation import FUNCTION_WORDS, NEGATORS
from canon.text.quantities import NUMERAL
from canon.text.words import terms, words

_MEMO_WORDS = """
    agreement allow already answer contract date deadline document fall give need now pass provide require say set
    silent specify state take term whether"""
_UNDER = re.compile(r"\bunder\b(?!\s+\W?\d)", re.IGNORECASE)
"""As in "under the lease". Before a figure it would change the finding."""
_DENYING = NEGATORS | {"silent", "lacks", "omits", "absent", "missing", "contradicted", "contradicts", "prohibits"}


class Grounds(NamedTuple):
    """What the result says."""

    document: str
    finding: str
    """Words that the sentence has to repeat. Empty for a yes, a no, a verdict or a silence."""
    is_negative: bool | None
    """Whether it is a no or a silence. None where its own words may have a negation."""
    texts: tuple[str, ...]
    """The question, the result in Canon's words, and its quotes."""


def faults(sentence: str, grounds: Grounds, documents: Collection[str]) -> Iterator[str]:
    """`documents` are all that the memo is about."""
    if grounds.document not in sentence:
        yield f"it does not name {grounds.document}"
    said = _UNDER.sub(" ", sentence).replace(grounds.document or " ", " ")
    if other := next((name for name in documents if name in said and name not in " ".join(grounds.texts)), None):
        yield f"it names {other}, which the result is not about"
    yield from (fault for fault in disagreements(said, grounds.texts) if fault != NEGATION)
    yield from _misstated(" ".join(sentence.replace(grounds.document or " ", " ").casefold().split()), grounds)
    known = set(terms(" ".join([_MEMO_WORDS, *grounds.texts])))
    if own := [
        word for word in words(NUMERAL.sub(" ", said)) if word not in FUNCTION_WORDS and not known >= {*terms(word)}
    ]:
        yield f"the result and its quotes do not have the words: {', '.join(own[:8])}"


def _misstated(said: str, grounds: Grounds) -> Iterator[str]:
    """A finding in words may have a negation of its own, and so may what follows it. What leads up to it may not."""
    found = re.search(rf"(?<!\w){re.escape(grounds.finding.casefold())}(?!\w)", said)
    if grounds.finding and not found:
        yield f"it does not give the finding, “{grounds.finding}”"
        return
    judged = said[: found.start()] if found and grounds.is_negative is None else said
    if bool(grounds.is_negative) == _DENYING.isdisjoint(words(judged.replace("n't", " not").replace("n’t", " not"))):
        yield "it and the result differ in negation"
