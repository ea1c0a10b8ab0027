"""Checks a statement with small local models: rank the passages, then ask what the best few entail."""

from collections.abc import Sequence

from canon.core.calls import Call, Tool
from canon.core.progress import Progress
from canon.core.records import Json
from canon.index.contract import Contract
from canon.providers.catalog import ENTAIL, RERANK, Model
from canon.reason.readers.verdicts import Opinion, verdict
from canon.reason.reading import Desk, Reader, Reading, Stance


class LocalChecker(Reader):
    retrieval: Contract = Contract(top_k=16)
    rerank: Model = RERANK
    entail: Model = ENTAIL
    candidates: int = 2
    threshold: float = 0.9

    def tools(self) -> tuple[Tool, ...]:
        return self.rerank.tool("rerank"), self.entail.tool("entail")

    def prepare(self, progress: Progress) -> None:
        from canon.providers.hub import pull

        pull(self.rerank, progress)
        pull(self.entail, progress)

    def read(self, question: str, desk: Desk) -> Reading:
        passages = [hit.passage for hit in desk.search(question)]
        texts = [" ".join(f"{passage.lead_in} {passage.text}".split()) for passage in passages]
        relevance = self._relevance(question, texts, desk)
        order = sorted(range(len(texts)), key=lambda place: -relevance[place])
        best = [place for place in order[: self.candidates] if relevance[place] > 0]
        odds = self._entailment(question, [texts[place] for place in best], desk)
        opinions = [
            Opinion(passages[place], stance, confidence)
            for place, (entailed, _, contradicted) in zip(best, odds, strict=True)
            for stance, confidence in ((Stance.ASSERTS, entailed), (Stance.DENIES, contradicted))
        ]
        floor = self.threshold if self.min_confidence is None else self.min_confidence
        return verdict(question, opinions, floor, [passages[place] for place in order], desk)

    def _relevance(self, statement: str, texts: Sequence[str], desk: Desk) -> list[float]:
        def act() -> Json:
            from canon.providers.local import rerank

            return [round(score, 3) for score in rerank(self.rerank, statement, texts)]

        return list(desk.call(Call(self.rerank.tool("rerank"), [statement, texts], {"texts": len(texts)}), act))

    def _entailment(self, statement: str, texts: Sequence[str], desk: Desk) -> list[list[float]]:
        def act() -> Json:
            from canon.providers.local import entail

            return [[round(p, 5) for p in row] for row in entail(self.entail, [(text, statement) for text in texts])]

        return list(desk.call(Call(self.entail.tool("entail"), [statement, texts], {"texts": len(texts)}), act))
