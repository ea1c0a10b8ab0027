"""Answers with small local models: one ranks the passages, one finds the answer in them, one weighs yes and no."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace

from pydantic import Field

from canon.core.calls import Tool
from canon.core.progress import Progress
from canon.index.contract import Contract
from canon.models.local.catalog import ENTAIL, READ, RERANK, Model
from canon.models.local.hub import pull
from canon.readers.answer.candidates import Candidate, LogisticModel, flat, framed, measured, neighbours
from canon.readers.answer.conflicts import values_differ, with_answer
from canon.readers.answer.extractive import ExtractiveReader
from canon.readers.answer.overlap import Wording, keys, subject
from canon.readers.answer.question import Kind, Question
from canon.readers.interface import Proposal, ReaderContext
from canon.readers.model_calls import entailment, relevance, spans
from canon.record.documents import Excerpt, Passage
from canon.text.negation import clauses
from canon.text.quantities import NUMERAL

_LOWEST_LOGIT = -12.0
_RULES = re.compile(r"\b(?:we|you|your|our|shall|must)\b", re.IGNORECASE)
_CONDITION = re.compile(r"\b(?:unless|except|without|if|only|until|other than)\b", re.IGNORECASE)


class LocalReader(ExtractiveReader):
    retrieval: Contract = Contract(top_k=20)
    rerank: Model = RERANK
    extract: Model = READ
    entail: Model = ENTAIL
    fact_hits: int = Field(default=8, ge=1)
    """How many of the hits are ranked for a question of fact. Other questions share fewer words with their answers."""
    passages_read: int = Field(default=3, ge=1)
    entailment_threshold: float = Field(default=0.85, ge=0, le=1)
    """What a yes, a no, or two passages making the same point must reach."""
    rival_gap: float = Field(default=0.5, ge=0)
    """How much less relevant than the best passage another may be, and still count against it."""
    fact: LogisticModel = LogisticModel(
        threshold=0.39,
        bias=-1.79,
        weights={
            "margin": 1.41,
            "relevance": 0.23,
            "less_relevant": -1.57,
            "behind": -1.78,
            "lacks_value": -0.47,
            "covered_nearby": 2.0,
            "personal": 0.92,
        },
    )
    passage: LogisticModel = LogisticModel(
        threshold=0.1,
        bias=0.52,
        weights={"block_relevance": 1.34, "less_relevant": -0.97, "relevance": 0.11, "margin": 0.25},
    )
    on_topic: LogisticModel = LogisticModel(
        threshold=0.65,
        bias=4.21,
        weights={"relevance": 1.77, "unknown_share": -3.24, "missing_names": -1.01, "margin": 1.02},
    )

    def tools(self) -> tuple[Tool, ...]:
        return *super().tools(), self.rerank.tool("rerank"), self.extract.tool("read"), self.entail.tool("entail")

    def prepare(self, progress: Progress) -> None:
        for model in (self.rerank, self.extract, self.entail):
            pull(model, progress)

    def single_passages(self, question: Question, context: ReaderContext) -> list[Candidate]:
        hits = context.search(question.query, self.fact_hits if question.kind is Kind.FACT else None)
        if len(hits) < min(self.fact_hits, self.retrieval.top_k):
            # So few hits mean a small folder or a paraphrase: let the model see passages that share no word.
            hits = [*hits, *(replace(hit, score=0.0) for hit in context.search("", self.fact_hits))]
        ranked = self._by_relevance(question, measured(question, hits), context)
        return [self._read(question, candidate, context) for candidate in ranked[: self.passages_read]]

    def scales(self, question: Question, candidate: Candidate) -> tuple[str, ...]:
        return ("on_topic", "passage") if _takes_passage(question, candidate) else ("fact",)

    def answered(self, question: Question, candidate: Candidate, context: ReaderContext) -> Candidate:
        if question.kind is Kind.YES_NO:
            return replace(candidate, verdict=self._yes_or_no(question, candidate, context))
        if not candidate.via:
            return candidate
        pair = candidate.via, candidate.passage
        first, second = self._marks(
            question, [part for p in pair for part in (f"{subject(p)}:", p.lead_in, p)], context
        )
        if first[0] and first[1] > second[1]:
            return replace(candidate, passage=candidate.via, via=candidate.passage, mark=first[0])
        return replace(candidate, mark=second[0])

    def disagree(self, question: Question, best: Candidate, rival: Candidate, context: ReaderContext) -> bool:
        """They make the same point if one, given the other's answer, follows from the other."""
        if question.kind is Kind.YES_NO:
            is_close = rival.features["relevance"] >= best.features["relevance"] - self.rival_gap
            return is_close and {self._yes_or_no(question, side, context) for side in (best, rival)} == {"Yes", "No"}
        if not (best.mark and rival.mark and _answers_differ(question, best, rival)):
            return False
        pairs = [(flat(rival.passage.text), with_answer(best, rival.answer))]
        if rival.features["relevance"] >= best.features["relevance"] - self.rival_gap:
            pairs.append((flat(best.passage.text), with_answer(rival, best.answer)))
        return any(follows >= self.entailment_threshold for follows, _, _ in entailment(self.entail, pairs, context))

    def _by_relevance(self, question: Question, found: Sequence[Candidate], context: ReaderContext) -> list[Candidate]:
        logits = relevance(self.rerank, question.text, [framed(candidate.passage) for candidate in found], context)
        top, runner_up, *_ = sorted([*logits, _LOWEST_LOGIT, _LOWEST_LOGIT], reverse=True)
        ranked = []
        for candidate, logit in zip(found, logits, strict=True):
            shares = [
                (other.passage.block, math.exp((each - top) / 2)) for other, each in zip(found, logits, strict=True)
            ]
            in_block = math.fsum(share for block, share in shares if block is candidate.passage.block)
            features = {
                "relevance": logit / 10,
                "more_relevant": min(1, max(0, logit - runner_up) / 10),
                "less_relevant": (top - logit) / 10,
                "personal": float(question.is_personal),
                "block_relevance": math.log(in_block / math.fsum(share for _, share in shares)),
            }
            ranked.append(candidate.having(**features))
        if question.kind is not Kind.FACT:
            return sorted(ranked, key=lambda c: -c.features["relevance"] * 2 - c.features["block_relevance"])
        return sorted(ranked, key=lambda c: -c.features["relevance"])

    def _read(self, question: Question, candidate: Candidate, context: ReaderContext) -> Candidate:
        """Marks the short answer, if the model prefers one in this passage to none."""
        if question.kind is Kind.YES_NO:
            return candidate
        if candidate.features["less_relevant"] > self.rival_gap:
            return candidate.having(margin=_LOWEST_LOGIT / 10)
        passage = candidate.passage
        around = [other if other == passage else other.text for other in neighbours(passage, 2, 1)]
        heading = f"{passage.heading}:" if passage.heading else ""
        [(mark, margin)] = self._marks(question, [heading, passage.lead_in, *around], context)
        return replace(candidate, mark=None if _takes_passage(question, candidate) else mark).having(margin=margin)

    def _marks(
        self, question: Question, parts: Sequence[Passage | str], context: ReaderContext
    ) -> list[tuple[Excerpt | None, float]]:
        """Reads the parts as one text. For each passage among them, its best answer and that one's margin over none."""
        text, starts = "", {}
        for part in filter(None, parts):
            if isinstance(part, Passage):
                starts[part] = len(text)
            text += (re.sub(r"\s", " ", part.text) if isinstance(part, Passage) else flat(part)) + " "
        found = spans(self.extract, question.text, text.rstrip(), context)
        marks = []
        for passage, at in starts.items():
            inside = (span for span in found if at <= span[0] and span[1] <= at + len(passage.text))
            start, end, margin = next(inside, (at, at, _LOWEST_LOGIT))
            mark = _whole_words(passage, start - at, end - at) if margin > 0 else None
            marks.append((mark, max(margin, _LOWEST_LOGIT) / 10))
        return marks

    def _yes_or_no(self, question: Question, candidate: Candidate, context: ReaderContext) -> str | None:
        """None unless the passage, with no condition attached, implies the one and not the other."""
        text, sides = flat(f"{candidate.passage.lead_in} {candidate.passage.text}"), question.yes_and_no()
        if not sides or candidate.via or set(_CONDITION.findall(text.casefold())) - set(question.plain.split()):
            return None
        (yes, _, denied), (no, _, _) = entailment(self.entail, [(text, side) for side in sides], context)
        if yes >= self.entailment_threshold > no and not context.review(Proposal(sides[0], (candidate.passage,), yes)):
            return "Yes"
        says_no = no >= self.entailment_threshold and any(clause.negated for clause in clauses(text))
        other_value = (
            values_differ(question.text, text)
            and not Wording.of(NUMERAL.sub("", question.text), []).without(text).weights
        )
        return "No" if denied >= self.entailment_threshold and (says_no or other_value) else None


def _is_rule(question: Question, candidate: Candidate) -> bool:
    return question.is_personal or bool(_RULES.search(candidate.passage.text))


def _takes_passage(question: Question, candidate: Candidate) -> bool:
    """The extractive model learnt from an encyclopaedia, so on rules and policies its "no answer" counts for little."""
    return question.kind is Kind.YES_NO or (question.kind is Kind.DESCRIPTION and _is_rule(question, candidate))


def _answers_differ(question: Question, best: Candidate, rival: Candidate) -> bool:
    """Different values do. Different names do too, unless one document gives both, as it would in a list."""
    if (differ := values_differ(best.answer, rival.answer)) is not None:
        return differ
    are_names = best.answer[0].isupper() and rival.answer[0].isupper()
    apart = best.passage.document.source != rival.passage.document.source
    return are_names and apart and set(keys(best.answer, "en")).isdisjoint(keys(rival.answer, "en"))


def _whole_words(passage: Passage, start: int, end: int) -> Excerpt | None:
    text = passage.text
    while 0 < start < len(text) and text[start - 1 : start + 1].isalnum() and text[start].isascii():
        start -= 1
    while 0 < end < len(text) and text[end - 1 : end + 1].isalnum() and text[end].isascii():
        end += 1
    return passage.part(start, end) if any(map(str.isalnum, text[start:end])) else None
