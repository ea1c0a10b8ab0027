"""`backup` and `restore`."""

from pathlib import Path
from typing import Annotated

import typer

from canon.app import backup as backups
from canon.core.phrases import listed
from canon.interfaces.cli import terminal
from canon.interfaces.cli.running import working
from canon.interfaces.cli.terminal import AsJson, DbPath
from canon.interfaces.cli.validate import finish_validation


def backup(
    folder: Annotated[Path, typer.Argument(help="A new folder for the copy.")],
    db_path: DbPath = None,
    as_json: AsJson = False,
) -> None:
    with working(db_path, None) as options:
        made = backups.back_up(folder, options)
    if not as_json:
        terminal.say(f"Copied the store to {made.path}.")
    finish_validation(made.validation, as_json, path=made.path)


def restore(
    folder: Annotated[Path, typer.Argument(help="A folder that `canon backup` wrote.")],
    db_path: DbPath = None,
    as_json: AsJson = False,
) -> None:
    with working(db_path, None) as options:
        restored = backups.restore(folder, options)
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
