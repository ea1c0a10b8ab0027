"""`canon reason`: one problem as a run, with a directory that verifies and replays on its own."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from canon.core.errors import CanonError, ContractError
from canon.export.reason.replay import replay_run
from canon.export.reason.verify import verify_run
from canon.interfaces.cli import terminal
from canon.interfaces.cli.ask import MinConfidence, Retriever
from canon.interfaces.cli.run_options import Steps
from canon.interfaces.cli.running import working
from canon.interfaces.cli.show_reasoning import show_evaluation, show_reason_run, show_report, warn_of_documents
from canon.reason.verification import VerificationMode, VerificationReport

app = typer.Typer()

Artifacts = Annotated[Path, typer.Option("--artifacts-dir", help="The folder to write under.")]
Preset = Annotated[str, typer.Option(help="A label, which is part of a run's id.")]
Seed = Annotated[int, typer.Option(help="A label, which is part of a run's id.")]
TracePath = Annotated[Path, typer.Option("--trace", help="The trace.jsonl of a run directory.")]
FailOnVerify = Annotated[
    bool | None,
    typer.Option("--fail-on-verify/--no-fail-on-verify", help="If verification fails, exit with 2, or with 0."),
]

_ARTIFACTS = Path("artifacts/bijux-canon-reason")
_RESULT_KEYS = {"status", "answer", "value", "confidence", "nearest", "doubtful", "doubt", "gap", "missing"}
_EXIT_ON_FAILURE = {None: CanonError.exit_code, True: ContractError.exit_code, False: 0}


@app.command()
def run(
    spec: Annotated[Path, typer.Option(help="A JSON file with the problem's description and constraints.")],
    reader: terminal.ReaderName = "local",
    base_url: terminal.BaseUrl = None,
    min_confidence: MinConfidence = None,
    retriever: Retriever = None,
    steps: Steps = None,
    preset: Preset = "default",
    seed: Seed = 0,
    artifacts_dir: Artifacts = _ARTIFACTS,
    db_path: terminal.DbPath = None,
    tenant_id: terminal.Tenant = None,
    fail_on_verify: FailOnVerify = None,
    as_json: terminal.AsJson = False,
) -> None:
    """Reason about one problem, and write its run directory."""
    from canon.app.reason import ReasonChoices, load_problem, run_problem

    choices = ReasonChoices(reader, base_url, min_confidence, retriever, preset, seed, artifacts_dir)
    with working(db_path, tenant_id, steps=steps) as options:
        done = run_problem(*load_problem(spec), choices, options)
    warn_of_documents(done.dataset)
    if as_json:
        result = done.result.model_dump(mode="json", include=_RESULT_KEYS)
        terminal.print_json(
            {
                "run_dir": done.run_dir,
                "run_id": done.meta.run_id,
                "stored_run_id": done.stored_run_id,
                "verify_failures": done.report.failures,
                "summary": done.report.summary_metrics,
                "result": result | {"citations": done.conclusion.citations},
                "skipped": done.dataset.skipped if done.dataset else [],
            }
        )
    else:
        show_reason_run(done)
    _exit(done.report, fail_on_verify)


@app.command()
def verify(
    trace: TracePath,
    plan: Annotated[Path | None, typer.Option(help="By default, the run directory's plan.json.")] = None,
    mode: Annotated[
        Literal["strict", "audit", "permissive"],
        typer.Option(
            help="What could not be checked is an error (strict), a warning (audit), or left out (permissive)."
        ),
    ] = "strict",
    fail_on_verify: FailOnVerify = None,
    as_json: terminal.AsJson = False,
) -> None:
    """Run the ten checks on a run directory, and hold its files against its manifest."""
    report = verify_run(trace, plan, VerificationMode(mode))
    status = "failed" if report.has_errors else "ok"
    if as_json:
        terminal.print_json({"status": status, "mode": mode, "failures": report.failures, "checks": report.checks})
    else:
        show_report(report)
        terminal.say(status if mode == "strict" else f"{status} ({mode} mode)")
    _exit(report, True if as_json and fail_on_verify is None else fail_on_verify)


@app.command()
def replay(
    trace: TracePath,
    fail_on_diff: Annotated[bool, typer.Option(help="Exit with 2 if the traces differ.")] = True,
    as_json: terminal.AsJson = False,
) -> None:
    """Derive a trace again from its recorded claims, with no corpus or reader."""
    done = replay_run(trace)
    before, after, diff = done.original_trace_fingerprint, done.replayed_trace_fingerprint, done.diff_summary
    if as_json:
        terminal.print_json(vars(done) | {"original_fingerprint": before, "replayed_fingerprint": after, "diff": diff})
    else:
        terminal.say(f"Original: {before}", f"Replayed: {after} ({done.replay_trace_path})")
        terminal.say(*(f"Event {event['idx']} differs: {event['kind']}" for event in diff["differing_events"]))
        terminal.say("The traces are identical." if done.identical else "The traces differ.")
    if fail_on_diff and not done.identical:
        raise typer.Exit(ContractError.exit_code)


@app.command("eval")
def evaluate_reader(
    suite: Annotated[
        str, typer.Option(help="'small', or a folder with docs/ and cases.jsonl, or with problems.jsonl.")
    ] = "small",
    reader: terminal.ReaderName = "local",
    base_url: terminal.BaseUrl = None,
    min_confidence: MinConfidence = None,
    retriever: Retriever = None,
    steps: Steps = None,
    preset: Annotated[str, typer.Option(help="A label for the summary.")] = "default",
    seed: Annotated[int, typer.Option(help="A label for the summary.")] = 0,
    artifacts_dir: Artifacts = _ARTIFACTS,
    db_path: terminal.DbPath = None,
    tenant_id: terminal.Tenant = None,
    as_json: terminal.AsJson = False,
) -> None:
    """Score a reader against gold answers, and show what each --min-confidence would give."""
    from canon.app.evaluate import evaluate_suite
    from canon.app.reason import ReasonChoices

    choices = ReasonChoices(reader, base_url, min_confidence, retriever, preset, seed, artifacts_dir)
    with working(db_path, tenant_id, steps=steps) as options:
        done = evaluate_suite(suite, choices, options)
    if done.dataset:
        warn_of_documents(done.dataset)
    total, failed = done.summary["cases"], len(done.failures)
    if as_json:
        counts = {"suite": done.summary["suite"], "total": total, "passed": total - failed, "failed": failed}
        terminal.print_json(counts | {"failures": done.failures, "summary": done.summary, "summary_path": done.path})
    else:
        show_evaluation(done)
    if failed:
        raise typer.Exit(ContractError.exit_code)


def _exit(report: VerificationReport, fail_on_verify: bool | None) -> None:
    if report.has_errors:
        raise typer.Exit(_EXIT_ON_FAILURE[fail_on_verify])
