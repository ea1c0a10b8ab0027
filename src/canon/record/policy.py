"""The verification policy: which findings stop a result, and what a run does then."""

from enum import StrEnum

from pydantic import NonNegativeInt, PositiveInt

from canon.core.canonical import fingerprint
from canon.core.records import Ranked
from canon.record.manifest import Versioned

_BUILT_IN_COST = 8
_FINGERPRINTED = {
    *("spec_version", "verification_level", "failure_mode", "randomness_tolerance", "arbitration_policy"),
    *("required_evidence", "max_rule_cost", "rules", "fail_on", "escalate_on", "in_doubt"),
}


class FailureMode(StrEnum):
    HALT = "halt"
    CONTINUE = "continue"


class InDoubt(StrEnum):
    RETRY = "retry"
    HALT = "halt"


class Randomness(Ranked):
    DETERMINISTIC = "deterministic"
    SAMPLED = "sampled"
    STATISTICAL = "statistical"


class ArbitrationRule(StrEnum):
    UNANIMOUS = "unanimous"
    QUORUM = "quorum"
    STRICT_FIRST_FAILURE = "strict_first_failure"


class ArbitrationPolicy(Versioned):
    rule: ArbitrationRule
    quorum_threshold: PositiveInt | None
    """How many engines have to agree under `quorum`. Null means more than half."""


class Rule(Versioned):
    rule_id: str
    description: str
    """A label."""
    severity: str
    """With `warning` or `info`, a violation is recorded and stops nothing. Any other value means `error`."""
    target: str
    """A label."""
    randomness_requirement: Randomness
    cost: NonNegativeInt


class VerificationPolicy(Versioned):
    verification_level: str
    """A label."""
    failure_mode: FailureMode
    """After a failed or rejected step: stop, or go on with the steps that do not depend on it."""
    randomness_tolerance: Randomness
    arbitration_policy: ArbitrationPolicy
    required_evidence: tuple[str, ...]
    """Sources that the run has to cite, or ids of evidence that it has to retrieve."""
    max_rule_cost: NonNegativeInt
    rules: tuple[Rule, ...]
    fail_on: tuple[str, ...]
    escalate_on: tuple[str, ...]
    in_doubt: InDoubt = InDoubt.RETRY
    """What resume does with an external effect that has an intent and no receipt."""

    @property
    def fingerprint(self) -> str:
        """A field added later counts only where it is set, so that stored fingerprints stand."""
        named = self.model_dump(mode="json", include=_FINGERPRINTED)
        return fingerprint(self.model_dump(mode="json", exclude_defaults=True) | named)

    @property
    def rule_cost(self) -> int:
        """The built-in checks have a fixed cost a step, and a listed rule adds the cost that it declares."""
        return _BUILT_IN_COST + sum(rule.cost for rule in self.rules)
