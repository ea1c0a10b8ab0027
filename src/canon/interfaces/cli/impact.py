"""`canon impact`."""

from typing import Annotated

import typer

from canon.interfaces.cli import terminal
from canon.interfaces.cli.terminal import AsJson, DbPath, Docs, Tenant


def impact(
    docs: Docs,
    dataset_id: Annotated[
        str | None, typer.Option(help="The dataset's id in the store. By default DOCS' name.")
    ] = None,
    db_path: DbPath = None,
    tenant_id: Tenant = None,
    as_json: AsJson = False,
) -> None:
    """Say which stored results a change of documents touches, with no model. Exits 1 if any needs review."""
    from canon.app.impact import find_impact
    from canon.app.options import Options
    from canon.interfaces.cli.show_impact import show_impact

    with terminal.progress_bar() as progress:
        found = find_impact(docs, dataset_id, Options(db_path, tenant_id, progress=progress))
    terminal.print_json(found) if as_json else show_impact(found, docs)
    for warning in found.warnings:
        terminal.warn(warning)
    raise typer.Exit(1 if found.needs_review else 0)
