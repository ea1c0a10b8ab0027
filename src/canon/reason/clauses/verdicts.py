"""Whether a clause makes a claim true: by the entailment model, and by what is known of the clause's kind."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from canon.models.local.catalog import Model
from canon.reason.clauses.keys import word_key, word_keys
from canon.reason.clauses.kinds import Kind
from canon.reason.readers.answer.hypothesis import hypothesis
from canon.reason.readers.check.premise import premise
from canon.reason.readers.interface import Doubt, ReaderContext
from canon.reason.readers.limits import with_limits
from canon.reason.readers.model_calls import entailment
from canon.reason.readers.pipeline import Verdict
from canon.record.documents import Passage
from canon.text.markup import plain

_DECIDED = 0.8
"""The least probability of entailment or contradiction that makes a verdict."""
_UNREAD = 0.88
"""What is left of the confidence in a verdict that the model does not see in the clause."""
_NEGATORS = frozenset(map(word_key, ("no", "non", "not", "nor", "neither", "nothing", "never")))
_REACH = 3
"""How many words before another a negator may stand."""


class Opinion(NamedTuple):
    verdict: Verdict | None = None
    sureness: float = 1
    doubt: Doubt | None = None
    is_implied: bool = False
    """The claim only restates or denies what is known of the clause's kind."""
    is_read: bool = True
    """The model sees the verdict in the clause's words."""


@dataclass(frozen=True)
class Judge:
    model: Model
    context: ReaderContext
    is_question: bool

    def opinion(self, claim: str, passage: Passage, kind: Kind | None, denial: float) -> Opinion:
        """`denial` is the finder's probability that an NDA's clause denies its kind's statement."""
        read = self.read(claim, passage)
        implied = _leaning(self._infer(kind.statement, claim)) if kind and kind.statement else None
        # The model sees a contradiction too readily where no fitted stance can be held against it.
        if implied is None or (implied is Verdict.NO and not (kind and kind.is_of_ndas)):
            return Opinion(read)
        verdict = Verdict.YES if (implied is Verdict.YES) == (denial < 0.5) else Verdict.NO
        doubt = None if read in (None, verdict) else Doubt.VERDICT
        sureness = max(denial, 1 - denial) * (1 if read is verdict else _UNREAD)
        return Opinion(verdict, sureness, doubt, is_implied=True, is_read=read is verdict)

    def read(self, claim: str, passage: Passage) -> Verdict | None:
        return _leaning(
            with_limits(claim, plain(passage.text), self.is_question, partial(self._infer, premise(passage)))
        )

    def _infer(self, text: str, claim: str) -> list[float]:
        return entailment(self.model, text, hypothesis(claim) if self.is_question else claim, self.context)


def negates(text: str, key: int | None) -> bool:
    """Whether the text has that word after a negator, as in "non-exclusive" and "no minimum order"."""
    keys = word_keys(text)
    return any(own == key and not _NEGATORS.isdisjoint(keys[max(0, at - _REACH) : at]) for at, own in enumerate(keys))


def _leaning(shares: Sequence[float]) -> Verdict | None:
    entails, _, contradicts = shares
    return Verdict.YES if entails >= _DECIDED else Verdict.NO if contradicts >= _DECIDED else None
