"""Answers with local models: choose the window that answers, read the answer from it, and say how sure that is."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from pydantic import Field

from canon.index.windows import Window
from canon.models.local.catalog import INSTRUCT_SMALL, VERIFY_SMALL, Model
from canon.reason.readers.answer.candidates import Candidate
from canon.reason.readers.answer.conditions import condition
from canon.reason.readers.answer.conflicts import answers_differ, could_differ, may_conflict, other_side, with_answer
from canon.reason.readers.answer.extractive import ExtractiveReader
from canon.reason.readers.answer.lists import listed
from canon.reason.readers.answer.overlap import share_of
from canon.reason.readers.answer.question import Question, Wanted
from canon.reason.readers.answer.short_answers import short_answer
from canon.reason.readers.evidence import Evidence, WindowReader, filled, window_prompt
from canon.reason.readers.interface import Doubt, ReaderContext, Reading, ReadingKind
from canon.reason.readers.model_calls import bearing, choice, extraction
from canon.reason.readers.pipeline import Reply, Sentences, Verdict, read_with
from canon.reason.readers.prompts import DECLINE, VERDICTS, Prompts
from canon.reason.readers.weights import LogisticModel, fitted, log_odds
from canon.record.plan import AnswerType
from canon.text.markup import plain
from canon.text.quantities import values


class LocalReader(WindowReader, ExtractiveReader):
    one_step_suffices: float = Field(default=0.97, ge=0, le=1)
    passages_read: int = Field(default=8, ge=1)
    """At most so many windows, and half as many again that may disagree with the best."""
    window: LogisticModel = fitted("window")
    """That a window answers, once it is read. Below the threshold no answer is looked for in it."""
    open: LogisticModel = fitted("open")
    """That the answer to an open question is right."""
    yes: LogisticModel = fitted("yes")
    """That the answer is yes and not no. A verdict that is less likely than the threshold is not given."""
    closed: LogisticModel = fitted("closed")
    """That the likelier verdict is right, and rests on the right sentence."""
    multilingual: LogisticModel = fitted("open:multilingual")
    """In place of `window` and `open` for other languages than English, where no model reads the window."""
    absent: LogisticModel = fitted("absent")
    short_threshold: float = Field(default=0.15, ge=0, le=1)
    """The least probability of a short answer. Below it, the answer is the passage."""
    entailment_threshold: float = Field(default=0.7, ge=0, le=1)
    """What two passages have to reach to count as making the same point."""
    rival_gap: float = Field(default=0.3, ge=0)
    """How much less relevant than the best window another may be, and still count against it.

    One that holds all the question's words always does.
    """

    def read(self, question: str, context: ReaderContext) -> Reading:
        calculated = self.calculated(Question(question, context.answer_type), context)
        return calculated or read_with(self, ReadingKind.ANSWER, question, context)

    def reply(self, question: str, shown: Sentences, context: ReaderContext) -> Reply:
        asked, found = Question(question, context.answer_type), self.gather(question, context)
        best, single = self.best_answer(asked, found, context)
        passes = single.confidence >= self.floor(self.scale(asked, best).threshold)
        if passes and (rival := self._rival(asked, best, single, found, context)):
            return Reply((single.cited(shown), rival.cited(shown)), single.confidence, conflict=True)
        singles = [single if other.window is best.window else Candidate(other.passage) for other in found]
        pair = self.best_pair(asked, singles, single.confidence * passes, context)
        if pair and (joint := self._in_two_steps(asked, pair, best, context)):
            return Reply((joint.cited(shown),), joint.confidence, doubt=self.doubt(joint.confidence))
        if not passes:
            nearest = dict.fromkeys(candidate.passage for candidate in (single, *singles))
            return Reply(nearest=shown.add(*nearest)[:3], gap=self.gap(single.features, best.language, context))
        lacks_verdict = asked.is_yes_no and best.language == "en" and not single.verdict
        doubt = Doubt.VERDICT if lacks_verdict else self.doubt(single.confidence)
        parts = [replace(item, confidence=single.confidence) for item in single.items] or [single]
        return Reply(tuple(part.cited(shown) for part in parts), single.confidence, doubt=doubt)

    def scale(self, question: Question, evidence: Evidence) -> LogisticModel:
        return self.multilingual if evidence.language != "en" else self.closed if question.is_yes_no else self.open

    def best_answer(
        self, question: Question, found: Sequence[Evidence], context: ReaderContext
    ) -> tuple[Evidence, Candidate]:
        best, *others = sorted(self.examine_in_turn(question, found, context), key=lambda one: -one.confidence)
        best = best.having(runner_up=others[0].confidence if others else 0, promise=log_odds(found[0].confidence))
        return best, self.answer_in(question, best, context)

    def examine_in_turn(
        self, question: Question, found: Sequence[Evidence], context: ReaderContext
    ) -> Iterator[Evidence]:
        for evidence in self.worth_reading(found, self.passages_read):
            yield (examined := self.examine(question, evidence, context))
            if examined.confidence >= self.sure:
                return

    def examine(self, question: Question, evidence: Evidence, context: ReaderContext) -> Evidence:
        """With the confidence that the window answers."""
        if evidence.language != "en":
            return replace(evidence, confidence=self.multilingual.confidence(evidence.features))
        prompt, parts, _ = window_prompt(self.prompts.bears, question.text, evidence)
        reply = bearing(self.instruct, prompt, parts, self.prompts.bears == Prompts().bears, context)
        evidence = evidence.having(reply, bears=log_odds(reply.shares[0]))
        return replace(evidence, confidence=self.window.confidence(evidence.features))

    def answer_in(self, question: Question, evidence: Evidence, context: ReaderContext) -> Candidate:
        """Of a window that has been examined."""
        evidence = evidence.having(window=log_odds(evidence.confidence), answers=-1)
        is_worth_it = evidence.language == "en" and evidence.confidence >= min(self.window.threshold, self.floor(1))
        if is_worth_it and not question.is_yes_no:
            evidence = self._with_spans(question, evidence, context)
        needs_item = question.is_yes_no or question.answer_type is AnswerType.CLAUSE
        cited, chance = self.to_cite(self.best_sentences(question.text, evidence, context), needs_item)
        found = Candidate(cited[0], evidence.features | {"sentence": chance}, beside=tuple(cited[1:]))
        if not question.is_yes_no:
            found = short_answer(question, found, evidence.spans(self.short_threshold), context)
            found = listed(question, found, self.reranker(evidence.language), context)
        elif is_worth_it:
            found = self._with_verdict(question, found, evidence, context)
        return replace(found, confidence=round(self.scale(question, evidence).confidence(found.features), 3))

    def _with_spans(self, question: Question, evidence: Evidence, context: ReaderContext) -> Evidence:
        prompt, parts, at = window_prompt(self.prompts.answer, question.text, evidence)
        reply = extraction(self.instruct, prompt, DECLINE, parts, context)
        spans = [(start - at, end - at, share) for start, end, share in reply.spans]
        text = evidence.window.layout.text
        if spans and question.wanted is not Wanted.TIME:  # "When" may ask for a condition.
            text = " | ".join(text[start:end] for start, end, _ in spans)
        return evidence.having(
            evidence.reply and evidence.reply._replace(spans=spans),
            answers=log_odds(1 - reply.shares[0]),
            # To decline although the question's words are all there is a sign of a near miss.
            near_miss=evidence.features["covered"] * (1 - log_odds(1 - reply.shares[0])),
            short=sum(share for _, _, share in spans),
            wants_value=bool(question.wanted),
            lacks_value=bool(question.wanted) and not values(text),
        )

    def _with_verdict(
        self, question: Question, found: Candidate, evidence: Evidence, context: ReaderContext
    ) -> Candidate:
        read = self.read_verdict(question.text, True, evidence, found.passage, context)
        entailed = self.entailed(question.text, True, evidence, found.passage, context)
        leaning = {name: log_odds(one[0]) - log_odds(one[2]) for name, one in (("read", read), ("entailed", entailed))}
        yes = self.yes.confidence(leaning)
        verdict, sureness = (Verdict.YES, yes) if yes >= 0.5 else (Verdict.NO, 1 - yes)
        decided = {"answers": log_odds(1 - read[1]), "decided": 1 - entailed[1], "sureness": log_odds(sureness)}
        found = found.having(**leaning, **decided)
        if sureness < self.yes.threshold or (terms := condition(verdict, question.text, found.passage)) is None:
            return found
        return replace(found, verdict=verdict, condition=terms)

    def _in_two_steps(
        self, question: Question, pair: Candidate, best: Evidence, context: ReaderContext
    ) -> Candidate | None:
        """The model reads the two passages as one text. The one that holds the answer is cited first."""
        sides = (pair.via or pair.passage, pair.passage)
        opening = "; ".join(Window((side,)).subject for side in sides)
        joint = self.examine(question, replace(best, window=Window(sides), opening=f"{opening}: "), context)
        found = self.answer_in(question, replace(joint, confidence=max(joint.confidence, pair.confidence)), context)
        # The model is poor at two steps, so it has no veto where no one document has all the question's names.
        if joint.language == "en" and found.features["answers"] < 0 and not best.features["names_apart"]:
            return None
        return replace(found, via=sides[found.passage == sides[0]], beside=(), confidence=pair.confidence)

    def _rival(
        self, question: Question, best: Evidence, ours: Candidate, found: Sequence[Evidence], context: ReaderContext
    ) -> Candidate | None:
        """A passage that disagrees with ours, if one does."""
        least = best.features["relevance"] - self.rival_gap
        near = (e for e in found if e.features["relevance"] >= least or e.features["covered"] == 1)
        others = (other_side(best, ours, evidence) for evidence in near)
        rivals = [other for other in others if other and could_differ(question, ours, other)]
        for other in rivals[: (self.passages_read + 1) // 2]:
            rival = self.examine(question, other.unrivalled(), context)
            if rival.confidence < 0.5 and rival.language == "en":
                continue
            theirs = self.answer_in(question, rival, context)
            if may_conflict(ours, theirs) and self._disagree(question, ours, theirs, context):
                return theirs
        return None

    def _disagree(self, question: Question, ours: Candidate, theirs: Candidate, context: ReaderContext) -> bool:
        """They make the same point if one, given the other's answer, follows from the other.

        So do two documents that would each be sure of their answer if asked alone, unless the question names its
        subject and so may mean just one of them.
        """
        if question.is_yes_no:
            are_opposed = {ours.verdict, theirs.verdict} == set(Verdict)
            denies = are_opposed and self._infer(theirs.passage.text, ours.passage.text, context)[2]
            return denies >= self.entailment_threshold
        if not (ours.mark and theirs.mark and answers_differ(ours, theirs)):
            return False
        means_both = ours.passage.document is not theirs.passage.document and not question.names
        if means_both and min(ours.confidence, theirs.confidence) >= self.trusted:
            return True
        if ours.passage.document.outline.language != "en":
            return share_of(with_answer(ours, ""), with_answer(theirs, "")) >= self.entailment_threshold
        pairs = ((one.passage.text, with_answer(other, one.answer)) for one, other in ((theirs, ours), (ours, theirs)))
        return any(self._infer(*pair, context)[0] >= self.entailment_threshold for pair in pairs)

    def _infer(self, premise: str, hypothesis: str, context: ReaderContext) -> list[float]:
        prompt = filled(self.prompts.statement, plain(premise), plain(hypothesis))
        return choice(self.instruct, prompt, VERDICTS, (), context).shares


class SmallReader(LocalReader):
    instruct: Model = INSTRUCT_SMALL
    entail: Model = VERIFY_SMALL
    passages_read: int = Field(default=4, ge=1)
    window: LogisticModel = fitted("window:small")
    open: LogisticModel = fitted("open:small")
    yes: LogisticModel = fitted("yes:small")
    closed: LogisticModel = fitted("closed:small")
    absent: LogisticModel = fitted("absent:small")
