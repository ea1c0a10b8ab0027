"""The brief while the roles work on it."""

import re
from dataclasses import dataclass, field

from canon.agent.config import PipelineConfig
from canon.agent.questions import Answers
from canon.agent.selection import WeighedPassage, lead_ins, place, related
from canon.agent.topics import Topic
from canon.index.contract import Hit
from canon.models.chat.wire import Prompt
from canon.reason.readers.chat.prompt import ModelReply, ShownPassages
from canon.reason.readers.chat.quote_matching import sentences_around
from canon.reason.readers.interface import Proposal
from canon.record.claims import Finding
from canon.record.documents import Excerpt, Passage
from canon.text.quantities import NUMERAL

_MARKUP = re.compile(r"\[([^\[\]]+)\]\([^()\s]*\)|\*\*|\b_(?=[^\W_])|(?<=[^\s_])_\b|^\| | \|$")
"""Links, emphasis and the outer bars of a table row, in Markdown."""


@dataclass(frozen=True)
class Sentence:
    proposal: Proposal
    lead_ins: tuple[Proposal, ...] = ()
    """What a quoted list item or table row completes. Each is a line of the brief, above it."""
    written: int | None = None
    """Its place in the chat model's reply, unless it is a quote."""

    @property
    def passages(self) -> list[Passage]:
        return [passage for quote in self.proposal.quotes for passage in sentences_around(quote)]


def quoted(passage: Passage) -> Sentence:
    return Sentence(_verbatim(Excerpt(passage.document, passage.span)), tuple(map(_verbatim, lead_ins(passage))))


def _verbatim(excerpt: Excerpt) -> Proposal:
    text = " ".join(excerpt.text.split())
    plain = _MARKUP.sub(r"\1", text) if excerpt.document.source.lower().endswith(".md") else text
    return Proposal(plain if set(NUMERAL.findall(plain)) <= set(NUMERAL.findall(text)) else text, (excerpt,), 1.0)


@dataclass
class TopicDraft:
    """The work on one topic."""

    topic: Topic
    quota: int
    planned: list[str] = field(default_factory=list)
    searched: list[str] = field(default_factory=list)
    widened: bool = False
    """Related words count as the topic's own."""
    hits: list[Hit] = field(default_factory=list)
    answers: Answers | None = None
    """None until the reader has been asked."""
    candidates: list[WeighedPassage] = field(default_factory=list)
    unwritten: bool = False
    """The reader has found something that the summarizer has not seen."""
    sentences: list[Sentence] = field(default_factory=list)
    conversation: tuple[ShownPassages, Prompt, ModelReply] | None = None
    """With the chat model, until its one repair has been asked for."""
    struck: dict[int, tuple[Finding, ...]] = field(default_factory=dict)
    """What the verifier found wrong with the claims of that conversation."""

    @property
    def clauses(self) -> list[Passage]:
        """Each contract's own, where the topic is a kind of clause. The brief leaves none of them out."""
        return self.answers.passages if self.answers and self.answers.is_clause else []

    @property
    def missing(self) -> list[str]:
        """The topic's words that nothing cited holds."""
        cited = {place(passage) for sentence in self.sentences for passage in sentence.passages}
        held = {word for found in self.candidates if place(found.passage) in cited for word in found.held}
        return [word for word in self.topic.subject if word not in held]

    @property
    def coverage(self) -> float:
        return 1 - len(self.missing) / max(len(self.topic.subject), 1) if self.sentences else 0

    def wider_queries(self, config: PipelineConfig) -> list[str]:
        """The searches that the feedback rules still call for: each missing word, with its related words."""
        rules = config.pipeline.feedback_rules
        wanted = (
            self.coverage < rules.critique.retry_threshold if self.sentences else rules.summarization.retry_on_empty
        )
        if self.widened or not (wanted and config.pipeline.policy.retry_allowed):
            return []
        queries = (" ".join(dict.fromkeys([word, *related(word)])) for word in self.missing)
        return [query for query in queries if query not in self.searched]


@dataclass
class Draft:
    goal: str
    parts: list[TopicDraft] = field(default_factory=list)
    disputes: list[list[Sentence]] = field(default_factory=list)
    withdrawn: list[Proposal] = field(default_factory=list)
    """Every sentence that failed verification."""
    dropped: int = 0
    """How many of those were not repaired."""

    @property
    def sentences(self) -> list[Sentence]:
        return [sentence for part in self.parts for sentence in part.sentences]

    @property
    def confidence(self) -> float:
        """The share of the goal's words that the brief covers, times the share of its sentences that held."""
        standing = len(self.sentences)
        coverage = sum(part.coverage for part in self.parts) / max(len(self.parts), 1)
        return round(coverage * standing / max(standing + self.dropped, 1), 4)
