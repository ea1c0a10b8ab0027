"""From findings to a decision. Arbitration sees the findings and the policy, and nothing else."""

from collections.abc import Iterable

from canon.record.claims import Outcome
from canon.record.output import CheckPhase, Engine, EngineFindings, Judgement, Ruling
from canon.record.policy import ArbitrationPolicy, ArbitrationRule, VerificationPolicy

_BINDING = (Engine.SIGNATURE, Engine.GATES)
"""The engines that the others cannot outvote."""


def arbitrate(phase: CheckPhase, reports: Iterable[EngineFindings], policy: VerificationPolicy) -> Judgement:
    reports = tuple(reports)
    votes = {report.engine: _vote(report, policy) for report in reports}
    binding = [vote for engine, vote in votes.items() if engine in _BINDING]
    decision = Ruling.worst([_count(list(votes.values()), policy.arbitration_policy), *binding])
    return Judgement(phase=phase, reports=reports, votes=votes, decision=decision)


def _vote(report: EngineFindings, policy: VerificationPolicy) -> Ruling:
    broken = {found.check for found in report.findings if found.outcome is Outcome.FAILED}
    if not broken:
        return Ruling.PASS
    if report.engine is Engine.SIGNATURE or broken.intersection(policy.fail_on):
        return Ruling.FAIL
    if broken.intersection(policy.escalate_on):
        return Ruling.ESCALATE
    broken -= {rule.rule_id for rule in policy.rules if rule.severity.casefold() in ("warning", "info")}
    if broken == {"rule_randomness_exceeds_policy"}:
        return Ruling.ESCALATE
    return Ruling.FAIL if broken else Ruling.PASS


def _count(votes: list[Ruling], policy: ArbitrationPolicy) -> Ruling:
    match policy.rule:
        case ArbitrationRule.UNANIMOUS:
            return Ruling.worst(votes)
        case ArbitrationRule.STRICT_FIRST_FAILURE:
            return next((vote for vote in votes if vote is not Ruling.PASS), Ruling.PASS)
        case ArbitrationRule.QUORUM:
            needed = min(policy.quorum_threshold or len(votes) // 2 + 1, len(votes))
            reached = (decision for decision in (Ruling.PASS, Ruling.FAIL) if votes.count(decision) >= needed)
            return next(reached, Ruling.ESCALATE)
