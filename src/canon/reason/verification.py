"""The checks' findings in the shape of a run directory's `verify.json`."""

from collections.abc import Sequence
from enum import StrEnum
from typing import Literal, NamedTuple

from pydantic import Field

from canon.checks.trace.review import CHECKS
from canon.core.canonical import content_id
from canon.core.records import Json, Record
from canon.record.reasoning.claims import Finding, Outcome
from canon.record.reasoning.identified import Identified

_ARTIFACTS = "INV-ART-001"


class VerificationMode(StrEnum):
    """What becomes of a warning: something that could not be checked. What is found wrong is an error in every mode."""

    STRICT = "strict"
    """It is an error."""
    AUDIT = "audit"
    """It is listed, and fails nothing."""
    PERMISSIVE = "permissive"
    """It is left out."""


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


class VerificationReport(Identified):
    trace_id: str
    checks: tuple[VerificationCheck, ...] = ()
    failures: tuple[VerificationFailure, ...] = ()
    summary_metrics: dict[str, int] = Field(default_factory=dict)
    mode: VerificationMode = Field(default=VerificationMode.STRICT, exclude_if=lambda mode: mode == "strict")

    @property
    def has_errors(self) -> bool:
        return any(failure.severity == "error" for failure in self.failures)

    def content_id(self) -> str:
        mode = [] if self.mode is VerificationMode.STRICT else [self.mode]
        return content_id("report", [self.trace_id, self.checks, self.failures, *mode])


class FileFault(NamedTuple):
    """A way in which a run directory departs from its manifest."""

    message: str
    is_warning: bool = False


def make_report(
    trace_id: str,
    findings: Sequence[Finding],
    file_faults: Sequence[FileFault] = (),
    mode: VerificationMode = VerificationMode.STRICT,
) -> VerificationReport:
    checks = [
        VerificationCheck(
            name=finding.check,
            passed=finding.outcome is Outcome.PASSED,
            details=finding.detail,
            metrics={"outcome": finding.outcome.value},
        )
        for finding in findings
    ]
    found = [(f"manifest: {fault.message}", _ARTIFACTS, fault.is_warning) for fault in file_faults]
    found += [
        (f"{check.name}: {check.details}", invariant, _is_skipped(check))
        for check, invariant in zip(checks, CHECKS.values(), strict=True)
        if not check.passed
    ]
    failures = [
        VerificationFailure(
            severity="warning" if is_warning and mode is VerificationMode.AUDIT else "error",
            message=message,
            invariant_id=invariant,
        )
        for message, invariant, is_warning in found
        if not (is_warning and mode is VerificationMode.PERMISSIVE)
    ]
    return VerificationReport(
        trace_id=trace_id, checks=checks, failures=failures, summary_metrics=_counts(checks, failures), mode=mode
    )


def validate_verification_report(report: VerificationReport) -> list[str]:
    """What is wrong with a report; nothing if it lists every check, hides no failure and adds up."""
    listed = [check for check in report.checks if report.mode != VerificationMode.PERMISSIVE or not _is_skipped(check)]
    breaches = {
        "the report does not match its id": report.id != report.content_id(),
        "the report does not list the ten checks in order": [check.name for check in report.checks]
        != [check.__name__ for check in CHECKS],
        "a check did not pass, and no failure says so": len(report.failures)
        < sum(not check.passed for check in listed),
        "the summary does not add up": report.summary_metrics != _counts(report.checks, report.failures),
    }
    return [breach for breach, found in breaches.items() if found]


def _is_skipped(check: VerificationCheck) -> bool:
    return check.metrics.get("outcome") == Outcome.SKIPPED


def _counts(checks: Sequence[VerificationCheck], failures: Sequence[VerificationFailure]) -> dict[str, int]:
    failed = sum(not check.passed for check in checks)
    return {"failures": len(failures), "checks_failed": failed, "checks_total": len(checks)}
