"""Answers with small local models: one ranks the passages, one finds the answer in them, one weighs yes and no."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from types import ModuleType

from pydantic import Field

from canon.core.calls import Call, Tool
from canon.core.progress import Progress
from canon.core.records import Json
from canon.index.contract import Contract
from canon.ingest.document import Passage
from canon.providers.catalog import ENTAIL, READ, RERANK, Model
from canon.providers.hub import pull
from canon.reason.readers.answering.bridges import second_steps
from canon.reason.readers.answering.candidates import Candidate, Scale, flat, framed, measured, neighbours, subject
from canon.reason.readers.answering.extractive import ExtractiveReader
from canon.reason.readers.answering.overlap import Wording
from canon.reason.readers.answering.question import Kind, Question
from canon.reason.reading import Desk


class LocalReader(ExtractiveReader):
    retrieval: Contract = Contract(top_k=20)
    rerank_model: Model = RERANK
    read_model: Model = READ
    entail_model: Model = ENTAIL
    fact_hits: int = Field(default=8, ge=1)
    passages_read: int = Field(default=3, ge=1)
    fact: Scale = Scale(threshold=0.5, bias=-2, weights={"relevance": 3, "margin": 3})
    passage: Scale = Scale(threshold=0.3, bias=0, weights={"relevance": 4})
    two_step: Scale = Scale(threshold=0.5, bias=-8, weights={"covered": 5, "names_second": 2, "second_asked": 2})

    def tools(self) -> tuple[Tool, ...]:
        return (*super().tools(), *(model.tool(role) for role, model in self._models().items()))

    def prepare(self, progress: Progress) -> None:
        for model in self._models().values():
            pull(model, progress)

    def candidates(self, question: Question, desk: Desk) -> list[Candidate]:
        count = self.fact_hits if question.kind is Kind.FACT else self.retrieval.top_k
        hits = desk.search(question.query, count)
        if len(hits) < min(count, self.fact_hits):
            hits += [replace(hit, score=1e-6) for hit in desk.search("", count - len(hits))]
        wording = Wording.of(question.topic, [hit.passage for hit in hits])
        found = measured(question, wording, hits)
        if not found:
            return []
        scores = self._rerank(question, [_in_context(c.passage) for c in found], desk)
        order = sorted(range(len(found)), key=lambda at: -scores[at])
        ranked = [
            found[at].having(
                relevance=scores[at] / 10,
                relevance_lead=(scores[at] - max(scores[:at] + scores[at + 1 :], default=-11)) / 10,
            )
            for at in order
        ]
        read = ranked[: self.passages_read]
        if question.kind is not Kind.YES_NO:
            read = [self._extracted(question, candidate, desk) for candidate in read]
        known = [candidate.passage for candidate in ranked]
        steps = second_steps(question, wording, ranked[0].passage, known, desk, self.fact_hits)
        return read + steps

    def scale(self, question: Question, candidate: Candidate) -> str:
        return "two_step" if candidate.via else "fact" if question.kind is Kind.FACT else "passage"

    def disagree(self, question: Question, best: Candidate, rival: Candidate, desk: Desk) -> bool:
        return False

    def _models(self) -> dict[str, Model]:
        return {"rerank": self.rerank_model, "read": self.read_model, "entail": self.entail_model}

    def _run(self, role: str, request: Json, desk: Desk, act: Callable[[ModuleType, Model], Json]) -> Json:
        model = self._models()[role]

        def load_and_act() -> Json:
            from canon.providers import local

            return act(local, model)

        return desk.call(Call(model.tool(role), request), load_and_act)

    def _rerank(self, question: Question, texts: Sequence[str], desk: Desk) -> list[float]:
        return self._run(
            "rerank",
            [question.text, texts],
            desk,
            lambda local, model: [round(s, 3) for s in local.rerank(model, question.text, texts)],
        )

    def _extracted(self, question: Question, candidate: Candidate, desk: Desk) -> Candidate:
        passage = candidate.passage
        before = [p.text for p in neighbours(passage, 1, 0)[:-1]]
        opening = flat(" ".join([f"{subject(passage)}:", passage.lead_in, *before])) + " "
        text = opening + re.sub(r"\s", " ", passage.text)

        def act(local: ModuleType, model: Model) -> Json:
            found = local.read(model, question.text, text, 5)
            return [[a.start, a.end, round(a.score - found.no_answer, 3)] for a in found.answers]

        spans = self._run("read", [question.text, text], desk, act)
        inside = [span for span in spans if span[0] >= len(opening)]
        if not inside:
            return candidate.having(margin=-1.5)
        start, end, margin = inside[0]
        mark = passage.part(start - len(opening), end - len(opening)) if margin > 0 else None
        return replace(candidate, mark=mark).having(
            margin=max(margin, -15) / 10, answer_elsewhere=(spans[0][2] - margin) / 10
        )


def _in_context(passage: Passage) -> str:
    return framed(passage)
