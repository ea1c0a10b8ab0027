"""What the commands that run a flow share: their options, and how a run's end becomes output and an exit code."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NoReturn

import typer

from canon.core.errors import CanonError, ContractError
from canon.core.output_files import check_target
from canon.interfaces.cli import terminal

if TYPE_CHECKING:
    from canon.app.options import Options
    from canon.record.header import ExecutionBudget
    from canon.store.run import StoredRun


def _writable(out: Path | None) -> Path | None:
    if out:
        check_target(out, (".csv", ".xlsx"))
    return out


Out = Annotated[
    Path | None, typer.Option("--out", callback=_writable, help="Write the results to this XLSX or CSV file too.")
]
Workers = Annotated[int, typer.Option("--workers", min=1, help="Share the steps among this many processes.")]
Cluster = Annotated[
    str | None, typer.Option("--cluster", help="Share the steps with the Dask scheduler at this address.")
]
Steps = Annotated[
    Path | None, typer.Option("--steps", help="A Python file with your own steps, readers and retrievers.")
]
Strict = Annotated[
    bool, typer.Option("--strict-determinism", help="Hash every file again, and tolerate no entropy over budget.")
]
Budget = Annotated[
    list[str] | None,
    typer.Option(
        "--budget",
        metavar="NAME=N",
        help="A limit on steps, tokens, calls, artifacts, step-artifacts, evidence, events or seconds.",
    ),
]

_LIMITS = {
    "steps": "step_limit",
    "tokens": "token_limit",
    "calls": "call_limit",
    "artifacts": "artifact_limit",
    "step-artifacts": "artifact_step_limit",
    "evidence": "evidence_limit",
    "events": "trace_event_limit",
    "seconds": "time_limit",
}
_EXIT_CODES = {"completed": 0, "waiting": 3}


@contextmanager
def working(
    db_path: Path | None, tenant_id: str | None, budget: list[str] | None = None, **how: Any
) -> Iterator["Options"]:
    """The options for a use case, with a progress bar for as long as it works."""
    from canon.app.options import Options

    with terminal.progress_bar() as progress:
        yield Options(db_path, tenant_id, budget=_budget(budget or []), progress=progress, **how)


def _budget(limits: list[str]) -> "ExecutionBudget":
    from canon.record.header import ExecutionBudget

    try:
        pairs = (limit.split("=") for given in limits for limit in given.split(","))
        return ExecutionBudget.model_validate({_LIMITS[name.strip()]: amount for name, amount in pairs})
    except (KeyError, ValueError) as error:
        message = f"--budget takes NAME=N, where N is a number and NAME is one of: {', '.join(_LIMITS)}."
        raise ContractError("bad_usage", message) from error


def write_out(run: "StoredRun", out: Path | None) -> None:
    """If the file cannot be written, the run is shown with the error."""
    if out:
        from canon.app.recording import StartedRunError
        from canon.interfaces.spreadsheet import write_results

        try:
            write_results(out, run)
        except CanonError as error:
            raise StartedRunError(error, run) from error
        terminal.warn(str(out), "Wrote", "green")


def finish(
    run: "StoredRun",
    as_json: bool,
    out: Path | None = None,
    *,
    more: Callable[["StoredRun"], dict[str, Any]] | None = None,
    id_first: bool = False,
) -> NoReturn:
    """Print the run, with `more` keys if as JSON, and exit as its status demands."""
    from canon.interfaces.cli.show_run import show_notices, show_run
    from canon.review.results import run_json

    write_out(run, out)
    if as_json:
        terminal.print_json(run_json(run) | (more(run) if more else {}))
        show_notices(run)
    else:
        if id_first:
            terminal.say(f"run_id={run.run_id}", "")
        show_run(run)
    raise typer.Exit(_EXIT_CODES.get(run.standing.status, 1))
