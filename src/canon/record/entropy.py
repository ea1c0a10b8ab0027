"""Whether a manifest allows a use of entropy, and whether an operator allows the manifest."""

from typing import Self

from canon.core.calls import Entropy, EntropySource, Intent, Magnitude
from canon.core.errors import AuthorityError, ContractError
from canon.core.records import Record
from canon.record.manifest import (
    DeterminismLevel,
    EntropyBudget,
    Exhaustion,
    FlowManifest,
    NonDeterminismIntent,
    Versioned,
)

INTENT_NEEDED = {
    EntropySource.SEEDED_RNG: Intent.LLM,
    EntropySource.DATA: Intent.RETRIEVAL,
    EntropySource.EXTERNAL_ORACLE: Intent.EXTERNAL,
    EntropySource.HUMAN_INPUT: Intent.HUMAN,
}
_FROM_OUTSIDE = {EntropySource.EXTERNAL_ORACLE, EntropySource.HUMAN_INPUT}


class Allowance(Record):
    """The part of a manifest that governs entropy. Magnitudes are judged use by use, never summed."""

    level: DeterminismLevel
    budget: EntropyBudget
    intents: tuple[NonDeterminismIntent, ...]
    variance_class: Magnitude | None
    strict: bool
    """Nothing beyond the budget is tolerated, whatever its exhaustion action."""

    @classmethod
    def of(cls, manifest: FlowManifest, *, strict: bool = False) -> Self:
        return cls(
            level=manifest.determinism_level,
            budget=manifest.entropy_budget,
            intents=manifest.nondeterminism_intent,
            variance_class=manifest.allowed_variance_class,
            strict=strict,
        )

    def admit(self, use: Entropy) -> Exhaustion | None:
        """Raise if the use is not allowed; return the action to record if it is tolerated beyond the budget."""
        if violation := self.violation(use):
            raise AuthorityError("entropy_violation", f"{use.source} entropy is not allowed: {violation}.")
        _, most, action = self._limits(use.source)
        if use.magnitude.rank <= most.rank:
            return None
        if action is Exhaustion.HALT or self.strict:
            raise AuthorityError(
                "entropy_exhausted",
                f"{use.source} entropy of magnitude {use.magnitude} is over entropy_budget's maximum, {most}.",
            )
        return action

    def violation(self, use: Entropy) -> str | None:
        size = use.magnitude.rank
        if self.level is DeterminismLevel.STRICT and use.source in _FROM_OUTSIDE:
            return "determinism_level is strict; make it bounded"
        if use.source not in self.budget.allowed_sources:
            return "add it to entropy_budget.allowed_sources"
        if not any(
            intent.source is use.intent
            and intent.min_entropy_magnitude.rank <= size <= intent.max_entropy_magnitude.rank
            for intent in self.intents
        ):
            return f"declare a nondeterminism_intent with source {use.intent} that covers magnitude {use.magnitude}"
        if self.variance_class and size > self.variance_class.rank:
            return f"magnitude {use.magnitude} is over allowed_variance_class, {self.variance_class}"
        if size < (least := self._limits(use.source)[0]).rank:
            return f"magnitude {use.magnitude} is under entropy_budget's minimum, {least}"
        return None

    def _limits(self, source: EntropySource) -> tuple[Magnitude, Magnitude, Exhaustion]:
        whole = self.budget
        own = next((budget for budget in whole.per_source if budget.source is source), whole)
        return own.min_magnitude, own.max_magnitude, own.exhaustion_action or whole.exhaustion_action


class NonDeterminismPolicy(Versioned):
    """An operator's ceiling on what any manifest may declare."""

    allowed_sources: tuple[EntropySource, ...]
    allowed_intent_sources: tuple[Intent, ...]
    min_entropy_magnitude: Magnitude
    max_entropy_magnitude: Magnitude
    allowed_variance_class: Magnitude | None
    policy_id: str = "default"
    """A label."""
    require_justification: bool = True
    """A label: a manifest cannot declare an intent without a justification."""

    def check(self, manifest: FlowManifest) -> None:
        budget, intents = manifest.entropy_budget, manifest.nondeterminism_intent
        ranges = [(part.min_magnitude, part.max_magnitude) for part in budget.per_source]
        ranges += [(budget.min_magnitude, budget.max_magnitude)]
        ranges += [(intent.min_entropy_magnitude, intent.max_entropy_magnitude) for intent in intents]
        variance = manifest.allowed_variance_class or budget.max_magnitude
        fits = {
            "allowed_sources": set(budget.allowed_sources) <= set(self.allowed_sources),
            "allowed_intent_sources": {intent.source for intent in intents} <= set(self.allowed_intent_sources),
            "min_entropy_magnitude": all(least.rank >= self.min_entropy_magnitude.rank for least, _ in ranges),
            "max_entropy_magnitude": all(most.rank <= self.max_entropy_magnitude.rank for _, most in ranges),
            "allowed_variance_class": variance.rank <= (self.allowed_variance_class or Magnitude.HIGH).rank,
        }
        if broken := [key for key, holds in fits.items() if not holds]:
            raise ContractError(
                "nondeterminism_policy",
                f"The manifest declares more than the policy {self.policy_id!r} allows under {', '.join(broken)}.",
            )
