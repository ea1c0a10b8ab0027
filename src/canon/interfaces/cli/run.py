"""The three ways to run a manifest, and the ways to go on with a run. As `ask` does, each imports its work late."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

from canon.interfaces.cli import terminal
from canon.interfaces.cli.run_options import Manifest, RunOptions, takes_run_options
from canon.interfaces.cli.terminal import RunId


@takes_run_options(but=("out", "force", "steps", "workers", "cluster"))
def dry_run(
    flags: RunOptions,
    manifest: Manifest,
) -> None:
    _run_manifest(manifest, None, "dry-run", flags)


def _run_command(mode: str) -> Callable[..., None]:
    @takes_run_options()
    def command(
        flags: RunOptions,
        manifest: Manifest,
        policy: Annotated[Path, typer.Option(help="The verification policy.")],
    ) -> None:
        _run_manifest(manifest, policy, mode, flags)

    return command


def _run_manifest(manifest: Path, policy: Path | None, mode: str, flags: RunOptions) -> None:
    from canon.app.declarations import load_manifest, load_policy
    from canon.app.plan import plan_flow
    from canon.app.recording import RunRequest
    from canon.app.run import run_flow
    from canon.export.flow.views import live_json, trace_json
    from canon.interfaces.cli.running import finish, working_with
    from canon.record.header import RunMode

    request = RunRequest(plan_flow(load_manifest(manifest)), load_policy(policy) if policy else None, RunMode(mode))
    with working_with(flags) as options:
        run = run_flow(request, options)
    finish(run, flags, more=live_json if policy else trace_json, id_first=True)


run = _run_command("live")
unsafe_run = _run_command("unsafe")


@takes_run_options(but=("budget",))
def resume(
    flags: RunOptions,
    run_id: RunId,
) -> None:
    from canon.app import resume as resuming
    from canon.interfaces.cli.running import finish, working_with

    with working_with(flags) as options:
        resumed = resuming.resume(run_id, options)
    finish(resumed, flags)


def _decision_command(*, approved: bool) -> Callable[..., None]:
    @takes_run_options(but=("budget", "strict", "workers", "cluster"))
    def command(
        flags: RunOptions,
        run_id: RunId,
        by: Annotated[str, typer.Option(help="Who decides.")],
        note: Annotated[str, typer.Option(help="Why.")] = "",
        digest: Annotated[str | None, typer.Option(help="Decide only if the run waits on this digest.")] = None,
    ) -> None:
        from canon.app.resume import decide, has_approved
        from canon.interfaces.cli.running import finish, working_with

        with working_with(flags) as options:
            decided = decide(run_id, options, approved=approved, by=by, note=note, digest=digest)
        if (pending := decided.standing.pending) and has_approved(decided, by):
            terminal.warn(f"{by} has approved in this run. To pass this gate too, add: --digest {pending.digest}")
        finish(decided, flags)

    return command


approve = _decision_command(approved=True)
reject = _decision_command(approved=False)
