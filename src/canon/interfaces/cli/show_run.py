"""A whole run as a person reads it."""

from rich.text import Text

from canon.interfaces.cli.hints import naming
from canon.interfaces.cli.show_result import QUOTES_ONLY, result_view
from canon.interfaces.cli.show_review import show_summary
from canon.interfaces.cli.terminal import plain, say, warn
from canon.record.claims import Outcome, Status
from canon.record.header import RunMode, RunStatus
from canon.review.results import Reviewed, Run
from canon.store.run import StoredRun

STATUS_STYLES = {RunStatus.COMPLETED: "green", RunStatus.FAILED: "red", RunStatus.REJECTED: "red"}
_LISTED = 20


def show_run(run: StoredRun) -> None:
    reviewed = Reviewed(run)
    has_unchecked = False
    for result in reviewed.in_input_order():
        say(result_view(result), "")
        has_unchecked |= Outcome.NOT_CHECKED in result.leading.checks.values()
    if has_unchecked:
        say(Text(QUOTES_ONLY, "dim"))
    show_notices(run)
    show_ending(run)
    if reviewed.decisions.shown or reviewed.decisions.signatures:
        show_summary(reviewed.summary(), run)


def show_notices(run: StoredRun) -> None:
    """On standard error, with or without --json."""
    dataset, error = run.header.dataset, run.standing.error
    for skipped in dataset.skipped[:_LISTED]:
        warn(f"{skipped.source} ({skipped.reason}: {skipped.detail})", "Skipped")
    if (unlisted := len(dataset.skipped) - _LISTED) > 0:
        warn(f"{unlisted:,} more files; --json and `canon dataset scan` list them all.", "Skipped")
    for warning in (*run.standing.notices, *dataset.warnings[:_LISTED]):
        warn(warning)
    if run.standing.non_certifiable:
        cause = "ran in unsafe mode" if run.summary.mode is RunMode.UNSAFE else "went over its entropy budget"
        warn(f"This run {cause}, so it can never be certified.")
    elif run.standing.exhaustion:
        warn("This run went over its entropy budget, which its manifest tolerates.")
    if error:
        warn(f"{error.message} [{error.code}, {error.failure_class}]", "Error", "bold red")


def show_ending(run: StoredRun) -> None:
    outline, counts, named = Run.outline(run), run.standing.statuses, naming(run)
    tally = [f"{counts[status]:,} {status}" for status in Status if status in counts]
    if unrun := run.summary.steps - sum(counts.values()):
        tally.append(f"{unrun:,} not finished")
    if run.summary.mode is RunMode.DRY_RUN:
        tally = [f"a dry run of {sum(counts.values()):,} of {run.summary.steps:,} steps, with none performed"]
    status = Text(outline.status, STATUS_STYLES.get(outline.status, "yellow"))
    say(Text.assemble(f"Run {run.run_id} ", status, f": {', '.join(tally)}."))
    if outline.pending:
        say(plain(outline.pending.reason, "bold"), f"Digest of what you decide on: {outline.pending.digest}")
        say(f"Next: canon approve {named} --by NAME, or canon reject {named} --by NAME")
    elif outline.status is RunStatus.INTERRUPTED:
        say(f"Next: canon resume {named}")
    elif outline.error:
        say(f"Next: canon explain failure {named}")
