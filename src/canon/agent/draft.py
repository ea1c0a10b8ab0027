"""The brief while the roles work on it."""

import re
from dataclasses import dataclass, field, replace

from canon.agent.config import PipelineConfig
from canon.agent.questions import Answer
from canon.agent.selection import WeighedPassage, lead_ins, place, select
from canon.agent.topics import Topic, related
from canon.index.contract import Hit
from canon.models.chat.wire import Prompt
from canon.reason.readers.chat.prompt import ModelReply, ShownPassages
from canon.reason.readers.chat.quote_matching import sentences_around
from canon.reason.readers.interface import Proposal
from canon.record.claims import Finding
from canon.record.documents import Excerpt, Passage
from canon.text.quantities import NUMERAL
from canon.text.words import words

_MARKUP = re.compile(r"\[([^\[\]]+)\]\([^()\s]*\)|\*\*|\b_(?=[^\W_])|(?<=[^\s_])_\b|^\| | \|$")
"""Links, emphasis and the outer bars of a table row, in Markdown."""
_MOST_ITEMS = 30
_SENTENCES_EACH = 4
"""For each contract and topic."""


@dataclass(frozen=True)
class Sentence:
    proposal: Proposal
    lead_ins: tuple[Proposal, ...] = ()
    """What a quoted list item or table row completes. Each is a line of the brief, above it."""
    written: int | None = None
    """Its place in the chat model's reply, while it may still be sent back."""
    is_reworded: bool = False

    @property
    def passages(self) -> list[Passage]:
        return [passage for quote in self.proposal.quotes for passage in sentences_around(quote)]


def quoted(passage: Passage) -> Sentence:
    """Words that introduce a list say nothing without it, so they are quoted with its items."""
    following = passage.document.passages[passage.number + 1 : passage.number + 1 + _MOST_ITEMS]
    end = max(one.span[1] for one in (passage, *following) if one is passage or passage.span in one.block.lead_in)
    whole = Excerpt(passage.document, (passage.span[0], end))
    return Sentence(_verbatim(whole), tuple(map(_verbatim, lead_ins(passage))))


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
    answers: dict[str, Answer] = field(default_factory=dict)
    """By source."""
    unread: int = 0
    """How many documents in scope the reader was not asked about."""
    candidates: list[WeighedPassage] = field(default_factory=list)
    unwritten: bool = False
    """The reader has found something that the summarizer has not seen."""
    sentences: list[Sentence] = field(default_factory=list)
    conversation: tuple[ShownPassages, Prompt, ModelReply] | None = None
    """With the chat model, until its one repair has been asked for."""
    struck: dict[int, tuple[Finding, ...]] = field(default_factory=dict)
    """What the verifier found wrong with the claims of that conversation."""
    disputes: list[list[Sentence]] = field(default_factory=list)

    @property
    def contracts(self) -> list[str]:
        """Each gets a result of its own. A few among many other documents are taken together with those."""
        found = [source for source, answer in self.answers.items() if answer.is_contract]
        return found if 2 * len(found) >= len(self.answers) else []

    @property
    def others(self) -> list[WeighedPassage]:
        """What bears on the topic in the documents that are no contracts."""
        contracts = set(self.contracts)
        return [found for found in self.candidates if found.bears and found.passage.document.source not in contracts]

    def chosen(self, count: int) -> list[Passage]:
        """Each contract's own clause, and the best `count` of the other documents."""
        contracts = self.contracts
        each = max(min(count, _SENTENCES_EACH), count // max(len(contracts), 1))
        return [
            *(passage for source in contracts for passage in self._clause(source, each)),
            *select(self.others, count),
        ]

    def extract(self) -> None:
        """The documents' own sentences. An item that is quoted with its list is not quoted again."""
        sentences = [self._marked(quoted(passage)) for passage in self.chosen(self.quota)]
        listed = {place(item) for sentence in sentences for item in sentence.passages[1:]}
        self.sentences = [sentence for sentence in sentences if place(sentence.passages[0]) not in listed]

    def _clause(self, source: str, count: int) -> list[Passage]:
        """What the reader found, then what is on point. Failing both, what has the topic's words."""
        answer, cues = self.answers[source], self.topic.cues
        if answer.is_clause and answer.is_sure and answer.passages:
            return answer.passages
        least = len(self.topic.subject) if answer.is_clause else 0
        own = [found for found in self.candidates if found.passage.document.source == source]
        own = [found for found in own if found.bears and len(found.held) >= least]
        rest = [found for found in own if found.is_on_point]
        if not (rest or answer.passages):
            rest = [found for found in own if not cues or not cues.isdisjoint(words(found.passage.text))]
        rest = [found for found in rest if found.passage not in answer.passages]
        return [*answer.passages, *select(rest, count - len(answer.passages))]

    def _marked(self, sentence: Sentence) -> Sentence:
        """With the reader's short answer, if it holds that."""
        [quote] = sentence.proposal.quotes
        answer = self.answers.get(quote.document.source)
        main = answer.short_answer if answer else None
        if not (main and main.mark and quote.span[0] <= main.mark.span[0] and main.mark.span[1] <= quote.span[1]):
            return sentence
        return replace(sentence, proposal=replace(sentence.proposal, mark=main.mark, value=main.value))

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
