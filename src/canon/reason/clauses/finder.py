"""Where a contract has a kind of clause. A linear model scores each passage, and two small ones weigh the best."""

from collections.abc import Sequence
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from canon.reason.clauses.features import Floats, Integers, Rows, Vocabulary, fitted_arrays
from canon.reason.clauses.kinds import Kind, kinds
from canon.record.documents import BlockKind, Document, Passage

CANDIDATES = 6
_WORTH_GIVING = 0.7
"""How likely an answer has to be right, as a share of how likely a silence would be."""
_NOTHING = -1.5
"""The score of a passage that is not there."""


class Found(NamedTuple):
    presence: float
    """The probability that the document has such a clause."""
    candidates: list[tuple[Passage, float]]
    """Best first, each with the probability that it is the clause, if there is one."""
    denial: float = 0
    """The probability that the clause denies its kind's statement."""

    @property
    def confidence(self) -> float:
        """That the first candidate is the clause."""
        return self.presence * self.candidates[0][1]

    @property
    def is_an_answer(self) -> bool:
        """Whether to give the first candidate. A miss costs a reviewer more than a doubtful answer does."""
        return self.confidence * max(self.denial, 1 - self.denial) >= _WORTH_GIVING * (1 - self.presence)


def find(document: Document, kind: Kind) -> Found:
    fitted, row = fitted_arrays(), list(kinds()).index(kind.name)
    scores = kind_scores(document, row)
    best = best_of(scores)
    chances = probability(_logits("choice", row, passage_signs(scores, best, document.passages)))
    presence = probability(_logits("presence", row, document_signs(scores)))
    denials = rows_of(document).times(fitted["stances"][row]) * fitted["stance_scales"][row]
    denial = probability(_logits("denial", row, stance_signs(denials[best], chances)))
    ranked = [(document.passages[best[at]], float(chances[at])) for at in np.argsort(-chances, kind="stable")]
    return Found(float(presence), ranked, float(denial) if kind.is_of_ndas else 0)


def by_score(document: Document, kind: Kind) -> list[Passage]:
    scores = kind_scores(document, list(kinds()).index(kind.name))
    return [document.passages[number] for number in np.argsort(-np.round(scores, 6), kind="stable")]


def kind_scores(document: Document, row: int) -> Floats:
    fitted = fitted_arrays()
    return np.asarray(rows_of(document).times(fitted["finders"][row]) * fitted["scales"][row] + fitted["biases"][row])


@cache
def vocabulary() -> Vocabulary:
    fitted = fitted_arrays()
    return Vocabulary(np.cumsum(fitted["key_steps"], dtype=np.uint32), fitted["rarity"].astype(np.float64))


@lru_cache(maxsize=16)
def rows_of(document: Document) -> Rows:
    return vocabulary().rows_of(document)


def best_of(scores: Floats) -> Integers:
    return np.argsort(-np.round(scores, 6), kind="stable")[:CANDIDATES]


def passage_signs(scores: Floats, best: Integers, passages: Sequence[Passage]) -> Floats:
    """A row for each of the best passages."""
    padded = np.pad(scores, 1, constant_values=_NOTHING)
    layout = [
        [
            np.log(passage.span[1] - passage.span[0]) / 4,
            passage.block.kind is BlockKind.HEADING,
            passage.span == passage.block.sentences[0],
            bool(passage.block.lead_in),
        ]
        for passage in (passages[number] for number in best)
    ]
    own, ranks = scores[best], np.log1p(np.arange(len(best))) / 2
    return np.column_stack([own, own - own[0], ranks, padded[best], padded[best + 2], best / len(scores), layout])


def document_signs(scores: Floats) -> Floats:
    first, second, third = np.sort(np.append(scores, [_NOTHING] * 2))[:-4:-1]
    return np.array([first, min(first, -0.4), second, third, np.log(len(scores)) / 4])


def stance_signs(denials: Floats, chances: Floats) -> Floats:
    return np.array([denials[np.argmax(chances)], np.average(denials, weights=chances + 0.001)])


def probability(logits: Floats) -> Floats:
    """Rounded, so that the last digits of another processor's arithmetic change nothing."""
    return np.asarray(np.round((1 + np.tanh(logits / 2)) / 2, 3))


def _logits(model: str, row: int, signs: Floats) -> Floats:
    """Each kind has its own weights for the signs, and then a bias."""
    weights = fitted_arrays()[model][row]
    return np.asarray(signs @ weights[:-1] + weights[-1])
