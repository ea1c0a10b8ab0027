"""Answers with local models. One reads the most promising windows in turn, until no other could do better."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from pydantic import Field

from canon.index.windows import Window, window_of
from canon.models.local.catalog import INSTRUCT_SMALL, Model
from canon.reason.readers.answer.candidates import Candidate, marked
from canon.reason.readers.answer.conflicts import answers_differ, capitalised, may_conflict, values_differ, with_answer
from canon.reason.readers.answer.extractive import ExtractiveReader
from canon.reason.readers.answer.lists import item_mark, items_around, rows_of
from canon.reason.readers.answer.overlap import keys
from canon.reason.readers.answer.question import Question, Wanted, restated
from canon.reason.readers.evidence import Evidence, WindowReader, filled
from canon.reason.readers.interface import Gap, ReaderContext, Reading, ReadingKind
from canon.reason.readers.model_calls import Scores, choice, relevance
from canon.reason.readers.pipeline import Answer, Reply, Sentences, Verdict, read_with
from canon.reason.readers.prompts import DECLINE, VERDICTS, YES_OR_NO
from canon.reason.readers.weights import LogisticModel, fitted, log_odds
from canon.record.documents import Excerpt, Passage
from canon.record.plan import AnswerType
from canon.text.markup import plain, unmarked
from canon.text.negation import NEGATORS
from canon.text.quantities import NUMERAL, values
from canon.text.words import words

_CONDITION = re.compile(
    r"\b(?:(?:only )?if|unless|only (?:with|after|when|where)|provided that|(?:so|as) long as"
    r"|except|subject to|without(?! limit))"
    r" (?:[^,;.()]|[.,](?=\S)|\([^()]*\))+",
    re.IGNORECASE,
)
_NEXT_WORDS = re.compile(r"\)?(?:[ -](?!(?:and|or|to|in|of|on|for|at|by|the)\b)[a-z]+){1,2}")
_LONGEST_QUOTE = 400
"""In bytes, for a quote of two sentences."""
_LIST_MARGIN = 3
"""The reranker's logits by which the form of a question favours a whole list over one item, or the reverse."""


class LocalReader(WindowReader, ExtractiveReader):
    one_step_suffices: float = Field(default=0.97, ge=0, le=1)
    passages_read: int = Field(default=3, ge=1)
    """At most so many windows, and as many again that may disagree with the best."""
    open: LogisticModel = fitted("open")
    """That a window answers an open question."""
    closed: LogisticModel = fitted("closed")
    """The same for a yes-or-no question."""
    multilingual: LogisticModel = fitted("open:multilingual")
    """The same in other languages than English, where no model reads the window."""
    bears_threshold: float = Field(default=0.08, ge=0, le=1)
    """The least probability that a window answers, for the model to look for the answer in it."""
    short_threshold: float = Field(default=0.15, ge=0, le=1)
    """The least probability of a short answer. Below it, the answer is the passage."""
    verdict_threshold: float = Field(default=0.65, ge=0.5, le=1)
    """The same for a yes against a no."""
    entailment_threshold: float = Field(default=0.7, ge=0, le=1)
    """What two passages have to reach to count as making the same point."""
    rival_gap: float = Field(default=0.3, ge=0)
    """How much less relevant than the best window another may be, and still count against it.

    One that holds all the question's words always does.
    """

    def read(self, question: str, context: ReaderContext) -> Reading:
        calculated = self.calculated(Question(restated(question), context.answer_type), context)
        return calculated or read_with(self, ReadingKind.ANSWER, question, context)

    def to_show(self, question: str, context: ReaderContext) -> Iterator[Passage]:
        for hit in context.search(restated(question)):
            yield from window_of(hit.passage, self.retrieval.window_bytes).passages

    def reply(self, question: str, shown: Sentences, context: ReaderContext) -> Reply:
        asked = Question(restated(question), context.answer_type)
        found = self.gather(asked.text, context)
        if asked.text != question:  # The parties are named first.
            document = found[0].window.document
            found = [min((e for e in found if e.window.document is document), key=lambda e: e.window.span)]
        best = max(self.examine_in_turn(asked, found, context), key=lambda evidence: evidence.confidence)
        passes = best.confidence >= self.floor(self.scale(asked, best).threshold)
        single = self._candidate(asked, best, context)
        if passes and (rival := self._rival(asked, best, single, found, context)):
            return Reply((single.cited(shown), rival.cited(shown)), single.confidence, conflict=True)
        singles = [single if other.window is best.window else Candidate(other.passage) for other in found]
        pair = self.best_pair(asked, singles, best.confidence * passes, context)
        if pair and (joint := self._in_two_steps(asked, pair, best, context)):
            return Reply((joint.cited(shown),), joint.confidence)
        if not passes:
            nearest = dict.fromkeys(candidate.passage for candidate in (single, *singles))
            is_absent = best.confidence < self.scale(asked, best).threshold / 4
            return Reply(nearest=shown.add(*nearest)[:3], gap=Gap.ABSENT if is_absent else Gap.UNSURE)
        if items := self._items(asked, best, single, context):
            return Reply(tuple(item.cited(shown) for item in items), single.confidence)
        return Reply((self._as_one(asked, best, single, shown, context),), single.confidence)

    def scale(self, question: Question, evidence: Evidence) -> LogisticModel:
        return self.multilingual if evidence.language != "en" else self.closed if question.is_yes_no else self.open

    def examine(self, question: Question, evidence: Evidence, context: ReaderContext) -> Evidence:
        """With the model's reply, and the confidence that the window answers."""
        if evidence.language == "en":
            examine = self._examine_closed if question.is_yes_no else self._examine_open
            evidence = examine(question, evidence, context)
        return replace(evidence, confidence=round(self.scale(question, evidence).confidence(evidence.features), 3))

    def _examine_closed(self, question: Question, evidence: Evidence, context: ReaderContext) -> Evidence:
        reply = self.choose(self.prompts.yes_no, VERDICTS, question.text, evidence, context)
        yes, undecided, no = reply.shares
        return evidence.having(reply, answers=log_odds(1 - undecided), decided=log_odds(max(yes, no)))

    def _examine_open(self, question: Question, evidence: Evidence, context: ReaderContext) -> Evidence:
        """The short answer is looked for only in a window that may bear on the question."""
        bears = self.choose(self.prompts.bears, YES_OR_NO, question.text, evidence, context)
        reply = Scores([1], bears.attention)
        if bears.shares[0] >= self.bears_threshold:
            found = self.extract(self.prompts.answer, DECLINE, question.text, evidence, context)
            reply = found._replace(attention=bears.attention)
        text = evidence.window.layout.text
        if reply.spans and question.wanted is not Wanted.TIME:  # "When" may ask for a condition.
            text = " | ".join(text[start:end] for start, end, _ in reply.spans)
        return evidence.having(
            reply,
            bears=log_odds(bears.shares[0]),
            answers=log_odds(1 - reply.shares[0]),
            short=sum(share for _, _, share in reply.spans),
            wants_value=bool(question.wanted),
            lacks_value=bool(question.wanted) and not values(text),
        )

    def examine_in_turn(
        self, question: Question, found: Sequence[Evidence], context: ReaderContext
    ) -> Iterator[Evidence]:
        for evidence in self.worth_reading(found, self.passages_read):
            yield (examined := self.examine(question, evidence, context))
            if examined.confidence >= self.sure:
                return

    def _candidate(self, question: Question, evidence: Evidence, context: ReaderContext) -> Candidate:
        """The window's best sentence, with the short answer marked if the model is sure enough of one."""
        passage = self.best_sentences(question.text, evidence, context)[0][0]
        candidate = Candidate(passage, evidence.features, confidence=evidence.confidence)
        if question.answer_type is AnswerType.CLAUSE:
            return candidate
        spans = [
            (evidence.window.excerpt(a, b), share) for a, b, share in (evidence.reply.spans if evidence.reply else ())
        ]
        marks = [found[1] for found, share in spans if found and found[0] == passage and share >= self.short_threshold]
        if question.answer_type in (AnswerType.DATE, AnswerType.DURATION, AnswerType.AMOUNT):
            marks = [mark for mark in marks if question.values_in(mark.text)]
        if not marks:
            return marked(question, candidate).reviewed(context)
        return replace(candidate, mark=_with_unit(passage, marks[0])).reviewed(context)

    def _as_one(
        self, question: Question, best: Evidence, single: Candidate, shown: Sentences, context: ReaderContext
    ) -> Answer:
        passage = single.passage
        if question.asks_for_several and single.mark and not _is_whole_series(passage, single.mark):
            single = replace(single, mark=None)
        answer = single.cited(shown)
        for other, confidence in self.best_sentences(question.text, best, context)[1:2]:
            length = max(passage.span[1], other.span[1]) - min(passage.span[0], other.span[0])
            is_next = other.block is passage.block and abs(other.number - passage.number) == 1
            if is_next and confidence >= self.sentence.threshold and length <= _LONGEST_QUOTE:
                answer = replace(answer, sentences=shown.add(passage, other))
        if question.is_yes_no and best.reply:
            verdict, sureness = _verdict(best)
            if sureness >= self.verdict_threshold and (condition := _condition(verdict, question, passage)) is not None:
                return replace(answer, verdict=verdict, condition=condition)
        return answer

    def _items(self, question: Question, best: Evidence, single: Candidate, context: ReaderContext) -> list[Candidate]:
        """There are none unless the question is more about what introduces a list than about one of its items."""
        items = items_around(single.passage) if question.admits_list else []
        if not items and question.listed and not (single.mark and "," in single.mark.text):
            items = rows_of(single.passage.document, question.listed)
        if not items or (single.mark and not question.asks_for_several):
            return []
        opening = plain(f"{items[0].heading}: {items[0].lead_in}")
        whole, one = relevance(
            self.reranker(best.language), question.text, [opening, plain(single.passage.text)], context
        )
        is_item = items[0].span[0] <= single.passage.span[0] <= items[-1].span[1]
        margin = _LIST_MARGIN if question.asks_for_several else -_LIST_MARGIN
        if question.answer_type is not AnswerType.LIST and is_item and whole + margin < one:
            return []
        return [Candidate(item, mark=item_mark(item), confidence=single.confidence) for item in items]

    def _in_two_steps(
        self, question: Question, pair: Candidate, best: Evidence, context: ReaderContext
    ) -> Candidate | None:
        """The model reads the two passages as one text. The one that holds the answer is cited first."""
        sides = (pair.via or pair.passage, pair.passage)
        opening = "; ".join(Window((side,)).subject for side in sides)
        joint = self.examine(question, replace(best, window=Window(sides), opening=f"{opening}: "), context)
        # The model is poor at two steps, so it has no veto where no one document has all the question's names.
        is_doubtful = best.confidence < self.scale(question, best).threshold and not best.features["names_apart"]
        if is_doubtful and joint.features.get("answers", 0) < 0:
            return None
        found = self._candidate(question, joint, context)
        return replace(found, via=sides[found.passage == sides[0]], confidence=pair.confidence)

    def _rival(
        self, question: Question, best: Evidence, ours: Candidate, found: Sequence[Evidence], context: ReaderContext
    ) -> Candidate | None:
        """A passage that disagrees with ours, if one does."""
        least = best.features["relevance"] - self.rival_gap
        near = (e for e in found if e.features["relevance"] >= least or e.features["covered"] == 1)
        others = (self._other_side(best, ours, evidence) for evidence in near)
        rivals = [other for other in others if other and self._could_differ(question, ours, other)]
        for rival in (self.examine(question, other, context) for other in rivals[: self.passages_read]):
            if rival.features.get("answers", 0) < 0:
                continue
            theirs = self._candidate(question, rival, context)
            if may_conflict(ours, theirs) and self._disagree(question, (best, rival), ours, theirs, context):
                return theirs
        return None

    def _other_side(self, best: Evidence, ours: Candidate, evidence: Evidence) -> Evidence | None:
        """A window may disagree with itself, so the best one is read again without its answer."""
        rest = tuple(passage for passage in evidence.window.passages if passage != ours.passage)
        if evidence.window is not best.window:
            return evidence
        alike = [p for p in rest if _share_of(ours.passage.text, p.text) > 0.5]
        return replace(evidence, window=Window(tuple(alike)), passage=alike[0]) if alike else None

    def _could_differ(self, question: Question, ours: Candidate, rival: Evidence) -> bool:
        """What can be told without a model, to spare it the reading."""
        if not may_conflict(ours, Candidate(rival.passage, rival.features)):
            return False
        if question.is_yes_no:
            return rival.window.document is not ours.passage.document
        if not ours.mark:
            return False
        differs = [values_differ(ours.answer, passage.text) for passage in rival.window.passages]
        return any(differs) if NUMERAL.search(ours.answer) else bool(capitalised(ours.answer))

    def _disagree(
        self, question: Question, sides: Sequence[Evidence], ours: Candidate, theirs: Candidate, context: ReaderContext
    ) -> bool:
        """They make the same point if one, given the other's answer, follows from the other.

        So do two documents that would each be sure of their answer if asked alone, unless the question names its
        subject and so may mean just one of them.
        """
        if question.is_yes_no and all(side.reply for side in sides):
            verdicts = {verdict for verdict, sureness in map(_verdict, sides) if sureness >= self.verdict_threshold}
            denies = len(verdicts) == 2 and self._infer(theirs.passage.text, ours.passage.text, context)[2]
            return denies >= self.entailment_threshold
        if not (ours.mark and theirs.mark and answers_differ(ours, theirs)):
            return False
        means_both = ours.passage.document is not theirs.passage.document and not question.names
        if means_both and all(self._is_sure_alone(question, side) for side in sides):
            return True
        if sides[0].language != "en":
            return _share_of(with_answer(ours, ""), with_answer(theirs, "")) >= self.entailment_threshold
        pairs = ((one.passage.text, with_answer(other, one.answer)) for one, other in ((theirs, ours), (ours, theirs)))
        return any(self._infer(*pair, context)[0] >= self.entailment_threshold for pair in pairs)

    def _is_sure_alone(self, question: Question, evidence: Evidence) -> bool:
        unrivalled = evidence.features | dict.fromkeys(("less_relevant", "behind", "rank"), 0)
        return self.scale(question, evidence).confidence(unrivalled) >= self.sure

    def _infer(self, premise: str, hypothesis: str, context: ReaderContext) -> list[float]:
        prompt = filled(self.prompts.statement, plain(premise), plain(hypothesis))
        return choice(self.instruct, prompt, VERDICTS, (), context).shares


class SmallReader(LocalReader):
    instruct: Model = INSTRUCT_SMALL
    passages_read: int = Field(default=2, ge=1)
    open: LogisticModel = fitted("open:small")
    closed: LogisticModel = fitted("closed:small")


def _verdict(evidence: Evidence) -> tuple[Verdict, float]:
    yes, _, no = evidence.reply.shares if evidence.reply else (0, 0, 0)
    return Verdict.YES if yes >= no else Verdict.NO, (max(yes, no) + 1e-5) / (yes + no + 2e-5)


def _condition(verdict: Verdict, question: Question, passage: Passage) -> str | None:
    """Empty if there is none. A condition that the question itself states goes without saying.

    None for a yes to a ban with an exception, since "Yes, without consent" would turn the rule around.
    """
    text = unmarked(passage.text)
    for found in _CONDITION.finditer(text):
        is_aside = (
            text.count("(", 0, found.start()) > text.count(")", 0, found.start()) and found[0][:2].lower() == "if"
        )
        if len(found[0].split()) > 2 and not is_aside and _share_of(found[0], question.text) < 0.5:
            is_ban = not NEGATORS.isdisjoint(words(f"{passage.lead_in} {text[: found.start()]}"))
            if verdict is Verdict.YES and is_ban and found[0].lower().startswith(("without", "unless", "except")):
                return None
            return found[0][0].lower() + found[0][1:].rstrip(" :")
    return ""


def _share_of(text: str, other: str) -> float:
    """How many of the text's meaningful words the other has too."""
    ours = set(keys(text, "en"))
    return len(ours.intersection(keys(other, "en"))) / max(1, len(ours))


def _with_unit(passage: Passage, mark: Excerpt) -> Excerpt:
    """A bare number takes the words that say what it counts."""
    after = passage.document.slice((mark.span[1], passage.span[1]))
    unit = _NEXT_WORDS.match(after) if NUMERAL.fullmatch(mark.text) and not re.fullmatch(r"\d{4}", mark.text) else None
    return Excerpt(mark.document, (mark.span[0], mark.span[1] + unit.end())) if unit else mark


def _is_whole_series(passage: Passage, mark: Excerpt) -> bool:
    """Whether the short answer runs to the end of its sentence, and so leaves out no further item."""
    after = passage.document.slice((mark.span[1], passage.span[1]))
    return not re.search(r"[,;]|\b(?:and|or)\b", after) and not passage.document.slice(
        (passage.span[0], mark.span[0])
    ).rstrip().endswith((",", "and", "or", ")"))
