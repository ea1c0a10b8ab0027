"""What the commands that run a flow share: their options, and how a run's end becomes output and an exit code."""

import inspect
from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import partial, wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NoReturn

import typer

from canon.core.errors import CanonError, ContractError
from canon.interfaces.cli import terminal
from canon.interfaces.cli.terminal import AsJson, DbPath, Tenant

if TYPE_CHECKING:
    from canon.app.options import Options
    from canon.record.header import ExecutionBudget
    from canon.store.run import StoredRun


_SUFFIXES = (".csv", ".xlsx", ".docx")

Out = Annotated[Path | None, typer.Option("--out", help="Write the results to this XLSX, CSV or DOCX file too.")]
Force = Annotated[
    bool, typer.Option("--force", help="Let --out replace a file that someone has changed, or that is not Canon's.")
]
Steps = Annotated[
    Path | None, typer.Option("--steps", help="A Python file with your own steps, readers and retrievers.")
]


@dataclass(frozen=True)
class RunOptions:
    """The options of every command that runs a flow. `takes_run_options` puts them on a command."""

    out: Out = None
    force: Force = False
    name: Annotated[str | None, typer.Option(help="What to call the review. By default, its dataset's id.")] = None
    steps: Steps = None
    budget: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=N",
            help="A limit on steps, tokens, calls, artifacts, step-artifacts, evidence, events or seconds.",
        ),
    ] = None
    strict: Annotated[
        bool, typer.Option("--strict-determinism", help="Hash every file again, and tolerate no entropy over budget.")
    ] = False
    workers: Annotated[int, typer.Option(min=1, help="Share the steps among this many processes.")] = 1
    cluster: Annotated[str | None, typer.Option(help="Share the steps with the Dask scheduler at this address.")] = None
    db_path: DbPath = None
    tenant_id: Tenant = None
    as_json: AsJson = False

    def working(self, *inputs: Path | None) -> AbstractContextManager["Options"]:
        """`inputs` are the files and folders that the command reads. `--out` is checked before any work is done."""
        check_out(self.out, self.force, *inputs)
        how = {"steps": self.steps, "strict": self.strict, "workers": self.workers, "cluster": self.cluster}
        return working(self.db_path, self.tenant_id, self.budget, name=self.name, **how)


Command = Callable[..., None]


def takes_run_options(*, but: Collection[str] = ()) -> Callable[[Command], Command]:
    """Show Typer the fields of `RunOptions` in place of the command's `flags` parameter, less those named."""
    shared = {name: option for name, option in inspect.signature(RunOptions).parameters.items() if name not in but}

    def decorate(command: Command) -> Command:
        own = [parameter for name, parameter in inspect.signature(command).parameters.items() if name != "flags"]
        parameters = [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in (*own, *shared.values())]

        @wraps(command)
        def with_flags(**given: Any) -> None:
            flags = RunOptions(**{name: given.pop(name) for name in shared})
            command(flags=flags, **given)

        with_flags.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        with_flags.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return with_flags

    return decorate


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
        notify = partial(terminal.warn, label="Note", style="cyan")
        yield Options(db_path, tenant_id, budget=_budget(budget or []), progress=progress, notify=notify, **how)


def _budget(limits: list[str]) -> "ExecutionBudget":
    from canon.record.header import ExecutionBudget

    try:
        pairs = (limit.split("=") for given in limits for limit in given.split(","))
        return ExecutionBudget.model_validate({_LIMITS[name.strip()]: amount for name, amount in pairs})
    except (KeyError, ValueError) as error:
        message = f"--budget takes NAME=N, where N is a number and NAME is one of: {', '.join(_LIMITS)}."
        raise ContractError("bad_usage", message) from error


def check_out(out: Path | None, force: bool, *inputs: Path | None) -> None:
    if out:
        from canon.app.outputs import Output

        Output(out, _SUFFIXES, force, inputs).check()


def write_out(run: "StoredRun", out: Path | None, force: bool) -> None:
    """If the file cannot be written, the run is shown with the error."""
    if out:
        from canon.app.recording import StartedRunError
        from canon.interfaces.files import write_run

        try:
            write_run(run, out, force=force)
        except CanonError as error:
            failure = StartedRunError(error, run)
            failure.exit_code = error.exit_code
            raise failure from error
        terminal.warn(str(out), "Wrote", "green")


def finish(
    run: "StoredRun",
    flags: RunOptions,
    *,
    more: Callable[["StoredRun"], dict[str, Any]] | None = None,
    then: Callable[["StoredRun"], dict[str, Any]] | None = None,
    id_first: bool = False,
) -> NoReturn:
    """Print the run, with `more` keys if as JSON, and exit as its status demands.

    `then` is done in either case, and has the last word on the terminal.
    """
    from canon.interfaces.cli.show_run import show_notices, show_run
    from canon.review.results import run_json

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
