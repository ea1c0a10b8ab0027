"""`canon impact`."""

import typer

from canon.app.impact import find_impact
from canon.interfaces.cli import terminal
from canon.interfaces.cli.ask import DatasetId
from canon.interfaces.cli.running import working
from canon.interfaces.cli.show_impact import show_impact
from canon.interfaces.cli.terminal import AsJson, DbPath, Docs, Tenant


def impact(
    docs: Docs,
    dataset_id: DatasetId = None,
    db_path: DbPath = None,
    tenant_id: Tenant = None,
    as_json: AsJson = False,
) -> None:
    with working(db_path, tenant_id) as options:
        found = find_impact(docs, dataset_id, options)
    if as_json:
        terminal.print_json(found)
    else:
        show_impact(found, docs)
    for warning in found.warnings:
        terminal.warn(warning)
    raise typer.Exit(1 if found.needs_review else 0)
