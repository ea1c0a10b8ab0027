"""The engine that looks at a flow's claims together."""

from collections.abc import Iterable

from canon.checks.edition_1.rules import finding
from canon.record.claims import Status
from canon.record.format_1 import standing
from canon.record.history import StepRecord
from canon.record.plan import Step
from canon.record.reasoning.claims import Claim, Finding, wording


class Contradictions:
    """Watches a flow's claims for ones that undo each other. Claims on different questions never do."""

    def __init__(self) -> None:
        self._said: set[int] = set()
        self._confidence: dict[int, float] = {}
        self._problems: dict[str, str] = {}

    def add(self, step: Step, claim: Claim) -> None:
        said = " ".join(wording(claim).casefold().split())
        opposite = said.removeprefix("not ") if said.startswith("not ") else f"not {said}"
        question = (step.subject.text, step.subject.scope)
        self._said.add(hash((question, said)))
        if hash((question, opposite)) in self._said:
            self._problems.setdefault("direct_contradiction", f"{claim.id} denies an earlier claim")
        if claim.confidence < self._confidence.setdefault(hash((step.index, said, claim.supports)), claim.confidence):
            self._problems.setdefault("weakened_restatement", f"{claim.id} repeats a claim with less confidence")
        if any(support.ref_id == claim.id for support in claim.supports):
            self._problems.setdefault("circular_justification", f"{claim.id} rests on itself")

    def findings(self) -> list[Finding]:
        checks = ("direct_contradiction", "weakened_restatement", "circular_justification")
        return [finding(check, self._problems.get(check)) for check in checks]


def contradictions(records: Iterable[StepRecord]) -> list[Finding]:
    watch = Contradictions()
    for record in records:
        if record.format_1 and not record.error and record.status is not Status.CONFLICTING:
            for claim in standing(record.format_1.conclusion):
                watch.add(record.step, claim)
    return watch.findings()
