"""The commands that read a store and change nothing."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from canon.interfaces.cli import terminal
from canon.interfaces.cli.run_options import Force, Out, check_out, write_out
from canon.interfaces.cli.terminal import AsJson, BaseUrl, DbPath, RunId, Tenant

if TYPE_CHECKING:
    from canon.audit.validate.store import Validation
    from canon.store.store import Store


def open_store(db_path: Path | None, tenant_id: str | None) -> "Store":
    from canon.app.options import Options

    return Options(db_path, tenant_id).store()


def runs(
    limit: Annotated[int | None, typer.Option(min=1, help="List only the newest N. Without --json, 20.")] = None,
    archived: Annotated[bool, typer.Option("--archived", help="List those that were taken off the lists.")] = False,
    db_path: DbPath = None,
    tenant_id: Tenant = None,
    as_json: AsJson = False,
) -> None:
    """List the runs, newest first, each with how far its review has come."""
    from canon.app.review_list import ReviewList
    from canon.interfaces.cli.show_runs import show_runs

    store = open_store(db_path, tenant_id)
    reviews = ReviewList(store)
    listed = map(reviews.listed, reviews.runs(limit if as_json else limit or 20, archived=archived))
    if as_json:
        terminal.print_json({"runs": listed})
    else:
        show_runs(list(listed), store.tenant_id, archived=archived)
    for warning in (*store.unreadable_journals(), *reviews.leak_warnings()):
        terminal.warn(warning)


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
    from canon.export.flow.views import trace_json
    from canon.interfaces.cli.show_record import show_inspection
    from canon.review.results import run_json

    check_out(out, force)
    run = open_store(db_path, tenant_id).open(run_id)
    write_out(run, out, force)
    if as_json:
        terminal.print_json(run_json(run) | trace_json(run))
    else:
        show_inspection(run, with_events=events)


def diff_run(
    first: RunId, second: RunId, db_path: DbPath = None, tenant_id: Tenant = None, as_json: AsJson = False
) -> None:
    """Show what differs between two runs and why, judged by the first one's manifest."""
    from canon.audit.diff.comparison import compare
    from canon.interfaces.cli.show_comparison import show_comparison

    store = open_store(db_path, tenant_id)
    comparison = compare(store.open(first), store.open(second))
    if as_json:
        more = {"warnings": comparison.warnings, "changes": comparison.changes}
        terminal.print_json(comparison.diff | {key: value for key, value in more.items() if value})
    else:
        show_comparison(comparison)


def explain_failure(run_id: RunId, db_path: DbPath = None, tenant_id: Tenant = None, as_json: AsJson = False) -> None:
    """Say what broke in a run, and why."""
    from canon.audit import explanation
    from canon.interfaces.cli.show_record import show_failure

    explained = explanation.explain_failure(open_store(db_path, tenant_id).open(run_id))
    show = terminal.print_json if as_json else show_failure
    show(explained)


def explain_claim(
    claim_id: Annotated[str, typer.Argument(help="A result's claim_id, or the start of its digest.")],
    db_path: DbPath = None,
    tenant_id: Tenant = None,
    as_json: AsJson = False,
) -> None:
    """Walk from a claim to its bytes, its findings and the decision on it."""
    from canon.audit import explanation
    from canon.interfaces.cli.show_record import show_claim

    explained = explanation.explain_claim(open_store(db_path, tenant_id), claim_id)
    show = terminal.print_json if as_json else show_claim
    show(explained)


def report(
    run_id: RunId,
    out: Annotated[Path, typer.Option(help="The memo (.docx), web page (.html) or sheet (.xlsx, .csv) to write.")],
    questionnaire: Annotated[
        Path | None, typer.Option(help="The XLSX or DOCX file of the questions. --out is then a filled copy.")
    ] = None,
    column: Annotated[str | None, typer.Option(help="The header of the questionnaire's questions.")] = None,
    reader: Annotated[
        str | None, typer.Option(help="A chat model to word a memo's findings, such as openai:MODEL.")
    ] = None,
    base_url: BaseUrl = None,
    force: Force = False,
    signed: Annotated[bool, typer.Option("--as-signed", help="As it stood at its last signature.")] = False,
    db_path: DbPath = None,
    tenant_id: Tenant = None,
    as_json: AsJson = False,
) -> None:
    """Write a run as a memo, a web page or a workbook, or into the questionnaire that it answers."""
    from canon.interfaces import files
    from canon.review.versions import as_signed

    run, told = open_store(db_path, tenant_id).open(run_id), {}
    run = as_signed(run) if signed else run
    if questionnaire:
        from canon.interfaces.cli.show_questionnaire import fill_and_tell

        told = fill_and_tell(run, questionnaire, out, column, force)
    else:
        files.write_run(run, out, force=force, chat=files.chat_model(reader, base_url))
    terminal.tell(as_json, {"run_id": run.run_id, "out": out} | told, f"Wrote the report of run {run.run_id} to {out}")


def validate_db(
    head: Annotated[
        str | None, typer.Option(help="A ledger head that you kept. It has to be still in a ledger.")
    ] = None,
    db_path: DbPath = None,
    tenant_id: Annotated[str | None, typer.Option(help="Has no effect: all tenants are validated.")] = None,
    as_json: AsJson = False,
) -> None:
    """Derive every hash, chain, span and decision again, and print the ledger heads."""
    from canon.audit.validate.store import validate_store

    with terminal.progress_bar() as progress:
        validation = validate_store(open_store(db_path, None), head, progress)
    finish_validation(validation, as_json)


def finish_validation(validation: "Validation", as_json: bool, **more: str) -> None:
    from canon.interfaces.cli.show_record import show_validation

    if as_json:
        error = {"code": "record_damaged", "message": "; ".join(map(str, validation.problems[:5]))}
        verdict = {"status": "failed", "error": error} if validation.problems else {"status": "ok"}
        terminal.print_json(verdict | more | validation.to_json())
    else:
        show_validation(validation)
    raise typer.Exit(1 if validation.problems else 0)
