"""The verification policy: which findings stop a result, and what a run does then."""

from enum import StrEnum
from typing import Self

from pydantic import NonNegativeInt, PositiveInt, model_validator

from canon.checks.flow import GATES
from canon.core.canonical import fingerprint
from canon.core.config_files import unknown
from canon.record.manifest import Versioned
from canon.record.v1.rules import CLAIM_RULES, OTHER_VIOLATIONS


class FailureMode(StrEnum):
    HALT = "halt"
    CONTINUE = "continue"


class InDoubt(StrEnum):
    RETRY = "retry"
    HALT = "halt"


class Randomness(StrEnum):
    DETERMINISTIC = "deterministic"
    SAMPLED = "sampled"
    STATISTICAL = "statistical"

    @property
    def rank(self) -> int:
        return list(Randomness).index(self)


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

    @model_validator(mode="after")
    def _names_known_rules(self) -> Self:
        violations = (*CLAIM_RULES, *OTHER_VIOLATIONS, *GATES)
        for key, names, known in (
            ("rules", [rule.rule_id for rule in self.rules], tuple(CLAIM_RULES)),
            ("fail_on", self.fail_on, violations),
            ("escalate_on", self.escalate_on, violations),
        ):
            if strangers := [name for name in names if name not in known]:
                raise ValueError(f"{key}: {unknown('rule', strangers[0], known)}")
        return self

    @property
    def fingerprint(self) -> str:
        return fingerprint(self)

    @property
    def rule_cost(self) -> int:
        """Each built-in rule costs one a step, and a listed rule adds the cost that it declares."""
        return len(CLAIM_RULES) + sum(rule.cost for rule in self.rules)
