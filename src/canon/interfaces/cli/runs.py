"""`runs`."""

from typing import Annotated

import typer

from canon.app.review_list import ReviewList
from canon.interfaces.cli import terminal
from canon.interfaces.cli.running import open_store
from canon.interfaces.cli.show_runs import show_runs
from canon.interfaces.cli.terminal import AsJson, DbPath, Tenant


def runs(
    limit: Annotated[int | None, typer.Option(min=1, help="List only the newest N. Without --json, 20.")] = None,
    archived: Annotated[bool, typer.Option("--archived", help="List those that were taken off the lists.")] = False,
    db_path: DbPath = None,
    tenant_id: Tenant = None,
    as_json: AsJson = False,
) -> None:
    store = open_store(db_path, tenant_id)
    reviews = ReviewList(store)
    listed = map(reviews.listed, reviews.runs(limit if as_json else limit or 20, archived=archived))
    if as_json:
        terminal.print_json({"runs": listed})
    else:
        show_runs(list(listed), store.tenant_id, archived=archived)
    for warning in (*store.unreadable_journals(), *reviews.leak_warnings()):
        terminal.warn(warning)
