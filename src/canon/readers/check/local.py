"""Checks a statement with small local models: rank the passages, ask what the best few entail, weigh the signals."""

from collections.abc import Sequence

from pydantic import Field

from canon.core.calls import Tool
from canon.core.progress import Progress
from canon.index.contract import Contract, Hit
from canon.models.local.catalog import RERANK, VERIFY, Model
from canon.readers.check.features import Candidate, Odds, Signals, measure
from canon.readers.check.near_verbatim import restatement
from canon.readers.check.premise import premise
from canon.readers.check.verdicts import Opinion, verdict
from canon.readers.interface import Reader, ReaderContext, Reading, Stance
from canon.readers.model_calls import entailment, relevance
from canon.text.negation import opposed
from canon.text.quantities import Match, Quantity, compare, values


class LocalChecker(Reader):
    """The weights come from benchmarks/calibrate_verdicts.py, and hold only for these models and settings."""

    retrieval: Contract = Contract(top_k=16)
    rerank: Model = RERANK
    entail: Model = VERIFY
    candidates: int = Field(default=3, ge=1, le=50)
    """How many passages the entailment model reads; and up to as many again that restate the statement."""
    retrieval_weight: float = 5
    """What the best retrieval score adds to the reranker's logit. The others add in proportion."""
    support: Signals = Signals(
        bias=-1.87,
        alone=0.22,
        together=0.23,
        against=0.04,
        undecided=0.06,
        restated=4.79,
        relevance=0.07,
        rank=-0.79,
        behind=-0.17,
        coverage=1.82,
        company=1.24,
        late=0.17,
        asks=-4.64,
        negative=-1.02,
        reversed=-0.02,
    )
    denial: Signals = Signals(
        bias=-3.55,
        alone=0.25,
        together=0.24,
        against=-0.02,
        undecided=0.16,
        restated=4.96,
        relevance=0.09,
        rank=-0.71,
        behind=-0.2,
        coverage=1.01,
        company=1.47,
        late=0.68,
        asks=-1.52,
        negative=-1.18,
        reversed=1.13,
    )
    threshold: float = Field(default=0.47, ge=0, le=1)
    dissent_probability: float = Field(default=0.97, ge=0, le=1)
    """The least probability of its stance, and then the least relevance, for the second side of a conflict."""
    dissent_relevance: float = -2.5

    def tools(self) -> tuple[Tool, ...]:
        return self.rerank.tool("rerank"), self.entail.tool("entail")

    def prepare(self, progress: Progress) -> None:
        from canon.models.local.hub import pull

        pull(self.rerank, progress)
        pull(self.entail, progress)

    def read(self, question: str, context: ReaderContext) -> Reading:
        hits = context.search(question)
        passages = [hit.passage for hit in hits]
        candidates = self.shortlist(question, hits, context)
        opinions = []
        for candidate in candidates:
            for stance, weights in ((Stance.ASSERTS, self.support), (Stance.DENIES, self.denial)):
                if _is_open(question, candidate, stance):
                    confidence = measure(question, candidate, stance, passages).confidence(weights)
                    dissent = self._dissent(candidate, stance, confidence, (question, candidates[0].passage.text))
                    opinions.append(Opinion(candidate.passage, stance, confidence, dissent))
        floor = self.threshold if self.min_confidence is None else self.min_confidence
        return verdict(question, opinions, floor, [candidate.passage for candidate in candidates], context)

    def shortlist(self, statement: str, hits: Sequence[Hit], context: ReaderContext) -> list[Candidate]:
        """The passages worth weighing, best first. Of several with the same text, the first stands for all."""
        if not hits:
            return []
        distinct: dict[str, Hit] = {}
        for hit in hits:
            distinct.setdefault(premise([hit.passage]), hit)
        logits = dict(zip(distinct, relevance(self.rerank, statement, list(distinct), context), strict=True))
        scores = {
            text: logits[text] + self.retrieval_weight * hit.score / hits[0].score for text, hit in distinct.items()
        }
        restated = {text: restatement(statement, hit.passage) for text, hit in distinct.items()}
        ranked = sorted(scores, key=lambda text: -scores[text])
        best = ranked[: self.candidates]
        chosen = best + [text for text in ranked[self.candidates :] if restated[text]][: self.candidates]

        leading = [text for text in best if distinct[text].passage.document is distinct[best[0]].passage.document]
        joint = premise((distinct[text].passage for text in leading), titled=True)
        texts = list(dict.fromkeys([*chosen, joint]))
        rows = entailment(self.entail, [(text, statement) for text in texts], context)
        odds = {text: Odds(*row) for text, row in zip(texts, rows, strict=True)}
        return [
            Candidate(
                passage=distinct[text].passage,
                rank=rank,
                relevance=logits[text],
                behind=scores[best[0]] - scores[text],
                alone=odds[text],
                together=odds[joint if text in leading else text],
                restated=restated[text],
            )
            for rank, text in enumerate(chosen)
        ]

    def _dissent(self, candidate: Candidate, stance: Stance, confidence: float, said: Sequence[str]) -> float:
        """A second side ranks low by its nature, so a plain difference in a value or in negation makes up for that."""
        if candidate.restated:
            return confidence
        probability = candidate.alone.of(stance)
        if probability < self.dissent_probability or candidate.relevance < self.dissent_relevance:
            return 0
        clashes = any(_clash(text, candidate.passage.text) for text in said)
        return probability if clashes or confidence >= self.threshold else 0


def _is_open(statement: str, candidate: Candidate, stance: Stance) -> bool:
    """Whatever a model says, the same words outrank it, and a month does not contradict 30 days."""
    if candidate.restated:
        return candidate.restated.stance is stance
    matches = _matches(statement, candidate.passage.text)
    return stance is Stance.ASSERTS or Match.CLOSE not in matches or Match.DIFFERENT in matches


def _clash(one: str, other: str) -> bool:
    return _matches(one, other) - {Match.UNRELATED} == {Match.DIFFERENT} or opposed(one, [other])


def _matches(one: str, other: str) -> set[Match]:
    return {compare(a, b) for a in values(one) for b in values(other) if isinstance(a, Quantity)}
