"""Run the ten checks on a run directory, and hold its files against its manifest."""

from contextlib import suppress
from pathlib import Path

from canon.core.canonical import encode
from canon.core.config_files import load, read_config
from canon.core.errors import CanonError
from canon.export.reason.directory import LATER_REPORT, RunDirectory
from canon.reason.verification import VerificationMode, VerificationReport
from canon.record.reasoning.plan import Plan


def verify_run(
    trace_path: Path, plan_path: Path | None = None, mode: VerificationMode = VerificationMode.STRICT
) -> VerificationReport:
    """The report is also left beside the trace, if the directory can be written to."""
    trace, run = read_config(trace_path, "trace"), RunDirectory.of(trace_path)
    report = run.verify(trace, str(trace_path), load(Plan, plan_path, "plan") if plan_path else None, mode)
    with suppress(CanonError):
        run.write(LATER_REPORT, encode(report))
    return report
