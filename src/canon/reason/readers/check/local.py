"""Checks a statement with local models: one reads each promising window, another the sentence that it points to."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pydantic import Field

from canon.core.calls import Tool
from canon.models.local.catalog import INSTRUCT_SMALL, MULTILINGUAL_VERIFY, VERIFY, VERIFY_SMALL, Model
from canon.reason.readers.check.lexical import CONFIDENCES, restated
from canon.reason.readers.check.near_verbatim import restatement
from canon.reason.readers.check.premise import premise
from canon.reason.readers.check.verdicts import Opinion, verdict
from canon.reason.readers.evidence import Evidence, WindowReader
from canon.reason.readers.interface import ReaderContext, Reading, Stance
from canon.reason.readers.model_calls import entailment
from canon.reason.readers.prompts import DECLINE, VERDICTS
from canon.reason.readers.weights import Features, LogisticModel, fitted, log_odds
from canon.record.documents import BlockKind, Passage
from canon.text.negation import opposed
from canon.text.quantities import Match, Quantity, compare, values

_OF_ALL = re.compile(r"(?:all|every|each|none|no|only)\b", re.IGNORECASE)
_BEYOND_DOUBT = 0.85
_TRIED = 2
"""So many sentences of a window are put to the entailment model, at most."""


class Weighed(NamedTuple):
    passages: list[Passage]
    """To cite: the first that passes review."""
    stance: Stance
    features: Features
    confidence: float
    dissent: float
    """As in `Opinion`."""

    def opinions(self) -> list[Opinion]:
        return [Opinion(passage, self.stance, self.confidence, self.dissent) for passage in self.passages]


class LocalChecker(WindowReader):
    entail: Model = VERIFY
    multilingual_entail: Model = MULTILINGUAL_VERIFY
    candidates: int = Field(default=3, ge=1, le=50)
    """At most so many windows are read, and as many again of other documents, which may disagree."""
    supports: LogisticModel = fitted("support")
    denies: LogisticModel = fitted("denial")
    multilingual_supports: LogisticModel = fitted("support:multilingual")
    multilingual_denies: LogisticModel = fitted("denial:multilingual")
    threshold: float | None = Field(default=None, ge=0, le=1)
    """Replaces that of the four above."""
    dissent_probability: float = Field(default=0.7, ge=0, le=1)
    """The least probability of its stance, and then the least relevance, for the second side of a conflict."""
    dissent_relevance: float = -2.5

    def tools(self) -> tuple[Tool, ...]:
        return *super().tools(), self.entail.tool("entail")

    def models(self, language: str) -> list[Model]:
        return [*super().models(language), self._entailer(language)]

    def read(self, question: str, context: ReaderContext) -> Reading:
        found = self.gather(question, context)
        if not found:
            return verdict(question, [], 0, [], context)
        opinions = restated(question, [p for evidence in found for p in evidence.window.passages], CONFIDENCES)
        if not opinions:
            opinions = [one for weighed in self.weigh_in_turn(question, found, context) for one in weighed.opinions()]
        own = self.scale(Stance.ASSERTS, found[0].language).threshold if self.threshold is None else self.threshold
        best = max(opinions, key=lambda opinion: opinion.confidence, default=None)
        if best and best.confidence >= self.floor(own):
            for evidence in [other for other in found if self._may_dissent(other, best)][: self.candidates]:
                opinions += [one for weighed in self.weigh(question, evidence, context) for one in weighed.opinions()]
        return verdict(question, opinions, self.floor(own), [evidence.passage for evidence in found], context)

    def scale(self, stance: Stance, language: str) -> LogisticModel:
        if language == "en":
            return self.supports if stance is Stance.ASSERTS else self.denies
        return self.multilingual_supports if stance is Stance.ASSERTS else self.multilingual_denies

    def weigh_in_turn(self, statement: str, found: Sequence[Evidence], context: ReaderContext) -> Iterator[Weighed]:
        for evidence in self.worth_reading(found, self.candidates):
            yield from (stances := list(self.weigh(statement, evidence, context)))
            if any(weighed.confidence >= self.sure for weighed in stances):
                return

    def weigh(self, statement: str, evidence: Evidence, context: ReaderContext) -> Iterator[Weighed]:
        """What speaks for each stance that the window leaves open."""
        if evidence.language == "en":
            evidence = evidence.having(self.choose(self.prompts.statement, VERDICTS, statement, evidence, context))
        passages, alone = self._sentences_and_opinion(statement, evidence, context)
        whole = evidence.reply.shares if evidence.reply else alone
        agreed = max(min(whole[own], alone[own]) for own in (0, 2))
        if evidence.reply and 0.3 < agreed < _BEYOND_DOUBT and self._other_thing(statement, evidence, context) > agreed:
            return
        # The models take two texts with nothing in common for a contradiction.
        is_related = evidence.features["covered"] > 0 or self._is_relevant(evidence)
        for stance, own, opposite in ((Stance.ASSERTS, 0, 2), (Stance.DENIES, 2, 0)):
            features = evidence.features | {
                "window": log_odds(whole[own]),
                "window_against": log_odds(whole[opposite]),
                "sentence": log_odds(alone[own]),
                "sentence_against": log_odds(alone[opposite]),
                "agreed": min(whole[own], alone[own]),
            }
            scale, probability = self.scale(stance, evidence.language), min(whole[own], alone[own])
            confidence = round(scale.confidence(features), 3)
            # A second side ranks low by its nature, so a plain difference in a value or in negation makes up for that.
            is_plain = confidence >= scale.threshold or _clash(statement, passages[0].text)
            dissents = is_plain and probability >= self.dissent_probability and self._is_relevant(evidence)
            leans = whole[own] > whole[opposite] and (is_related or stance is Stance.ASSERTS)
            if leans and _is_open(statement, passages[0], stance):
                cited = [passage for passage in passages[:2] if _is_open(statement, passage, stance)]
                yield Weighed(cited, stance, features, confidence, probability if dissents else 0)

    def _sentences_and_opinion(
        self, statement: str, evidence: Evidence, context: ReaderContext
    ) -> tuple[list[Passage], list[float]]:
        """The likeliest sentences to cite, led by one that bears out the window's verdict; and what that one says."""
        passages = [passage for passage, _ in self.best_sentences(statement, evidence, context)]
        whole = evidence.reply.shares if evidence.reply else [0.0, 1.0, 0.0]
        leaning = whole.index(max(whole))
        opinions = {}
        for passage in passages[: 1 if leaning == 1 else _TRIED]:
            opinions[passage] = entailment(self._entailer(evidence.language), premise(passage), statement, context)
            if opinions[passage][leaning] > 0.5:
                return list(dict.fromkeys([passage, *passages])), opinions[passage]
        return passages, opinions[passages[0]]

    def _other_thing(self, statement: str, evidence: Evidence, context: ReaderContext) -> float:
        """How likely the window's value belongs to something else. A statement that ends in a value is asked."""
        stated = values(statement)
        if not stated or statement[stated[-1].end :].strip(". "):
            return 0
        question = f"{statement[: stated[-1].start]}what?"
        return self.extract(self.prompts.answer, DECLINE, question, evidence, context).shares[0]

    def _may_dissent(self, evidence: Evidence, best: Opinion) -> bool:
        return evidence.window.document is not best.passage.document and self._is_relevant(evidence)

    def _is_relevant(self, evidence: Evidence) -> bool:
        return 10 * evidence.features["relevance"] >= self.dissent_relevance and not evidence.features["other_party"]

    def _entailer(self, language: str) -> Model:
        return self.entail if language == "en" else self.multilingual_entail


class SmallChecker(LocalChecker):
    instruct: Model = INSTRUCT_SMALL
    entail: Model = VERIFY_SMALL
    candidates: int = Field(default=2, ge=1, le=50)
    supports: LogisticModel = fitted("support:small")
    denies: LogisticModel = fitted("denial:small")


def _is_open(statement: str, passage: Passage, stance: Stance) -> bool:
    """Whatever a model says, the same words outrank it, and a month does not contradict 30 days.

    Nor does a part of a list bear out what is said of all of it.
    """
    if passage.text.endswith("?"):
        return False
    if found := restatement(statement, passage):
        return found.stance is stance
    if stance is Stance.ASSERTS:
        return not (_OF_ALL.match(statement) and _is_part_of_list(passage))
    matches = _matches(statement, passage.text)
    return Match.CLOSE not in matches or Match.DIFFERENT in matches


def _is_part_of_list(passage: Passage) -> bool:
    following: Sequence[Passage] = passage.document.passages[passage.number + 1 : passage.number + 2]
    return (
        passage.block.kind is BlockKind.ROW
        or bool(passage.block.lead_in)
        or any(passage.span in other.block.lead_in for other in following)
    )


def _clash(one: str, other: str) -> bool:
    return _matches(one, other) - {Match.UNRELATED} == {Match.DIFFERENT} or opposed(one, [other])


def _matches(one: str, other: str) -> set[Match]:
    return {compare(a, b) for a in values(one) for b in values(other) if isinstance(a, Quantity)}
