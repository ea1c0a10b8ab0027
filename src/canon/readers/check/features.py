"""What is measured of a passage, and how those measures add up to a confidence."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from canon.core.records import Record
from canon.readers.check.near_verbatim import Restatement
from canon.readers.interface import Stance
from canon.record.documents import Passage
from canon.text.negation import FUNCTION_WORDS, clauses
from canon.text.words import terms, words

_LEADING = 8
_ASKS = re.compile(r"\bwhether\b(?!.*\bor\b)|\?$")


class Odds(NamedTuple):
    """What the entailment model says of a premise, as probabilities."""

    entailment: float
    neutral: float
    contradiction: float

    def of(self, stance: Stance) -> float:
        return self.entailment if stance is Stance.ASSERTS else self.contradiction


@dataclass(frozen=True)
class Candidate:
    passage: Passage
    rank: int
    relevance: float
    """The reranker's logit."""
    behind: float
    """How far its score falls short of the best candidate's."""
    alone: Odds
    together: Odds
    """For it and the other candidates of its document, read as one text under the title."""
    restated: Restatement | None


class Signals(Record):
    """The measures of a candidate for one stance; or, in a reader, the weight of each in a logistic model."""

    bias: float = 0
    alone: float = 0
    """Log odds of the stance, from the passage."""
    together: float = 0
    """Log odds of the stance, from it and its document's other candidates."""
    against: float = 0
    """Log odds of the opposite stance, from the same."""
    undecided: float = 0
    """Log odds of neither, from the same."""
    restated: float = 0
    """1 if the statement's own words, with their values and negation, give this stance."""
    relevance: float = 0
    rank: float = 0
    behind: float = 0
    coverage: float = 0
    """The share of the statement's terms that its paragraph holds. Those that few hits hold count for more."""
    company: float = 0
    """The share of the leading hits that are in its paragraph."""
    late: float = 0
    """How far into its paragraph it stands, from 0 to 1: background comes before findings."""
    asks: float = 0
    """1 if it raises a question."""
    negative: float = 0
    """1 if the statement is negated."""
    reversed: float = 0
    """1 if only one of the statement and the passage is negated."""

    def confidence(self, weights: "Signals") -> float:
        total = sum(value * getattr(weights, name) for name, value in self)
        return round((1 + math.tanh(total / 2)) / 2, 4)


def measure(statement: str, candidate: Candidate, stance: Stance, hits: Sequence[Passage]) -> Signals:
    passage, together = candidate.passage, candidate.together
    opposite = Stance.DENIES if stance is Stance.ASSERTS else Stance.ASSERTS
    return Signals(
        bias=1,
        alone=_log_odds(candidate.alone.of(stance)),
        together=_log_odds(together.of(stance)),
        against=_log_odds(together.of(opposite)),
        undecided=_log_odds(together.neutral),
        restated=candidate.restated is not None and candidate.restated.stance is stance,
        relevance=candidate.relevance,
        rank=math.log1p(candidate.rank),
        behind=candidate.behind,
        coverage=_coverage(statement, passage, hits),
        company=sum(hit.block is passage.block for hit in hits[:_LEADING]) / _LEADING,
        late=passage.block.sentences.index(passage.span) / len(passage.block.sentences),
        asks=bool(_ASKS.search(" ".join(passage.text.split()))),
        negative=_is_negated(statement),
        reversed=_is_negated(statement) != _is_negated(f"{passage.lead_in} {passage.text}"),
    )


def _coverage(statement: str, passage: Passage, hits: Sequence[Passage]) -> float:
    held = [_terms(f"{hit.lead_in} {hit.text}") for hit in hits]
    rarity = {
        term: math.log((len(hits) + 1) / (sum(term in hit for hit in held) + 0.5)) for term in sorted(_terms(statement))
    }
    paragraph = _terms(
        " ".join([passage.heading, passage.lead_in, *map(passage.document.slice, passage.block.sentences)])
    )
    return sum(weight for term, weight in rarity.items() if term in paragraph) / (sum(rarity.values()) or 1)


def _terms(text: str) -> set[str]:
    return {term for word, term in zip(words(text), terms(text), strict=True) if word not in FUNCTION_WORDS}


def _is_negated(text: str) -> bool:
    return any(clause.negated for clause in clauses(text))


def _log_odds(probability: float) -> float:
    return math.log(max(probability, 1e-5) / max(1 - probability, 1e-5))
