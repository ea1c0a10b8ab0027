"""`plan`, the three ways to run a manifest, and the ways to go on with a run or repeat it."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

from canon.interfaces.cli import terminal
from canon.interfaces.cli.run_options import RunOptions, finish, takes_run_options, write_out
from canon.interfaces.cli.terminal import AsJson, DbPath, RunId, Tenant

Manifest = Annotated[Path, typer.Argument(help="A flow manifest, as `canon init` writes it.")]
OptionalPolicy = Annotated[Path | None, typer.Option("--policy", help="A verification policy.")]


def plan(
    manifest: Manifest,
    policy: OptionalPolicy = None,
    db_path: DbPath = None,
    tenant_id: Tenant = None,
    as_json: AsJson = False,
) -> None:
    """Show what a manifest would do. Opens no store, data or model."""
    from canon.app.declarations import load_manifest, load_policy
    from canon.app.options import Options
    from canon.app.plan import plan_flow
    from canon.export.flow.resolved_plan import review_record
    from canon.interfaces.cli.show_plan import show_plan

    planned, rules = plan_flow(load_manifest(manifest)), load_policy(policy) if policy else None
    Options(db_path, tenant_id).tenant(planned.manifest.tenant_id)
    if as_json:
        terminal.print_json(review_record(planned, rules))
    else:
        show_plan(planned, rules)


@takes_run_options(but=("out", "force", "steps", "workers", "cluster"))
def dry_run(
    flags: RunOptions,
    manifest: Manifest,
) -> None:
    """Check the data and record a pass through the plan, performing no step."""
    from canon.app.declarations import load_manifest
    from canon.app.plan import plan_flow
    from canon.app.recording import RunRequest
    from canon.app.run import run_flow
    from canon.export.flow.views import trace_json
    from canon.record.header import RunMode

    with flags.working() as options:
        run = run_flow(RunRequest(plan_flow(load_manifest(manifest)), None, RunMode.DRY_RUN), options)
    finish(run, flags, more=trace_json, id_first=True)


def _run_command(mode: str, summary: str) -> Callable[..., None]:
    @takes_run_options()
    def command(
        flags: RunOptions,
        manifest: Manifest,
        policy: Annotated[Path, typer.Option(help="The verification policy.")],
    ) -> None:
        from canon.app.declarations import load_manifest, load_policy
        from canon.app.plan import plan_flow
        from canon.app.recording import RunRequest
        from canon.app.run import run_flow
        from canon.export.flow.views import live_json
        from canon.record.header import RunMode

        request = RunRequest(plan_flow(load_manifest(manifest)), load_policy(policy), RunMode(mode))
        with flags.working() as options:
            run = run_flow(request, options)
        finish(run, flags, more=live_json, id_first=True)

    command.__doc__ = summary
    return command


run = _run_command("live", "Run a manifest under a policy.")
unsafe_run = _run_command("unsafe", "Run on past failed verification. The run can never be certified.")


@takes_run_options(but=("budget",))
def resume(
    flags: RunOptions,
    run_id: RunId,
) -> None:
    """Go on with an interrupted run. No call that has a receipt is made again."""
    from canon.app import resume as resuming

    with flags.working() as options:
        resumed = resuming.resume(run_id, options)
    finish(resumed, flags)


def _decision_command(summary: str, *, approved: bool) -> Callable[..., None]:
    @takes_run_options(but=("budget", "strict", "workers", "cluster"))
    def command(
        flags: RunOptions,
        run_id: RunId,
        by: Annotated[str, typer.Option(help="Who decides.")],
        note: Annotated[str, typer.Option(help="Why.")] = "",
        digest: Annotated[str | None, typer.Option(help="Decide only if the run waits on this digest.")] = None,
    ) -> None:
        from canon.app.resume import decide, has_approved

        with flags.working() as options:
            decided = decide(run_id, options, approved=approved, by=by, note=note, digest=digest)
        if (pending := decided.standing.pending) and has_approved(decided, by):
            terminal.warn(f"{by} has approved in this run. To pass this gate too, add: --digest {pending.digest}")
        finish(decided, flags)

    command.__doc__ = summary
    return command


approve = _decision_command("Approve what a waiting run has done, and let it go on.", approved=True)
reject = _decision_command("Reject what a waiting run has done.", approved=False)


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
    """Repeat a run, and say whether the differences are acceptable."""
    from canon.app import replay as replaying
    from canon.app.declarations import load_manifest, load_policy
    from canon.export.flow.views import replay_json
    from canon.interfaces.cli.show_comparison import show_comparison
    from canon.interfaces.cli.show_run import show_notices

    declared, rules = load_manifest(manifest) if manifest else None, load_policy(policy) if policy else None
    with flags.working(against) as options:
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
