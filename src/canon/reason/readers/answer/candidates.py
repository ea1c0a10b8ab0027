"""Passages that might answer a question, what is known for and against each, and how that adds up to a confidence."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from canon.index.contract import Hit
from canon.reason.readers.answer.overlap import Keywords, subject
from canon.reason.readers.answer.question import Question, Wanted
from canon.reason.readers.interface import Proposal, ReaderContext
from canon.reason.readers.pipeline import Answer, Sentences, Verdict, proposal
from canon.reason.readers.weights import Features
from canon.record.documents import BlockKind, Excerpt, Passage
from canon.text.markup import unmarked_span

_FAINT_SCORE = 10
"""Scores well below this, as in a folder of a few lines, give no passage much of a lead."""


@dataclass(frozen=True)
class Candidate:
    passage: Passage
    features: Features = field(default_factory=dict)
    mark: Excerpt | None = None
    """The short answer, if there is one."""
    via: Passage | None = None
    """The passage of another document that the answer builds on."""
    confidence: float = 0.0
    beside: tuple[Passage, ...] = ()
    """A neighbour that is quoted with it."""
    verdict: Verdict | None = None
    condition: str = ""
    items: tuple["Candidate", ...] = ()
    """Where the answer is a list that the passage introduces or belongs to."""

    @property
    def answer(self) -> str:
        return unmarked_span(self.passage.document.text, (self.mark or self.passage).span)

    def having(self, **features: float) -> Self:
        return replace(self, features=self.features | features)

    def reviewed(self, context: ReaderContext) -> Self:
        """A short answer that cuts a number in two or drops a "not" gives way to its whole passage."""
        if self.mark and context.review(replace(self.proposal(), statement=self.mark.text)):
            return replace(self, mark=None)
        return self

    def cited(self, shown: Sentences) -> Answer:
        earlier = (Answer(shown.add(self.via), self.confidence),) if self.via else ()
        sentences = shown.add(self.passage, *self.beside)
        return Answer(sentences, self.confidence, self.mark, self.verdict, self.condition, earlier)

    def proposal(self) -> Proposal:
        shown = Sentences()
        return proposal(self.cited(shown), shown)


def flat(text: str) -> str:
    return " ".join(text.split())


def passages(hits: Sequence[Hit]) -> dict[Passage, Hit]:
    """A heading or a question in the text answers nothing, so the passage after it stands in its place."""
    found: dict[int, tuple[Passage, Hit]] = {}
    for hit in hits:
        following = hit.passage.document.passages[hit.passage.number : hit.passage.number + 4]
        stating = (p for p in following if p.block.kind is not BlockKind.HEADING and not p.text.endswith(("?", "？")))
        passage = next(stating, hit.passage)
        found.setdefault(hash((passage.document.source, passage.number)), (passage, hit))
    return dict(found.values())


def neighbours(passage: Passage, before: int, after: int) -> Sequence[Passage]:
    """The passage, with some sentences of its own block on either side."""
    near = passage.document.passages[max(0, passage.number - before) : passage.number + after + 1]
    return [other for other in near if other.block is passage.block]


def framed(passage: Passage) -> str:
    """The passage as it has to be read: under its subject and after its lead-in."""
    return flat(f"{subject(passage)}: {passage.lead_in} {passage.text}").removeprefix(": ")


def measured(question: Question, hits: Sequence[Hit]) -> list[Candidate]:
    """A candidate for each hit, with the features that need no model."""
    found = passages(hits)
    wording = Keywords.of(question.topic, list(found))
    scores = sorted((hit.score for hit in found.values()), reverse=True)
    named = wording.within(" ".join(question.names))
    candidates = []
    for passage, hit in found.items():
        own = framed(passage)
        around = [other.text for other in neighbours(passage, 3, 2)]
        rival = scores[1 if hit.score == scores[0] else 0] if len(scores) > 1 else 0.0
        # A time need not be a value: "at dusk".
        lacks_value = bool(question.wanted) and not question.values_in(passage.text)
        features = {
            "lead": (hit.score - rival) / (scores[0] + _FAINT_SCORE),
            "covered": wording.share(own),
            "covered_nearby": wording.share(own, *around),
            "matched": math.log1p(wording.total - wording.without(own).total),
            "stray_word": float(len(wording.weights) - len(wording.without(own).weights) <= 1 <= wording.unknown),
            "unknown_share": wording.unknown / max(1, len(wording.weights)),
            "missing_names": math.log1p(named.without(own, *around).total),
            "lacks_value": float(lacks_value and not (question.wanted is Wanted.TIME and wording.share(own) == 1)),
        }
        candidates.append(Candidate(passage, features))
    return candidates


def marked(question: Question, candidate: Candidate) -> Candidate:
    """The short answer is the passage's one value of the wanted kind, if it has just one."""
    match question.values_in(candidate.passage.text):
        case [value]:
            return replace(candidate, mark=candidate.passage.part(value.start, value.end))
    return candidate
