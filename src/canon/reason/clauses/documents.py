"""Whether a document is a contract. A finder knows nothing of other documents, and would call every clause absent."""

import re
from enum import IntEnum
from functools import lru_cache

import numpy as np

from canon.reason.clauses.features import Floats, fitted_arrays
from canon.reason.clauses.kinds import Kind
from canon.record.documents import Document

_FEWEST_WORDS = 150
_SHORTEST_LABELLED = 9000
"""In bytes."""
_SIGNS = [
    re.compile(rf"\b(?:{words})\b")
    for words in (
        r"(?:this|the) (?:agreement|contract|lease|deed|nda|undertaking|amendment)",
        r"part(?:y|ies)",
        r"shall|agrees?|undertakes?",
        r"here(?:by|in|of|to|under|inafter)|whereas|thereof",
        r"you|your",
        r"we|our|us",
        r"policy|policies|handbook|procedures?|guidelines?|should",
        r"was|were|had",
        r"(?:confidential|proprietary) information|evaluation materials?",
        r"disclos\w+|recipient|receiving",
        r"fees?|pay\w*|prices?|royalt\w+|products?|services",
    )
]


class Genre(IntEnum):
    OTHER = 0
    CONTRACT = 1
    NDA = 2


def signs(text: str) -> Floats:
    """How often each group of words occurs, on a scale that a long document does not outweigh."""
    text = " ".join(text.lower().split())
    counts = np.array([len(sign.findall(text)) for sign in _SIGNS], np.float64)
    return np.append(np.log1p(1000 * counts / (text.count(" ") + 1)), 1)


@lru_cache(maxsize=16)
def genre(document: Document) -> Genre:
    text = document.text.decode()
    if document.outline.language != "en" or len(text.split(maxsplit=_FEWEST_WORDS)) <= _FEWEST_WORDS:
        return Genre.OTHER
    return Genre(int(np.argmax(np.round(fitted_arrays()["genres"] @ signs(text), 3))))


def may_have(document: Document, kind: Kind) -> bool:
    """An NDA may have every kind."""
    return genre(document) >= (Genre.NDA if kind.is_of_ndas else Genre.CONTRACT)


def is_unlike_the_labelled(document: Document, kind: Kind) -> bool:
    """The other kinds were learnt from long commercial contracts. NDAs and short ones put things more plainly."""
    return not kind.is_of_ndas and (genre(document) is Genre.NDA or len(document.text) < _SHORTEST_LABELLED)
