"""The `canon` command: its table of commands, and how an error reaches the user."""

import gc
import io
import sys
from collections.abc import Callable, Sequence
from functools import cache
from importlib.metadata import version
from typing import Annotated, Any

import typer

from canon.core.errors import CanonError, ContractError
from canon.interfaces.cli import (
    agent,
    ask,
    backup,
    bundle,
    clauses,
    dataset,
    erase,
    impact,
    inspect,
    models,
    reason,
    review,
    run,
    serve,
    terminal,
)


def _group(summary: str, **commands: Callable[..., None]) -> typer.Typer:
    group = typer.Typer(help=summary)
    for name, command in commands.items():
        group.command(name)(command)
    return group


_COMMANDS: dict[str, dict[str, Callable[..., None] | typer.Typer]] = {
    "Start here": {
        "serve": serve.serve,
        "ask": ask.ask,
        "check": ask.check,
        "review": review.app,
        "report": inspect.report,
        "impact": impact.impact,
    },
    "Govern": {
        "init": ask.init,
        "plan": run.plan,
        "dry-run": run.dry_run,
        "run": run.run,
        "unsafe-run": run.unsafe_run,
    },
    "Continue": {"resume": run.resume, "approve": run.approve, "reject": run.reject},
    "Reproduce": {"replay": run.replay},
    "Look": {
        "runs": inspect.runs,
        "inspect": _group("inspect run: show what a run declared, answered and decided.", run=inspect.inspect_run),
        "diff": _group("diff run: show what differs between two runs, and why.", run=inspect.diff_run),
        "explain": _group(
            "explain failure, explain claim: say what broke, or what a claim rests on.",
            failure=inspect.explain_failure,
            claim=inspect.explain_claim,
        ),
    },
    "Prove": {
        "validate": _group("validate db: check the whole store, and print its ledger heads.", db=inspect.validate_db),
        "keygen": bundle.keygen,
        "export": bundle.export,
        "verify": bundle.verify,
    },
    "Keep": {"backup": backup.backup, "restore": backup.restore, "erase": erase.erase},
    "Prepare": {
        "clauses": clauses.clauses,
        "dataset": dataset.app,
        "models": _group(
            "models pull, models test: download the local models, or try a chat model.",
            pull=models.pull,
            test=models.try_out,
        ),
    },
    "For programs": {"reason": reason.app, "agent": agent.app, "mcp": serve.mcp},
}

_OPTIONS_BY_VALUE = {
    "FILE": "config db-path key out plan policy questionnaire questions replay spec statements steps tokens trace",
    "FOLDER": "against artifacts-dir data-root",
    "NAME": "by column dataset-id preset retriever tenant-id",
    "TEXT": "answer goal note quote reason",
    "N": "limit min-confidence port seed top-k workers",
    "GLOB": "exclude include",
    "RUN": "learn-from run-id",
    "URL": "base-url",
    "ADDRESS": "cluster",
}
"""What the help calls an option's value. That of any other option is called as the option is."""
_VALUES = {option: value for value, options in _OPTIONS_BY_VALUE.items() for option in options.split()}
_SETTINGS: dict[str, Any] = {"help_option_names": ["--help", "-h"]}


class _InTableOrder(typer.core.TyperGroup):
    def list_commands(self, ctx: Any) -> list[str]:
        return [name for commands in _COMMANDS.values() for name in commands]


app = typer.Typer(cls=_InTableOrder, add_completion=False, context_settings=_SETTINGS)
for _job, _commands in _COMMANDS.items():
    for _name, _command in _commands.items():
        if isinstance(_command, typer.Typer):
            app.add_typer(_command, name=_name, rich_help_panel=_job)
        else:
            app.command(_name, rich_help_panel=_job)(_command)


@app.callback()
def _root(show_version: Annotated[bool, typer.Option("--version", "-V", help="Print the version.")] = False) -> None:
    """Cited answers over your documents, with a record you can replay and prove.

    In the browser: canon serve --open. Here: canon ask FOLDER "your question"
    """


def invoke(arguments: Sequence[str], layer: Sequence[str] = ()) -> int:
    """Run one command, and return its exit code."""
    if list(arguments) in (["--version"], ["-V"]):
        terminal.say(f"canon {version('canon-flows')}")
        return 0
    try:
        return _root_command().main([*layer, *(arguments or ["--help"])], "canon", standalone_mode=False) or 0
    except typer.TyperException as error:
        command = getattr(getattr(error, "ctx", None), "command_path", "canon")
        message = f"{error.format_message().removesuffix('.')}. See: {command} --help"
        return _report(ContractError("bad_usage", message), arguments)
    except CanonError as error:
        return _report(error, arguments)
    except OSError as error:
        return _report(CanonError("file_failed", f"{error.filename or 'A file'}: {error.strerror}."), arguments)


@cache
def _root_command() -> Any:
    root = typer.main.get_command(app)
    _spell_values(root)
    return root


def _spell_values(command: Any) -> None:
    """Typer's help would show Python's types, where a person looks for FILE, NAME or N."""
    for param in command.get_params(typer.Context(command, **_SETTINGS)):
        if isinstance(param, typer.core.TyperArgument):
            param.metavar = (param.metavar or param.name).upper()
            vars(param)["display_type_rich"] = lambda ctx: None
        elif param.is_flag:
            param.metavar = ""
        elif param.metavar is None:
            name = param.opts[0].removeprefix("--")
            param.metavar = _VALUES.get(name, name.upper()) + ("..." if param.multiple else "")
    for inner in getattr(command, "commands", {}).values():
        _spell_values(inner)


def _report(error: CanonError, arguments: Sequence[str]) -> int:
    """An error that came once a run had started is shown with that run."""
    started = getattr(error, "run", None)
    if "--json" in arguments:
        document = {"error": {"code": error.code, "message": terminal.plain(error.message).plain}}
        if started:
            from canon.review.results import run_json

            document = run_json(started) | document
        terminal.print_json(document)
    elif started:
        from canon.interfaces.cli.show_run import show_run

        show_run(started)
    terminal.warn(f"{error.message} [{error.code}]", "Error", "bold red")
    return error.exit_code


def main(layer: Sequence[str] = ()) -> None:
    gc.set_threshold(50_000)  # A run makes many small records and few cycles.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # Windows would write redirected output in a code page that lacks most of the world's letters.
            stream.reconfigure(encoding="utf-8" if sys.platform == "win32" else None, errors="backslashreplace")
    sys.exit(invoke(sys.argv[1:], layer))


def reason_main() -> None:
    main(["reason"])


def agent_main() -> None:
    main(["agent"])
