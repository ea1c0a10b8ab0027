"""The `canon` command: its table of commands, and how an error reaches the user."""

import gc
import io
import sys
from collections.abc import Sequence
from functools import cache
from importlib import import_module
from importlib.metadata import version
from typing import Annotated, Any

import typer

from canon.core.errors import CanonError, ContractError
from canon.interfaces.cli import terminal

_COMMANDS = {
    "Start here": {
        "serve": ("serve.serve", "Serve the workspace for the browser, and the HTTP API."),
        "ask": ("ask.ask", "Answer questions from documents, with exact quotes."),
        "check": ("ask.check", "Check whether documents support or contradict statements."),
        "review": (
            "review.app",
            "review show, accept, correct, import, sign, archive: put results right, and sign them.",
        ),
        "report": (
            "report.report",
            "Write a run as a memo, a web page or a workbook, or into the questionnaire that it answers.",
        ),
        "impact": (
            "impact.impact",
            "Say which stored results a change of documents touches, with no model. Exits 1 if any needs review.",
        ),
    },
    "Govern": {
        "init": ("init.init", "Write a working manifest and policy for these documents."),
        "plan": ("plan.plan", "Show what a manifest would do. Opens no store, data or model."),
        "dry-run": ("run.dry_run", "Check the data and record a pass through the plan, performing no step."),
        "run": ("run.run", "Run a manifest under a policy."),
        "unsafe-run": ("run.unsafe_run", "Run on past failed verification. The run can never be certified."),
    },
    "Continue": {
        "resume": ("run.resume", "Go on with an interrupted run. No call that has a receipt is made again."),
        "approve": ("run.approve", "Approve what a waiting run has done, and let it go on."),
        "reject": ("run.reject", "Reject what a waiting run has done."),
    },
    "Reproduce": {
        "replay": ("replay.replay", "Repeat a run, and say whether the differences are acceptable."),
    },
    "Look": {
        "runs": ("runs.runs", "List the runs, newest first, each with how far its review has come."),
        "inspect": ("inspect.inspect_app", "inspect run: show what a run declared, answered and decided."),
        "diff": ("inspect.diff_app", "diff run: show what differs between two runs, and why."),
        "explain": ("inspect.explain_app", "explain failure, explain claim: say what broke, or what a claim rests on."),
    },
    "Prove": {
        "validate": ("validate.app", "validate db: check the whole store, and print its ledger heads."),
        "keygen": ("bundle.keygen", "Make a key pair for signing bundles."),
        "export": (
            "export.export",
            "Write a run, its report and its cited documents as a bundle that anyone can verify.",
        ),
        "verify": ("bundle.verify", "Check a bundle with no store, model or network, and say what that proves."),
    },
    "Keep": {
        "backup": ("backup.backup", "Copy the whole store, also while runs go on, and validate the copy."),
        "restore": ("backup.restore", "Put a backup in the store's place. The store as it was is set aside."),
        "erase": ("erase.erase", "Remove documents, and all that was drawn from them, from the store and the cache."),
    },
    "Prepare": {
        "clauses": (
            "clauses.clauses",
            "List the kinds of clause that Canon has learnt to find, and how well it finds each.",
        ),
        "dataset": (
            "dataset.app",
            "dataset scan, text, search: see what is read in a folder, and what a search finds.",
        ),
        "models": ("models.app", "models pull, models test: download the local models, or try a chat model."),
    },
    "For programs": {
        "reason": ("reason.app", "reason run, verify, replay, eval: reason about one problem, or measure a reader."),
        "agent": ("agent.app", "agent run, agent replay: write a cited brief towards a goal, or derive one again."),
        "mcp": ("mcp.mcp", "Offer ask, check and explain to an assistant, over standard input and output."),
    },
}
"""Under each heading of the help: a command, where it lies in this package, and its summary."""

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


def _root(show_version: Annotated[bool, typer.Option("--version", "-V", help="Print the version.")] = False) -> None:
    """Cited answers over your documents, with a record you can replay and prove.

    In the browser: canon serve --open. Here: canon ask FOLDER "your question"
    """


def invoke(arguments: Sequence[str], layer: Sequence[str] = ()) -> int:
    """Run one command, and return its exit code."""
    if list(arguments) in (["--version"], ["-V"]):
        terminal.say(f"canon {version('canon-flows')}")
        return 0
    words = [*layer, *(arguments or ["--help"])]
    chosen = next((word for word in words if not word.startswith("-")), "")
    try:
        return root_command(chosen).main(words, "canon", standalone_mode=False) or 0
    except typer.TyperException as error:
        command = getattr(getattr(error, "ctx", None), "command_path", "canon")
        message = f"{error.format_message().removesuffix('.')}. See: {command} --help"
        return _report(ContractError("bad_usage", message), arguments)
    except CanonError as error:
        return _report(error, arguments)
    except OSError as error:
        return _report(CanonError("file_failed", f"{error.filename or 'A file'}: {error.strerror}."), arguments)


@cache
def root_command(chosen: str) -> Any:
    """Only the chosen command's module is loaded. The others are there by name, for the help and for a mistyped one."""
    app = typer.Typer(cls=_InTableOrder, add_completion=False, context_settings=_SETTINGS)
    app.callback()(_root)
    for heading, commands in _COMMANDS.items():
        for name, (place, summary) in commands.items():
            module, attribute = place.split(".")
            command = getattr(import_module(f"{__package__}.{module}"), attribute) if name == chosen else lambda: None
            if isinstance(command, typer.Typer):
                app.add_typer(command, name=name, help=summary, rich_help_panel=heading)
            else:
                app.command(name, help=summary, rich_help_panel=heading)(command)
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
    as_json = "--json" in arguments
    document = {"error": {"code": error.code, "message": terminal.plain(error.message).plain}}
    if started := getattr(error, "run", None):
        from canon.interfaces.cli.running import show_stopped

        show_stopped(started, as_json, document)
    elif as_json:
        terminal.print_json(document)
    terminal.warn(f"{error.message} [{error.code}]", "Error", "bold red")
    return error.exit_code


def main(layer: Sequence[str] = ()) -> None:
    gc.set_threshold(300_000, 100)  # Loading and running make many small objects, and few cycles.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # Windows would write redirected output in a code page that lacks most of the world's letters.
            stream.reconfigure(encoding="utf-8" if sys.platform == "win32" else None, errors="backslashreplace")
    code = invoke(sys.argv[1:], layer)
    gc.freeze()  # Python would otherwise search every object for cycles as it exits.
    sys.exit(code)


def reason_main() -> None:
    main(["reason"])


def agent_main() -> None:
    main(["agent"])
