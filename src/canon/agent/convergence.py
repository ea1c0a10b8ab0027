"""Whether more rounds could change anything."""

from collections.abc import Callable, Sequence
from enum import StrEnum

from pydantic import Field

from canon.core.canonical import fingerprint
from canon.core.records import Record


class Verdict(StrEnum):
    PASS = "pass"
    VETO = "veto"


class Round(Record):
    verdict: Verdict
    score: float
    confidence: float


class Strategy(StrEnum):
    MIXED_STABILITY = "mixed_stability"
    VERDICT_STABILITY = "verdict_stability"
    OSCILLATION = "oscillation"


class Combiner(StrEnum):
    ANY = "any"
    ALL = "all"
    QUORUM = "quorum"
    """More than half of the strategies."""


class ConvergenceRules(Record):
    strategies: tuple[Strategy, ...] = Field(default=tuple(Strategy), min_length=1)
    combiner: Combiner = Combiner.ANY
    epsilon: float = Field(default=0.001, ge=0)
    identical_verdicts: int = Field(default=2, ge=1)
    confidence_tolerance: float = Field(default=0.01, ge=0)
    window_size: int = Field(default=3, ge=3)


class ConvergenceReason(StrEnum):
    STABILITY = "stability"
    OSCILLATION = "oscillation"
    MAX_ITERATIONS = "max_iterations"
    CONFIDENCE_ONLY = "confidence_only"


class ConvergenceType(StrEnum):
    VERDICT = "verdict"
    CONFIDENCE = "confidence"
    MIXED = "mixed"


class Convergence(Record):
    converged: bool = False
    reason: ConvergenceReason | None = None
    type: ConvergenceType | None = None
    rounds: tuple[Round, ...] = ()
    window_hash: str


def assess(rounds: Sequence[Round], rules: ConvergenceRules) -> Convergence:
    """Of several strategies that hold, the first one listed gives the reason."""
    found = Convergence(rounds=tuple(rounds), window_hash=fingerprint(rounds[-rules.window_size :]))
    strategies = list(dict.fromkeys(rules.strategies))
    holding = [strategy for strategy in strategies if _STRATEGIES[strategy][0](rounds, rules)]
    needed = {Combiner.ANY: 1, Combiner.ALL: len(strategies), Combiner.QUORUM: len(strategies) // 2 + 1}
    if len(holding) < needed[rules.combiner]:
        return found
    _, reason, kind = _STRATEGIES[holding[0]]
    return found.but(converged=True, reason=reason, type=kind)


def _all_is_stable(rounds: Sequence[Round], rules: ConvergenceRules) -> bool:
    if len(rounds) < 2:
        return False
    before, now = rounds[-2:]
    return (
        before.verdict is now.verdict
        and abs(before.score - now.score) <= rules.epsilon
        and abs(before.confidence - now.confidence) <= rules.confidence_tolerance
    )


def _verdict_is_stable(rounds: Sequence[Round], rules: ConvergenceRules) -> bool:
    latest = rounds[-rules.identical_verdicts :]
    return len(latest) == rules.identical_verdicts and len({each.verdict for each in latest}) == 1


def _oscillates(rounds: Sequence[Round], rules: ConvergenceRules) -> bool:
    verdicts = [each.verdict for each in rounds[-rules.window_size :]]
    return len(verdicts) == rules.window_size and len(set(verdicts)) == 2 and verdicts[-1] is verdicts[-3]


_Test = Callable[[Sequence[Round], ConvergenceRules], bool]
_STRATEGIES: dict[Strategy, tuple[_Test, ConvergenceReason, ConvergenceType]] = {
    Strategy.MIXED_STABILITY: (_all_is_stable, ConvergenceReason.STABILITY, ConvergenceType.MIXED),
    Strategy.VERDICT_STABILITY: (_verdict_is_stable, ConvergenceReason.STABILITY, ConvergenceType.VERDICT),
    Strategy.OSCILLATION: (_oscillates, ConvergenceReason.OSCILLATION, ConvergenceType.VERDICT),
}
