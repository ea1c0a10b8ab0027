"""`inspect`, `diff` and `explain`: they read a store and change nothing."""

from typing import Annotated

import typer

from canon.audit import explanation
from canon.audit.diff.comparison import compare
from canon.export.flow.views import trace_json
from canon.interfaces.cli import terminal
from canon.interfaces.cli.run_options import Force, Out
from canon.interfaces.cli.running import check_out, open_store, write_out
from canon.interfaces.cli.show_comparison import show_comparison
from canon.interfaces.cli.show_record import show_claim, show_failure, show_inspection
from canon.interfaces.cli.terminal import AsJson, DbPath, RunId, Tenant
from canon.review.results import run_json

inspect_app = typer.Typer()
diff_app = typer.Typer()
explain_app = typer.Typer()


@inspect_app.command("run")
def inspect_run(
    run_id: RunId,
    events: Annotated[bool, typer.Option("--events", help="List every event too.")] = False,
    out: Out = None,
    force: Force = False,
    db_path: DbPath = None,
    tenant_id: Tenant = None,
    as_json: AsJson = False,
) -> None:
    """Show a run: what was declared, answered and decided."""
    check_out(out, force)
    run = open_store(db_path, tenant_id).open(run_id)
    write_out(run, out, force)
    if as_json:
        terminal.print_json(run_json(run) | trace_json(run))
    else:
        show_inspection(run, with_events=events)


@diff_app.command("run")
def diff_run(
    first: RunId, second: RunId, db_path: DbPath = None, tenant_id: Tenant = None, as_json: AsJson = False
) -> None:
    """Show what differs between two runs and why, judged by the first one's manifest."""
    store = open_store(db_path, tenant_id)
    comparison = compare(store.open(first), store.open(second))
    if as_json:
        more = {"warnings": comparison.warnings, "changes": comparison.changes}
        terminal.print_json(comparison.diff | {key: value for key, value in more.items() if value})
    else:
        show_comparison(comparison)


@explain_app.command("failure")
def explain_failure(run_id: RunId, db_path: DbPath = None, tenant_id: Tenant = None, as_json: AsJson = False) -> None:
    """Say what broke in a run, and why."""
    explained = explanation.explain_failure(open_store(db_path, tenant_id).open(run_id))
    show = terminal.print_json if as_json else show_failure
    show(explained)


@explain_app.command("claim")
def explain_claim(
    claim_id: Annotated[str, typer.Argument(help="A result's claim_id, or the start of its digest.")],
    db_path: DbPath = None,
    tenant_id: Tenant = None,
    as_json: AsJson = False,
) -> None:
    """Walk from a claim to its bytes, its findings and the decision on it."""
    explained = explanation.explain_claim(open_store(db_path, tenant_id), claim_id)
    show = terminal.print_json if as_json else show_claim
    show(explained)
