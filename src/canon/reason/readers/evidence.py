"""What both local readers start from: the windows that retrieval found, and the model that reads them."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

from pydantic import Field

from canon.core.calls import Tool
from canon.core.progress import Progress
from canon.index.contract import Contract, Hit, Mode, share_models
from canon.index.names import Names
from canon.index.windows import Window, window_of
from canon.models.local.catalog import INSTRUCT, Model
from canon.models.local.hub import pull
from canon.reason.readers.answer.overlap import Keywords
from canon.reason.readers.interface import Reader, ReaderContext
from canon.reason.readers.model_calls import Range, Scores, choice, extraction, relevance
from canon.reason.readers.prompts import Prompts
from canon.reason.readers.weights import Features, LogisticModel, fitted
from canon.record.documents import Passage
from canon.text.markup import plain

_SLOT = re.compile(r"\{(text|question)\}")
_COMPARED = 3
"""So many sentences of a window, those with the most attention, are reranked."""


@dataclass(frozen=True)
class Evidence:
    window: Window
    passage: Passage
    """The one that retrieval took for the best."""
    opening: str
    """Whom and what the window is about."""
    features: Features
    reply: Scores | None = None
    """Once the model has read it. Its spans are ranges of the window's layout."""
    confidence: float = 0

    @property
    def language(self) -> str:
        return self.window.document.outline.language

    def having(self, reply: Scores | None = None, **features: float) -> Self:
        return replace(self, features=self.features | features, reply=reply or self.reply)


class WindowReader(Reader):
    """Reads English with an instruction-tuned model. In other languages it relies on the multilingual models."""

    retrieval: Contract = Contract(mode=Mode.HYBRID, top_k=8, rerank=True)
    instruct: Model = INSTRUCT
    sure: float = Field(default=0.78, ge=0, le=1)
    """At this confidence in one window, no other is read for a better result."""
    prompts: Prompts = Prompts()
    promise: LogisticModel = fitted("promise")
    """That a window is the evidence, before it is read. Below the threshold it is not read."""
    sentence: LogisticModel = fitted("sentence")
    """That a sentence is the one to cite, of a window that is the evidence."""

    def tools(self) -> tuple[Tool, ...]:
        return *super().tools(), self.retrieval.reranker.tool("rerank"), self.instruct.tool("instruct")

    def models(self, language: str) -> list[Model]:
        return [self.reranker(language), *([self.instruct] if language == "en" else [])]

    def prepare(self, progress: Progress, language: str = "en") -> None:
        for model in self.models(language):
            pull(model, progress)

    def reranker(self, language: str) -> Model:
        return self.retrieval.reranker if language == "en" else self.retrieval.multilingual_reranker

    def gather(self, query: str, context: ReaderContext) -> list[Evidence]:
        """The most promising first, with that promise as its confidence. All are in the language of the best hit."""
        hits = context.search(query)
        found: dict[Window, Hit] = {}
        for hit in hits:
            if share_models(hit.passage.document.outline.language, hits[0].passage.document.outline.language):
                found.setdefault(window_of(hit.passage, self.retrieval.window_bytes), hit)
        if not found:
            return []
        reranker = self.reranker(hits[0].passage.document.outline.language)
        logits = relevance(reranker, query, [window.text for window in found], context)
        names = Names.of(query, (window.document for window in found))
        wording = Keywords.of(query, [hit.passage for hit in hits])
        nearest = min(names.distance(window.document) for window in found)
        # A document that was asked by itself need not name its firm: it may only say "we".
        is_chosen = context.scope == hits[0].passage.document.source
        gathered = []
        for rank, ((window, hit), logit) in enumerate(zip(found.items(), logits, strict=True)):
            unsaid = [name for name in names.held_by(window.document) if name.casefold() not in window.text.casefold()]
            opening = " - ".join(filter(None, [" ".join(unsaid), window.opening]))
            features = {
                "relevance": logit / 10,
                "less_relevant": (max(logits) - logit) / 10,
                "behind": min(1, hits[0].score - hit.score),
                "rank": math.log1p(rank),
                "other_party": min(1, names.distance(window.document) - nearest),
                "names_apart": float(nearest > 0),
                "unknown_names": float(bool(names.unknown) and not is_chosen),
                "covered": wording.share(opening, window.layout.text),
                "likeness": hit.why.get("likeness", 0),
                "guided": float("likeness" in hit.why),
            }
            passage = hit.passage if hit.passage in window.passages else window.passages[0]
            gathered.append(Evidence(window, passage, opening, features, confidence=self.promise.confidence(features)))
        return sorted(gathered, key=lambda evidence: -evidence.confidence)

    def worth_reading(self, found: Sequence[Evidence], most: int) -> list[Evidence]:
        return [*found[:1], *(other for other in found[1:most] if other.confidence >= self.promise.threshold)]

    def choose(self, template: str, options: Sequence[str], query: str, on: Evidence, context: ReaderContext) -> Scores:
        prompt, parts, _ = window_prompt(template, query, on)
        return choice(self.instruct, prompt, options, parts, context)

    def extract(self, template: str, decline: str, query: str, on: Evidence, context: ReaderContext) -> Scores:
        prompt, parts, at = window_prompt(template, query, on)
        reply = extraction(self.instruct, prompt, decline, parts, context)
        return reply._replace(spans=[(start - at, end - at, share) for start, end, share in reply.spans])

    def sentences(self, query: str, evidence: Evidence, context: ReaderContext) -> dict[Passage, Features]:
        """The sentences of the window that might be the one to cite, with their features."""
        window, reply = evidence.window, evidence.reply
        attention = reply.attention if reply else [1 / len(window.passages)] * len(window.passages)
        places = sorted(range(len(attention)), key=lambda at: -attention[at])[: _COMPARED if reply else None]
        texts = [plain(f"{window.passages[at].lead_in} {window.passages[at].text}") for at in places]
        logits = relevance(self.reranker(evidence.language), query, texts, context) if len(texts) > 1 else [0]
        wording = Keywords.of(query, window.passages)
        covered = [wording.share(text) for text in texts]
        found = {}
        for at, logit, share in zip(places, logits, covered, strict=True):
            first, last = window.layout.ranges[at]
            found[window.passages[at]] = {
                "attention": attention[at],
                "less_attention": max(attention) - attention[at],
                "less_relevant": (max(logits) - logit) / 10,
                "less_covered": max(covered) - share,
                "retrieved": float(window.passages[at] == evidence.passage),
                "answers": sum(share for start, _, share in (reply.spans if reply else ()) if first <= start < last),
            }
        return found

    def best_sentences(self, query: str, evidence: Evidence, context: ReaderContext) -> list[tuple[Passage, float]]:
        rated = [(p, self.sentence.confidence(f)) for p, f in self.sentences(query, evidence, context).items()]
        return sorted(rated, key=lambda pair: -pair[1])


def filled(template: str, text: str, question: str) -> str:
    return _SLOT.sub(lambda slot: text if slot[1] == "text" else " ".join(question.split()), template)


def window_prompt(template: str, query: str, evidence: Evidence) -> tuple[str, list[Range], int]:
    """The prompt, where each passage stands in it, and where the window's layout starts."""
    layout = evidence.window.layout
    at = len(filled(template.partition("{text}")[0], "", query) + evidence.opening)
    parts = [(at + start, at + end) for start, end in layout.ranges]
    return filled(template, evidence.opening + layout.text, query), parts, at
