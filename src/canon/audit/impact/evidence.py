"""When text that is new counts as evidence for a question. `impact` and the carrying of decisions share these rules."""

from collections.abc import Sequence

from canon.index.contract import Hit
from canon.readers.chat.wording import content_terms
from canon.record.documents import Passage

_LEADING, _NEAR_BEST = 3, 0.5


def ranking(hits: Sequence[Hit]) -> list[Passage]:
    """A passage ranks if it is among the first three, or scores half as much as the first."""
    return [hit.passage for at, hit in enumerate(hits) if at < _LEADING or hit.score >= _NEAR_BEST * hits[0].score]


def bears_on(passage: Passage, question: str, *, is_in_new_document: bool) -> bool:
    """In a small folder everything ranks, so it has to share a word too.

    The heading counts only in a new document: an old one would lend its words to any sentence put under it.
    """
    heading = passage.heading if is_in_new_document else ""
    language, text = passage.document.outline.language, f"{heading} {passage.lead_in} {passage.text}"
    sought = content_terms(question, language)
    return not sought or not sought.keys().isdisjoint(content_terms(text, language))
