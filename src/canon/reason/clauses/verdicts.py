"""Whether a clause makes a claim true: by the entailment model, and by what is known of the clause's kind."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from canon.models.local.catalog import Model
from canon.reason.clauses.keys import word_key, word_keys
from canon.reason.clauses.kinds import Kind
from canon.reason.readers.check.premise import premise
from canon.reason.readers.interface import Doubt, ReaderContext
from canon.reason.readers.model_calls import entailment
from canon.reason.readers.pipeline import Verdict
from canon.record.documents import Passage

_DECIDED = 0.8
"""The least probability of entailment or contradiction that makes a verdict."""
_NEGATORS = frozenset(map(word_key, ("no", "non", "not", "nor", "neither", "nothing", "never")))
_REACH = 3
"""How many words before another a negator may stand."""


class Opinion(NamedTuple):
    verdict: Verdict | None = None
    sureness: float = 1
    doubt: Doubt | None = None
    is_unread: bool = False
    """The verdict follows from the clause's kind, and the model did not see it in the clause's words."""


@dataclass(frozen=True)
class Judge:
    model: Model
    context: ReaderContext

    def opinion(self, claim: str, passage: Passage, kind: Kind | None, denial: float) -> Opinion:
        """`denial` is the finder's probability that an NDA's clause denies its kind's statement."""
        read = self.read(claim, passage)
        implied = self._infer(kind.statement, claim) if kind and kind.statement else None
        # The model sees a contradiction too readily where no fitted stance can be held against it.
        if implied is None or (implied is Verdict.NO and not (kind and kind.is_of_ndas)):
            return Opinion(read)
        verdict = Verdict.YES if (implied is Verdict.YES) == (denial < 0.5) else Verdict.NO
        doubt = None if read in (None, verdict) else Doubt.VERDICT
        return Opinion(verdict, max(denial, 1 - denial), doubt, is_unread=read is not verdict)

    def read(self, claim: str, passage: Passage) -> Verdict | None:
        return self._infer(premise(passage), claim)

    def _infer(self, text: str, claim: str) -> Verdict | None:
        return _leaning(entailment(self.model, text, claim, self.context))


def negates(text: str, key: int) -> bool:
    """Whether the text has that word after a negator, as in "non-exclusive" and "no minimum order"."""
    keys = word_keys(text)
    return any(own == key and not _NEGATORS.isdisjoint(keys[max(0, at - _REACH) : at]) for at, own in enumerate(keys))


def _leaning(shares: Sequence[float]) -> Verdict | None:
    entails, _, contradicts = shares
    return Verdict.YES if entails >= _DECIDED else Verdict.NO if contradicts >= _DECIDED else None
