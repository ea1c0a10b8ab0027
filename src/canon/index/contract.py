"""What a retrieval promises, and what it returns."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Self

from pydantic import Field, model_validator

from canon.core.records import Record
from canon.index.custom import Function
from canon.models.local.catalog import EMBED, Model
from canon.record.documents import Passage


class Mode(StrEnum):
    LEXICAL = "lexical"
    DENSE = "dense"
    HYBRID = "hybrid"


CUSTOM_CONTRACT = "custom"
CONTRACTS = (*map(str, Mode), CUSTOM_CONTRACT)
"""What a manifest may name under `retrieval_contracts`."""


class Contract(Record):
    """Every choice that can change a ranking. It is part of the plan."""

    mode: Mode = Mode.LEXICAL
    top_k: int = Field(default=5, ge=1, le=1000)
    bm25_k1: float = Field(default=1.2, ge=0)
    bm25_b: float = Field(default=0.75, ge=0, le=1)
    sentence_k1: float = Field(default=0.6, ge=0)
    sentence_b: float = Field(default=0.4, ge=0, le=1)
    """BM25 for a sentence by itself, where repeats and length say less than in a paragraph."""
    dense_share: float = Field(default=0.5, ge=0, le=1)
    """Of a hybrid score."""
    embedder: Model | None = None
    """For `dense` and `hybrid`, where the default model is filled in."""
    retriever: Function | None = Field(default=None, exclude_if=lambda retriever: retriever is None)
    """A function of the user's, which chooses the passages in place of the mode."""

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
    def model(self) -> Model:
        return self.embedder or EMBED


@dataclass(frozen=True, slots=True)
class Hit:
    passage: Passage
    score: float
    why: dict[str, float]
    """The named parts of the score."""
