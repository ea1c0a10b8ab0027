"""`mcp`."""

from typing import Annotated

import typer

from canon.app.ask import AskRequest
from canon.app.options import Options
from canon.core.errors import ContractError
from canon.interfaces.cli.terminal import BaseUrl, DbPath, Docs, Exclude, Include, ReaderName, Tenant
from canon.interfaces.mcp import mcp_server
from canon.reason.readers.interface import ReadingKind


def mcp(
    docs: Docs,
    reader: ReaderName = "local",
    base_url: BaseUrl = None,
    include: Include = None,
    exclude: Exclude = None,
    db_path: DbPath = None,
    tenant_id: Tenant = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print a failure to start as JSON.")] = False,
) -> None:
    only, without = tuple(include or ()), tuple(exclude or ())
    base = AskRequest(ReadingKind.ANSWER, docs, reader=reader, base_url=base_url, include=only, exclude=without)
    base.chosen_reader()  # A mistyped reader is refused at the start.
    if not docs.exists():
        raise ContractError("no_documents", f"There is nothing at {docs}. Give the full path of the documents.")
    mcp_server(base, Options(db_path, tenant_id)).run()
