"""How far a quote bears on the question. A weak model answers everything, with a true sentence on another subject.

It lowers the confidence and rejects nothing: the reranker also misses answers that share no word with the question.
"""

import math
from collections.abc import Sequence

from canon.core.records import Span
from canon.index.contract import Contract, Hit
from canon.index.windows import window_of
from canon.reason.readers.chat.quote_matching import sentences_around
from canon.record.documents import Excerpt, Passage

_SPREAD = 4
"""In logits. The reranker is surer than it has reason to be."""


def relevance(quotes: Sequence[Excerpt], hits: Sequence[Hit], contract: Contract) -> float:
    """That of the best quote's window, from 0 to 1. A window that the search did not return counts as its worst."""

    def place(passage: Passage) -> tuple[str, Span]:
        return passage.document.source, window_of(passage, contract.window_bytes).span

    logits = {place(hit.passage): logit for hit in hits if (logit := contract.logit_of(hit)) is not None}
    if not (logits and quotes):
        return 1
    best = max(logits.get(place(sentences_around(quote)[0]), min(logits.values())) for quote in quotes)
    return 1 / (1 + math.exp(-best / _SPREAD))
