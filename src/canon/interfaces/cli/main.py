"""The `canon` command: its table of commands, and how an error reaches the user."""

import gc
import io
import sys
from collections.abc import Callable, Sequence
from importlib.metadata import version
from typing import Annotated, Any

import typer

from canon.core.errors import CanonError, ContractError
from canon.interfaces.cli import agent, answering, dataset, governing, looking, proving, reason, serving, shell


def _group(summary: str, **commands: Callable[..., None]) -> typer.Typer:
    group = typer.Typer(help=summary)
    for name, command in commands.items():
        group.command(name)(command)
    return group


_COMMANDS: dict[str, dict[str, Callable[..., None] | typer.Typer]] = {
    "Answer": {"ask": answering.ask, "check": answering.check},
    "Govern": {
        "init": answering.init,
        "plan": governing.plan,
        "dry-run": governing.dry_run,
        "run": governing.run,
        "unsafe-run": governing.unsafe_run,
    },
    "Continue": {"resume": governing.resume, "approve": governing.approve, "reject": governing.reject},
    "Reproduce": {"replay": governing.replay},
    "Look": {
        "runs": looking.runs,
        "inspect": _group("inspect run: show what a run declared, answered and decided.", run=looking.inspect_run),
        "diff": _group("diff run: show what differs between two runs, and why.", run=looking.diff_run),
        "explain": _group(
            "explain failure, explain claim: say what broke, or what a claim rests on.",
            failure=looking.explain_failure,
            claim=looking.explain_claim,
        ),
        "report": looking.report,
    },
    "Prove": {
        "validate": _group("validate db: check the whole store, and print its ledger heads.", db=looking.validate_db),
        "keygen": proving.keygen,
        "export": proving.export,
        "verify": proving.verify,
    },
    "Watch": {"impact": proving.impact},
    "Prepare": {
        "dataset": dataset.app,
        "models": _group("models pull: download the local models, for work offline.", pull=looking.models_pull),
    },
    "One layer": {"reason": reason.app, "agent": agent.app},
    "Serve": {"serve": serving.serve, "mcp": serving.mcp},
}


class _InTableOrder(typer.core.TyperGroup):
    def list_commands(self, ctx: Any) -> list[str]:
        return [name for commands in _COMMANDS.values() for name in commands]


app = typer.Typer(cls=_InTableOrder, add_completion=False, context_settings={"help_option_names": ["--help", "-h"]})
for _job, _commands in _COMMANDS.items():
    for _name, _command in _commands.items():
        if isinstance(_command, typer.Typer):
            app.add_typer(_command, name=_name, rich_help_panel=_job)
        else:
            app.command(_name, rich_help_panel=_job)(_command)


@app.callback()
def _root(show_version: Annotated[bool, typer.Option("--version", "-V", help="Print the version.")] = False) -> None:
    """Cited answers over your documents, with a record you can replay and prove.

    Start with: canon ask FOLDER "your question"
    """


def run(arguments: Sequence[str], layer: Sequence[str] = ()) -> int:
    """Run one command, and return its exit code."""
    if list(arguments) in (["--version"], ["-V"]):
        shell.say(f"canon {version('canon-flows')}")
        return 0
    root = typer.main.get_command(app)
    _spell_values(root)
    try:
        return root.main([*layer, *(arguments or ["--help"])], "canon", standalone_mode=False) or 0
    except typer.TyperException as error:
        command = getattr(getattr(error, "ctx", None), "command_path", "canon")
        return _report(
            ContractError("bad_usage", f"{error.format_message().removesuffix('.')}. See: {command} --help"), arguments
        )
    except CanonError as error:
        return _report(error, arguments)
    except OSError as error:
        return _report(CanonError("file_failed", f"{error.filename or 'A file'}: {error.strerror}."), arguments)


def _spell_values(command: Any) -> None:
    """Typer's help would show Python types, as if a flag took a `<bool>` and a repeatable option a list."""
    for option in command.params:
        if isinstance(option, typer.core.TyperOption) and option.metavar is None:
            option.metavar = "" if option.is_flag else "<str>..." if option.multiple else None
    for inner in getattr(command, "commands", {}).values():
        _spell_values(inner)


def _report(error: CanonError, arguments: Sequence[str]) -> int:
    """An error that came once a run had started is shown with that run."""
    started = getattr(error, "run", None)
    if "--json" in arguments:
        document = {"error": {"code": error.code, "message": shell.plain(error.message).plain}}
        if started:
            from canon.audit.results import run_json

            document = run_json(started) | document
        shell.print_json(document)
    elif started:
        from canon.interfaces.cli.show_run import show_run

        show_run(started)
    shell.warn(f"{error.message} [{error.code}]", "Error", "bold red")
    return error.exit_code


def main(layer: Sequence[str] = ()) -> None:
    gc.set_threshold(50_000)  # A run makes many small records and few cycles.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    sys.exit(run(sys.argv[1:], layer))


def reason_main() -> None:
    main(["reason"])


def agent_main() -> None:
    main(["agent"])
