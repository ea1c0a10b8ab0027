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
    against agreement allow answer ask contract date deadline depart departure document exceed fall fallback give
    instead longer shorter higher lower only our pass position provide rather require say set silent standard state
    term whereas while your"""
_APPROVING = re.compile(r"\b(?:meets?|met|compl(?:y|ies|iant)|satisf|in line|consistent|accept|match|conform)", re.I)
_DENYING = NEGATORS | {"silent", "lacks", "omits", "absent", "missing", "contradicted", "contradicts", "prohibits"}


class Grounds(NamedTuple):
    """What the result says."""

    document: str
    finding: str
    """Words that the sentence has to repeat. Empty for a yes, a no, a verdict or a silence."""
    is_negative: bool | None
    """Whether it is a no or a silence. None where its own words may have a negation."""
    standard: str
    """In words, where the result falls short of it."""
    texts: tuple[str, ...]
    """The question, the result in Canon's words, and its quotes."""


def faults(sentence: str, grounds: Grounds, documents: Collection[str]) -> Iterator[str]:
    """`documents` are all that the memo is about."""
    if grounds.document not in sentence:
        yield f"it does not name {grounds.document}"
    said = sentence.replace(grounds.document, " ") if grounds.document else sentence
    if other := next((name for name in documents if name in said and name not in " ".join(grounds.texts)), None):
        yield f"it names {other}, which the result is not about"
    yield from (fault for fault in disagreements(said, grounds.texts) if fault != NEGATION)
    yield from _misstated(" ".join(said.casefold().split()), grounds)
    known = set(terms(" ".join([_MEMO_WORDS, *grounds.texts])))
    if own := [
        word for word in words(NUMERAL.sub(" ", said)) if word not in FUNCTION_WORDS and not known >= {*terms(word)}
    ]:
        yield f"the result and its quotes do not have the words: {', '.join(own[:8])}"


def _misstated(said: str, grounds: Grounds) -> Iterator[str]:
    finding, standard = grounds.finding.casefold(), grounds.standard.casefold()
    report, *rest = re.split(r"\b(?:standard|fallback)\b", said, maxsplit=1)
    if finding and not re.search(rf"(?<!\w){re.escape(finding)}(?!\w)", report):
        yield f"it does not give the finding, “{grounds.finding}”, before it speaks of any standard"
    elif grounds.is_negative not in (None, not _DENYING.isdisjoint(words(report.replace("n't", " not")))):
        yield "it and the result differ in negation"
    if standard and (_APPROVING.search(said) or standard not in "".join(rest)):
        yield f"it does not say that the result departs from the standard, “{grounds.standard}”"
