"""The local models as recorded calls. A receipt holds scores and offsets, never text; a served one loads nothing."""

from collections.abc import Sequence

from canon.core.calls import Call, Recorder
from canon.core.records import Json
from canon.models.local.catalog import Model


def relevance(model: Model, query: str, texts: Sequence[str], calls: Recorder) -> list[float]:
    """How well each text answers the query, as a logit."""

    def act() -> Json:
        from canon.models.local.inference import rerank

        return [round(score, 3) for score in rerank(model, query, texts)]

    return list(calls.call(Call(model.tool("rerank"), [query, texts], {"texts": len(texts)}), act)) if texts else []


def spans(model: Model, question: str, text: str, calls: Recorder) -> list[tuple[int, int, float]]:
    """The likeliest answers, best first: where each starts and ends, and its lead over "the text does not say"."""

    def act() -> Json:
        from canon.models.local.inference import read

        found = read(model, question, text, limit=4)
        return [[start, end, round(score - found.no_answer, 3)] for start, end, score in found.answers]

    return [(start, end, lead) for start, end, lead in calls.call(Call(model.tool("read"), [question, text]), act)]


def entailment(model: Model, pairs: Sequence[tuple[str, str]], calls: Recorder) -> list[list[float]]:
    """For each premise and hypothesis, the probabilities of entailment, neutrality and contradiction."""

    def act() -> Json:
        from canon.models.local.inference import entail

        return [[round(share, 5) for share in row] for row in entail(model, pairs)]

    return list(calls.call(Call(model.tool("entail"), pairs, {"pairs": len(pairs)}), act)) if pairs else []
