"""The protocols for a reader or a retriever of the user's own. All of this is public, so it may only grow."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Protocol


@dataclass(frozen=True, kw_only=True)
class Query:
    """What a reader or a retriever is asked."""

    text: str
    job: Literal["answer", "check", "search"]
    top_k: int
    """The most passages that a search gives."""
    params: Mapping[str, Any]
    """From the manifest."""


@dataclass(frozen=True)
class Quote:
    """Words of a document. Canon finds them there, and takes the whole sentences that hold them."""

    source: str
    text: str
    heading: str = ""
    """What the words stand under. Canon fills it in on the passages that it shows to a reader."""


@dataclass(frozen=True, kw_only=True)
class Answer:
    """What a reader proposes. The checks decide whether it stands."""

    quotes: Sequence[Quote]
    """From the passages that were shown, best first."""
    confidence: float
    text: str | None = None
    """The short answer to a question."""
    contradicts: bool = False
    """Of a statement: the quotes show it to be false, and not true."""


class CustomReader(Protocol):
    def __call__(self, query: Query, passages: Sequence[Quote], /) -> Iterable[Answer]:
        """An empty list if the passages do not say, and one answer for each side if they disagree."""


class CustomRetriever(Protocol):
    def __call__(self, query: Query, documents: Mapping[str, str], /) -> Iterable[Quote]:
        """The best first. `documents` gives the text of each source in scope, and loads one only when asked."""
