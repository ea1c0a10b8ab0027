"""How results stand to their gold answers."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from statistics import fmean

from canon.core.records import Json
from canon.evaluation.suite import GoldCase
from canon.record.claims import ClaimStatus, Place, Status, Wording
from canon.record.output import Conclusion

_ARTICLES = frozenset({"a", "an", "the"})
_FLOORS = (0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95)


@dataclass(frozen=True)
class Scored:
    case: GoldCase
    conclusion: Conclusion
    wording: Wording = field(default_factory=Wording)

    @property
    def decidable(self) -> bool:
        return self.case.expect != Status.INSUFFICIENT

    @property
    def decided(self) -> bool:
        """A rejected or failed result counts as decided, and wrong: it never earns an abstention's credit."""
        return self.conclusion.status is not Status.INSUFFICIENT

    @property
    def right(self) -> bool:
        return self.fault is None

    @property
    def fault(self) -> str | None:
        status, needed = self.conclusion.status, self.case.sources_needed
        if status in (Status.REJECTED, Status.FAILED):
            return status.value
        if self.decidable and not self.decided:
            return "missed"
        if status != self.case.expect:
            return "wrong_status" if self.decidable else "false_answer"
        leading = self.conclusion.cited[: 3 if needed > 1 else 1]
        reached = {citation.source for citation in leading if self.is_gold(citation)}
        return "wrong_evidence" if self.decidable and len(reached) < needed else None

    def is_gold(self, place: Place) -> bool:
        return any(gold.overlaps(place) for gold in self.case.evidence)


def accuracy(results: Sequence[Scored]) -> dict[str, float | None]:
    return {
        "correct": mean(result.right for result in results),
        "precision": mean(result.right for result in results if result.decided),
        "recall": mean(result.right for result in results if result.decidable),
        "false_answers": mean(result.decided for result in results if not result.decidable),
    }


def summarise(results: Sequence[Scored], gold_ranks: Sequence[int | None]) -> dict[str, Json]:
    """`gold_ranks` says where among the retrieved passages each case's gold evidence first came, from 1."""
    conclusions = [result.conclusion for result in results]
    ranks = [rank for result, rank in zip(results, gold_ranks, strict=True) if result.decidable]
    return accuracy(results) | {
        "answer_f1": mean(_best_f1(result) for result in results if result.case.answers),
        "quote_bytes": mean(found.cited[0].span[1] - found.cited[0].span[0] for found in conclusions if found.cited),
        "recall_at_k": mean(rank is not None for rank in ranks),
        "mrr": mean(1 / rank if rank else 0 for rank in ranks),
        "alignment_rate": mean(result.conclusion.status == result.case.expect for result in results),
        "faithfulness": mean(c.status is ClaimStatus.VALIDATED for found in conclusions for c in found.claims),
        "insufficiency_rate": mean(not result.decided for result in results),
        "failure_taxonomy": dict(sorted(Counter(result.fault for result in results if result.fault).items())),
    }


def calibration(results: Sequence[Scored]) -> list[dict[str, Json]]:
    """What each `min_confidence` would give, from results that were reached with none."""
    abstention, rows = Conclusion(status=Status.INSUFFICIENT), []
    for floor in _FLOORS:
        floored = [Scored(r.case, abstention) if _is_below(r.conclusion, floor) else r for r in results]
        decided = [result.conclusion.confidence for result in floored if result.decided]
        average = mean(confidence for confidence in decided if confidence is not None)
        rows.append({"min_confidence": floor, "decided": len(decided), "mean_confidence": average, **accuracy(floored)})
    return rows


def _is_below(conclusion: Conclusion, floor: float) -> bool:
    return conclusion.confidence is not None and conclusion.confidence < floor


def _best_f1(result: Scored) -> float:
    ours = _bag(result.wording.answer or "")
    golds = map(_bag, result.case.answers)
    return max(2 * (ours & gold).total() / ((ours + gold).total() or 1) for gold in golds)


def _bag(text: str) -> Counter[str]:
    return Counter(word for word in re.findall(r"\w+", text.lower()) if word not in _ARTICLES)


def mean(values: Iterable[float]) -> float | None:
    listed = list(values)
    return round(fmean(listed), 3) if listed else None
