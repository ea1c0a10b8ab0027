"""The options of the commands that run a flow, declared once."""

import inspect
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

from canon.interfaces.cli.terminal import AsJson, DbPath, Tenant

Out = Annotated[Path | None, typer.Option("--out", help="Write the results to this XLSX, CSV or DOCX file too.")]
Force = Annotated[
    bool, typer.Option("--force", help="Let --out replace a file that someone has changed, or that is not Canon's.")
]
Manifest = Annotated[Path, typer.Argument(help="A flow manifest, as `canon init` writes it.")]
OptionalPolicy = Annotated[Path | None, typer.Option("--policy", help="A verification policy.")]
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
