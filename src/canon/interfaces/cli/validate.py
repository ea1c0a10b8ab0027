"""`validate db`."""

from typing import Annotated

import typer

from canon.audit.validate.store import Validation, validate_store
from canon.interfaces.cli import terminal
from canon.interfaces.cli.running import open_store
from canon.interfaces.cli.show_record import show_validation
from canon.interfaces.cli.terminal import AsJson, DbPath
from canon.review.grid import grid_problems

app = typer.Typer()


@app.command("db")
def validate_db(
    head: Annotated[
        str | None, typer.Option(help="A ledger head that you kept. It has to be still in a ledger.")
    ] = None,
    db_path: DbPath = None,
    tenant_id: Annotated[str | None, typer.Option(help="Has no effect: all tenants are validated.")] = None,
    as_json: AsJson = False,
) -> None:
    """Derive every hash, chain, span and decision again, and print the ledger heads."""
    with terminal.progress_bar() as progress:
        validation = validate_store(open_store(db_path, None), head, progress, grid_problems)
    finish_validation(validation, as_json)


def finish_validation(validation: Validation, as_json: bool, **more: str) -> None:
    if as_json:
        error = {"code": "record_damaged", "message": "; ".join(map(str, validation.problems[:5]))}
        verdict = {"status": "failed", "error": error} if validation.problems else {"status": "ok"}
        terminal.print_json(verdict | more | validation.to_json())
    else:
        show_validation(validation)
    raise typer.Exit(1 if validation.problems else 0)
