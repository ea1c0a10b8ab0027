"""Which earlier questions a new one is a rewording of. benchmarks/rewordings.py fits the weights, and measures it."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from canon.core.progress import Progress, silent
from canon.models.local.catalog import EMBED, QUERY_PREFIXES, VERIFY
from canon.models.local.inference import embed, entail
from canon.text.quantities import values
from canon.text.words import terms

_CANDIDATES, _LEAST_COSINE = 2, 0.85
"""The entailment model reads only the nearest few, which the embedder finds."""
WEIGHTS = (0.46, 0.73, 1.8, -1.17, -0.11)
_SURE = 0.6


def rewordings(new: Sequence[str], earlier: Sequence[str], progress: Progress = silent) -> dict[str, str]:
    """For each new question that means the same as an earlier one, that one."""
    found, vectors = {}, np.stack([_vector(question) for question in earlier])
    for done, question in enumerate(new, 1):
        near = _nearest(question, earlier, vectors)
        if same := next((other for other in near if chance(features(question, other), WEIGHTS) >= _SURE), None):
            found[question] = same
        progress("Looking for questions that were decided before", done, len(new))
    return found


def features(first: str, second: str) -> list[float]:
    """A rewording follows both ways. A narrower question follows one way, and repeats all of the other's words."""
    less, more = sorted(_odds(entail(VERIFY, *pair).entailment) for pair in ((first, second), (second, first)))
    ours, theirs = set(terms(first)), set(terms(second))
    shared = len(ours & theirs) / max(min(len(ours), len(theirs)), 1)
    return [1.0, less, more, 4 * shared, 4 * abs(len(ours) - len(theirs)) / max(len(ours), len(theirs), 1)]


def chance(found: Sequence[float], weights: Sequence[float]) -> float:
    return 1 / (1 + math.exp(-math.fsum(value * weight for value, weight in zip(found, weights, strict=True))))


def _nearest(question: str, earlier: Sequence[str], vectors: np.ndarray) -> Iterator[str]:
    """A question with another figure is another question, whatever a model makes of it."""
    cosines = vectors @ _vector(question)
    for at in np.argsort(-cosines, kind="stable")[:_CANDIDATES]:
        if cosines[at] >= _LEAST_COSINE and _figures(earlier[at]) == _figures(question):
            yield earlier[at]


def _vector(question: str) -> np.ndarray:
    return np.asarray(embed(EMBED, QUERY_PREFIXES[EMBED.name] + question)[0])


def _figures(question: str) -> set[str]:
    return set(map(str, values(question)))


def _odds(probability: float) -> float:
    return math.log(max(probability, 1e-5) / max(1 - probability, 1e-5))
