"""The roles. Each works on the draft and reports; what happens next is not theirs to say."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from canon.agent import summarizer
from canon.agent.config import PipelineConfig
from canon.agent.convergence import Verdict
from canon.agent.disputes import differ
from canon.agent.draft import Draft, Sentence, TopicDraft, quoted
from canon.agent.lifecycle import Role
from canon.agent.questions import Answers, answers_on
from canon.agent.selection import WeighedPassage, is_statement, place, ranked, weigh_document, weigh_hits
from canon.agent.topics import topics
from canon.core.records import Json
from canon.models.local.catalog import Model
from canon.reason.readers.interface import ReaderContext
from canon.reason.readers.model_calls import relevance
from canon.record.citations import locate

_RERANKED = 30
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
        part.searched, part.planned = part.searched + part.planned, []
        before = [(place(candidate.passage), candidate.bears) for candidate in part.candidates]
        if part.topic.subject:
            part.candidates = weigh_hits(part.hits, part.topic, widened=part.widened)
            if config.reader == "local" and part.candidates:
                part.candidates = _reranked(part, config.rerank, context)
            if part.answers is None and config.question_reader:
                sources = list(dict.fromkeys(hit.passage.document.source for hit in part.hits))
                part.answers = answers_on(part.topic, config.question_reader, sources, context)
            part.candidates = _with_answers(part, part.answers or Answers())
        else:
            documents = {hit.passage.document.source: hit.passage.document for hit in part.hits}.values()
            part.candidates = ranked(found for each in documents for found in weigh_document(each, part.topic))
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
            summarizer.extract(part)
        part.unwritten = False
    return RoleReport({"sentences": [_evidence(sentence) for sentence in draft.sentences], "repaired": repaired})


def criticize(draft: Draft, config: PipelineConfig, context: ReaderContext) -> RoleReport:
    """What the draft leaves out: words of the goal, and sources that say otherwise."""
    draft.disputes = []
    disputed: set[tuple[str, int]] = set()
    for part in draft.parts:
        others = [candidate.passage for candidate in part.candidates if candidate.bears][:_COMPARED]
        for passage in (passage for sentence in part.sentences for passage in sentence.passages):
            sides = [passage, *(other for other in others if place(other) not in disputed and differ(passage, other))]
            if len(sides) > 1 and place(passage) not in disputed:
                draft.disputes.append([quoted(side) for side in sides[:_SIDES]])
                disputed.update(map(place, sides))
    gaps = [{"topic": part.topic.title, "missing": part.missing} for part in draft.parts if part.coverage < 1]
    coverage = sum(part.coverage for part in draft.parts) / len(draft.parts)
    disputes = [[_evidence(side) for side in sides] for sides in draft.disputes]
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


def _with_answers(part: TopicDraft, answers: Answers) -> list[WeighedPassage]:
    """The reader's answers lead. Where a contract lacks a kind of clause, a passage with the same words is none."""
    best, held = max((found.score for found in part.candidates), default=1), frozenset(part.topic.subject)
    answered = {
        place(passage): WeighedPassage(passage, best, held) for passage in answers.passages if is_statement(passage)
    }
    lacking = set(answers.absent) if answers.is_clause else ()
    others = (found for found in part.candidates if found.passage.document.source not in lacking)
    return [*answered.values(), *(found for found in others if place(found.passage) not in answered)]


def _evidence(sentence: Sentence) -> list[str]:
    return [locate(quote).id for quote in sentence.proposal.quotes]


def _reranked(part: TopicDraft, model: Model, context: ReaderContext) -> list[WeighedPassage]:
    candidates, query = part.candidates[:_RERANKED], part.topic.query
    texts = [" ".join(filter(None, (c.passage.heading, c.passage.lead_in, c.passage.text))) for c in candidates]
    logits = relevance(model, query, texts, context)
    return ranked(
        replace(
            found,
            score=found.score * (0.5 + 1 / (1 + math.exp(-logit / 3))),
            bears=found.bears or logit > _RERANKER_IS_SURE,
        )
        for found, logit in zip(candidates, logits, strict=True)
    )
