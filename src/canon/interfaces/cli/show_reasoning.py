"""What `canon reason` prints for a person."""

from typing import TYPE_CHECKING

from rich.table import Table

from canon.core.records import Json
from canon.interfaces.cli.show_result import outcome_view
from canon.interfaces.cli.terminal import plain, say, warn
from canon.reason.verification import VerificationReport

if TYPE_CHECKING:
    from canon.app.reason import ReasonRun
    from canon.evaluation.run import Evaluation
    from canon.ingest.dataset import Dataset

_LISTED = 20


def warn_of_documents(dataset: "Dataset | None") -> None:
    if dataset is None:
        warn("The spec names no corpus_path, so there was nothing to read.")
        return
    notices = [f"Skipped {item.source} ({item.reason}: {item.detail})" for item in dataset.skipped]
    notices += dataset.warnings
    for notice in notices[:_LISTED]:
        warn(notice)
    if len(notices) > _LISTED:
        warn(f"There are {len(notices) - _LISTED:,} more; `canon dataset scan` lists them all.")


def show_reason_run(done: "ReasonRun") -> None:
    say(outcome_view(done.result if done.result.steps else done.result.but(citations=done.conclusion.citations)))
    say(*(plain(failure.message, "red") for failure in done.report.failures))
    checks = done.report.checks
    say(f"{sum(check.passed for check in checks)} of {len(checks)} checks passed. The run is in:", str(done.run_dir))


def show_report(report: VerificationReport) -> None:
    for check in report.checks:
        say(plain(f"{check.metrics['outcome']:8}", "green" if check.passed else "red") + plain(check.name))
    for failure in report.failures:
        label, colour = ("", "red") if failure.severity == "error" else (f"{failure.severity}: ", "yellow")
        say(plain(f"{label}{failure.invariant_id} {failure.message}", colour))


def show_evaluation(done: "Evaluation") -> None:
    summary, measures = done.summary, Table(box=None, show_header=False)
    for name, value in summary.items():
        if isinstance(value, int | float | None) and name != "seed":
            measures.add_row(name, _figure(value))
    wrong = ", ".join(f"{count} {fault}" for fault, count in summary["failure_taxonomy"].items())
    is_unscored = summary["correct"] is None and not wrong
    score = "No problem says what to expect, so none is scored." if is_unscored else f"Wrong: {wrong or 'none'}."
    say(measures, score, "")
    if floors := summary.get("calibration"):
        table = Table(*floors[0], box=None, collapse_padding=True, pad_edge=False)
        for row in floors:
            table.add_row(*map(_figure, row.values()))
        say("What each --min-confidence would give:", table, "")
    say(*(plain(f"{case['id']}: {'; '.join(case['problems'])}", "red") for case in done.failures[:_LISTED]))
    say(f"Cases that failed or did not verify: {len(done.failures)}. Each case's result is in:", str(done.path.parent))


def _figure(value: Json) -> str:
    return "-" if value is None else f"{value:g}"
