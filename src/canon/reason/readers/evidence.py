"""What both local readers start from: the windows that retrieval found, and the model that reads them."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, Self

from pydantic import Field

from canon.core.calls import Tool
from canon.core.progress import Progress
from canon.index.contract import Contract, Hit, Mode, share_models
from canon.index.names import Names
from canon.index.windows import Window, window_of
from canon.models.local.catalog import INSTRUCT, VERIFY, Model
from canon.models.local.hub import pull
from canon.reason.readers.answer.hypothesis import hypothesis
from canon.reason.readers.answer.overlap import Keywords
from canon.reason.readers.interface import Doubt, Gap, Reader, ReaderContext
from canon.reason.readers.limits import with_limits
from canon.reason.readers.model_calls import Range, Scores, choice, entailment, relevance
from canon.reason.readers.prompts import VERDICTS, Prompts
from canon.reason.readers.weights import Features, LogisticModel, fitted, log_odds
from canon.record.documents import Excerpt, Passage
from canon.text.markup import plain

_SLOT = re.compile(r"\{(text|question)\}")
_LONGEST_QUOTE = 500
"""In bytes, for a quote of two sentences."""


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

    def unrivalled(self) -> Self:
        """As if its document had been asked alone."""
        return self.having(None, less_relevant=0, behind=0, rank=0)

    def spans(self, least: float) -> list[tuple[Passage, Excerpt]]:
        """The model's short answers of at least this probability, each with its sentence."""
        likely = (span[:2] for span in (self.reply.spans if self.reply else ()) if span[2] >= least)
        return [found for start, end in likely if (found := self.window.excerpt(start, end))]


class WindowReader(Reader):
    """Reads English with an instruction-tuned model. In other languages it relies on the multilingual models."""

    version: ClassVar[int] = 4

    retrieval: Contract = Contract(mode=Mode.HYBRID, top_k=12, rerank=True, reranked=16)
    instruct: Model = INSTRUCT
    entail: Model = VERIFY
    sure: float = Field(default=0.78, ge=0, le=1)
    """At this confidence in one window, no other is read for a better result."""
    trusted: float = Field(default=0.78, ge=0, le=1)
    """A result with less confidence is doubtful."""
    absent: LogisticModel
    """That the documents do not say. Below the threshold a silence is only unsure."""
    prompts: Prompts = Prompts()
    promise: LogisticModel = fitted("promise")
    """That a window is the evidence, before it is read. Below the threshold it is not read."""
    sentence: LogisticModel = fitted("sentence")
    """That a sentence is the one to cite, of a window that is the evidence."""

    def tools(self) -> tuple[Tool, ...]:
        models = {"rerank": self.retrieval.reranker, "instruct": self.instruct, "entail": self.entail}
        return *super().tools(), *(model.tool(role) for role, model in models.items())

    def models(self, language: str) -> list[Model]:
        return [self.reranker(language), *([self.instruct, self.entail] if language == "en" else [])]

    def prepare(self, progress: Progress, language: str = "en") -> None:
        for model in self.models(language):
            pull(model, progress)

    def reranker(self, language: str) -> Model:
        return self.retrieval.reranker if language == "en" else self.retrieval.multilingual_reranker

    def entailer(self, language: str) -> Model:
        return self.entail

    def doubt(self, confidence: float) -> Doubt | None:
        return Doubt.UNSURE if confidence < self.trusted else None

    def gap(self, features: Features, language: str, context: ReaderContext) -> Gap:
        """A silence is never sure in another language than English, where it was not measured.

        Nor is it in a scope so large that only windows with the question's own words were considered.
        """
        is_shortlisted = context.library and context.library.is_shortlisted(context.contract, context.scope)
        is_earned = language == "en" and not is_shortlisted
        return Gap.ABSENT if is_earned and self.absent.confidence(features) >= self.absent.threshold else Gap.UNSURE

    def to_show(self, question: str, context: ReaderContext) -> Iterator[Passage]:
        for hit in context.search(question):
            yield from window_of(hit.passage, self.retrieval.window_bytes).passages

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
                "wrong_party": float(names.distance(window.document) - nearest >= 1),
                "names_apart": float(nearest > 0),
                "unknown_names": float(bool(names.unknown) and not is_chosen),
                "covered": wording.share(opening, window.layout.text),
                "likeness": hit.why.get("likeness", 0),
            }
            passage = hit.passage if hit.passage in window.passages else window.passages[0]
            gathered.append(Evidence(window, passage, opening, features))
        return self.by_promise(gathered)

    def by_promise(self, found: Sequence[Evidence]) -> list[Evidence]:
        rated = (replace(evidence, confidence=self.promise.confidence(evidence.features)) for evidence in found)
        return sorted(rated, key=lambda evidence: -evidence.confidence)

    def worth_reading(self, found: Sequence[Evidence], most: int) -> list[Evidence]:
        return [*found[:1], *(other for other in found[1:most] if other.confidence >= self.promise.threshold)]

    def choose(self, template: str, options: Sequence[str], query: str, on: Evidence, context: ReaderContext) -> Scores:
        prompt, parts, _ = window_prompt(template, query, on)
        return choice(self.instruct, prompt, options, parts, context)

    def read_verdict(
        self, claim: str, is_question: bool, evidence: Evidence, rule: Passage, context: ReaderContext
    ) -> list[float]:
        """The reading model's probabilities of yes, undecided and no. Figures are compared with those of `rule`."""
        template = self.prompts.yes_no if is_question else self.prompts.statement

        def judge(text: str) -> list[float]:
            return self.choose(template, VERDICTS, text, evidence, context).shares

        return with_limits(claim, plain(rule.text), is_question, judge)

    def entailed(
        self, claim: str, is_question: bool, evidence: Evidence, rule: Passage, context: ReaderContext
    ) -> list[float]:
        """The same, by the entailment model."""
        model, premise = self.entailer(evidence.language), evidence.opening + evidence.window.layout.text

        def judge(text: str) -> list[float]:
            return entailment(model, premise, hypothesis(text) if is_question else text, context)

        return with_limits(claim, plain(rule.text), is_question, judge)

    def sentences(self, query: str, evidence: Evidence, context: ReaderContext) -> dict[Passage, Features]:
        """The features of each sentence of the window. The reranker reads them only where no other model has."""
        window, reply = evidence.window, evidence.reply
        texts = [plain(f"{passage.lead_in} {passage.text}") for passage in window.passages]
        attention = (
            reply.attention if reply else _shares(relevance(self.reranker(evidence.language), query, texts, context))
        )
        wording = Keywords.of(query, window.passages)
        covered = [wording.share(text) for text in texts]
        return {
            passage: {
                "attention": log_odds(paid),
                "less_covered": max(covered) - share,
                "retrieved": float(passage == evidence.passage),
                "answers": sum(share for start, _, share in (reply.spans if reply else ()) if first <= start < last),
            }
            for passage, paid, share, (first, last) in zip(
                window.passages, attention, covered, window.layout.ranges, strict=True
            )
        }

    def best_sentences(self, query: str, evidence: Evidence, context: ReaderContext) -> list[tuple[Passage, float]]:
        rated = [(p, self.sentence.confidence(f)) for p, f in self.sentences(query, evidence, context).items()]
        return sorted(rated, key=lambda pair: -pair[1])

    def to_cite(self, ranked: Sequence[tuple[Passage, float]], needs_item: bool) -> tuple[list[Passage], float]:
        """The best sentence, and a neighbour that is likely too; and the chance that they are the evidence.

        With `needs_item`, a lead-in gives way to an item of its list, which is cited with it anyway.
        """
        lead_ins = {span for passage, _ in ranked for span in passage.block.lead_in if needs_item}
        is_open = [passage.span in lead_ins and passage.text.endswith(":") for passage, _ in ranked]
        (best, chance), *others = (one for one, only_leads in zip(ranked, is_open, strict=True) if not only_leads)
        for other, own in others[:1]:
            length = max(best.span[1], other.span[1]) - min(best.span[0], other.span[0])
            is_next = other.block is best.block and abs(other.number - best.number) == 1
            if is_next and own >= self.sentence.threshold and length <= _LONGEST_QUOTE:
                return [best, other], min(1, chance + own)
        return [best], chance


def _shares(logits: Sequence[float]) -> list[float]:
    odds = [math.exp(logit - max(logits)) for logit in logits]
    return [one / sum(odds) for one in odds]


def filled(template: str, text: str, question: str) -> str:
    return _SLOT.sub(lambda slot: text if slot[1] == "text" else " ".join(question.split()), template)


def window_prompt(template: str, query: str, evidence: Evidence) -> tuple[str, list[Range], int]:
    """The prompt, where each passage stands in it, and where the window's layout starts."""
    layout = evidence.window.layout
    at = len(filled(template.partition("{text}")[0], "", query) + evidence.opening)
    parts = [(at + start, at + end) for start, end in layout.ranges]
    return filled(template, evidence.opening + layout.text, query), parts, at
