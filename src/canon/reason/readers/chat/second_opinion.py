"""What the local models make of a chat model's answer. They reject nothing, and can only make it doubtful."""

from collections.abc import Sequence

from canon.models.local.catalog import Model
from canon.reason.readers.answer.hypothesis import hypothesis
from canon.reason.readers.check.premise import premise
from canon.reason.readers.interface import Doubt, ReaderContext
from canon.reason.readers.model_calls import entailment, relevance
from canon.reason.readers.pipeline import Verdict
from canon.record.documents import Passage

_OFF_SUBJECT = -10.5
"""In the reranker's logits. It misses answers that share no word with the question, so only its lowest count."""
_DISSENT = 0.5
_UNFOUNDED = 0.01
"""Probabilities: of the opposite verdict, and of the chat model's own."""
_COMPARED = 3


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
    logits = relevance(reranker, question, [premise(sentence) for sentence in sentences[:_COMPARED]], context)
    return Doubt.UNSURE if max(logits) < _OFF_SUBJECT else None


def _probabilities(
    entail: Model, statement: str, verdict: Verdict | None, sentences: Sequence[Passage], context: ReaderContext
) -> tuple[float, float]:
    """Of the verdict, and of its opposite."""
    in_order = sorted(sentences, key=lambda sentence: (sentence.document.source, sentence.number))
    true, _, false = entailment(entail, " ".join(map(premise, in_order)), statement, context)
    return (false, true) if verdict is Verdict.NO else (true, false)
