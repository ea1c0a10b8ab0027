"""What the local models make of a chat model's answer. They reject nothing, and can only make it doubtful."""

from collections.abc import Sequence
from itertools import groupby

from canon.index.windows import Window
from canon.models.local.catalog import Model
from canon.reason.readers.answer.hypothesis import hypothesis
from canon.reason.readers.interface import Doubt, ReaderContext
from canon.reason.readers.model_calls import entailment, relevance
from canon.reason.readers.pipeline import Verdict
from canon.record.documents import Passage

_OFF_SUBJECT = -7
"""In the reranker's logits. Four in five windows on another subject are below it, and none of 300 that answer."""
_DISSENT = 0.5
_UNFOUNDED = 0.01
"""Probabilities: of the opposite verdict, and of the chat model's own."""


def doubt_on_statement(
    entail: Model, statement: str, verdict: Verdict | None, sentences: Sequence[Passage], context: ReaderContext
) -> Doubt | None:
    """There is one if the entailment model takes the sentences to show the opposite, or nothing at all."""
    own, opposite = _probabilities(entail, statement, verdict, sentences, context)
    return Doubt.VERDICT if opposite > _DISSENT or own < _UNFOUNDED else None


def doubt_on_answer(
    reranker: Model,
    entail: Model,
    question: str,
    verdict: Verdict | None,
    sentences: Sequence[Passage],
    context: ReaderContext,
) -> Doubt | None:
    """A weak model answers everything, if need be with a true sentence on another subject.

    Only an English question can be turned into a statement. That is roughly done, so it takes the opposite verdict to
    raise a doubt.
    """
    if verdict and (statement := hypothesis(question)) != question:
        own, opposite = _probabilities(entail, statement, verdict, sentences, context)
        if max(own, opposite) > _DISSENT:
            return Doubt.VERDICT if opposite > own else None
    [logit] = relevance(reranker, question, [_as_read(sentences)], context)
    return Doubt.UNSURE if logit < _OFF_SUBJECT else None


def _probabilities(
    entail: Model, statement: str, verdict: Verdict | None, sentences: Sequence[Passage], context: ReaderContext
) -> tuple[float, float]:
    """Of the verdict, and of its opposite."""
    true, _, false = entailment(entail, _as_read(sentences), statement, context)
    return (false, true) if verdict is Verdict.NO else (true, false)


def _as_read(sentences: Sequence[Passage]) -> str:
    """In their order, under their document's name and headings, which tell whom a "we" stands for."""
    in_order = sorted(sentences, key=lambda sentence: (sentence.document.source, sentence.number))
    return " ".join(Window(tuple(own)).text for _, own in groupby(in_order, key=lambda one: one.document.source))
