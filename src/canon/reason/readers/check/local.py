"""Checks a statement with local models. An entailment model reads each promising window, and another seconds it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from pydantic import Field

from canon.models.local.catalog import INSTRUCT_SMALL, MULTILINGUAL_VERIFY, VERIFY_SMALL, Model
from canon.reason.readers.check.lexical import CONFIDENCES, restated
from canon.reason.readers.check.near_verbatim import restatement
from canon.reason.readers.check.premise import premise
from canon.reason.readers.check.verdicts import Opinion, verdict
from canon.reason.readers.evidence import Evidence, WindowReader, window_prompt
from canon.reason.readers.interface import ReaderContext, Reading, ReadingKind, Stance
from canon.reason.readers.model_calls import entailment, extraction
from canon.reason.readers.pipeline import Reply, Sentences, read_with
from canon.reason.readers.prompts import DECLINE, VERDICTS
from canon.reason.readers.weights import Features, LogisticModel, fitted, log_odds
from canon.record.documents import Passage
from canon.text.markup import plain
from canon.text.negation import opposed
from canon.text.quantities import Match, Quantity, compare, values

_BEYOND_DOUBT = 0.85
_PLAINLY_NEUTRAL = 0.995
"""At this probability the entailment model needs no second opinion."""


class Weighed(NamedTuple):
    passages: list[Passage]
    """To cite: the first that passes review. None where the words rule the stance out."""
    beside: tuple[Passage, ...]
    """A neighbour that is quoted with the very first."""
    stance: Stance
    features: Features
    confidence: float
    dissent: float
    """As in `Opinion`."""

    def opinions(self) -> list[Opinion]:
        return [
            Opinion(passage, self.stance, self.confidence, self.dissent, () if place else self.beside)
            for place, passage in enumerate(self.passages)
        ]


class LocalChecker(WindowReader):
    multilingual_entail: Model = MULTILINGUAL_VERIFY
    candidates: int = Field(default=4, ge=1, le=50)
    """At most so many windows are read, and as many again of other documents, which may disagree."""
    supports: LogisticModel = fitted("support")
    denies: LogisticModel = fitted("denial")
    multilingual_supports: LogisticModel = fitted("support:multilingual")
    multilingual_denies: LogisticModel = fitted("denial:multilingual")
    threshold: float | None = Field(default=None, ge=0, le=1)
    """Replaces that of the four above."""
    absent: LogisticModel = fitted("undecided")
    dissent_probability: float = Field(default=0.7, ge=0, le=1)
    """The least probability of its stance, and then the least relevance, for the second side of a conflict."""
    dissent_relevance: float = -2.5

    def models(self, language: str) -> list[Model]:
        return super().models(language) if language == "en" else [*super().models(language), self.multilingual_entail]

    def entailer(self, language: str) -> Model:
        return self.entail if language == "en" else self.multilingual_entail

    def read(self, question: str, context: ReaderContext) -> Reading:
        return read_with(self, ReadingKind.CHECK, question, context)

    def reply(self, question: str, shown: Sentences, context: ReaderContext) -> Reply:
        found = self.gather(question, context)
        opinions = restated(question, [p for evidence in found for p in evidence.window.passages], CONFIDENCES)
        stances = [] if opinions else list(self.weigh_in_turn(question, found, context))
        opinions += [one for weighed in stances for one in weighed.opinions()]
        language = found[0].language
        floor = self.floor(self.scale(Stance.ASSERTS, language).threshold if self.threshold is None else self.threshold)
        best = max(opinions, key=lambda opinion: opinion.confidence, default=None)
        if best and best.confidence >= floor:
            for evidence in [other for other in found if self._may_dissent(other, best)][: self.candidates]:
                opinions += [one for weighed in self.weigh(question, evidence, context) for one in weighed.opinions()]
        if reply := verdict(question, opinions, floor, shown, context):
            return replace(reply, doubt=None if reply.conflict else self.doubt(reply.confidence or 0))
        nearest = dict.fromkeys([*([best.passage] if best else []), *(evidence.passage for evidence in found)])
        gap = self.gap(silence(found, [*opinions, *stances]), language, context)
        return Reply(nearest=shown.add(*nearest)[:3], gap=gap)

    def scale(self, stance: Stance, language: str) -> LogisticModel:
        if language == "en":
            return self.supports if stance is Stance.ASSERTS else self.denies
        return self.multilingual_supports if stance is Stance.ASSERTS else self.multilingual_denies

    def weigh_in_turn(self, statement: str, found: Sequence[Evidence], context: ReaderContext) -> Iterator[Weighed]:
        for evidence in self.worth_reading(found, self.candidates):
            yield from (stances := list(self.weigh(statement, evidence, context)))
            if any(weighed.passages and weighed.confidence >= self.sure for weighed in stances):
                return

    def weigh(self, statement: str, evidence: Evidence, context: ReaderContext) -> Iterator[Weighed]:
        """What speaks for each stance that the window leaves open."""
        read = entailed = self.entailed(statement, False, evidence, evidence.passage, context)
        if entailed[1] >= _PLAINLY_NEUTRAL and self.min_confidence is None:
            return
        if evidence.language == "en":
            evidence = evidence.having(self.choose(self.prompts.statement, VERDICTS, statement, evidence, context))
            read = self.read_verdict(statement, False, evidence, evidence.passage, context)
            agreed = max(min(read[own], entailed[own]) for own in (0, 2))
            if agreed < _BEYOND_DOUBT and self._other_thing(statement, evidence, context) > max(agreed, 0.5):
                return
        ranked = self.best_sentences(statement, evidence, context)
        (first, *beside), chance = self.to_cite(ranked, needs_item=True)
        passages = list(dict.fromkeys([first, *(passage for passage, _ in ranked[:3])]))
        quoted = " ".join([premise(first), *(plain(passage.text) for passage in beside)])
        alone = entailment(self.entailer(evidence.language), quoted, statement, context)
        # The models take two texts with nothing in common for a contradiction.
        is_related = evidence.features["covered"] > 0 or self._is_relevant(evidence)
        for stance, own, opposite in ((Stance.ASSERTS, 0, 2), (Stance.DENIES, 2, 0)):
            probability = min(read[own], entailed[own])
            features = evidence.features | {
                "read": log_odds(read[own]),
                "read_against": log_odds(read[opposite]),
                "entailed": log_odds(entailed[own]),
                "entailed_against": log_odds(entailed[opposite]),
                "alone": log_odds(alone[own]),
                "agreed": probability,
                "sentence": chance,
            }
            scale = self.scale(stance, evidence.language)
            confidence = round(scale.confidence(features), 3)
            # A second side ranks low by its nature, so a plain difference in a value or in negation makes up for that.
            is_plain = confidence >= scale.threshold or _clash(statement, passages[0].text)
            dissents = is_plain and probability >= self.dissent_probability and self._is_relevant(evidence)
            leans = read[own] > read[opposite] or entailed[own] > entailed[opposite]
            if leans and (is_related or stance is Stance.ASSERTS):
                cited = [one for one in passages if all(_is_open(statement, p, stance) for p in (first, one))]
                yield Weighed(cited, tuple(beside), stance, features, confidence, probability if dissents else 0)

    def _other_thing(self, statement: str, evidence: Evidence, context: ReaderContext) -> float:
        """How likely the window's value belongs to something else. A statement that ends in a value is asked."""
        stated = values(statement)
        if not stated or statement[stated[-1].end :].strip(". "):
            return 0
        prompt, parts, _ = window_prompt(self.prompts.answer, f"{statement[: stated[-1].start]}what?", evidence)
        return extraction(self.instruct, prompt, DECLINE, parts, context).shares[0]

    def _may_dissent(self, evidence: Evidence, best: Opinion) -> bool:
        return evidence.window.document is not best.passage.document and self._is_relevant(evidence)

    def _is_relevant(self, evidence: Evidence) -> bool:
        return 10 * evidence.features["relevance"] >= self.dissent_relevance and not evidence.features["other_party"]


class SmallChecker(LocalChecker):
    instruct: Model = INSTRUCT_SMALL
    entail: Model = VERIFY_SMALL
    candidates: int = Field(default=3, ge=1, le=50)
    supports: LogisticModel = fitted("support:small")
    denies: LogisticModel = fitted("denial:small")
    absent: LogisticModel = fitted("undecided:small")


def silence(found: Sequence[Evidence], opinions: Sequence[Opinion | Weighed]) -> Features:
    """What tells a statement that the documents leave open from one that the models failed to decide."""
    best = {name: max(evidence.features[name] for evidence in found) for name in ("relevance", "covered")}
    surest = max((opinion.confidence for opinion in opinions), default=0)
    return best | {"window": log_odds(surest), "promise": log_odds(found[0].confidence)}


def _is_open(statement: str, passage: Passage, stance: Stance) -> bool:
    """Whatever a model says, the same words outrank it, and a month does not contradict 30 days."""
    if passage.text.endswith("?"):
        return False
    if found := restatement(statement, passage):
        return found.stance is stance
    if stance is Stance.ASSERTS:
        return True
    matches = _matches(statement, passage.text)
    return Match.CLOSE not in matches or Match.DIFFERENT in matches


def _clash(one: str, other: str) -> bool:
    return _matches(one, other) - {Match.UNRELATED} == {Match.DIFFERENT} or opposed(one, [other])


def _matches(one: str, other: str) -> set[Match]:
    return {compare(a, b) for a in values(one) for b in values(other) if isinstance(a, Quantity)}
