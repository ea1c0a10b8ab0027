"""Gathering the findings on a step, and on the flow as a whole, for arbitration."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from canon.checks.flow import Facts, gate_findings
from canon.core.blobs import Blobs
from canon.record.claims import Citation, Finding
from canon.record.header import Header
from canon.record.output import CheckPhase, Engine, EngineFindings, Output
from canon.record.policy import VerificationPolicy
from canon.record.trace_hash import Tally
from canon.record.v1.rules import artifact_finding, claim_findings, finding


@dataclass(frozen=True)
class Checks:
    """The checks that belong to the floors below, handed in by the application."""

    trace: Callable[[Output, Blobs], Sequence[Finding]]
    citation: Callable[[Citation, Blobs], Finding]
    flow: Sequence[Finding] = ()
    """Findings on the integrity of the run's inputs, made before it began."""


def step_reports(output: Output, blobs: Blobs, checks: Checks, policy: VerificationPolicy) -> list[EngineFindings]:
    cost, limit = policy.rule_cost, policy.max_rule_cost
    content = (
        *claim_findings(output.conclusion, blobs),
        finding("verification_cost_budget", f"the rules cost {cost}, over {limit}" if cost > limit else None),
        *checks.trace(output, blobs),
    )
    signature = (
        *(checks.citation(citation, blobs) for citation in output.conclusion.citations),
        artifact_finding(output, blobs),
    )
    return [
        EngineFindings(engine=Engine.CONTENT, findings=content),
        EngineFindings(engine=Engine.SIGNATURE, findings=signature),
    ]


def flow_reports(
    phase: CheckPhase, header: Header, tally: Tally, checks: Checks, policy: VerificationPolicy
) -> list[EngineFindings]:
    manifest = header.plan.manifest
    facts = Facts(manifest.dataset.dataset_state, len(header.dataset.skipped), tally.statuses)
    findings = {Engine.GATES: gate_findings(manifest, phase, facts)}
    if phase is CheckPhase.POST_EXECUTION:
        missing = ", ".join(sorted(tally.missing_evidence))
        tolerance = policy.randomness_tolerance
        random = ", ".join(rule.rule_id for rule in policy.rules if rule.randomness_requirement.rank > tolerance.rank)
        findings = {
            Engine.CONTENT: (
                finding("required_evidence", missing and f"the run does not cite {missing}"),
                finding("rule_randomness_exceeds_policy", random and f"{random} is more random than {tolerance}"),
            ),
            Engine.CONTRADICTION: tuple(tally.contradictions.findings()),
            Engine.SIGNATURE: tuple(checks.flow),
        } | findings
    return [EngineFindings(engine=engine, findings=found) for engine, found in findings.items() if found]
