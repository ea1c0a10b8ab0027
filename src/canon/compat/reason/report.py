"""The checks' findings in the shape of a run directory's `verify.json`."""

from collections.abc import Sequence
from typing import Literal

from pydantic import Field

from canon.core.canonical import content_id
from canon.core.records import Json, Record
from canon.record.v1.claims import Finding, Outcome
from canon.record.v1.trace_checks import CHECKS

_ARTIFACTS = "INV-ART-001"


class VerificationCheck(Record):
    name: str
    passed: bool
    details: str = ""
    metrics: dict[str, Json] = Field(default_factory=dict)
    """Its `outcome` tells a check that failed from one that was skipped. Neither has passed."""


class VerificationFailure(Record):
    severity: Literal["info", "warning", "error"] = "error"
    message: str
    invariant_id: str | None = None


class VerificationReport(Record):
    id: str = ""
    trace_id: str
    checks: tuple[VerificationCheck, ...] = ()
    failures: tuple[VerificationFailure, ...] = ()
    summary_metrics: dict[str, int] = Field(default_factory=dict)

    def content_id(self) -> str:
        return content_id("report", [self.trace_id, self.checks, self.failures])

    def model_post_init(self, context: object) -> None:
        self.__dict__["id"] = self.id or self.content_id()


def make_report(trace_id: str, findings: Sequence[Finding], file_faults: Sequence[str] = ()) -> VerificationReport:
    """`file_faults` are the ways in which a run directory departs from its manifest."""
    checks = [
        VerificationCheck(
            name=finding.check,
            passed=finding.outcome is Outcome.PASSED,
            details=finding.detail,
            metrics={"outcome": finding.outcome.value},
        )
        for finding in findings
    ]
    failures = [VerificationFailure(message=f"manifest: {fault}", invariant_id=_ARTIFACTS) for fault in file_faults]
    failures += [
        VerificationFailure(message=f"{check.name}: {check.details}", invariant_id=invariant)
        for check, invariant in zip(checks, CHECKS.values(), strict=True)
        if not check.passed
    ]
    return VerificationReport(
        trace_id=trace_id, checks=checks, failures=failures, summary_metrics=_counts(checks, failures)
    )


def validate_verification_report(report: VerificationReport) -> list[str]:
    """What is wrong with a report; nothing if it lists every check, hides no failure and adds up."""
    breaches = {
        "the report does not match its id": report.id != report.content_id(),
        "the report does not list the ten checks in order": [check.name for check in report.checks]
        != [check.__name__ for check in CHECKS],
        "a check did not pass, and no failure says so": len(report.failures)
        < sum(not check.passed for check in report.checks),
        "the summary does not add up": report.summary_metrics != _counts(report.checks, report.failures),
    }
    return [breach for breach, found in breaches.items() if found]


def _counts(checks: Sequence[VerificationCheck], failures: Sequence[VerificationFailure]) -> dict[str, int]:
    failed = sum(not check.passed for check in checks)
    return {"failures": len(failures), "checks_failed": failed, "checks_total": len(checks)}
