"""The local models as recorded calls. A receipt holds scores and offsets, never text; a served one loads nothing."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from canon.core.calls import Call, Recorder
from canon.core.records import Json
from canon.models.local.catalog import Model

Range = tuple[int, int]
_LONGEST_ANSWER = 24
"""In tokens."""


class Scores(NamedTuple):
    shares: list[float]
    """The probability of each option."""
    attention: list[float]
    """How much of the model's attention each part of the prompt had."""
    spans: Sequence[tuple[int, int, float]] = ()
    """The likeliest answers, best first: where each starts and ends in the prompt, and its probability."""


def relevance(model: Model, query: str, texts: Sequence[str], calls: Recorder) -> list[float]:
    """How well each text answers the query, as a logit."""

    def act() -> Json:
        from canon.models.local import inference

        return [round(inference.rerank(model, query, text), 3) for text in texts]

    return list(calls.call(Call(model.tool("rerank"), [query, texts], {"texts": len(texts)}), act)) if texts else []


def entailment(model: Model, premise: str, hypothesis: str, calls: Recorder) -> list[float]:
    """The probabilities of entailment, neutrality and contradiction."""

    def act() -> Json:
        from canon.models.local import inference

        return [round(share, 5) for share in inference.entail(model, premise, hypothesis)]

    return list(calls.call(Call(model.tool("entail"), [premise, hypothesis]), act))


def choice(model: Model, prompt: str, options: Sequence[str], parts: Sequence[Range], calls: Recorder) -> Scores:
    """The model has to take one of the options, so their shares add up to 1."""

    def act() -> Json:
        from canon.models.local import prompting

        scores, attention, *_ = prompting.choose(model, prompt, options, parts)
        total = math.fsum(map(math.exp, scores))
        return [_rounded([math.exp(score) / total for score in scores]), _rounded(attention)]

    return Scores(*calls.call(Call(model.tool("instruct"), [prompt, options, parts]), act))


def extraction(model: Model, prompt: str, decline: str, parts: Sequence[Range], calls: Recorder) -> Scores:
    """The one option is to decline. Any other reply has to stand in one of the parts."""

    def act() -> Json:
        from canon.models.local import prompting

        (scores, *_), found = prompting.extract(model, prompt, decline, parts, _LONGEST_ANSWER)
        spans = [[start, end, round(math.exp(score), 5)] for start, end, score in found]
        return [_rounded([math.exp(scores[0])]), [], spans]

    return Scores(*calls.call(Call(model.tool("instruct"), [prompt, decline, parts]), act))


def _rounded(shares: Sequence[float]) -> list[float]:
    return [round(share, 5) for share in shares]
