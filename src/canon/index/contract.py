"""What a retrieval promises, and what it returns."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from typing import Self

from pydantic import Field, model_validator

from canon.core.records import Json, Record
from canon.index.custom import Function
from canon.models.local.catalog import EMBED, MULTILINGUAL_EMBED, MULTILINGUAL_RERANK, RERANK, Model
from canon.record.documents import Document, Passage


class Mode(StrEnum):
    LEXICAL = "lexical"
    DENSE = "dense"
    HYBRID = "hybrid"


CUSTOM_CONTRACT = "custom"
CONTRACTS = (*map(str, Mode), CUSTOM_CONTRACT)
"""What a manifest may name under `retrieval_contracts`."""
_LOWEST_LOGIT = -12


class Contract(Record):
    """Every choice that can change a ranking. It is part of the plan."""

    mode: Mode = Mode.LEXICAL
    top_k: int = Field(default=5, ge=1, le=1000)
    bm25_k1: float = Field(default=1.2, ge=0)
    bm25_b: float = Field(default=0.75, ge=0, le=1)
    sentence_k1: float = Field(default=0.6, ge=0)
    sentence_b: float = Field(default=0.4, ge=0, le=1)
    """BM25 for a sentence by itself, where repeats and length say less than in a paragraph."""
    dense_share: float = Field(default=0.7, ge=0, le=1)
    """Of a hybrid score."""
    rerank: bool = False
    """`hybrid` always reranks. With this, the other modes do too."""
    window_bytes: int = Field(default=600, ge=50, le=4000)
    embed_all_bytes: int = Field(default=1_000_000, ge=0)
    """Of text in scope. Above it, only the `shortlist` of windows that a search by words gives is embedded."""
    shortlist: int = Field(default=40, ge=1, le=1000)
    reranked: int = Field(default=10, ge=1, le=1000)
    """How many windows the reranker reads, unless `top_k` is more."""
    relevance_weight: float = Field(default=0.1, gt=0)
    """What one unit of the reranker's logit adds to a score. Words and meaning add up to 1 at most."""
    likeness_weight: float = Field(default=5, ge=0)
    """What a score gains for each unit by which its cosine with the question's examples exceeds the median one."""
    other_party_weight: float = Field(default=0.5, ge=0)
    """What a score loses for each name in the query that fits another document better."""
    embedder: Model | None = None
    """For `dense` and `hybrid`, where the default model is filled in."""
    retriever: Function | None = Field(default=None, exclude_if=lambda retriever: retriever is None)
    """A function of the user's, which chooses the passages in place of the mode."""
    reranker: Model = RERANK
    multilingual_embedder: Model = MULTILINGUAL_EMBED
    multilingual_reranker: Model = MULTILINGUAL_RERANK
    """These two serve where the best match by words is not in English."""

    @model_validator(mode="after")
    def _pinned(self) -> Self:
        if self.mode is not Mode.LEXICAL and self.embedder is None:
            self.__dict__["embedder"] = EMBED
        return self

    @property
    def name(self) -> str:
        """As in a manifest's `retrieval_contracts`."""
        return CUSTOM_CONTRACT if self.retriever else self.mode.value

    @property
    def uses_models(self) -> bool:
        return not self.retriever and (self.mode is not Mode.LEXICAL or self.rerank)

    def models(self, language: str) -> tuple[Model | None, Model | None]:
        """The embedder and the reranker for documents in this language; None for one that is not used."""
        english = self.embedder or EMBED, self.reranker
        embedder, reranker = english if language == "en" else (self.multilingual_embedder, self.multilingual_reranker)
        reranks = self.rerank or self.mode is Mode.HYBRID
        return None if self.mode is Mode.LEXICAL else embedder, reranker if reranks else None

    def relevance_part(self, logit: float) -> float:
        """What the reranker's logit adds to a score."""
        return (logit - _LOWEST_LOGIT) * self.relevance_weight

    def logit_of(self, hit: "Hit") -> float | None:
        """None if it was not reranked."""
        return hit.why["relevance"] / self.relevance_weight + _LOWEST_LOGIT if "relevance" in hit.why else None

    def by_words(self) -> Self:
        """The same, with no model."""
        return self.but(mode=Mode.LEXICAL, rerank=False)


def share_models(language: str, other: str) -> bool:
    """English has models of its own, and all other languages have the same."""
    return (language == "en") == (other == "en")


@dataclass(frozen=True, slots=True)
class Hit:
    passage: Passage
    score: float
    why: dict[str, float]
    """The named parts of the score."""


def recorded_hits(receipt: Json, recall: Callable[[str], Document]) -> list[Hit]:
    documents = list(map(recall, receipt["documents"]))
    return [Hit(documents[at].passages[number], score, why) for at, number, score, why in receipt["hits"]]
