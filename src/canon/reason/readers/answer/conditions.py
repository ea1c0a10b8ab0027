"""What a yes or a no depends on, in the words of its passage."""

import re

from canon.reason.readers.answer.overlap import share_of
from canon.reason.readers.pipeline import Verdict
from canon.record.documents import Passage
from canon.text.markup import unmarked
from canon.text.negation import NEGATORS
from canon.text.words import words

_CONDITION = re.compile(
    r"\b(?:(?:only )?if|unless|only (?:with|after|when|where)|provided that|(?:so|as) long as"
    r"|except|subject to|without(?! limit)|with(?= (?:\S+ ){0,4}(?:consent|approval|permission)\b))"
    r" (?:[^,;.()]|[.,](?=\S)|\([^()]*\))+",
    re.IGNORECASE,
)
_PROVISO = re.compile(r"[;,]\s+provided\b.*\bmay\b", re.IGNORECASE | re.DOTALL)


def condition(verdict: Verdict, question: str, passage: Passage) -> str | None:
    """Empty if there is none. A condition that the question itself states goes without saying.

    None for a yes to a ban with an exception, since "Yes, without consent" would turn the rule around. None too
    for "shall not assign; provided that it may assign to an affiliate without consent", where it qualifies no ban.
    """
    text = unmarked(passage.text)
    for found in _CONDITION.finditer(text):
        is_aside = (
            text.count("(", 0, found.start()) > text.count(")", 0, found.start()) and found[0][:2].lower() == "if"
        )
        if len(found[0].split()) > 2 and not is_aside and share_of(found[0], question) < 0.5:
            is_ban = not NEGATORS.isdisjoint(words(f"{passage.lead_in} {text[: found.start()]}"))
            is_exception = found[0].lower().startswith(("without", "unless", "except"))
            if (verdict is Verdict.YES and is_ban and is_exception) or _PROVISO.search(text, 0, found.start()):
                return None
            if verdict is Verdict.NO and not is_ban and not found[0].lower().startswith(("only", "unless", "except")):
                return ""  # It is the condition of what is allowed, not of the no.
            return found[0][0].lower() + found[0][1:].rstrip(" :")
    return ""
