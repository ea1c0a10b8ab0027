"""`backup` and `restore`."""

from pathlib import Path
from typing import Annotated

import typer

from canon.interfaces.cli import terminal
from canon.interfaces.cli.inspect import finish_validation
from canon.interfaces.cli.terminal import AsJson, DbPath

_NAMED = 10


def backup(
    folder: Annotated[Path, typer.Argument(help="A new folder for the copy.")],
    db_path: DbPath = None,
    as_json: AsJson = False,
) -> None:
    """Copy the whole store, also while runs go on, and validate the copy."""
    from canon.app.backup import back_up
    from canon.app.options import Options

    with terminal.progress_bar() as progress:
        made = back_up(folder, Options(db_path, progress=progress))
    if not as_json:
        terminal.say(f"Copied the store to {made.path}.")
    finish_validation(made.validation, as_json, path=made.path)


def restore(
    folder: Annotated[Path, typer.Argument(help="A folder that `canon backup` wrote.")],
    db_path: DbPath = None,
    as_json: AsJson = False,
) -> None:
    """Put a backup in the store's place. The store as it was is set aside."""
    from canon.app import backup
    from canon.app.options import Options

    with terminal.progress_bar() as progress:
        restored = backup.restore(folder, Options(db_path, progress=progress))
    if as_json:
        terminal.print_json(restored)
        return
    terminal.say(f"Restored the store from {folder} (finished runs: {restored.runs:,}).")
    for run_ids, sentence in (
        (restored.dropped, "Left out, since they ended or went on after the backup"),
        (
            restored.from_backup,
            "Unfinished, as at the backup. Before you continue one, see that it has not acted since",
        ),
    ):
        if run_ids:
            more = f", and {len(run_ids) - _NAMED:,} more" if len(run_ids) > _NAMED else ""
            terminal.say(f"{sentence}: {', '.join(run_ids[:_NAMED])}{more}.")
    if restored.set_aside:
        terminal.say(f"The store as it was, with any later runs and decisions, is in {restored.set_aside}.")
