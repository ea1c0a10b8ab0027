"""What the commands that use a store share: setting to work, and how a run's end becomes output and an exit code."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

import typer

from canon.app.options import Options
from canon.app.outputs import Output
from canon.app.recording import StartedRunError
from canon.core.errors import CanonError, ContractError
from canon.interfaces.cli import terminal
from canon.interfaces.cli.run_options import RunOptions
from canon.interfaces.cli.show_run import show_notices, show_run
from canon.record.header import ExecutionBudget
from canon.review.results import run_json
from canon.store.run import StoredRun
from canon.store.store import Store

_SUFFIXES = (".csv", ".xlsx", ".docx")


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
) -> Iterator[Options]:
    """The options for a use case, with a progress bar for as long as it works."""
    with terminal.progress_bar() as progress:
        notify = partial(terminal.warn, label="Note", style="cyan")
        yield Options(db_path, tenant_id, budget=_budget(budget or []), progress=progress, notify=notify, **how)


def working_with(flags: RunOptions, *inputs: Path | None) -> AbstractContextManager[Options]:
    """`inputs` are the files and folders that the command reads. `--out` is checked before any work is done."""
    check_out(flags.out, flags.force, *inputs)
    how = {"steps": flags.steps, "strict": flags.strict, "workers": flags.workers, "cluster": flags.cluster}
    return working(flags.db_path, flags.tenant_id, flags.budget, name=flags.name, **how)


def open_store(db_path: Path | None, tenant_id: str | None) -> Store:
    return Options(db_path, tenant_id).store()


def _budget(limits: list[str]) -> ExecutionBudget:
    try:
        pairs = (limit.split("=") for given in limits for limit in given.split(","))
        return ExecutionBudget.model_validate({_LIMITS[name.strip()]: amount for name, amount in pairs})
    except (KeyError, ValueError) as error:
        message = f"--budget takes NAME=N, where N is a number and NAME is one of: {', '.join(_LIMITS)}."
        raise ContractError("bad_usage", message) from error


def check_out(out: Path | None, force: bool, *inputs: Path | None) -> None:
    if out:
        Output(out, _SUFFIXES, force, inputs).check()


def write_out(run: StoredRun, out: Path | None, force: bool) -> None:
    """If the file cannot be written, the run is shown with the error."""
    if out:
        from canon.interfaces.files import write_run

        try:
            write_run(run, out, force=force)
        except CanonError as error:
            failure = StartedRunError(error, run)
            failure.exit_code = error.exit_code
            raise failure from error
        terminal.warn(str(out), "Wrote", "green")


def finish(
    run: StoredRun,
    flags: RunOptions,
    *,
    more: Callable[[StoredRun], dict[str, Any]] | None = None,
    then: Callable[[StoredRun], dict[str, Any]] | None = None,
    id_first: bool = False,
) -> NoReturn:
    """Print the run, with `more` keys if as JSON, and exit as its status demands.

    `then` is done in either case, and has the last word on the terminal.
    """
    write_out(run, flags.out, flags.force)
    if flags.as_json:
        terminal.print_json(run_json(run) | (more(run) if more else {}) | (then(run) if then else {}))
        show_notices(run)
    else:
        if id_first:
            terminal.say(f"run_id={run.run_id}", "")
        show_run(run)
        if then:
            then(run)
    raise typer.Exit(_EXIT_CODES.get(run.standing.status, 1))


def show_stopped(run: StoredRun, as_json: bool, error: dict[str, Any]) -> None:
    """An error that came once a run had started is shown with that run."""
    if as_json:
        terminal.print_json(run_json(run) | error)
    else:
        show_run(run)
