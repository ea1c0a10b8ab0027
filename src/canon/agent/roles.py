"""The roles. Each works on the draft and reports; what happens next is not theirs to say."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from canon.agent import summarizer
from canon.agent.config import MOST_BY_MODEL, MOST_BY_WORDS, PipelineConfig
from canon.agent.convergence import Verdict
from canon.agent.disputes import differ
from canon.agent.draft import Draft, Sentence, TopicDraft, quoted
from canon.agent.lifecycle import Role
from canon.agent.questions import answers_on
from canon.agent.selection import WeighedPassage, place, ranked, weigh_document, weigh_passages
from canon.agent.topics import topics
from canon.core.records import Json
from canon.reason.readers.interface import ReaderContext
from canon.reason.steps.scope import in_scope
from canon.record.citations import locate

_HITS_EACH = 15
_RERANKER_IS_SURE = 2.0
"""A logit. Above it a sentence bears on a topic even if it lacks the topic's words."""
_COMPARED = 400
_SIDES = 4


@dataclass(frozen=True)
class RoleReport:
    output: dict[str, Json]
    """Like a receipt, it quotes no document."""
    scores: dict[str, float] = field(default_factory=dict)
    verdict: Verdict | None = None


def plan(draft: Draft, config: PipelineConfig, context: ReaderContext) -> RoleReport:
    """A search for each topic of the goal; in a later round, wider ones for the gaps."""
    if not draft.parts:
        found = topics(draft.goal)
        draft.parts = [TopicDraft(topic, max(config.max_sentences // len(found), 1), topic.queries) for topic in found]
    for part in draft.parts:
        if part.searched and (queries := part.wider_queries(config)):
            part.planned, part.widened = queries, True
    return RoleReport({"searches": [{"topic": part.topic.title, "queries": part.planned} for part in draft.parts]})


def read(draft: Draft, config: PipelineConfig, context: ReaderContext) -> RoleReport:
    for part in (part for part in draft.parts if part.planned):
        part.hits += [hit for query in part.planned for hit in context.search(query)]
        before = [(place(candidate.passage), candidate.bears) for candidate in part.candidates]
        if part.topic.subject:
            _ask_each_document(part, config, context)
            part.candidates = _candidates(part, config)
        else:
            documents = {hit.passage.document.source: hit.passage.document for hit in part.hits}.values()
            part.candidates = ranked(found for each in documents for found in weigh_document(each, part.topic))
        part.searched, part.planned = part.searched + part.planned, []
        part.unwritten = sorted(before) != sorted((place(found.passage), found.bears) for found in part.candidates)
    bearing = [sum(candidate.bears for candidate in part.candidates) for part in draft.parts]
    return RoleReport({"retrieved": [len(part.hits) for part in draft.parts], "bearing": bearing})


def summarize(draft: Draft, config: PipelineConfig, context: ReaderContext) -> RoleReport:
    repaired = []
    for part in draft.parts:
        if config.chat and part.struck:
            repaired.append(part.topic.title)
            summarizer.repair(part, draft, config.chat, config, context)
        elif config.chat and part.unwritten:
            summarizer.compose(part, draft, config.chat, config, context)
        elif part.unwritten:
            part.extract()
        part.unwritten = False
    return RoleReport({"sentences": [_evidence(sentence) for sentence in draft.sentences], "repaired": repaired})


def criticize(draft: Draft, config: PipelineConfig, context: ReaderContext) -> RoleReport:
    """What the draft leaves out: words of the goal, and sources that say otherwise. Two contracts may well differ."""
    disputed: set[tuple[str, int]] = set()
    for part in draft.parts:
        part.disputes = []
        others = [candidate.passage for candidate in part.others[:_COMPARED]]
        for passage in (passage for sentence in part.sentences for passage in sentence.passages):
            sides = [passage, *(other for other in others if place(other) not in disputed and differ(passage, other))]
            if len(sides) > 1 and place(passage) not in disputed:
                part.disputes.append([quoted(side) for side in sides[:_SIDES]])
                disputed.update(map(place, sides))
    gaps = [{"topic": part.topic.title, "missing": part.missing} for part in draft.parts if part.coverage < 1]
    coverage = sum(part.coverage for part in draft.parts) / len(draft.parts)
    disputes = [[_evidence(side) for side in sides] for part in draft.parts for sides in part.disputes]
    return RoleReport({"gaps": gaps, "disagreements": disputes}, {"coverage": round(coverage, 4)})


def judge(draft: Draft, config: PipelineConfig, context: ReaderContext) -> RoleReport:
    """Is the work complete? A gap that no further search could fill is an open point, and no fault."""
    settled = [part.coverage if part.wider_queries(config) else 1 for part in draft.parts]
    quality, threshold = round(sum(settled) / len(settled), 4), config.pipeline.parameters.quality_threshold
    verdict = Verdict.PASS if quality >= threshold else Verdict.VETO
    return RoleReport({"threshold": threshold}, {"quality": quality}, verdict)


def verify(draft: Draft, config: PipelineConfig, context: ReaderContext) -> RoleReport:
    """Strike every sentence that its evidence does not bear out, whatever the judge thought."""
    struck = []
    for part in draft.parts:
        for sentence in list(part.sentences):
            if findings := context.review(sentence.proposal):
                part.sentences.remove(sentence)
                draft.withdrawn.append(sentence.proposal)
                draft.dropped += 1
                struck.append({"evidence": _evidence(sentence), "findings": [found.to_json() for found in findings]})
                if sentence.written is not None:
                    part.struck[sentence.written] = findings
    standing = len(draft.sentences)
    support = round(standing / (standing + draft.dropped), 4) if draft.dropped else 1
    verdict = Verdict.PASS if support else Verdict.VETO
    return RoleReport({"verified": standing, "struck": struck}, {"support": support}, verdict)


Act = Callable[[Draft, PipelineConfig, ReaderContext], RoleReport]
ROLES: dict[Role, Act] = {
    Role.PLANNER: plan,
    Role.READER: read,
    Role.SUMMARIZER: summarize,
    Role.CRITIQUE: criticize,
    Role.JUDGE: judge,
    Role.VERIFIER: verify,
}


def _ask_each_document(part: TopicDraft, config: PipelineConfig, context: ReaderContext) -> None:
    """A contract gets a search of its own too, so that none is crowded out by the others."""
    if not part.searched and config.question_reader:
        everything, most = in_scope(context), MOST_BY_WORDS if config.reader == "lexical" else MOST_BY_MODEL
        found_in = list(dict.fromkeys(hit.passage.document.source for hit in part.hits))
        sources = everything if len(everything) <= most else found_in[:most]
        part.answers = answers_on(part.topic, config.question_reader, sources, context)
        part.unread = len(everything) - len(sources)
    for source in part.contracts:
        own = replace(context, scope=source, contract=context.contract.by_words().but(top_k=_HITS_EACH))
        part.hits += [hit for query in part.planned for hit in own.search(query)]


def _candidates(part: TopicDraft, config: PipelineConfig) -> list[WeighedPassage]:
    """The reader's answers lead, and what the reranker is sure of bears on the topic whatever its words."""
    answered = {passage for answer in part.answers.values() for passage in answer.passages}
    meant = {hit.passage for hit in part.hits if (config.retrieval.logit_of(hit) or 0) > _RERANKER_IS_SURE}
    found = weigh_passages([*(hit.passage for hit in part.hits), *answered], part.topic, widened=part.widened)
    best = max((one.score for one in found), default=1)
    return ranked(
        replace(one, score=best, held=frozenset(part.topic.subject), bears=True)
        if one.passage in answered
        else replace(one, bears=one.bears or one.passage in meant)
        for one in found
    )


def _evidence(sentence: Sentence) -> list[str]:
    return [locate(quote).id for quote in sentence.proposal.quotes]
