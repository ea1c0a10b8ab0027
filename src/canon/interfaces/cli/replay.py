"""`replay`."""

from pathlib import Path
from typing import Annotated

import typer

from canon.app import replay as replaying
from canon.app.declarations import load_manifest, load_policy
from canon.export.flow.views import replay_json
from canon.interfaces.cli import terminal
from canon.interfaces.cli.run_options import OptionalPolicy, RunOptions, takes_run_options
from canon.interfaces.cli.running import working_with, write_out
from canon.interfaces.cli.show_comparison import show_comparison
from canon.interfaces.cli.show_run import show_notices


@takes_run_options()
def replay(
    flags: RunOptions,
    run_id: Annotated[str, typer.Option(help="The run to repeat: its id, the start of it, or 'latest'.")],
    manifest: Annotated[Path | None, typer.Argument(help="A manifest to use in place of the stored plan.")] = None,
    policy: OptionalPolicy = None,
    recorded: Annotated[
        bool, typer.Option("--recorded", help="Use the store alone: no documents, models or network.")
    ] = False,
    against: Annotated[Path | None, typer.Option(help="Ask the same of these other or newer documents.")] = None,
) -> None:
    declared, rules = load_manifest(manifest) if manifest else None, load_policy(policy) if policy else None
    with working_with(flags, against) as options:
        done = replaying.replay(run_id, options, manifest=declared, policy=rules, recorded=recorded, against=against)
    write_out(done.run, flags.out, flags.force)
    if flags.as_json:
        terminal.print_json(replay_json(done.original, done.run, done.comparison))
    else:
        terminal.say(f"run_id={done.run.run_id}")
        terminal.say(f"Replayed run {done.original.run_id}; the replay is {done.run.summary.status}.", "")
        show_comparison(done.comparison)
    show_notices(done.run)
    raise typer.Exit(2 if done.comparison.diff else 0)
