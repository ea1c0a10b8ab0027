"""The local models as recorded calls. A receipt holds scores and offsets, never text; a served one loads nothing."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from canon.core.calls import Call, Recorder
from canon.core.records import Json
from canon.models.local.catalog import CONVERSION, Model
from canon.models.local.heads import heads_of
from canon.reason.readers.prompts import YES_OR_NO

Range = tuple[int, int]
_LONGEST_ANSWER = 24
"""In tokens."""


class Scores(NamedTuple):
    shares: list[float]
    """The probability of each option."""
    attention: list[float]
    """For each part of the prompt, the probability that the reply rests on it."""
    spans: Sequence[tuple[int, int, float]] = ()
    """The likeliest answers, best first: where each starts and ends in the prompt, and its probability."""


def relevance(model: Model, query: str, texts: Sequence[str], calls: Recorder) -> list[float]:
    """How well each text answers the query, as a logit."""

    def act() -> Json:
        from canon.models.local import inference

        return [round(inference.rerank(model, query, text), 3) for text in texts]

    return list(calls.call(_call(model, "rerank", query, texts, texts=len(texts)), act)) if texts else []


def entailment(model: Model, premise: str, hypothesis: str, calls: Recorder) -> list[float]:
    """The probabilities of entailment, neutrality and contradiction."""

    def act() -> Json:
        from canon.models.local import inference

        return [round(share, 5) for share in inference.entail(model, premise, hypothesis)]

    return list(calls.call(_call(model, "entail", premise, hypothesis), act))


def choice(model: Model, prompt: str, options: Sequence[str], parts: Sequence[Range], calls: Recorder) -> Scores:
    """The model has to take one of the options, so their shares add up to 1."""
    heads = heads_of(model)

    def act() -> Json:
        from canon.models.local import prompting

        rating = prompting.choose(model, prompt, options, parts)
        return [_rounded(rating.shares), _rounded(rating.pointing(heads))]

    return Scores(*calls.call(_call(model, "instruct", prompt, options, parts, heads and heads.version), act))


def bearing(model: Model, prompt: str, parts: Sequence[Range], is_usual: bool, calls: Recorder) -> Scores:
    """Whether a passage answers a query: yes, and no. The model's fitted head knows only the usual prompt."""
    if not (is_usual and (heads := heads_of(model))):
        return choice(model, prompt, YES_OR_NO, parts, calls)

    def act() -> Json:
        from canon.models.local import prompting

        rating = prompting.choose(model, prompt, YES_OR_NO, parts)
        answers = rating.answers(heads)
        return [_rounded([answers, 1 - answers]), _rounded(rating.pointing(heads))]

    return Scores(*calls.call(_call(model, "instruct", prompt, parts, heads.version), act))


def extraction(model: Model, prompt: str, decline: str, parts: Sequence[Range], calls: Recorder) -> Scores:
    """The one option is to decline. Any other reply has to stand in one of the parts."""

    def act() -> Json:
        from canon.models.local import prompting

        (scores, *_), found = prompting.extract(model, prompt, decline, parts, _LONGEST_ANSWER)
        spans = [[start, end, round(math.exp(score), 5)] for start, end, score in found]
        return [_rounded([math.exp(scores[0])]), [], spans]

    return Scores(*calls.call(_call(model, "instruct", prompt, decline, parts), act))


def _call(model: Model, role: str, *request: Json, **shown: Json) -> Call:
    return Call(model.tool(role), [CONVERSION, *request], shown)


def _rounded(shares: Sequence[float]) -> list[float]:
    return [round(share, 5) for share in shares]
