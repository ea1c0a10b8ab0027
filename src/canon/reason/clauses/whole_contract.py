"""Questions that have no subject but the contract itself, such as "When does it expire?".

Their few words may be too little for the matcher to tell a kind of clause among all kinds. They can mean only a key
term, so it has to tell only among those.
"""

import re
from collections.abc import Collection
from functools import lru_cache

from canon.reason.clauses.matcher import matched, shares
from canon.reason.readers.answer.overlap import keys

_OF_THE_CONTRACT = (
    "agreement arrangement contract deal deed document lease nda paper relationship obligation provision term "
    "party side counterparty company business entity firm organisation organization person signatory "
    "supplier vendor provider seller customer client buyer purchaser each between among name named list give state "
    "identify tell please involved legal full enter entered make made sign signed execute conclude agree bind bound "
    "binding strike struck draw drawn carry bear appear top date dated day year month time as first last final initial "
    "original current period start begin began commence commencement effect effective force operation operative live "
    "take took come came go become became apply kick since run last end finish expire expiry expiration lapse cease "
    "terminate over out up until till through valid remain stay due scheduled set without unless not no aside apart "
    "leave ignore assume renew renewal extend extension automatic automatically roll notice warning advance ahead "
    "early long much many far prior need required prevent stop avoid decline opt cancel deadline duration length law "
    "govern governing applicable control construe interpret read under country place jurisdiction system choice "
    "what's given point fixed two"
)
_KNOWN = frozenset(keys(_OF_THE_CONTRACT, "en"))
_FORMS = (
    # how a question opens or what it has, and the kinds that it may then mean
    (r"\b(?:notice|warning|opt|cancel)", ("renewal-notice",)),
    (r"\blaws?\b|\blegal system", ("governing-law",)),
    (
        r"^(?:between )?whom?\b(?! (?:may|can|must|shall)\b)|^(?:between )?(?:which|what) (?!da|year|month|is|are|s\b)",
        ("parties",),
    ),
    (r"\bwhen\b|\b(?:date|day)\b|^(?:does|did|will) .*\d{4}", ("agreement-date", "effective-date", "expiration-date")),
)
_LEAST, _LEAST_ALONE = 0.05, 0.2
"""Of the matcher's probability among all kinds, where the question's form allows several, or only one."""
_OF_ITS_FORM = 0.6
"""The same among the kinds that the form allows."""


def other_subjects(question: str, own_words: Collection[str] = ()) -> set[str]:
    """The stems of its words that are about something else. `own_words` are the contract's title and names."""
    return {key for key in keys(question, "en") if key.isalpha() and len(key) > 2} - _KNOWN - set(own_words)


@lru_cache(maxsize=4096)
def kind_meant(question: str) -> str | None:
    return matched(question) or _key_term_meant(question)


def _key_term_meant(question: str) -> str | None:
    plain = re.sub(r"\d[\w\s,]*|\b(?:jan|feb|mar|apr|jun|jul|aug|sep|oct|nov|dec)\w* (?=\d)", "", question.casefold())
    allowed = next((kinds for form, kinds in _FORMS if re.search(form, question.casefold().replace("'", " "))), ())
    if not allowed or other_subjects(plain) or re.search(r"\b(?:can|may|could)\b", plain):
        return None
    found = {kind: shares(question)[kind] for kind in allowed}
    best = max(found, key=found.__getitem__)
    least = 0 if plain.startswith("who") and best == "parties" else _LEAST if len(allowed) > 1 else _LEAST_ALONE
    return best if found[best] >= max(least, _OF_ITS_FORM * sum(found.values())) else None
