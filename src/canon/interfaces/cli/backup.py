"""`backup` and `restore`."""

from pathlib import Path
from typing import Annotated

import typer

from canon.core.phrases import listed
from canon.interfaces.cli import terminal
from canon.interfaces.cli.inspect import finish_validation
from canon.interfaces.cli.run_options import working
from canon.interfaces.cli.terminal import AsJson, DbPath


def backup(
    folder: Annotated[Path, typer.Argument(help="A new folder for the copy.")],
    db_path: DbPath = None,
    as_json: AsJson = False,
) -> None:
    """Copy the whole store, also while runs go on, and validate the copy."""
    from canon.app.backup import back_up

    with working(db_path, None) as options:
        made = back_up(folder, options)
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

    with working(db_path, None) as options:
        restored = backup.restore(folder, options)
    if as_json:
        terminal.print_json(restored)
        return
    terminal.say(f"Restored the store from {folder} (finished runs: {restored.runs:,}).")
    if restored.dropped:
        terminal.say(f"Left out, since they ended or went on after the backup: {listed(restored.dropped)}.")
    if restored.from_backup:
        advice = "Before you continue one, see that it has not acted since"
        terminal.say(f"Unfinished, as at the backup. {advice}: {listed(restored.from_backup)}.")
    if restored.set_aside:
        terminal.say(f"The store as it was, with any later runs and decisions, is in {restored.set_aside}.")
