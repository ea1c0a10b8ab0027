"""A chat model's sentences for a brief."""

from dataclasses import replace

from canon.agent.config import PipelineConfig
from canon.agent.draft import Draft, Sentence, TopicDraft, quoted
from canon.agent.selection import place
from canon.models.chat.model import ChatModel
from canon.reason.readers.chat.prompt import TEXT, ModelReply, ShownPassages, reply_schema, sent_back
from canon.reason.readers.chat.wording import weigh
from canon.reason.readers.interface import Proposal, ReaderContext

_QUOTES = 3
_TOKENS_EACH = 200
"""Added to the reply's limit for each contract that gets a sentence beyond the quota."""


def compose(part: TopicDraft, draft: Draft, chat: ChatModel, config: PipelineConfig, context: ReaderContext) -> None:
    """The model also sees near misses, since it can tell better than a word count whether they bear on the topic."""
    best = part.chosen(2 * part.quota)
    quota = max(part.quota, len({passage.document.source for passage in best}.intersection(part.contracts)))
    near = [found.passage for found in part.candidates if not found.bears][: max(part.quota - len(best), 0)]
    offer = ShownPassages.around(item for passage in best + near for item in quoted(passage).passages)
    task = {"goal": draft.goal, "topic": part.topic.label or "the documents as a whole", "max_sentences": quota}
    prompt = offer.prompt(config.writing.instructions, reply_schema({"statement": TEXT}, quota, _QUOTES), **task)
    if not config.model_metadata:
        chat = chat.but(max_tokens=chat.max_tokens + _TOKENS_EACH * (quota - part.quota))
    reply = chat.complete(prompt, ModelReply, context)
    reply.claims = reply.claims[:quota]
    part.sentences, part.conversation, part.struck = _sentences(reply, offer, draft, config), (offer, prompt, reply), {}


def repair(part: TopicDraft, draft: Draft, chat: ChatModel, config: PipelineConfig, context: ReaderContext) -> None:
    """Send the struck sentences back, once. Under the hybrid strategy, one that fails again gives way to its quote."""
    assert part.conversation
    offer, prompt, reply = part.conversation
    findings = [part.struck.get(number, ()) for number in range(len(reply.claims))]
    again = chat.complete(sent_back(prompt, reply, findings, config.writing.repair_request), ModelReply, context)
    standing = {sentence.proposal.statement for sentence in part.sentences}
    attempts = [new for new in _sentences(again, offer, draft, config) if new.proposal.statement not in standing]
    for attempt in attempts[: len(part.struck)]:
        mended = [replace(attempt, written=None)]
        if context.review(attempt.proposal):
            draft.withdrawn.append(attempt.proposal)
            mended = [quoted(passage) for passage in attempt.passages[:1] if config.strategy == "hybrid"]
        part.sentences += mended
        draft.dropped -= len(mended)
    part.conversation, part.struck = None, {}


def _sentences(reply: ModelReply, offer: ShownPassages, draft: Draft, config: PipelineConfig) -> list[Sentence]:
    limits = config.writing.min_quoted_words, config.writing.max_own_words
    sentences = []
    for number, said in enumerate(reply.claims):
        quotes, defects = offer.anchor(said)
        statement = " ".join(said.statement.split())
        wording = weigh(statement, quotes, draft.goal, *limits)
        proposal = Proposal(statement, quotes, wording.held, defects=defects + wording.findings)
        sentence = Sentence(proposal, written=number, is_reworded=True)
        if config.strategy == "extractive" and quotes and not defects:
            sentence = quoted(sentence.passages[0])
        sentences.append(sentence)
    return list({(s.proposal.statement, *map(place, s.passages)): s for s in sentences}.values())
