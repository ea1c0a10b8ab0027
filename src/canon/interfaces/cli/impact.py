"""`canon impact`."""

import typer

from canon.interfaces.cli import terminal
from canon.interfaces.cli.ask import DatasetId
from canon.interfaces.cli.run_options import working
from canon.interfaces.cli.terminal import AsJson, DbPath, Docs, Tenant


def impact(
    docs: Docs,
    dataset_id: DatasetId = None,
    db_path: DbPath = None,
    tenant_id: Tenant = None,
    as_json: AsJson = False,
) -> None:
    """Say which stored results a change of documents touches, with no model. Exits 1 if any needs review."""
    from canon.app.impact import find_impact
    from canon.interfaces.cli.show_impact import show_impact

    with working(db_path, tenant_id) as options:
        found = find_impact(docs, dataset_id, options)
    if as_json:
        terminal.print_json(found)
    else:
        show_impact(found, docs)
    for warning in found.warnings:
        terminal.warn(warning)
    raise typer.Exit(1 if found.needs_review else 0)
